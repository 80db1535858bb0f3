import polars as pl
import pytest
from builders import walking_boxes
from mending_cases import crossed

from touchline.core.domain.clip import Clip, Origin, Player, Run
from touchline.core.domain.tracks import Tracks
from touchline.core.workspace import carrying, edits, mending
from touchline.core.workspace.roster import name_player, roster
from touchline.core.workspace.views import load_tracks

TRUTH = walking_boxes()
CROSSED = crossed(TRUTH, 20)


@pytest.fixture
def track(workspace):
    """Store a run as tracking does."""
    clip = workspace.add_clip(Clip(name="Walk", fps=10, frame_count=40, width=320, height=180))

    def stored(tracks, name="Tracker", origin=Origin.TRACKED, **details):
        run = Run(clip=clip.id, origin=origin, name=name, **details)
        carrying.carry_by_default(workspace, run, tracks)
        return workspace.add_run(run, tracks)

    return stored


def swap(workspace, run, frame=20):
    mending.mend(workspace, run, lambda tracks: tracks.swap(1, 2, frame))


def shows(workspace, run, tracks):
    return load_tracks(workspace, run).table.equals(tracks.table)


def test_mends_carry_over_as_one_step_and_those_that_cannot_are_named_and_offered_again(workspace, track):
    run = track(CROSSED)
    swap(workspace, run)
    mending.mend(workspace, run, lambda tracks: tracks.delete(3, 12))

    without_third = track(CROSSED.where(pl.col("track") < 3).with_columns(pl.col("track") + 10))
    assert load_tracks(workspace, without_third).table["track"].to_list() == [11, 12] * 40
    assert carrying.carry_note(workspace, without_third) == (
        "Mends carried over from earlier runs: 1. "
        "Not carried, since they do not fit these tracks: “Deleted 3” at 0:01.2."
    )
    assert shows(workspace, track(CROSSED), TRUTH.where(pl.col("track") < 3))


def test_mends_that_the_user_undid_do_not_come_back(workspace, track):
    swap(workspace, track(CROSSED))
    rerun = track(CROSSED)
    edits.undo(workspace, rerun)
    mending.mend(workspace, rerun, lambda tracks: tracks.delete(3, 0))
    assert shows(workspace, track(CROSSED), CROSSED.where(pl.col("track") < 3))


def test_deleting_a_double_spares_the_player_in_a_run_without_the_double(workspace, track):
    double = TRUTH.where(pl.col("track") == 1).with_columns(pl.col("left") + 4, track=pl.lit(9))
    doubled = Tracks.concat([TRUTH, double])
    mending.mend(workspace, track(doubled), lambda tracks: tracks.delete(9, 5))
    assert shows(workspace, track(TRUTH), TRUTH)
    assert shows(workspace, track(doubled), TRUTH)


def test_a_merge_does_not_make_one_person_of_two_who_change_places_in_the_new_run(workspace, track):
    later = (pl.col("track") == 1) & (pl.col("frame") >= 20)
    broken = TRUTH.with_columns(track=pl.when(later).then(9).otherwise("track"))
    mending.mend(workspace, track(broken), lambda tracks: tracks.merge(1, 9, 20))
    rerun = track(CROSSED)
    assert shows(workspace, rerun, CROSSED)
    assert "“Merged 1 and 9” at 0:02.0" in carrying.carry_note(workspace, rerun)


def test_beside_ground_truth_another_tracker_gets_the_mends_only_when_asked(workspace, track):
    track(TRUTH, origin=Origin.TRUTH)
    swap(workspace, track(CROSSED))
    assert shows(workspace, track(CROSSED, condition="fog 0.5"), CROSSED)
    assert shows(workspace, track(CROSSED), TRUTH)
    other = track(CROSSED, "Baseline")
    assert shows(workspace, other, CROSSED)
    assert "other runs only: 1" in carrying.carry_note(workspace, other)
    for _ in range(2):
        carrying.carry_edits(workspace, other)
    assert shows(workspace, other, TRUTH)
    assert len(edits.history(workspace, other).done) == 1


@pytest.mark.parametrize(("named_at", "swapped_at"), [(0, 3), (0, 15), (0, 35), (38, 15), (38, 30)])
def test_a_name_stays_with_the_person_at_the_frame_where_it_was_given(workspace, track, named_at, swapped_at):
    run = track(crossed(TRUTH, swapped_at))
    there = load_tracks(workspace, run).between(named_at, named_at + 1).table.sort("left")["track"]
    name_player(workspace, run, there[0], Player(name="Left"), named_at)
    name_player(workspace, run, there[1], Player(name="Middle"), named_at)
    swap(workspace, run, swapped_at)
    assert {track: player.name for track, player in roster(workspace, run).items()} == {1: "Left", 2: "Middle"}


def test_a_name_shows_on_a_run_that_starts_later(workspace, track):
    name_player(workspace, track(TRUTH), 2, Player(name="Ada"))
    later = track(TRUTH.between(25, 40).with_columns(pl.col("track") + 10), start=25)
    assert roster(workspace, later) == {12: Player(name="Ada")}
