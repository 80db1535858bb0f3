import numpy as np
import pytest

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.pitch.measured_pitch import WRITTEN_GRID, measured_pitch

SOCCER, BASKETBALL, HANDBALL = map(Pitch.standard, (Sport.SOCCER, Sport.BASKETBALL, Sport.HANDBALL))
SMALL = Pitch(sport=Sport.SOCCER, length=100, width=64)
SEVENS = Pitch(sport=Sport.SOCCER, length=60, width=40)
NBA = Pitch(sport=Sport.BASKETBALL, length=28.65, width=15.24)


def landmarks(pitch):
    return np.array(list(pitch.landmarks().values()))


def read_as(points, theirs, ours):
    """A file counts from a corner."""
    return measured_pitch(points + np.array([theirs.length - ours.length, theirs.width - ours.width]) / 2, ours)


@pytest.mark.parametrize("points", [landmarks, lambda pitch: pitch.grid(2, 2), lambda pitch: pitch.grid(*WRITTEN_GRID)])
@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (BASKETBALL, SOCCER),
        (HANDBALL, SOCCER),
        (BASKETBALL, HANDBALL),
        (SMALL, SOCCER),
        (SEVENS, SOCCER),
        (NBA, SOCCER),
    ],
)
def test_another_pitchs_points_are_told(points, theirs, ours):
    assert read_as(points(theirs), theirs, ours) == theirs


def test_half_a_court_is_told():
    points = landmarks(BASKETBALL)
    assert read_as(points[points[:, 0] <= 0], BASKETBALL, SOCCER) == BASKETBALL


@pytest.mark.parametrize("pitch", [SOCCER, BASKETBALL, HANDBALL, SMALL, SEVENS, NBA])
def test_any_part_of_a_pitchs_own_points_and_any_surveyed_places_pass(pitch):
    random, sides = np.random.default_rng(0), np.array([pitch.length, pitch.width])
    for _ in range(30):
        edge = random.uniform(-0.2, 0.5, 2) * sides
        for points in (landmarks(pitch), pitch.grid(*WRITTEN_GRID), random.uniform(-0.5, 0.5, (40, 2)) * sides):
            if len(in_view := points[(points <= edge).all(axis=1)]) >= 4:
                assert measured_pitch(in_view, pitch) == pitch
