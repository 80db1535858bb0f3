"""No output lands on a file that the library was read from."""

import cv2
import pytest
from builders import numbered_frame, numbered_video, walking_boxes

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.errors import InputError
from touchline.core.formats.motchallenge import mot_text
from touchline.core.workspace.inputs import check_output
from touchline.core.workspace.store import Workspace


@pytest.fixture
def sequence(tmp_path, cli):
    folder = tmp_path / "s"
    (folder / "gt").mkdir(parents=True)
    (tmp_path / "results").mkdir()
    numbered_video(folder / "img1.mp4")
    (folder / "seqinfo.ini").write_text("[Sequence]\nname=s\nframeRate=25\n")
    (folder / "gt/gt.txt").write_text(mot_text(walking_boxes(), labels=True))
    (tmp_path / "results/s.txt").write_text(mot_text(walking_boxes(players=1)))
    assert cli("add", folder).code == cli("add", tmp_path / "results", "--results", "X").code == 0
    return folder


def refused(cli, path, *command):
    before = path.read_bytes()
    outcome = cli(*(command or ("export", "s", "--format", "mot")), "--out", path)
    return outcome.code == 2 and "one of the inputs" in outcome.err and path.read_bytes() == before


@pytest.mark.parametrize("name", ["s/gt/gt.txt", "s/seqinfo.ini", "s/img1.mp4", "results/s.txt"])
def test_an_input_is_spared_under_every_name(sequence, tmp_path, cli, name):
    original = tmp_path / name
    (tmp_path / "soft").symlink_to(original)
    (tmp_path / "hard").hardlink_to(original)
    (tmp_path / "folder").symlink_to(original.parent)
    for path in (original, tmp_path / "soft", tmp_path / "hard", tmp_path / "folder" / original.name):
        assert refused(cli, path)
    assert cli("export", "s", "--format", "mot", "--out", tmp_path / "new" / ".." / name).code == 2
    assert refused(cli, original.rename(tmp_path / "moved"))


def test_other_commands_spare_them_too_and_the_workspace_itself(sequence, workspace, cli):
    assert refused(cli, sequence / "gt/gt.txt", "track", sequence / "img1.mp4")
    assert refused(cli, workspace.catalogue.path)


def test_an_earlier_export_is_written_over(sequence, tmp_path, cli):
    for _ in range(2):
        assert cli("export", "s", "--out", tmp_path / "s.txt").code == 0


def test_a_frame_in_a_clips_folder_is_spared(tmp_path, cli):
    (tmp_path / "frames").mkdir()
    for number in range(2):
        cv2.imwrite(str(tmp_path / f"frames/{number}.png"), numbered_frame(number))
    assert cli("add", tmp_path / "frames", "--fps", 25).code == 0
    with pytest.raises(InputError, match="one of the inputs of frames"):
        check_output(tmp_path / "frames/1.png")


@pytest.mark.parametrize(("frames", "labels"), [("a/img", "a/groundtruth_rect.txt"), ("sequences/a", "anno/a.txt")])
def test_following_spares_a_benchmarks_labels_that_were_never_added(tmp_path, cli, frames, labels):
    for folder in (tmp_path / frames, (tmp_path / labels).parent):
        folder.mkdir(parents=True, exist_ok=True)
    for number in range(3):
        cv2.imwrite(str(tmp_path / frames / f"{number}.png"), numbered_frame(number))
    (tmp_path / labels).write_text("10,10,20,20\n" * 3)
    assert refused(cli, tmp_path / labels, "follow", tmp_path / frames, "--box", "10,10,20,20")


def test_a_run_that_kept_only_its_files_name_spares_files_of_that_name(workspace, tmp_path):
    clip = workspace.add_clip(Clip(name="Old", fps=25, frame_count=40))
    workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="T", provenance={"file": "gt.txt"}), walking_boxes())
    (tmp_path / "gt.txt").touch()
    with pytest.raises(InputError, match="one of the inputs of Old"):
        check_output(tmp_path / "gt.txt")


def test_such_a_run_also_spares_the_file_that_was_read_with_its_own(workspace, tmp_path):
    clip = workspace.add_clip(Clip(name="Old", fps=25, frame_count=40))
    run = Run(clip=clip.id, origin=Origin.TRUTH, name="T", provenance={"file": "home.csv"})
    workspace.add_run(run, walking_boxes())
    for team in ("Home", "Away"):
        (tmp_path / f"{team.lower()}.csv").write_text(f",,,{team},,\n")
    with pytest.raises(InputError, match="one of the inputs of Old"):
        check_output(tmp_path / "away.csv")


def test_checking_makes_no_workspace(tmp_path):
    (tmp_path / "out.txt").touch()
    check_output(tmp_path / "out.txt")
    assert not Workspace.exists()
