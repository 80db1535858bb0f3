import pytest
from builders import walking_boxes
from mending_cases import crossed, store_doubts

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.tracking.base import Doubt
from touchline.core.workspace import edits, mending
from touchline.core.workspace.views import load_tracks, revision

TRUTH = walking_boxes()


@pytest.fixture
def run(workspace):
    clip = workspace.add_clip(Clip(name="Walk", fps=10, frame_count=40, width=320, height=180))
    return workspace.add_run(Run(clip=clip.id, origin=Origin.TRACKED, name="Tracker"), crossed(TRUTH, 20))


def swap(workspace, run, doubt=None):
    mending.mend(workspace, run, lambda tracks: tracks.swap(1, 2, 20), doubt)


def is_right(workspace, run):
    return load_tracks(workspace, run).table.equals(TRUTH.table)


def test_edits_lie_on_top_of_the_run_and_can_be_undone_and_redone(workspace, run):
    before = revision(workspace, run)
    swap(workspace, run)
    assert is_right(workspace, run)
    assert revision(workspace, run) != before
    assert workspace.stored_tracks(run.id).table.equals(crossed(TRUTH, 20).table)
    for _ in range(2):
        edits.undo(workspace, run)
    assert not is_right(workspace, run)
    edits.redo(workspace, run)
    assert is_right(workspace, run)


def test_a_new_edit_ends_what_could_be_redone(workspace, run):
    swap(workspace, run)
    edits.undo(workspace, run)
    mending.mend(workspace, run, lambda tracks: tracks.delete(3, 0))
    edits.redo(workspace, run)
    assert [edit.verb for edit in edits.history(workspace, run).edits] == ["delete"]


def test_the_queue_follows_the_edits(workspace, run):
    store_doubts(workspace, run, Doubt(20, 1, 2, 0.5, ""), Doubt(30, 1, 3, 0.3, ""), Doubt(5, 1, 3, 0.1, ""))
    swap(workspace, run, doubt=0)
    queue = mending.review_queue(workspace, run)
    assert {index: (doubt.track, doubt.other) for index, doubt in queue.next.items()} == {1: (2, 3), 2: (1, 3)}
    assert (queue.settled, queue.left) == (1, 2)
    mending.mend(workspace, run, lambda tracks: tracks.delete(3, 0))
    assert mending.review_queue(workspace, run) == mending.Queue({}, 0, 1)
    for _ in range(2):
        edits.undo(workspace, run)
    assert list(mending.review_queue(workspace, run).next) == [0, 1, 2]


def test_a_mended_run_becomes_ground_truth(workspace, run):
    swap(workspace, run)
    truth = mending.adopt_as_truth(workspace, run)
    edits.undo(workspace, run)
    assert workspace.truth(run.clip) == truth
    assert is_right(workspace, truth)
