import numpy as np
import polars as pl
import pytest

from touchline.core.domain.tracks import Tracks
from touchline.core.metrics.mot import score_tracks
from touchline.core.metrics.mot.attributes import ATTRIBUTES, with_attributes
from touchline.core.metrics.mot.errors import Cause, drawn_outcomes, episodes, error_rows, identity_spans, not_in

FPS, SIZE = 25, (2000, 1000)


def standing(track, left, frames, top=400.0, width=40.0, height=80.0, speed=0, **columns):
    frame = np.array(frames)
    return Tracks.of(
        frame=frame, track=track, left=left + speed * frame, top=top, width=width, height=height, **columns
    )


def table_of(truth, prediction):
    return with_attributes(score_tracks(Tracks.concat(truth), Tracks.concat(prediction)).table, SIZE, FPS)


def errors_of(truth, prediction):
    return error_rows(table_of(truth, prediction), FPS)


TWO = [standing(1, 500, range(40)), standing(2, 900, range(40))]
SECOND = standing(20, 900, range(40))


@pytest.mark.parametrize(
    ("prediction", "expected"),
    [
        (
            [standing(10, 500, range(20)), standing(11, 500, range(25, 40)), SECOND],
            [(25, 1, 10, 11, 19, Cause.RESTARTED, None)],
        ),
        (
            [
                *(standing(10, 500, range(20)), standing(20, 500, range(20, 40))),
                *(standing(20, 900, range(20)), standing(10, 900, range(20, 40))),
            ],
            [(20, 1, 10, 20, 19, Cause.SWAPPED, 2), (20, 2, 20, 10, 19, Cause.SWAPPED, 1)],
        ),
        (
            [standing(10, 500, range(20)), standing(11, 600, range(20)), standing(11, 500, range(20, 40)), SECOND],
            [(20, 1, 10, 11, 19, Cause.FALSE_BOX, None)],
        ),
    ],
)
def test_a_switch_names_its_ids_and_its_cause(prediction, expected):
    switches = errors_of(TWO, prediction).filter(outcome="switch")
    assert (
        switches.select("frame", "track", "before_id", "partner", "before_frame", "cause", "other").rows() == expected
    )


def test_a_switch_is_drawn_long_enough_to_see_on_both_boxes():
    table = table_of(TWO, [standing(10, 500, range(20)), standing(11, 500, range(20, 40)), SECOND])
    drawn = table.filter(drawn_outcomes(table, FPS) == "switch")
    assert drawn.select("track", "frame").rows() == [(track, frame) for track in (1, 11) for frame in range(20, 36)]
    assert table.filter(outcome="switch").height == 1


def test_misses_a_few_frames_apart_are_one_episode():
    seen = [frame for frame in range(40) if frame not in (5, 6, 8, 30)]
    found = episodes(errors_of(TWO, [standing(10, 500, seen), SECOND, standing(30, 1500, range(3, 9))]))
    assert found.select("outcome", "track", "frame", "stop", "boxes").rows() == [
        ("miss", 1, 5, 9, 3),
        ("miss", 1, 30, 31, 1),
        ("false", 30, 3, 9, 6),
    ]


def test_each_attribute_marks_its_own_boxes():
    frames = range(10)
    truth = [
        standing(0, 200, frames),
        *(standing(track, left, frames) for track, left in ((1, 400), (2, 420))),
        *(standing(track, left, frames) for track, left in ((3, 700), (4, 750), (5, 800))),
        standing(6, 1100, frames, width=15.0, height=30.0),
        standing(7, 1300, frames, speed=10),
        standing(8, 1950, frames),
        standing(9, 1600, frames, visibility=0.4),
    ]
    table = table_of(truth, [standing(50, 205, frames, width=10.0, height=10.0)])
    marked = {name: table.filter(name)["track"].unique().sort().to_list() for name in ATTRIBUTES}
    assert marked == {"occluded": [1, 2, 9], "crowded": [3, 4, 5], "small": [6, 50], "fast": [7], "border": [8]}


def test_a_false_box_falls_under_the_true_team_whatever_the_tracker_calls_it():
    truth = [standing(1, 500, range(5), team=0), standing(2, 900, range(5), team=1)]
    prediction = [standing(7, 500, range(5), team=1), standing(8, 900, range(5), team=0), standing(9, 50, [0], team=1)]
    assert table_of(truth, prediction).filter(outcome="false")["team"].to_list() == [0]


def test_spans_break_at_switches_misses_and_absences():
    truth = [standing(1, 500, [*range(10), *range(15, 20)])]
    spans = identity_spans(table_of(truth, [standing(7, 500, range(4)), standing(8, 500, range(6, 20))]))
    assert spans.select("partner", "frame", "stop").rows() == [(7, 0, 4), (None, 4, 6), (8, 6, 10), (8, 15, 20)]


def test_errors_that_two_runs_share_are_neither_fixed_nor_introduced():
    first = errors_of(TWO, [standing(10, 500, range(20)), standing(11, 500, range(22, 40)), standing(5, 1500, [1, 2])])
    second = errors_of(
        TWO, [standing(1, 500, range(21)), standing(2, 500, range(23, 40)), standing(9, 1502, [2]), SECOND]
    )
    fixed, introduced = not_in(first, second), not_in(second, first)
    assert fixed.filter(pl.col("track") != 2).select("outcome", "frame").rows() == [("miss", 20), ("false", 1)]
    assert fixed.filter(track=2).height == 40
    assert introduced.select("outcome", "frame").rows() == [("miss", 22)]
