"""Tracking with the real network, on a short simulated film."""

import os
import secrets

import numpy as np
import psutil
import pytest

from touchline.core.detection.settings import DetectSettings
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Sport, View
from touchline.core.formats.layouts import find_sequences
from touchline.core.formats.motchallenge import read_mot, write_mot
from touchline.core.formats.track_files import read_tracks, read_truth
from touchline.core.metrics.mot.protocol import score_people
from touchline.core.simulation.film import simulate_film
from touchline.core.tracking import observe
from touchline.core.tracking.observe import Meter, Transform
from touchline.core.video.source import open_video
from touchline.core.workspace import mending, tracking
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.jobs import Lane, State
from touchline.core.workspace.models import detector_path, detectors, new_detector_path
from touchline.core.workspace.tracking import TrackSettings, partial_tracks, submit_tracking, track_clip
from touchline.core.workspace.views import load_tracks
from touchline.core.workspace.worker import drain, perform

FPS, FRAMES = 10, 25


@pytest.fixture(scope="module")
def film():
    return simulate_film(Sport.SOCCER, View.BROADCAST, FRAMES / FPS, fps=FPS, size=(640, 360))


@pytest.fixture(scope="module")
def footage(film, tmp_path_factory):
    path = tmp_path_factory.mktemp("footage") / "match.mp4"
    film.write(path)
    return path


@pytest.fixture
def clip(workspace, footage, monkeypatch):
    monkeypatch.setattr(observe, "CHUNK_SECONDS", 1)
    return add_video(workspace, open_video(footage), name="Match")


def quick(**settings):
    return TrackSettings(detection=DetectSettings(scale=1), **settings)


def table(workspace, run):
    return workspace.stored_tracks(run.id).table


def test_a_job_stores_a_good_run_and_shows_tracks_on_the_way(workspace, clip, film, monkeypatch):
    job, so_far, add_run = submit_tracking(workspace, clip), [], workspace.add_run
    monkeypatch.setattr(
        workspace, "add_run", lambda *run: so_far.append(partial_tracks(workspace, job)) or add_run(*run)
    )
    drain(workspace)
    run = workspace.run(workspace.jobs.get(job.id).result["run"])
    assert score_people(film.truth, workspace.stored_tracks(run.id), "centre").summary["HOTA"] > 70
    assert (run.name, run.stop, run.provenance["video"]) == ("Team tracker", None, clip.fingerprint)
    assert 0 < so_far[0].frame_count < FRAMES
    assert partial_tracks(workspace, job) is None
    assert all(0 <= doubt.frame < FRAMES for doubt in tracking.load_doubts(workspace, run))


def test_tracking_again_keeps_the_mends(workspace, clip):
    run = track_clip(workspace, clip, quick())
    mending.mend(workspace, run, lambda tracks: tracks.split(table(workspace, run)["track"].mode().max(), 12))
    mended = load_tracks(workspace, run).table
    assert not mended.equals(table(workspace, run))
    assert load_tracks(workspace, track_clip(workspace, clip, quick())).table.equals(mended)


def test_a_crashed_run_resumes_to_the_same_result_and_another_tracker_detects_nothing(workspace, clip):
    def crash(index, frame):
        if index == 22:
            raise RuntimeError
        return frame

    with pytest.raises(RuntimeError):
        track_clip(workspace, clip, quick(), transform=Transform("same", crash))
    resumed, again, same = Meter(), Meter(), Transform("same", lambda index, frame: frame)
    run = track_clip(workspace, clip, quick(), transform=same, meter=resumed)
    track_clip(workspace, clip, quick(tracker="botsort"), transform=same, meter=again)
    assert (resumed.frames, again.frames) == (5, 0)
    assert table(workspace, run).equals(table(workspace, track_clip(workspace, clip, quick())))


def test_a_time_range_keeps_the_clip_s_frame_numbers(workspace, clip):
    run = track_clip(workspace, clip, quick(tracker="bytetrack", start=12, stop=17))
    assert (run.start, run.stop) == (12, 17)
    assert set(table(workspace, run)["frame"]) == set(range(12, 17))
    with pytest.raises(TouchlineError, match="holds no frame"):
        submit_tracking(workspace, clip, TrackSettings(start=FRAMES))


def test_a_transformed_run_has_its_own_detections(workspace, clip):
    track_clip(workspace, clip, quick(stop=3))
    dark = Transform("dark", lambda index, frame: np.zeros_like(frame))
    run = track_clip(workspace, clip, quick(stop=3), transform=dark, condition="dark 1")
    assert (run.condition, len(table(workspace, run)), len(run.notes)) == ("dark 1", 0, 1)


def test_a_cancelled_job_stores_nothing_and_a_bad_model_fails_readably(workspace, clip, tmp_path):
    (tmp_path / "model.pt").write_text("not a model")
    cancelled = submit_tracking(workspace, clip)
    claimed = workspace.jobs.claim(Lane.DEVICE, "test")
    workspace.jobs.cancel(cancelled.id)
    perform(workspace, claimed)
    failed = submit_tracking(workspace, clip, TrackSettings(model=str(tmp_path / "model.pt")))
    drain(workspace)
    assert workspace.jobs.get(cancelled.id).state is State.CANCELLED
    assert "model.pt: this is not a YOLO detector" in workspace.jobs.get(failed.id).error
    assert not workspace.runs(clip.id)


def test_a_saved_model_joins_the_list_under_a_free_name(workspace):
    for _ in range(2):
        path = new_detector_path(workspace, "../Our hall")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert set(detectors(workspace)) == {"starter", "Our hall", "Our hall 2"}
    with pytest.raises(TouchlineError, match="nor one of the models"):
        detector_path(workspace, "yolo0zz")


def test_the_command_writes_people_as_text_and_everything_as_parquet(cli, film, footage, tmp_path):
    write_mot(boxes := tmp_path / "boxes.txt", film.truth.people().with_columns(track=-1))
    assert cli("track", footage, "--out", tmp_path / "given.txt", "--detections", boxes).code == 0
    assert score_people(film.truth, read_mot(tmp_path / "given.txt").tracks).summary["HOTA"] > 75
    (second := tmp_path / "second.mp4").symlink_to(footage)
    assert cli("track", footage, second, "--out", tmp_path / "all", "--scale", 1, "--json").code == 0
    assert (tmp_path / "all" / "match.txt").read_text() == (tmp_path / "all" / "second.txt").read_text()
    assert cli("track", footage, "--out", tmp_path / "whole.parquet", "--scale", 1).code == 0
    whole = read_tracks(tmp_path / "whole.parquet").tracks
    assert len(whole.people()) == len(read_mot(tmp_path / "all" / "match.txt").tracks)
    assert set(whole.table["team"]) >= {0, 1}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["empty.mp4", "--out", "o.txt"], "empty.mp4: the file is empty"),
        (["short.mp4", "--out", "o.txt"], "short.mp4: this is not a readable video|short.mp4: the video is cut short"),
        (["match.mp4", "--out", "match.mp4"], "one of the inputs"),
        (["match.mp4", "match.mp4", "--out", "o"], "2 of the clips are named match"),
        (["match.mp4", "--out", "o.txt", "--tracker", "sort"], "Choose from team"),
        (["match.mp4", "--out", "o.txt", "--kinds", "coach"], "--kinds takes"),
        (["match.mp4", "--out", "o.txt", "--model", "none.pt"], "no such model file"),
        (["match.mp4", "--out", "o.txt", "--detections", "late.txt"], "up to frame 900"),
    ],
)
def test_bad_input_to_the_command_gets_one_message(cli, footage, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    for name, length in {"match.mp4": None, "short.mp4": 3000, "empty.mp4": 0}.items():
        (tmp_path / name).write_bytes(footage.read_bytes()[:length])
    (tmp_path / "late.txt").write_text("900,-1,5,5,10,20,0.9\n")
    ended = cli("track", *arguments)
    assert (ended.code, ended.err.count("\n")) == (2, 1)
    assert any(phrase in ended.err for phrase in words.split("|"))
    assert not (tmp_path / "o.txt").exists()


def test_small_real_players_are_found(workspace, shared_data):
    (sequence,) = find_sequences(shared_data / "clips" / "teamtrack-mot" / "soccer_top")
    clip = add_video(workspace, sequence.video(), name=sequence.name)
    tracks = workspace.stored_tracks(track_clip(workspace, clip, TrackSettings(tracker="bytetrack", stop=8)).id)
    scores = score_people(read_truth(sequence.labels).tracks.between(0, 8), tracks, "centre").summary
    assert scores["TP"] >= 0.9 * 22 * 8


@pytest.fixture
def ray_address(monkeypatch):
    """A cluster of its own, on loopback, behind a token."""
    private = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token", "RAY_USAGE_STATS_ENABLED": "0"}
    for name, value in (private | {"RAY_AUTH_TOKEN": secrets.token_hex(16)}).items():
        monkeypatch.setenv(name, value)
    ray = pytest.importorskip("ray")
    context = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=100 * 2**20)
    try:
        sockets = [socket for child in psutil.Process().children(recursive=True) for socket in child.net_connections()]
        assert all(socket.laddr.ip.endswith(("127.0.0.1", "::1")) for socket in sockets if socket.status == "LISTEN")
        yield context.address_info["address"]
    finally:
        ray.shutdown()


def test_ray_gives_the_local_result_although_a_worker_dies(workspace, clip, ray_address, tmp_path):
    def die_once(index, frame):
        if index == 15 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return frame

    remote = track_clip(workspace, clip, quick(), transform=Transform("dying", die_once), ray_address=ray_address)
    assert (tmp_path / "died").exists()
    assert table(workspace, remote).equals(table(workspace, track_clip(workspace, clip, quick())))
