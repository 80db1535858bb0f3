import cv2
import numpy as np
import pytest

from touchline.core.tracking import appearance
from touchline.core.tracking.camera import CameraMotion

NO_BOXES = np.empty((0, 4))


def person(shirt, ground, box=(40, 20, 20, 60)):
    frame = np.full((120, 160, 3), ground, np.uint8)
    left, top, width, height = box
    frame[top : top + height, left + width // 4 : left + width * 3 // 4] = shirt
    return appearance.describe(frame, np.array([box], float))[0].astype(float)


def texture(seed):
    noise = np.random.default_rng(seed).integers(0, 256, (60, 100, 3), np.uint8)
    return cv2.resize(noise, (1600, 960), interpolation=cv2.INTER_CUBIC)


def test_a_kit_looks_the_same_on_another_ground_and_unlike_another_kit():
    on_grass, on_wood = person((200, 20, 20), (40, 140, 40)), person((200, 20, 20), (210, 180, 130))
    blue = person((20, 20, 200), (40, 140, 40))
    for part in (appearance.BANDS, appearance.SHIRT):
        assert np.abs(on_grass - on_wood)[part].sum() < np.abs(on_grass - blue)[part].sum() / 5
    assert (on_grass[appearance.GROUND] == blue[appearance.GROUND]).all()
    assert np.abs(on_grass - on_wood)[appearance.GROUND].sum() > 50


@pytest.mark.parametrize("count", [0, 1, 3000])
def test_any_number_of_boxes_is_described_even_outside_the_picture(count):
    boxes = np.random.default_rng(0).uniform((-200, -200, 0, 0), (1800, 1100, 80, 200), (count, 4))
    described = appearance.describe(texture(0), boxes)
    assert described.shape == (count, appearance.SIZE)
    assert described.dtype == np.uint8


def test_a_pan_and_zoom_adds_up_without_drift():
    scene, camera, total = texture(0), CameraMotion(), np.eye(3)
    for frame in range(30):
        view = np.array([(1 + frame / 300, 0, -9.0 * frame), (0, 1 + frame / 300, -2.0 * frame), (0, 0, 1)])
        total = camera.step(cv2.warpPerspective(scene, view, (960, 540)), NO_BOXES) @ total
    points = np.array([[(400.0, 150.0), (900.0, 500.0)]])
    assert np.abs(cv2.perspectiveTransform(points, total) - cv2.perspectiveTransform(points, view)).max() < 2


def test_a_cut_is_found_although_the_score_bug_stays():
    shots, camera = [texture(seed)[:540, :960].copy() for seed in (0, 0, 0, 1, 1)], CameraMotion()
    for shot in shots:
        shot[20:110, 20:400] = texture(2)[:90, :380]
    assert [bool(np.isnan(camera.step(shot, NO_BOXES)).any()) for shot in shots] == [False, False, False, True, False]


@pytest.mark.parametrize("size", [(360, 640), (2, 2)])
def test_a_blank_picture_is_still_and_has_no_cuts(size):
    camera = CameraMotion()
    for _ in range(3):
        assert np.allclose(camera.step(np.zeros((*size, 3), np.uint8), NO_BOXES), np.eye(3))
