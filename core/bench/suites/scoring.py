"""Tracking scores: agreement with TrackEval and speed beside it on real results, then a whole simulated match."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from touchline.core.bench.command import COMMAND
from touchline.core.bench.results import Results, Row, not_measured, timed
from touchline.core.bench.trackeval_peer import trackeval_scores
from touchline.core.domain.progress import Progress, portion
from touchline.core.domain.sport import Sport, View
from touchline.core.formats.motchallenge import write_mot
from touchline.core.metrics.mot import Tally
from touchline.core.metrics.mot.files import Reading, score_files
from touchline.core.metrics.mot.protocol import score_people
from touchline.core.simulation.faults import with_faults
from touchline.core.simulation.film import simulate_film

_REPEATS = 3
_MINUTES = (9, 90)


def run(data: Path | None, progress: Progress) -> list[Results]:
    return [beside_trackeval(data, portion(progress, 0, 0.3)), long_matches(portion(progress, 0.3, 1))]


def beside_trackeval(data: Path | None, progress: Progress) -> Results:
    title = "Scoring beside TrackEval"
    if data is None or not (expected := data / "mot" / "expected.json").is_file():
        return not_measured(title, "mot/expected.json")
    sets, rows = json.loads(expected.read_text(encoding="utf-8"))["sets"], {}
    for place, (name, described) in enumerate(sets.items()):
        progress(place / len(sets), name)
        rows[name] = _agreement(expected.parent, described) | _speed(expected.parent, described)
    ours, theirs = (sum(row[column] for row in rows.values()) for column in ("Touchline s", "TrackEval s"))
    rows["all"] = {"Touchline s": ours, "TrackEval s": theirs, "times faster": theirs / ours}
    note = f"Both read the same files, in the form that TrackEval needs. Best of {_REPEATS} runs, after import."
    return Results(title, {name: dict(row) for name, row in rows.items()}, (note,))


def long_matches(progress: Progress) -> Results:
    rows = {}
    for place, minutes in enumerate(_MINUTES):
        progress(place / len(_MINUTES), f"{minutes} minutes")
        rows[f"{minutes} minutes"] = _long_match(minutes)
    note = "The command reads both text files. The features suite has the times."
    return Results("Scoring a simulated match", rows, (note,))


def _agreement(folder: Path, described: dict[str, Any]) -> dict[str, Any]:
    """From the files as they were published."""
    tallies, wanted = [], []
    for each in described["sequences"].values():
        reading = Reading(frames=tuple(each["gt_frames"]), offset=each["tracker_frame_offset"])
        tallies.append(score_files(folder / each["gt"], folder / each["tracker"], reading=reading).combined)
        wanted.append(each["metrics"])
    compared = [
        (summary[name], value)
        for tally, metrics in zip([*tallies, Tally.combined(tallies)], [*wanted, described["combined"]], strict=True)
        for summary in [tally.summary()]
        for name, value in metrics.items()
    ]
    largest = max(abs(ours - 100 * value) for ours, value in compared if isinstance(ours, float))
    wrong = sum(ours != value for ours, value in compared if isinstance(ours, int))
    return {"values": len(compared), "wrong counts": wrong, "largest difference": f"{largest:.0e}"}


def _speed(folder: Path, described: dict[str, Any]) -> dict[str, Any]:
    with TemporaryDirectory() as scratch:
        truth, results, lengths = Path(scratch, "gt"), Path(scratch, "results"), {}
        truth.mkdir()
        results.mkdir()
        for name, each in described["sequences"].items():
            first, last = each["gt_frames"]
            lengths[name] = last - first + 1
            labels = _renumbered(folder / each["gt"], 1 - first, lengths[name])
            if described["settings"]["gt_column7_set_to_1"]:
                labels = labels.with_columns(pl.lit(1).alias(labels.columns[6]))
            labels.write_csv(truth / f"{name}.txt", include_header=False)
            tracked = _renumbered(folder / each["tracker"], each["tracker_frame_offset"] + 1 - first, lengths[name])
            tracked.write_csv(results / f"{name}.txt", include_header=False)
        trials = (
            lambda: score_files(truth, results).combined.summary(),
            lambda: trackeval_scores(truth, results, lengths, described["settings"]["DO_PREPROC"]),
        )
        ours, theirs = (min(timed(trial)[1] for _ in range(_REPEATS)) for trial in trials)
    return {"Touchline s": ours, "TrackEval s": theirs, "times faster": theirs / ours}


def _renumbered(path: Path, shift: int, length: int) -> pl.DataFrame:
    rows = pl.read_csv(path, has_header=False, infer_schema=False, glob=False)
    return rows.with_columns(pl.first().cast(pl.Float64).cast(int) + shift).filter(pl.first().is_between(1, length))


def _long_match(minutes: int) -> Row:
    film = simulate_film(Sport.SOCCER, View.SIDE, 60 * minutes)
    truth = film.truth.people()
    prediction = with_faults(truth)
    scores = score_people(truth, prediction).summary
    with TemporaryDirectory() as scratch:
        paths = Path(scratch, "gt.txt"), Path(scratch, "result.txt")
        write_mot(paths[0], truth, labels=True)
        write_mot(paths[1], prediction)
        peak = _peak_of_command("score", "mot", *map(str, paths), "--json")
    return {
        "true boxes": scores["GT_Dets"],
        "predicted IDs": scores["IDs"],
        "command GB": peak,
    }


def _peak_of_command(*arguments: str) -> float:
    """In GB. The child reports its own peak, since the kernel's account of a child includes its parent's."""
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    command = [*COMMAND[:-1], f"{report}; {COMMAND[-1]}", *arguments]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return int(printed.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
