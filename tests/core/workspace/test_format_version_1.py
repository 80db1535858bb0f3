"""`fixtures/workspace-v1.zip` was written by format version 1, from a simulated clip. Never write it again."""

import shutil
from pathlib import Path

import pytest

from touchline.core.domain.clip import Origin
from touchline.core.workspace import activities, activity_store, demo
from touchline.core.workspace.actions import clip_actions
from touchline.core.workspace.bookmarks import bookmarks
from touchline.core.workspace.calibrations import load_marks
from touchline.core.workspace.edits import history
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.roster import roster
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks


def test_a_version_1_workspace_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "fixtures/workspace-v1.zip", tmp_path / "old")
    workspace = Workspace(tmp_path / "old")

    [clip] = workspace.clips()
    assert (clip.name, clip.tags, clip.teams[1].name, clip.periods[0].stop) == ("Cup final", ("Fog",), "Reds", 18)
    assert clip_video(workspace, clip).frame(19).shape == (360, 640, 3)
    assert [(mark.frame, mark.note) for mark in bookmarks(workspace, clip.id)] == [(5, "High line")]
    assert load_marks(workspace, clip.id).frames[0]["Centre spot"].pixel == (100, 200)

    followed, run, truth = workspace.runs(clip.id)
    assert (followed.origin, run.origin, truth.origin) == (Origin.FOLLOWED, Origin.TRACKED, Origin.TRUTH)
    assert len(load_tracks(workspace, followed)) == load_tracks(workspace, truth).frame_count == 20
    assert [edit.verb for edit in history(workspace, run).edits] == ["swap"]
    assert load_tracks(workspace, run).table.filter(track=1)["x"][9:11].to_list() == pytest.approx(
        [-3.82, 12.68], abs=0.01
    )
    assert roster(workspace, run)[2].name == "Ada"
    assert clip_actions(workspace, clip, run).select("frame", "label").rows() == [(7, "PASS")]
    assert workspace.jobs.get(run.id).state == "done"

    [windows] = activity_store.activity_sets(workspace)
    assert activities.verdict(workspace, windows, windows.entries[0]).table["predicted"].to_list() == ["PASS", "SHOT"]
    demo.start_demo(workspace)
    assert not workspace.jobs.active()
