import numpy as np
import pytest

from touchline.core.domain.calibration import Calibration, Ground, Keypoints, Lens
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport, View
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.keypoints import read_keypoints
from touchline.core.pitch.landmark_fit import CalibrationError, fit_landmarks, misses_in_metres
from touchline.core.pitch.positions import locate

SOCCER = Pitch.standard(Sport.SOCCER)
SIZE = (1920, 1080)
SIDE_VIEW = np.array([[12.0, -6.7, 960.0], [0.0, 3.0, 560.0], [0.0, -0.007, 1.0]])
PLACES = SOCCER.grid(9, 7)


def marks(count=None, camera=None, noise=0.0):
    names = tuple(SOCCER.landmarks_to_click()[:count])
    points = np.array([SOCCER.landmarks()[name] for name in names])
    pixels = (camera or Calibration.fixed(SIDE_VIEW)).to_image(points)
    return Keypoints(points, pixels + np.random.default_rng(1).normal(0, noise, pixels.shape), names)


def worst_miss(fit, camera):
    return np.linalg.norm(fit.projection.calibration().to_pitch(camera.to_image(PLACES)) - PLACES, axis=1).max()


def test_a_stored_calibration_with_lens_and_ground_maps_there_and_back():
    nodes = Ground.nodes(25, 33, 4.0)
    made = Calibration(SIDE_VIEW[None], Lens(950, 530, -2e-7), Ground(0.5 * np.sin(nodes / 30), 4.0))
    stored = Calibration.from_bytes(made.to_bytes())
    assert np.abs(stored.to_pitch(made.to_image(PLACES)) - PLACES).max() < 0.01
    assert np.abs(made.to_image(PLACES) - Calibration.fixed(SIDE_VIEW).to_image(PLACES)).max() > 50


@pytest.mark.parametrize("matrix", [SIDE_VIEW, -SIDE_VIEW, SIDE_VIEW * (1, -1, 1)])
def test_the_sky_and_what_is_behind_the_camera_have_no_place(matrix):
    calibration = Calibration.fixed(matrix)
    assert np.isfinite(calibration.to_pitch(np.array([[960.0, 600.0]]))).all()
    assert np.isnan(calibration.to_pitch(np.array([[960.0, -500.0]]))).all()
    assert np.isnan(calibration.to_image(np.array([[0.0, 200.0], [0.0, -200.0]]))).any(axis=1).sum() == 1


def test_frames_without_hold_give_no_positions():
    calibration = Calibration(np.stack([SIDE_VIEW, np.full((3, 3), np.nan), np.zeros((3, 3)), SIDE_VIEW]))
    boxes = Tracks.of(frame=range(5), track=1, left=950.0, top=520.0, width=20.0, height=40.0)
    assert locate(boxes, calibration, View.SIDE).table["x"].is_null().to_list() == [False, True, True, False, True]
    assert calibration.lost() == [(1, 3)]


def test_positions_come_from_the_feet_beside_the_pitch_and_the_centre_above_it():
    box, plan = Tracks.of(frame=[0], left=10.0, top=20.0, width=4.0, height=6.0), Calibration.fixed(np.eye(3))
    assert locate(box, plan, View.SIDE).table.select("x", "y").row(0) == (12, 26)
    assert locate(box, plan, View.TOP).table.select("x", "y").row(0) == (12, 23)


@pytest.mark.parametrize("pitch", [*map(Pitch.standard, Sport), Pitch(sport=Sport.SOCCER, length=60, width=40)])
def test_every_landmark_lies_on_a_marking_inside_the_pitch(pitch):
    paint = np.vstack([np.linspace(line[:-1], line[1:], 1000).reshape(-1, 2) for line in pitch.markings()])
    assert pitch.contains(paint, 0.01).all()
    for name, place in pitch.landmarks().items():
        assert np.linalg.norm(paint - place, axis=1).min() < 0.13, name
    assert sorted(pitch.landmarks_to_click()) == sorted(pitch.landmarks())


def test_four_points_are_enough_but_leave_the_error_unknown():
    fit = fit_landmarks(marks(4), SOCCER, SIZE)
    assert worst_miss(fit, Calibration.fixed(SIDE_VIEW)) < 0.01
    assert fit.left_out_error() is None


@pytest.mark.parametrize("count", [7, 8, 12])
@pytest.mark.parametrize("wrong", [0, 3, 6])
def test_one_wrong_point_is_outvoted(count, wrong):
    given = marks(count, noise=0.5)
    given.pixels[wrong] += (-70, 45)
    fit = fit_landmarks(given, SOCCER, SIZE)
    assert fit.outvoted == (given.names[wrong],)
    assert worst_miss(fit, Calibration.fixed(SIDE_VIEW)) < 0.7


def test_a_fisheye_is_modelled():
    camera = Calibration(SIDE_VIEW[None], Lens(980, 520, -5e-7))
    fit = fit_landmarks(marks(14, camera, noise=0.3), SOCCER, SIZE)
    assert not fit.outvoted
    assert worst_miss(fit, camera) < 0.5


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([(0, 0), (10, 0), (0, 10)], "at least 4"),
        ([(0, 0), (10, 10), (20, 20), (30, 30), (-5, -5)], "collinear"),
        ([(0, 0), (10, 0), (20, 0), (30, 0), (5, 20)], "collinear"),
        ([(0, 0), (10, 0), (0, 10), (10, 10), (10, 10)], "repeated"),
    ],
)
def test_points_that_cannot_fix_a_pitch_are_refused(points, cause):
    points = np.array(points, float)
    given = Keypoints(points, Calibration.fixed(SIDE_VIEW).to_image(points), tuple(map(str, points)))
    with pytest.raises(CalibrationError, match=cause):
        fit_landmarks(given, SOCCER, SIZE)


def test_four_points_with_two_swapped_are_refused():
    given = marks(4)
    with pytest.raises(CalibrationError, match="swapped"):
        fit_landmarks(Keypoints(given.points, given.pixels[[1, 0, 2, 3]], given.names), SOCCER, SIZE)


def test_the_real_panorama_is_fitted_better_than_by_one_homography(shared_data):
    given, misses = read_keypoints(shared_data / "clips/keypoints/soccer_side.json", SOCCER), []
    for fold in range(8):
        out = np.arange(len(given)) % 8 == fold
        fit = fit_landmarks(given.select(~out), SOCCER, (6500, 1000))
        misses += list(misses_in_metres(fit.projection, given.select(out)))
    assert np.median(misses) < 0.3
