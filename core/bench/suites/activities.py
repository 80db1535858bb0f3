"""The shipped activity models: on held-out simulated matches, on six real minutes, and their speed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from touchline.core.activity.datasets import simulated_sets, write_dataset
from touchline.core.activity.models import SHIPPED
from touchline.core.activity.noise import Feed, degrade
from touchline.core.activity.predicting import predict, propose
from touchline.core.activity.recognizer import Recognizer
from touchline.core.activity.simulated import simulate_examples
from touchline.core.activity.sources import open_dataset, open_play
from touchline.core.bench.command import touchline
from touchline.core.bench.results import Results, Row, not_measured, timed
from touchline.core.domain.actions import Action, Architecture
from touchline.core.domain.progress import Progress, portion
from touchline.core.formats.events import read_events
from touchline.core.metrics.classification import ClassScores, found_events, label_codes

REAL_CLASSES = (Action.PASS, Action.HIGH_PASS, Action.OUT, Action.HEADER, Action.THROW_IN)
TOLERANCE_SECONDS = 0.6
_MODELS = (Architecture.POSITIONS, Architecture.REFERENCE)
_TEST_MATCHES = 20


def run(data: Path | None, progress: Progress) -> list[Results]:
    real = data / "gar" / "real_6min" if data else None
    tables = [simulated(portion(progress, 0, 0.5)), speed(portion(progress, 0.5, 1))]
    if real is None or not real.is_dir():
        return [*tables, not_measured("Real windows", "gar/real_6min")]
    return [*tables, real_windows(real), real_moments(real)]


def simulated(progress: Progress) -> Results:
    examples = simulate_examples("test", _TEST_MATCHES, portion(progress, 0, 0.2)).of_actions()
    feeds = {feed.value: degrade(examples.windows, feed, np.random.default_rng(0)) for feed in Feed}
    rows: dict[str, Row] = {}
    for name in _MODELS:
        model = Recognizer.load(SHIPPED[name])
        rows[name] = {"parameters": sum(weights.numel() for weights in model.network.parameters())}
        for feed, windows in feeds.items():
            progress(0.5, f"{name}, {feed}")
            rows[name][feed] = ClassScores.of(examples.labels, model.probabilities(windows).argmax(1)).balanced_accuracy
    note = f"{len(examples.labels):,} windows of {_TEST_MATCHES} simulated matches. Flat has no height and no roles."
    return Results("Balanced accuracy on simulated play", rows, (note,))


def real_windows(folder: Path) -> Results:
    play, _ = open_play(folder)
    events = read_events(folder / "windows.csv", play.fps, "label_everyday")
    windows, truth = play.windows(events["frame"].to_numpy()), label_codes(events["label"])
    rows: dict[str, Row] = {}
    for name in _MODELS:
        model = Recognizer.load(SHIPPED[name])
        for condition, given in (("", windows), (", flat", windows.without_height_and_roles())):
            scores = ClassScores.of(truth, model.probabilities(given).argmax(axis=1))
            hits = scores.confusion.diagonal()
            counts = {a.value: f"{hits[n]}/{scores.support[n]}" for n, a in enumerate(Action) if scores.support[n]}
            rows[name + condition] = {"mean of five": scores.mean_recall(REAL_CLASSES), **counts}
    note = f"The five are {', '.join(REAL_CLASSES)}. A development score: the simulator was built with these in view."
    return Results("Recall on six real minutes", rows, (note,))


def real_moments(folder: Path) -> Results:
    play, _ = open_play(folder)
    events = read_events(folder / "windows.csv", play.fps)["frame"].to_numpy()
    rows: dict[str, Row] = {}
    for name, given in {
        "as given": play,
        "flat": replace(play, tracks=play.tracks.with_columns(z=pl.lit(None))),
    }.items():
        proposals = propose(given)["frame"].to_numpy()
        found = found_events(events, proposals, TOLERANCE_SECONDS * play.fps)
        rows[name] = {
            "events": len(events),
            "found": found,
            "found %": 100 * found / len(events),
            "proposals": len(proposals),
        }
    return Results(f"Events found within {TOLERANCE_SECONDS} s in six real minutes", rows)


def speed(progress: Progress) -> Results:
    model, rows = Recognizer.load(SHIPPED[Architecture.POSITIONS]), {}
    with TemporaryDirectory() as scratch:
        for matches in (5, 50):
            progress(matches / 60, "Datasets")
            folder = Path(scratch, f"{matches}")
            count = write_dataset(folder, "test", simulated_sets("test", matches, 1000, video=False))
            dataset = open_dataset(folder)
            rows[f"{count:,} windows on disk"] = _timings(partial(predict, model, dataset), folder, count)
            rows[f"{count:,} windows in memory"] = _timings(
                partial(model.probabilities, dataset.all_positions()), None, count
            )
    return Results("Speed of the positions model", rows, ("The command's time includes loading PyTorch.",))


def _timings(work: Callable[[], object], source: Path | None, windows: int) -> Row:
    seconds = timed(work)[1]
    row: Row = {"Python s": seconds, "windows/s": round(windows / seconds)}
    if source:
        row["command s"] = timed(lambda: touchline("recognize", source, "--out", source.with_suffix(".json")))[1]
    return row
