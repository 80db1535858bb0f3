import pytest
from builders import walking_boxes

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.workspace.entries import entry_deletion, import_entry, rename_entry, replace_earlier


@pytest.fixture
def clips(workspace):
    return [workspace.add_clip(Clip(name=name, fps=25, frame_count=40)) for name in "AB"]


def tracked(workspace, clip, weights, name="Team tracker, best"):
    made = {"settings": {"tracker": "team"}, "provenance": {"model": weights}}
    return workspace.add_run(Run(clip=clip.id, origin=Origin.TRACKED, name=name, **made), walking_boxes())


def imported(workspace, clip, source, typed=False):
    entry = import_entry(workspace, "data", source, [clip.id], typed)
    run = workspace.add_run(Run(clip=clip.id, origin=Origin.IMPORTED, name="data", entry=entry), walking_boxes())
    replace_earlier(workspace, [run])
    return run


def test_weights_are_told_apart_by_their_content_and_not_by_their_name(workspace, clips):
    first, second = (tracked(workspace, clips[0], weights) for weights in ("aaaa", "bbbb"))
    copy = tracked(workspace, clips[1], "bbbb", "Team tracker, copy")
    assert first.entry != second.entry == copy.entry
    assert [run.name for run in (first, second, copy)] == ["Team tracker, best", *["Team tracker, best (2)"] * 2]
    workspace.delete_run(first.id)
    assert workspace.run(second.id).name == "Team tracker, best (2)"


def test_folders_of_one_name_are_two_entries_and_the_same_folder_replaces_its_own(workspace, clips, tmp_path):
    first, second = (imported(workspace, clips[0], tmp_path / tracker / "data") for tracker in ("one", "two"))
    again = imported(workspace, clips[0], tmp_path / "two" / "data")
    assert workspace.runs() == [again, first]
    assert (again.entry, again.name) == (second.entry, "data (2)")
    assert [trashed.runs for trashed in workspace.trash.contents()] == [[second]]


@pytest.mark.parametrize(("typed", "clip", "joins"), [(True, 1, True), (True, 0, False), (False, 1, False)])
def test_only_a_typed_name_adds_further_clips_to_an_entry(workspace, clips, typed, clip, joins):
    first, second = imported(workspace, clips[0], None), imported(workspace, clips[clip], None, typed)
    assert (first.entry == second.entry) is joins
    assert len(workspace.runs()) == 2


def test_a_new_name_holds_for_later_and_restored_runs(workspace, clips):
    deleted, kept, other = (tracked(workspace, clips[0], weights) for weights in ("aaaa", "aaaa", "bbbb"))
    workspace.delete_run(deleted.id)
    rename_entry(workspace, kept.entry, " Night model ")
    workspace.trash.restore(workspace.trash.holding(deleted.id).id)
    tracked(workspace, clips[1], "aaaa")
    assert [run.name for run in workspace.runs() if run != other] == ["Night model"] * 3
    with pytest.raises(TouchlineError, match="Another tracker is called Night model"):
        rename_entry(workspace, other.entry, "Night model")
    workspace.trash.put(entry_deletion(workspace, kept.entry))
    assert workspace.runs() == [other]
