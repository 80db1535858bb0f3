import io
import json
import shutil

import cv2
import numpy as np
import polars as pl
import pytest
from builders import frame_number, numbered_frame, numbered_video, walking_boxes

from touchline.core.domain.clip import Origin
from touchline.core.domain.errors import InputError
from touchline.core.formats.motchallenge import write_mot
from touchline.core.formats.sportslabkit import sportslabkit_text
from touchline.core.workspace.allowed import allowed_path
from touchline.core.workspace.attachments import attach_result, attach_truth, import_results
from touchline.core.workspace.footage import clip_video, relink, source_problem
from touchline.core.workspace.jobs import Lane
from touchline.core.workspace.library import add_path
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.uploads import keep_uploads
from touchline.core.workspace.worker import drain


def mot_sequence(folder, video=True, labels=True):
    (folder / "img1").mkdir(parents=True)
    (folder / "seqinfo.ini").write_text("[Sequence]\nframerate = 25.0\nseqlength = 40\nimwidth = 320\nimheight = 180\n")
    if video:
        numbered_video(folder / "img1.mp4")
    if labels:
        write_mot(folder / "gt/gt.txt", walking_boxes())


@pytest.fixture
def clip(workspace, tmp_path):
    return add_path(workspace, numbered_video(tmp_path / "match.mp4")).clips[0]


def add_upload(workspace, files):
    batch = keep_uploads(workspace, {name: io.BytesIO(content) for name, content in files.items()}).name
    job = workspace.jobs.submit("add", "Add", {"batch": batch, "hints": {}}, lane=Lane.LIBRARY)
    drain(workspace)
    return workspace.jobs.get(job.id).result


def test_a_download_with_all_three_teamtrack_layouts(workspace, tmp_path):
    root = tmp_path / "download"
    mot_sequence(root / "teamtrack-mot/teamtrack-mot/basketball_side_2/val/first")
    csv = root / "teamtrack/teamtrack/Handball_SideView/test"
    windows = root / "teamtrack-trajectory/Soccer/train"
    for folder in (csv / "videos", csv / "annotations", windows):
        folder.mkdir(parents=True)
    numbered_video(csv / "videos/second.mp4")
    (csv / "annotations/second.csv").write_text(sportslabkit_text(walking_boxes().with_columns(team=pl.lit(0))))
    walk = 1 + np.arange(264)[:, None] / 10 + np.arange(44)
    for k in range(3):
        np.savetxt(windows / f"third_{k}.txt", walk[12 * k : 12 * k + 240], delimiter=",")

    added = add_path(workspace, root)

    assert not added.problems
    found = {clip.name: (clip.sport, clip.view, clip.split, clip.frame_count) for clip in added.clips}
    assert found == {
        "first": ("basketball", "side", "val", 40),
        "second": ("handball", "side", "test", 40),
        "third": ("soccer", "side", "train", 264),
    }
    assert not any(workspace.truth(clip.id).labels_referees for clip in added.clips)
    assert len(add_path(workspace, root).known) == len(workspace.clips()) == 3


def test_incomplete_sequences_are_named_and_the_rest_load(workspace, tmp_path):
    mot_sequence(tmp_path / "set/whole")
    mot_sequence(tmp_path / "set/blind", video=False)
    mot_sequence(tmp_path / "set/unlabelled", labels=False)
    mot_sequence(tmp_path / "set/broken")
    (tmp_path / "set/broken/img1.mp4").write_text("no video")
    added = add_path(workspace, tmp_path / "set")
    assert {clip.name for clip in added.clips} == {"whole", "blind", "unlabelled"}
    assert [name for problem in added.problems for name in ("blind", "broken", "unlabelled") if name in problem] == [
        "blind",
        "broken",
        "unlabelled",
    ]


def test_a_soccernet_sequence_of_frames_gets_its_roles(workspace, tmp_path):
    folder = tmp_path / "SNMOT-116"
    mot_sequence(folder, video=False)
    for number in range(40):
        cv2.imwrite(str(folder / f"img1/{number + 1:06}.jpg"), numbered_frame(number))
    (folder / "gameinfo.ini").write_text(
        "[Sequence]\ntrackletID_1= goalkeepers team right;1\ntrackletID_2= referee;main\ntrackletID_3= ball;1\n"
    )
    [clip] = add_path(workspace, folder).clips
    truth = workspace.truth(clip.id)
    assert workspace.stored_tracks(truth.id).between(0, 1).table.select("kind", "team").rows() == [
        ("goalkeeper", 1),
        ("referee", None),
        ("ball", None),
    ]
    assert (clip.view, truth.roster[1].number, frame_number(clip_video(workspace, clip).frame(7))) == (
        "broadcast",
        1,
        7,
    )


def test_real_teamtrack_labels_give_teams_and_ball(workspace, shared_data):
    for clip in add_path(workspace, shared_data / "clips/teamtrack-mot").clips:
        first = workspace.stored_tracks(workspace.truth(clip.id).id).between(0, 1).table.sort("track")
        assert first["team"].to_list() == [0] * 11 + [1] * 11 + [None]
        assert first["kind"][22] == "ball"


def test_every_provider_loads_in_metres(workspace, shared_data):
    added = add_path(workspace, shared_data / "gar/providers")
    assert (len(added.clips), added.problems) == (6, [])
    first = {
        clip.dataset: workspace.stored_tracks(workspace.truth(clip.id).id).between(0, 1).table for clip in added.clips
    }
    # Tracab has a home player at 256, -958 cm with y up; Metrica has one at 0.00082, 0.48238 with y down.
    assert (
        len(first["Tracab"].filter((pl.col("x") - 2.56).abs() < 0.01, (pl.col("y") - 9.58).abs() < 0.01, team=0)) == 1
    )
    assert (
        len(first["Metrica"].filter((pl.col("x") + 52.41).abs() < 0.01, (pl.col("y") + 1.2).abs() < 0.01, team=0)) == 1
    )


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"some words", "not a readable video")])
def test_a_bad_video_gets_one_message_and_the_workspace_stays_usable(cli, tmp_path, content, cause):
    (tmp_path / "bad.mp4").write_bytes(content)
    refused = cli("add", tmp_path / "bad.mp4")
    assert (refused.code, refused.err.count("\n")) == (2, 1)
    assert "bad.mp4" in refused.err and cause in refused.err
    assert json.loads(cli("add", numbered_video(tmp_path / "good.mp4"), "--json").out)["clips"][0]["frame_count"] == 40


def test_deleting_leaves_the_users_file_and_removes_an_upload(workspace, clip, tmp_path):
    write_mot(tmp_path / "labels.txt", walking_boxes())
    add_upload(workspace, {"../up.mp4": clip.source.read_bytes(), "gt.txt": (tmp_path / "labels.txt").read_bytes()})
    uploaded = workspace.clips()[1]
    assert uploaded.source.is_relative_to(workspace.files("uploads")) and workspace.truth(uploaded.id)
    workspace.delete_clip(clip.id)
    workspace.delete_clip(uploaded.id)
    workspace.trash.empty()
    assert clip.source.exists()
    assert not [path for path in workspace.files("").rglob("*") if path.is_file()]


def test_a_refused_upload_is_named_as_the_user_knows_it_and_not_kept(workspace):
    assert add_upload(workspace, {"empty.mp4": b""})["problems"] == ["empty.mp4: the file is empty."]
    assert not list(workspace.files("uploads").iterdir())


def test_a_moved_workspace_keeps_its_uploads(workspace, clip, tmp_path):
    add_upload(workspace, {"up.mp4": clip.source.read_bytes()})
    moved = Workspace(shutil.move(workspace.root, tmp_path / "elsewhere"))
    assert source_problem(moved, moved.clips()[1]) is None


def test_a_moved_video_can_be_pointed_to_again_but_not_replaced(workspace, clip, tmp_path):
    moved = clip.source.rename(tmp_path / "moved.mp4")
    assert "moved" in source_problem(workspace, clip)
    other = numbered_video(clip.source, frames=41)
    assert "changed" in source_problem(workspace, clip)
    with pytest.raises(InputError, match="not the footage"):
        relink(workspace, clip, other)
    assert frame_number(clip_video(workspace, relink(workspace, clip, moved)).frame(9)) == 9


@pytest.mark.parametrize(
    ("tracks", "cause"),
    [
        (walking_boxes(frames=80), "longer clip, or to another frame rate"),
        (walking_boxes().with_columns(top=pl.lit(900)), "another camera"),
        (walking_boxes().with_columns(track=pl.lit(-1)), "detections"),
    ],
)
def test_labels_that_do_not_fit_are_refused_and_the_old_ones_kept(workspace, clip, tmp_path, tracks, cause):
    write_mot(tmp_path / "gt.txt", walking_boxes())
    kept = attach_truth(workspace, clip, tmp_path / "gt.txt")
    write_mot(tmp_path / "gt.txt", tracks)
    with pytest.raises(InputError, match=cause):
        attach_truth(workspace, clip, tmp_path / "gt.txt")
    assert workspace.truth(clip.id) == kept


def test_results_are_paired_by_sequence_name_also_after_a_rename(workspace, clip, tmp_path):
    workspace.update_clip(clip.id, name="Cup final")
    for name in ("MATCH", "stranger"):
        write_mot(tmp_path / f"results/data/{name}.txt", walking_boxes())
    imported = import_results(workspace, tmp_path / "results", "Theirs")
    assert [(run.clip, run.name, run.origin) for run in imported.runs] == [(clip.id, "Theirs", Origin.IMPORTED)]
    assert "stranger.txt" in imported.problems[0]


def test_a_result_is_aligned_and_cleaned_as_the_score_command_does(workspace, clip, tmp_path):
    truth = walking_boxes(players=15).with_columns(left=pl.col("left") / 4 + 2 * pl.col("frame"))
    write_mot(tmp_path / "gt.txt", truth)
    attach_truth(workspace, clip, tmp_path / "gt.txt")
    write_mot(tmp_path / "a.txt", truth.between(1, 40).with_columns(pl.col("frame") - 1))
    with (tmp_path / "a.txt").open("a") as result:
        result.write("3,-1,5,5,9,9,1,-1,-1,-1\n" * 2)
    run = attach_result(workspace, clip, tmp_path / "a.txt", "From zero")
    assert (workspace.stored_tracks(run.id).boxes() == truth.between(1, 40).boxes()).all()
    assert len(run.notes) == 2


def test_an_empty_result_is_a_run_without_boxes(workspace, clip, tmp_path):
    (tmp_path / "none.txt").touch()
    assert len(workspace.stored_tracks(attach_result(workspace, clip, tmp_path / "none.txt", "None").id)) == 0


def test_the_browser_reaches_only_allowed_folders_links_included(workspace, clip, tmp_path, monkeypatch):
    allowed = tmp_path / "open"
    allowed.mkdir()
    monkeypatch.setenv("TOUCHLINE_ALLOW", str(allowed))
    (allowed / "link.mp4").symlink_to(clip.source)
    numbered_video(allowed / "own.mp4")
    (allowed / "own.mp4'").symlink_to(clip.source)
    for typed in (allowed / "own.mp4'", clip.source, "../match.mp4", "link.mp4", f"{allowed}-not/a.mp4", "a\0b"):
        with pytest.raises(InputError, match="outside"):
            allowed_path(typed)
    added = add_path(workspace, allowed, permit=allowed_path)
    assert [clip.name for clip in added.clips] == ["own"]
    assert "link.mp4" in added.problems[0]
