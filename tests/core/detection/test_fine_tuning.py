import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from builders import numbered_video, walking_boxes

from touchline.core.detection.finetune import checking, training
from touchline.core.detection.finetune.crops import cut_pools, mosaic
from touchline.core.detection.finetune.labelled import Labelled, divide, read_labelled
from touchline.core.detection.finetune.report import Check, TuneSettings
from touchline.core.detection.settings import STARTER
from touchline.core.detection.weights import load_network
from touchline.core.domain.clip import Origin, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import silent
from touchline.core.domain.sport import Sport, View
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.motchallenge import write_mot
from touchline.core.simulation.film import simulate_film
from touchline.core.video.encode import write_video
from touchline.core.video.source import open_video
from touchline.core.workspace import fine_tuning
from touchline.core.workspace.edits import Step, add_step
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.models import detector_deletion, detectors
from touchline.core.workspace.worker import drain


def labelled(folder, name, frames=40, split=""):
    video = open_video(numbered_video(folder / f"{name}.mp4", frames))
    return Labelled(name, video, walking_boxes(frames), split=split)


def names(sides):
    return [[clip.name for clip in side] for side in sides]


@pytest.fixture
def unscored(monkeypatch):
    """Leaves out the checks, each of which converts the network."""
    monkeypatch.setattr(
        checking.Checker, "check", lambda self, model, step, progress: Check(step=step, map50=1, map50_95=1)
    )


def test_one_clip_is_divided_in_time_with_a_gap(tmp_path):
    (train,), (check,) = divide([labelled(tmp_path, "only", 200)])
    assert (train.frames.min(), train.frames.max(), check.frames.min(), check.frames.max()) == (0, 124, 150, 199)


def test_several_clips_are_divided_whole_and_a_datasets_split_is_kept(tmp_path):
    clips = [labelled(tmp_path, name, 10 + n) for n, name in enumerate("abcd")]
    assert names(divide(clips)) == [["a", "b", "c"], ["d"]]
    split = [replace(clip, split=split) for clip, split in zip(clips, ["test", "val", "train", "train"], strict=True)]
    assert names(divide(split)) == [["c", "d"], ["b"]]


def test_divisions_that_would_mislead_are_refused(tmp_path):
    clip = labelled(tmp_path, "a")
    for arguments, cause in [
        (([clip], [replace(clip, name="copy")]), "both trained and checked"),
        (([clip.part(0, 3)],), "too few labelled frames"),
        (([replace(clip, labels=Tracks.empty())],), "no boxes"),
        (([replace(clip, labels=clip.labels.with_columns(top=pl.lit(900)))],), "outside its 320x180 picture"),
        (([labelled(tmp_path, "b", 9)], [clip, replace(clip, simulated=True)]), "cannot share a score"),
    ]:
        with pytest.raises(TouchlineError, match=cause):
            divide(*arguments)


def test_boxes_stay_on_their_objects_through_cutting_zooming_and_mirroring(tmp_path):
    image = np.zeros((400, 900, 3), np.uint8)
    image[100:160, 4:28] = image[200:320, 500:550] = image[20:60, 700:730] = 255
    write_video(tmp_path / "a.mp4", [image] * 2, 25)
    sides = {"left": [4, 500, 700], "top": [100, 200, 20], "width": [24, 50, 30], "height": [60, 120, 40]}
    clip = Labelled("a", open_video(tmp_path / "a.mp4"), Tracks.of(frame=1, ignore=[False, False, True], **sides))
    random = np.random.default_rng(0)
    (pool,) = cut_pools([clip], 4, random, silent)
    overlap = np.zeros(3)
    for _ in range(20):
        picture, boxes = mosaic(pool, random)
        bright, boxed = picture.mean(axis=2) > 175, np.zeros(picture.shape[:2], bool)
        for left, top, width, height, _ in boxes:
            boxed[round(top) : round(top + height), round(left) : round(left + width)] = True
        overlap += (bright & boxed).sum(), boxed.sum(), bright.sum()
    assert overlap[0] > 0.95 * overlap[1]
    assert overlap[0] > 0.88 * overlap[2]  # Slivers at the seams have no box.


def test_teamtrack_is_read_with_its_ball_and_without_referees(shared_data):
    (clip,) = read_labelled(shared_data / "clips" / "teamtrack-mot" / "soccer_side")
    assert clip.labels_ball and not clip.labels_referees and len(clip.frames) == 250


def test_the_command_learns_wider_boxes_and_lists_the_result(workspace, tmp_path, cli, monkeypatch):
    film = simulate_film(Sport.BASKETBALL, View.SIDE, 8, seed=1, fps=2, size=(720, 320))
    wide = film.truth.people().with_columns(left=pl.col("left") - 4, width=pl.col("width") + 8)
    write_mot(tmp_path / "hall" / "gt" / "gt.txt", wide, labels=True)
    film.write(tmp_path / "hall" / "img1.mp4")
    monkeypatch.setattr(checking, "CHECK_FRAMES", 3)
    monkeypatch.setattr(training, "_WARM_UP", 2)
    out = tmp_path / "wide.safetensors"
    result = json.loads(
        cli("train", "detector", tmp_path / "hall", "--out", out, "--steps", 20, "--batch", 2, "--json").out
    )
    assert result["after"]["mAP50_95"] > result["before"]["mAP50_95"] + 5
    assert detectors(workspace)["wide"].read_bytes() == out.read_bytes()
    assert len(fine_tuning.detector_report(detectors(workspace)["wide"]).losses) == 20


def test_training_goes_on_from_the_last_check(tmp_path, unscored, monkeypatch):
    monkeypatch.setattr(training, "_FEWEST_STEPS_A_CHECK", 1)
    arguments = STARTER, *divide([labelled(tmp_path, "a")]), tmp_path / "out.safetensors", tmp_path / "work"
    settings, stages = TuneSettings(steps=2, batch=2), []

    def dies(done, stage):
        if "step 2" in stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training.fine_tune(*arguments, settings, "cpu", dies)
    report = training.fine_tune(*arguments, settings, "cpu", lambda done, stage: stages.append(stage))
    assert [stage for stage in stages if "step" in stage] == ["Training, step 2 of 2"]
    assert [check.step for check in report.checks] == [0, 1, 2] and len(report.losses) == 2


def test_a_model_that_could_not_be_read_back_is_refused_before_the_first_step(tmp_path):
    torch.save({"model": load_network(STARTER).fuse(verbose=False)}, base := tmp_path / "fused.pt")
    arguments = base, *divide([labelled(tmp_path, "a")]), tmp_path / "out.safetensors", tmp_path / "work"
    stages = []
    with pytest.raises(TouchlineError, match=r"fused\.pt.*cannot be fine-tuned"):
        training.fine_tune(*arguments, TuneSettings(), "cpu", lambda done, stage: stages.append(stage))
    assert stages == ["Loading the model"]


def test_a_job_on_a_mended_run_leaves_an_unlabelled_ball_alone(workspace, tmp_path, unscored):
    clip = add_video(workspace, labelled(tmp_path, "a").video, name="a")
    run = workspace.add_run(Run(clip=clip.id, origin=Origin.TRACKED, name="Team tracker"), walking_boxes())
    assert not fine_tuning.label_runs(workspace)
    add_step(workspace, run, Step(edits=()))
    assert fine_tuning.label_runs(workspace) == [run]
    request = fine_tuning.TuneRequest(
        name="../ours", train=[run.id], settings=TuneSettings(steps=1, batch=2, learning_rate=0.1)
    )
    job = fine_tuning.submit_fine_tuning(workspace, request)
    drain(workspace)
    assert workspace.jobs.get(job.id).result == {"model": "ours"}
    before, after = (load_network(path).model[-1].cv3[0][-1].bias for path in (STARTER, detectors(workspace)["ours"]))
    assert torch.eq(before, after).tolist() == [False, True]
    workspace.trash.put(detector_deletion(workspace, "ours"))
    assert not [path for owner in ("detectors", "fine-tuning") for path in workspace.files(owner).iterdir()]


def test_bad_data_is_named(tmp_path, cli):
    numbered_video(tmp_path / "bare.mp4", 3)
    for data, cause in (("bare.mp4", "no footage with labels"), ("absent", "no such file")):
        outcome = cli("train", "detector", tmp_path / data, "--out", tmp_path / "x.safetensors")
        assert outcome.code == 2 and data in outcome.err and cause in outcome.err


def test_the_result_is_not_written_over_the_labels(tmp_path, cli):
    write_mot(labels := tmp_path / "hall" / "gt" / "gt.txt", walking_boxes(), labels=True)
    numbered_video(tmp_path / "hall" / "img1.mp4", 40)
    outcome = cli("train", "detector", tmp_path / "hall", "--out", labels, "--steps", 1)
    assert outcome.code == 2 and "one of the inputs" in outcome.err
