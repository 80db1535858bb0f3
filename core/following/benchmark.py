"""Scoring one tracker's result folder, or one of its files, against a dataset on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from touchline.core.domain.errors import InputError
from touchline.core.domain.progress import Progress, silent
from touchline.core.following.result_gaps import folder_of, missing_results, unused_results, wrong_length
from touchline.core.formats.sot_attributes import read_attributes
from touchline.core.formats.sot_datasets import read_sot_dataset
from touchline.core.formats.sot_results import find_results, pair_by_name, read_sequence_result
from touchline.core.metrics.sot import Curves, by_label, computed_scenarios, evaluate


@dataclass(frozen=True)
class FolderScores:
    combined: dict[str, float]
    sequences: dict[str, dict[str, float]]
    attributes: dict[str, dict[str, Any]]
    """By code: the scores, the long `name`, and the number of `sequences`."""
    scenarios: dict[str, dict[str, Any]]
    missing: list[str]
    """The sequences that have no result."""
    notes: list[str]


def score_folder(
    dataset: Path,
    results: Path,
    attribute_files: Sequence[Path] = (),
    *,
    skip_missing: bool = False,
    exclude_invalid: bool = False,
    progress: Progress = silent,
) -> FolderScores:
    """Without a scenario file, the scenarios are the two that can be computed from the boxes."""
    labels = {path: read_attributes(path) for path in attribute_files}
    targets = {sequence.name: sequence.target for sequence in read_sot_dataset(dataset).sequences}
    trackers = find_results(results, targets)
    if len(trackers) > 1:
        raise InputError(results, f"it holds several trackers' results ({', '.join(trackers)}). Name one's folder.")
    (repeats,) = trackers.values()
    one_file, curves = results.is_file(), {}
    notes = [] if one_file else [*missing_results(repeats, list(targets)), *unused_results(repeats)]
    for index, (name, target) in enumerate(targets.items()):
        progress(index / len(targets), name)
        files = [run[name] for run in repeats if name in run]
        if not (skip_missing or one_file) and (short := next((run for run in repeats if name not in run), None)):
            cause = f"this result is missing ({len(targets) - len(short)} of {len(targets)} are)."
            raise InputError(folder_of(short) / f"{name}.txt", f"{cause} --skip-missing scores the others.")
        runs = {file: read_sequence_result(file, target) for file in files}
        for path, boxes in runs.items():
            notes += wrong_length(path, len(boxes), len(target))
        if runs:
            curves[name] = Curves.mean(evaluate(boxes, target, exclude_invalid) for boxes in runs.values())
    if len(curves) < len(targets):
        notes.append(f"Scored {len(curves)} of {len(targets)} sequences: the others have no result.")

    attributes: dict[str, dict[str, Any]] = {}
    scenarios: dict[str, dict[str, Any]] = {}
    for path, file in labels.items():
        if not (codes := pair_by_name(targets, file.codes)):
            raise InputError(path, "it names none of this dataset's sequences.")
        groups = by_label(curves, codes)
        rows = {code: _row(name, *groups[code]) for code, name in file.names.items() if code in groups}
        (scenarios if file.holds_scenarios else attributes).update(rows)
    if not any(file.holds_scenarios for file in labels.values()):
        groups = by_label(curves, {name: computed_scenarios(targets[name]) for name in curves})
        scenarios = {"".join(word[0] for word in name.split()[:2]): _row(name, *groups[name]) for name in groups}
    scores = {name: own.scores() for name, own in curves.items()}
    missing = [name for name in targets if name not in curves]
    return FolderScores(Curves.mean(curves.values()).scores(), scores, attributes, scenarios, missing, notes)


def _row(name: str, count: int, curves: Curves) -> dict[str, Any]:
    return {**curves.scores(), "name": name, "sequences": count}
