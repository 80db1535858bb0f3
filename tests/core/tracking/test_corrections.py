import polars as pl
import pytest
from builders import walking_boxes
from hypothesis import given
from hypothesis import strategies as st
from mending_cases import crossed

from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import BOX
from touchline.core.tracking.corrections import Mender, corrected

FPS = 10
TRACK, FRAME = pl.col("track"), pl.col("frame")
TRUTH = walking_boxes(40, 4).with_columns(team=(TRACK + 1) % 2)


def mended(tracks, make):
    return corrected(tracks, [make(Mender(tracks, FPS))], FPS)


def rerun(tracks):
    """Other IDs, the teams numbered the other way round, and boxes a little off."""
    return tracks.with_columns(track=TRACK + 100, team=1 - pl.col("team"), left=pl.col("left") + 3)


def broken(tracks):
    return tracks.with_columns(track=pl.when(TRACK == 1, FRAME >= 20).then(9).otherwise(TRACK))


def test_a_swap_gives_each_person_their_id_and_team_back():
    wrong = crossed(TRUTH, 20).with_columns(team=(TRACK + 1) % 2)
    assert mended(wrong, lambda tracks: tracks.swap(1, 2, 20)).table.equals(TRUTH.table)


def test_a_swap_with_a_track_that_begins_later_joins_the_two():
    for pair in ((1, 9), (9, 1)):
        assert mended(broken(TRUTH), lambda tracks, pair=pair: tracks.swap(*pair, 20)).table.equals(TRUTH.table)


def test_a_swap_is_carried_only_to_a_rerun_that_made_the_mistake():
    edit = Mender(crossed(TRUTH, 20), FPS).swap(1, 2, 20)
    for other in (rerun(crossed(TRUTH, 20)), rerun(TRUTH)):
        assert corrected(other, [edit], FPS).table["track"].equals(rerun(TRUTH).table["track"])


def test_a_merge_keeps_the_first_id_and_one_observed_box_a_frame():
    filled_on = TRUTH.where(TRACK == 1, FRAME.is_between(20, 22)).with_columns(filled=pl.lit(True), top=pl.lit(85))
    wrong = TRUTH.concat([filled_on, broken(TRUTH)])
    assert mended(wrong, lambda tracks: tracks.merge(9, 1, 30)).table.equals(TRUTH.table)


def test_a_split_gives_the_rest_a_new_id_and_does_nothing_twice():
    edit = Mender(TRUTH, FPS).split(2, 15)
    result = corrected(TRUTH, [edit, edit], FPS)
    assert result.ids() == [1, 2, 3, 4, 5]
    assert result.where(TRACK == 5).table["frame"].to_list() == list(range(15, 40))


def test_delete_and_kind_reach_the_whole_track():
    assert mended(TRUTH, lambda tracks: tracks.delete(3, 5)).table.equals(TRUTH.where(TRACK != 3).table)
    result = mended(TRUTH, lambda tracks: tracks.set_kind(2, 5, Kind.REFEREE)).where(TRACK == 2)
    assert result.table.select("kind", "team").unique().rows() == [("referee", None)]


def test_a_change_of_team_follows_the_team_mates_in_a_rerun():
    edit = Mender(TRUTH, FPS).set_team(1, 5, 1)
    teams = dict(corrected(rerun(TRUTH), [edit], FPS).table.select("track", "team").unique().rows())
    assert teams == {101: 0, 102: 0, 103: 1, 104: 0}
    assert mended(TRUTH, lambda tracks: tracks.set_team(1, 5, None)).table["team"].null_count() == 40


def test_an_edit_whose_player_is_missing_is_skipped():
    without = TRUTH.where(TRACK != 3)
    mender = Mender(without, FPS)
    assert not mender.apply(Mender(TRUTH, FPS).delete(3, 5))
    assert mender.result().table.equals(without.table)


def test_one_of_two_boxes_on_the_same_spot_can_be_deleted():
    twin = TRUTH.where(TRACK == 1, FRAME < 10).with_columns(track=pl.lit(7), left=pl.col("left") + 0.5)
    assert mended(TRUTH.concat([TRUTH, twin]), lambda tracks: tracks.delete(7, 3)).table.equals(TRUTH.table)


def test_tracks_without_boxes_are_anchored_in_metres():
    metres = TRUTH.with_columns(x=pl.col("left") / 5, y=pl.lit(3)).with_columns(**dict.fromkeys(BOX, pl.lit(None)))
    assert mended(crossed(metres, 20), lambda tracks: tracks.swap(1, 2, 20)).table["track"].equals(TRUTH.table["track"])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda tracks: tracks.merge(1, 2, 5), "two people"),
        (lambda tracks: tracks.split(1, 0), "cannot be split"),
        (lambda tracks: tracks.swap(1, 1, 5), "two different"),
        (lambda tracks: tracks.swap(1, 2, 0), "nothing to swap"),
        (lambda tracks: tracks.delete(77, 5), "no longer in this run"),
    ],
)
def test_an_edit_that_makes_no_sense_is_refused(make, words):
    with pytest.raises(TouchlineError, match=words):
        mended(TRUTH, make)


@given(
    st.lists(
        st.tuples(st.sampled_from(["swap", "merge", "split"]), *[st.integers(1, 7)] * 2, st.integers(0, 40)), max_size=8
    )
)
def test_no_series_of_edits_repeats_an_id_in_a_frame_and_replaying_gives_the_same(steps):
    tracks, edits = TRUTH, []
    for verb, one, two, frame in steps:
        try:
            edit = getattr(Mender(tracks, FPS), verb)(*([one] if verb == "split" else [one, two]), frame)
        except TouchlineError:
            continue
        tracks = corrected(tracks, [edit], FPS)
        edits.append(edit)
    assert not tracks.table.select("frame", "track").is_duplicated().any()
    assert corrected(TRUTH, edits, FPS).table.equals(tracks.table)
