"""Where the detector looks, with a stand-in network that finds white rectangles exactly."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from touchline.core.detection.candidates import CLASS, PERSON, SCORE, fuse, without_parts
from touchline.core.detection.detector import Detector
from touchline.core.detection.search import Search, scan_scale
from touchline.core.detection.settings import DetectSettings
from touchline.core.detection.sheets import LARGEST_SHEET, Window, pack
from touchline.core.domain.boxes import intersection, iou

STILL, CUT = np.eye(3), np.full((3, 3), np.nan)


class Rectangles:
    strides, step, precision = (8,), 64, "exact"

    def __init__(self, most_pixels=np.inf):
        self.pixels, self.most_pixels = 0, most_pixels

    def __call__(self, sheet):
        if sheet.shape[0] * sheet.shape[1] > self.most_pixels:
            raise MemoryError
        self.pixels += sheet.shape[0] * sheet.shape[1]
        boxes = cv2.connectedComponentsWithStats((sheet[..., 0] > 127).view(np.uint8))[2][1:, :4].astype(float)
        boxes = boxes[(boxes[:, 3] >= 12) & (boxes[:, 3] <= 170)]
        cell = (boxes[:, :2] + boxes[:, 2:] / 2) // 8
        before = cell + 0.5 - boxes[:, :2] / 8
        cells = (cell[:, 1] * (sheet.shape[1] // 8) + cell[:, 0]).astype(int)
        return cells, np.tile([3.0, -9.0], (len(boxes), 1)), np.hstack([before, boxes[:, 2:] / 8 - before])


def picture(boxes, size=(1920, 1080)):
    frame = np.zeros((size[1], size[0], 3), np.uint8)
    for left, top, width, height in np.array(boxes, int).reshape(-1, 4):
        frame[top : top + height, left : left + width] = 255
    return frame


def assert_found(found, boxes):
    assert len(found) == len(boxes)
    assert (iou(np.array(boxes, float)[:, None], found).max(1) > 0.8).all()


def test_people_on_the_seams_of_tiles_get_one_box_each():
    boxes = [(left, 900 + 7 * (left // 45 % 40), 24, 60) for left in range(0, 3800, 45)]
    assert_found(Detector(Rectangles()).scan(picture(boxes, (3840, 2160)), 1.0, DetectSettings()), boxes)


def test_someone_too_large_for_the_scan_is_found_at_a_coarser_scale():
    boxes = [(100, 100, 12, 30), (900, 300, 150, 420)]
    assert_found(Detector(Rectangles()).scan(picture(boxes), 1.0, DetectSettings()), boxes)


def test_a_device_short_of_memory_gets_smaller_sheets():
    boxes = [(left, 480, 24, 60) for left in range(0, 1880, 70)]
    assert_found(Detector(Rectangles(300_000)).scan(picture(boxes), 1.0, DetectSettings()), boxes)
    with pytest.raises(MemoryError):
        Detector(Rectangles(1000)).scan(picture(boxes), 1.0, DetectSettings())


def test_runners_are_found_in_every_frame_from_a_fraction_of_the_pixels():
    network = Rectangles()
    search = Search(Detector(network), DetectSettings(), fps=25)
    for frame in range(30):
        boxes = [(200 * n + 8 * frame, 100 + 110 * n, 20, 48) for n in range(8)]
        assert_found(search.step(picture(boxes), STILL), boxes)
    assert network.pixels < 0.25 * 30 * 1920 * 1080


def test_windows_move_with_the_camera_and_a_cut_brings_a_scan():
    search = Search(Detector(Rectangles()), DetectSettings(), fps=25)
    search.step(picture([(300, 300, 20, 48)]), STILL)
    pan = np.array([[1, 0, 150], [0, 1, 0], [0, 0, 1.0]])
    assert_found(search.step(picture([(450, 300, 20, 48)]), pan), [(450, 300, 20, 48)])
    assert_found(search.step(picture([(1500, 800, 20, 48)]), CUT), [(1500, 800, 20, 48)])


def test_a_newcomer_is_found_within_half_a_second_even_in_an_empty_picture():
    search = Search(Detector(Rectangles()), DetectSettings(), fps=25)
    assert not len(search.step(picture([]), STILL))
    counts = [len(search.step(picture([(700, 500, 20, 48)]), STILL)) for _ in range(14)]
    assert counts[-3:] == [1, 1, 1]


def test_the_scale_follows_the_smaller_people():
    assert scan_scale(np.full(20, 25.0), 3840, 2160) == 1
    assert scan_scale(np.full(20, 192.0), 7680, 4320) == 0.25
    assert scan_scale(np.full(20, 15.0), 640, 360) == 2


@given(st.lists(st.tuples(st.integers(1, 5000), st.integers(1, 3000), st.floats(0.05, 2)), max_size=12))
def test_packing_covers_every_window_without_overlap(sizes):
    sheets = pack([Window(0, 0, *size) for size in sizes])
    for sheet in sheets:
        assert (sheet.places[:, :2] + sheet.places[:, 2:] <= LARGEST_SHEET).all()
        assert np.count_nonzero(intersection(sheet.places[:, None], sheet.places)) == len(sheet.places)
    packed = sum(window.width * window.height for sheet in sheets for window in sheet.windows)
    assert packed >= sum(width * height for width, height, _ in sizes)


def test_a_box_seen_in_only_one_of_two_looks_gets_half_its_score():
    both, one = [10, 10, 20, 50, 0.8, PERSON], [200, 10, 20, 50, 0.6, PERSON]
    fused = fuse([np.array([both, one]), np.array([[12, 10, 20, 50, 0.8, PERSON]])], 0.6)
    assert fused[:, SCORE] == pytest.approx([0.8, 0.3])
    assert fused[0, 0] == pytest.approx(11)


def test_a_torso_is_dropped_but_not_a_ball_at_the_feet():
    found = np.array([[10, 10, 40, 100, 0.9, 0], [12, 12, 35, 50, 0.4, 0], [20, 95, 12, 12, 0.3, 1]])
    assert without_parts(found)[:, CLASS].tolist() == [0, 1]
