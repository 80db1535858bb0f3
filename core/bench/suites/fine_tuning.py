"""Fine-tuning on one simulated clip with an unfamiliar look, checked on another match."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from touchline.core.bench.command import touchline
from touchline.core.bench.results import Results, timed
from touchline.core.detection.finetune.labelled import read_labelled
from touchline.core.detection.finetune.report import TuneSettings
from touchline.core.detection.settings import STARTER
from touchline.core.domain.progress import Progress, portion
from touchline.core.domain.sport import Kind, Sport, View
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.formats.motchallenge import write_mot
from touchline.core.simulation.film import simulate_film
from touchline.core.simulation.looks import WINTER

SECONDS = 20
SHORT_STEPS = 100


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        progress(0, "Loose boxes, from the command line")
        rows = {f"loose boxes, {SECONDS} s clip, command": loose_boxes(folder)}
        for place, seconds in enumerate((SECONDS, 10 * SECONDS)):
            within = portion(progress, 0.5 + place / 4, 0.75 + place / 4)
            rows[f"exact boxes, {seconds} s clip, Python"] = exact_boxes(folder / str(seconds), seconds, within)
    return [Results("Fine-tuning on simulated snow", rows, ("People, on 30 frames of a match with another seed.",))]


def loose_boxes(folder: Path) -> dict[str, Any]:
    train, check = (winter_sequence(folder / f"loose-{seed}", SECONDS, seed, loose=True) for seed in (11, 12))
    options = "--val", check, "--out", folder / "snow.safetensors", "--workspace", folder / "workspace", "--json"
    began = sum(os.times()[2:4])
    printed, seconds = timed(lambda: touchline("train", "detector", train, *options))
    result = json.loads(printed)
    scores = {f"{name} {when}": result[when][name] for name in ("mAP50_95", "mAP50") for when in ("before", "after")}
    return {"steps": len(result["losses"]), **scores, "seconds": seconds, "CPU seconds": sum(os.times()[2:4]) - began}


def exact_boxes(folder: Path, seconds: int, progress: Progress) -> dict[str, Any]:
    from touchline.core.detection.finetune.training import fine_tune

    train = read_labelled(winter_sequence(folder / "first", seconds, 11, loose=False))
    check = read_labelled(winter_sequence(folder / "second", SECONDS, 12, loose=False))
    began, settings = sum(os.times()[:2]), TuneSettings(steps=SHORT_STEPS)
    report = fine_tune(STARTER, train, check, folder / "snow.safetensors", folder / "work", settings, progress=progress)
    before, after = report.checks[0], report.checks[-1]
    return {
        "steps": SHORT_STEPS,
        "mAP50_95 before": before.map50_95,
        "mAP50_95 after": after.map50_95,
        "mAP50 before": before.map50,
        "mAP50 after": after.map50,
        "seconds": report.seconds,
        "CPU seconds": sum(os.times()[:2]) - began,
    }


def winter_sequence(folder: Path, seconds: float, seed: int, loose: bool) -> Path:
    """A MOTChallenge sequence folder."""
    film = simulate_film(Sport.SOCCER, View.BROADCAST, seconds, seed, look=WINTER)
    write_mot(folder / "gt" / "gt.txt", _loosened(film.truth, seed) if loose else film.truth, labels=True)
    (ball,) = film.truth.of_kinds([Kind.BALL]).ids()
    (folder / "gameinfo.ini").write_text(f"[Sequence]\ntrackletID_{ball}= ball;1\n")
    film.write(folder / "img1.mp4")
    return folder


def _loosened(truth: Tracks, seed: int) -> Tracks:
    """Each side moves out by 10% of the box's height, give or take 2%, as when boxes are drawn in haste."""
    boxes = truth.boxes()
    margins = np.random.default_rng(seed).normal(0.1, 0.02, boxes.shape) * boxes[:, 3:]
    loose = np.column_stack([boxes[:, :2] - margins[:, :2], boxes[:, 2:] + margins[:, :2] + margins[:, 2:]])
    return truth.with_columns(*pl.from_numpy(loose, schema=list(BOX), orient="row"))
