import io
import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import polars as pl
import pytest
from builders import numbered_frame, numbered_video, walking_boxes

from touchline.core.domain.calibration import Calibration
from touchline.core.domain.clip import Clip, Origin, Player, Run
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport, View
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.motchallenge import write_mot
from touchline.core.formats.parquet import read_parquet, write_parquet
from touchline.core.formats.sportslabkit import sportslabkit_text
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace.attachments import attach_result, attach_truth, ball_ids, import_results
from touchline.core.workspace.calibrations import load_calibration, save_calibration
from touchline.core.workspace.clip_details import change_rate, change_size, change_sport
from touchline.core.workspace.footage import frame_times
from touchline.core.workspace.inputs import check_output
from touchline.core.workspace.library import Hints, add_path
from touchline.core.workspace.match import player_table
from touchline.core.workspace.roster import name_player, roster
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.uploads import discard_uploads, keep_uploads
from touchline.core.workspace.views import load_tracks

SOCCER = Pitch.standard(Sport.SOCCER)


def runners(frames=100, players=14, spread=6.0):
    """Each moves 0.1 m a frame along the pitch. The first starts 2 m and 10 m from the corner of a soccer pitch."""
    frame, player = np.indices((frames, players)).reshape(2, -1)
    x = 2 + spread * player + frame / 10 - 52.5
    return Tracks.of(frame=frame, track=player, team=2 * player // players, x=x, y=-24.0)


def positions_file(path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(sportslabkit_text(runners(**options), SOCCER))
    return path


def sequence(folder, labels=None):
    write_mot(folder / "gt/gt.txt", labels or walking_boxes())
    numbered_video(folder / "img1.mp4")
    return folder


def frames_folder(folder):
    folder.mkdir(parents=True)
    for number in range(10):
        cv2.imwrite(str(folder / f"{number}.png"), numbered_frame(number))
    return folder


def with_a_ball(players=3):
    ball = Tracks.of(frame=np.arange(40), track=9, left=150.0, top=150.0, width=6.0, height=6.0)
    return Tracks.concat([walking_boxes(players=players), ball])


def truth_of(workspace):
    [clip] = workspace.clips()
    return workspace.truth(clip.id)


def top_speed(workspace):
    return player_table(workspace, truth_of(workspace))["Top speed (km/h)"].max()


def from_corner(workspace):
    [clip] = workspace.clips()
    x, y = load_tracks(workspace, truth_of(workspace)).table.select("x", "y").row(0)
    return pytest.approx((x + clip.pitch.length / 2, y + clip.pitch.width / 2), abs=1e-3)


def test_adding_again_takes_corrected_labels_and_can_be_undone(workspace, cli, tmp_path):
    cli("add", sequence(tmp_path / "s", walking_boxes(players=2)))
    first = truth_of(workspace)
    assert "changed" not in cli("add", tmp_path / "s").err and truth_of(workspace) == first
    write_mot(tmp_path / "s/gt/gt.txt", walking_boxes(players=3))
    assert "Took the changed gt.txt" in cli("add", tmp_path / "s").err
    assert workspace.stored_tracks(truth_of(workspace).id).ids() == [1, 2, 3]
    workspace.trash.restore(workspace.trash.contents()[0].id)
    assert truth_of(workspace) == first


def test_labels_attached_by_hand_outlast_an_unchanged_file(workspace, cli, tmp_path):
    [clip] = add_path(workspace, sequence(tmp_path / "s")).clips
    write_mot(tmp_path / "better/gt.txt", walking_boxes(players=4))
    better = attach_truth(workspace, clip, tmp_path / "better/gt.txt")
    assert "keeps the ground truth" in cli("add", tmp_path / "s").err
    assert truth_of(workspace) == better


def test_a_changed_tracking_file_stays_one_clip_and_a_namesake_is_another(workspace, tmp_path):
    add_path(workspace, positions_file(tmp_path / "game.csv"), Hints(fps=25))
    [clip] = add_path(workspace, positions_file(tmp_path / "game.csv", frames=150)).known
    assert (clip.frame_count, clip.fps, len(workspace.stored_tracks(truth_of(workspace).id))) == (150, 25, 150 * 14)
    workspace.trash.restore(workspace.trash.contents()[0].id)
    assert workspace.clip(clip.id).frame_count == 100
    add_path(workspace, positions_file(tmp_path / "other/game.csv", frames=60), Hints(fps=25))
    assert [clip.frame_count for clip in workspace.clips()] == [100, 60]


def test_adds_at_once_make_one_clip(workspace, tmp_path):
    folder = sequence(tmp_path / "s")
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda _: add_path(Workspace(workspace.root), folder), range(4)))
    assert sum(len(added.clips) for added in outcomes) == len(workspace.clips()) == len(workspace.runs()) == 1
    assert not workspace.trash.contents()


def test_positions_need_a_rate_and_speeds_follow_its_correction(workspace, cli, tmp_path):
    refused = cli("add", positions_file(tmp_path / "game.csv"))
    assert (refused.code, workspace.clips()) == (2, []) and "--fps" in refused.err
    cli("add", tmp_path / "game.csv", "--fps", 30)
    assert top_speed(workspace) == pytest.approx(3 * 3.6, abs=0.1)
    assert "now 25" in cli("add", tmp_path / "game.csv", "--fps", 25).err
    assert top_speed(workspace) == pytest.approx(2.5 * 3.6, abs=0.1)


@pytest.mark.parametrize(("name", "fps"), [("D_20220220_1_0000_0030", 30), ("F_20200220_1_0000_0030", 25)])
def test_teamtracks_layout_fixes_the_rate(workspace, tmp_path, name, fps):
    assert add_path(workspace, positions_file(tmp_path / f"{name}.csv")).clips[0].fps == fps


@pytest.mark.parametrize("name", ["game.parquet", "frames", "video.mp4"])
def test_a_stated_rate_is_never_overridden(workspace, cli, tmp_path, name):
    write_parquet(tmp_path / "game.parquet", runners(), 10, SOCCER)
    (frames_folder(tmp_path / "frames/img1").parent / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\n")
    numbered_video(tmp_path / "video.mp4", fps=10)
    for _ in ("new", "known"):
        assert "states 10 frames a second" in cli("add", tmp_path / name, "--fps", 50).err
        assert [clip.fps for clip in workspace.clips()] == [10]


def test_bare_frames_give_no_speeds_until_their_rate_is_given(workspace, cli, tmp_path):
    assert "--fps" in cli("add", frames_folder(tmp_path / "frames")).err
    [clip] = workspace.clips()
    run = workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Labels"), runners(frames=10))
    with pytest.raises(TouchlineError, match="--fps"):
        player_table(workspace, run)
    cli("add", tmp_path / "frames", "--fps", 10)
    assert frame_times(workspace, clip)[-1] == pytest.approx(0.9)
    assert top_speed(workspace) == pytest.approx(3.6, abs=0.1)


@pytest.mark.parametrize("fps", [None, 10])
def test_tracking_bare_frames_writes_only_a_rate_that_was_given(cli, tmp_path, fps):
    write_mot(tmp_path / "boxes.txt", walking_boxes(frames=10))
    options = ["--detections", tmp_path / "boxes.txt", "--out", tmp_path / "out.parquet"]
    tracked = cli("track", frames_folder(tmp_path / "frames"), *options, *(["--fps", fps] if fps else []))
    assert (tracked.code, read_parquet(tmp_path / "out.parquet").fps) == (0, fps)


@pytest.mark.parametrize(
    ("players", "spread", "sport"), [(14, 6, "soccer"), (14, 2, "handball"), (10, 3, "soccer"), (10, 1, "basketball")]
)
def test_a_court_sport_needs_both_its_players_and_its_court(workspace, tmp_path, players, spread, sport):
    added = add_path(workspace, positions_file(tmp_path / "game.csv", players=players, spread=spread), Hints(fps=25))
    assert added.clips[0].sport == sport and f"taken as {sport}" in added.notes.lines()[0]
    assert player_table(workspace, truth_of(workspace))["Distance (m)"].sum() == pytest.approx(9.9 * players, rel=0.03)


def test_another_sport_or_size_moves_nobody_and_keeps_their_names(workspace, cli, tmp_path):
    wrong = cli("add", positions_file(tmp_path / "game.csv"), "--fps", 25, "--sport", "handball")
    assert "outside a handball pitch" in wrong.err
    name_player(workspace, truth_of(workspace), 3, Player(name="Ada"))
    again = cli("add", tmp_path / "game.csv", "--sport", "soccer", "--view", "top")
    [clip] = workspace.clips()
    assert (clip.sport, clip.view, from_corner(workspace)) == ("soccer", "top", (2, 10))
    assert "now soccer" in again.err and "now top" in again.err and "outside" not in again.err
    change_size(workspace, clip, 95, 50)
    assert from_corner(workspace) == (2, 10)
    assert roster(workspace, truth_of(workspace))[3].name == "Ada"


@pytest.mark.parametrize(("file", "players", "x"), [("game.csv", {}, -32.5), ("metrica.csv", {1: Player()}, 0)])
def test_of_older_runs_only_those_measured_from_a_corner_keep_to_it(workspace, file, players, x):
    clip = workspace.add_clip(Clip(name="Old", fps=30, frame_count=1, pitch=Pitch.standard(Sport.HANDBALL)))
    run = Run(clip=clip.id, origin=Origin.TRUTH, name="Tracking data", roster=players, provenance={"file": file})
    workspace.add_run(run, Tracks.of(frame=[0], track=1, x=0.0, y=0.0))
    change_sport(workspace, clip, Sport.SOCCER)
    assert load_tracks(workspace, run).table["x"][0] == x


def test_another_sport_sends_the_calibration_to_the_trash(workspace, tmp_path):
    [clip] = add_path(workspace, numbered_video(tmp_path / "a.mp4")).clips
    save_calibration(workspace, clip.id, simulate_film(Sport.SOCCER, View.SIDE, 0.2).calibration)
    add_path(workspace, clip.source, Hints(sport=Sport.HANDBALL))
    assert load_calibration(workspace, clip.id) is None
    workspace.trash.restore(workspace.trash.contents()[0].id)
    assert isinstance(load_calibration(workspace, clip.id), Calibration) and workspace.clip(clip.id).sport == "soccer"


def test_an_unnamed_ball_is_pointed_out_and_stays_named_in_corrected_labels(workspace, cli, tmp_path):
    assert "--ball-id 9" in cli("add", sequence(tmp_path / "s", with_a_ball())).err
    cli("add", tmp_path / "s", "--ball-id", 9)
    assert ball_ids(workspace, truth_of(workspace)) == [9]
    assert not any("--ball-id" in note for note in truth_of(workspace).notes)
    write_mot(tmp_path / "s/gt/gt.txt", with_a_ball(players=4))
    cli("add", tmp_path / "s")
    assert workspace.stored_tracks(truth_of(workspace).id).people().ids() == [1, 2, 3, 4]


def test_only_another_cameras_boxes_are_doubted(workspace, tmp_path):
    own, other = (simulate_film(Sport.SOCCER, view, 0.4, size=(960, 540)) for view in (View.TOP, View.BROADCAST))
    [clip] = add_path(workspace, own.write(tmp_path / "top.mp4")).clips
    for film, doubted in ((own, False), (other, True)):
        write_mot(tmp_path / "boxes.txt", film.truth.people())
        for attach in (attach_result, attach_truth):
            notes = attach(workspace, clip, tmp_path / "boxes.txt").notes
            assert any("do not lie on the people" in note for note in notes) is doubted


def test_real_side_labels_are_doubted_on_the_drone_clip(workspace, shared_data, tmp_path):
    added = add_path(workspace, shared_data / "clips/teamtrack-mot")
    assert not added.notes.lines()
    side, top = (workspace.stored_tracks(workspace.truth(clip.id).id) for clip in added.clips)
    write_mot(tmp_path / "side.txt", side)
    assert side.frame_count < top.frame_count
    assert "do not lie on the people" in attach_truth(workspace, added.clips[1], tmp_path / "side.txt").notes[-1]


def test_a_folder_of_labels_is_scored_without_video_or_rate(cli, tmp_path):
    for name in ("a", "b", "c"):
        write_mot(tmp_path / f"labels/{name}.txt", walking_boxes())
    (tmp_path / "labels/README.txt").write_text("Three clips from 2024, 1 to 3.")
    assert [clip["name"] for clip in json.loads(cli("add", tmp_path / "labels", "--json").out)["clips"]] == list("abc")
    write_mot(tmp_path / "results/b.txt", walking_boxes())
    imported = json.loads(cli("add", tmp_path / "results/b.txt", "--results", "X", "--json").out)
    assert ([clip["name"] for clip in imported["clips"]], imported["problems"]) == (
        ["b"],
        ["X has no result file for a, c."],
    )


def test_results_beside_sequences_do_not_become_clips(workspace, tmp_path):
    sequence(tmp_path / "set/s")
    write_mot(tmp_path / "set/s.txt", walking_boxes())
    assert len(add_path(workspace, tmp_path / "set").clips) == 1


def test_two_folders_called_data_are_two_entries_and_one_again_replaces_itself(workspace, tmp_path):
    add_path(workspace, sequence(tmp_path / "s"))
    for place in ("one/out", "two/out", "one/out"):
        write_mot(tmp_path / place / "data/s.txt", walking_boxes())
        import_results(workspace, tmp_path / place / "data")
    runs = workspace.runs(origins=[Origin.IMPORTED])
    assert len({run.entry for run in runs}) == len({run.name for run in runs}) == len(runs) == 2
    assert len(workspace.trash.contents()) == 1


@pytest.mark.parametrize("name", ["s/gt/gt.txt", "s/seqinfo.ini", "s/gameinfo.ini", "results/s.txt"])
def test_no_output_lands_on_a_file_that_was_read(workspace, tmp_path, name):
    folder = sequence(tmp_path / "s")
    for ini in ("seqinfo.ini", "gameinfo.ini"):
        (folder / ini).write_text("[Sequence]\n")
    write_mot(tmp_path / "results/s.txt", walking_boxes().with_columns(pl.col("left") + 1))
    add_path(workspace, folder)
    import_results(workspace, tmp_path / "results", "X")
    with pytest.raises(InputError, match="one of the inputs"):
        check_output(tmp_path / name)


def test_an_upload_outlives_its_batch_while_its_clip_is_in_the_trash(workspace, tmp_path):
    batch = keep_uploads(workspace, {"a.mp4": io.BytesIO(numbered_video(tmp_path / "a.mp4").read_bytes())})
    [clip] = add_path(workspace, batch, loose_files=True).clips
    workspace.delete_clip(clip.id)
    discard_uploads(workspace, batch)
    assert clip.source.exists()


def test_a_corrected_rate_stays_until_the_file_states_another(workspace, tmp_path):
    frames_folder(tmp_path / "s" / "img1")
    (tmp_path / "s/seqinfo.ini").write_text("[Sequence]\nframeRate=30\n")
    [clip] = add_path(workspace, tmp_path / "s").clips
    change_rate(workspace, clip, 25)
    assert add_path(workspace, tmp_path / "s").known[0].fps == 25
    (tmp_path / "s/seqinfo.ini").write_text("[Sequence]\nframeRate=50\n")
    assert add_path(workspace, tmp_path / "s").known[0].fps == 50


def test_adding_a_sequences_corrected_gt_file_corrects_its_clip(workspace, tmp_path):
    add_path(workspace, sequence(tmp_path / "s", walking_boxes(players=1)))
    write_mot(tmp_path / "s/gt/gt.txt", walking_boxes(players=3))
    add_path(workspace, tmp_path / "s/gt/gt.txt")
    assert len(load_tracks(workspace, truth_of(workspace)).ids()) == 3


def test_clips_of_one_name_are_told_apart_by_their_files(cli, tmp_path):
    for folder, players in (("a", 14), ("b", 12)):
        assert cli("add", positions_file(tmp_path / folder / "game.csv", players=players), "--fps", 25).code == 0
    assert cli("export", tmp_path / "a/game.csv", "--out", tmp_path / "players.csv").code == 0
    assert len(pl.read_csv(tmp_path / "players.csv")) == 14


def test_results_say_when_their_name_fits_several_clips(workspace, tmp_path):
    for players in (1, 2):
        write_mot(tmp_path / f"{players}/s.txt", walking_boxes(players=players))
        add_path(workspace, tmp_path / f"{players}/s.txt")
        notes = import_results(workspace, tmp_path / "1", "X").notes
        assert any("Several clips" in note for note in notes) == (players == 2)


def test_label_files_may_lie_in_splits(workspace, tmp_path):
    for split in ("train", "test"):
        write_mot(tmp_path / f"set/labels/{split}/{split}_1.txt", walking_boxes())
    clips = add_path(workspace, tmp_path / "set").clips
    assert [(clip.name, clip.split) for clip in clips] == [("train_1", "train"), ("test_1", "test")]


def test_a_table_that_is_passed_over_beside_a_video_is_named(workspace, tmp_path):
    write_mot(tmp_path / "set/game.txt", walking_boxes())
    numbered_video(tmp_path / "set/game.mp4")
    assert add_path(workspace, tmp_path / "set").notes.lines()[0].startswith("set: Left out game.txt.")


def test_labels_that_no_longer_read_leave_the_earlier_ones_and_say_so(workspace, tmp_path):
    add_path(workspace, sequence(tmp_path / "s"))
    before = truth_of(workspace)
    (tmp_path / "s/gt/gt.txt").write_text("")
    added = add_path(workspace, tmp_path / "s", Hints(sport=Sport.HANDBALL))
    assert (truth_of(workspace), added.known[0].sport, len(added.problems)) == (before, Sport.HANDBALL, 1)
    assert "s: It keeps the ground truth that it had." in added.notes.lines()
