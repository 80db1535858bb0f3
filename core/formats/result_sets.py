"""Pairing files of predictions with files of ground truth, by the name of their sequence."""

import os
from dataclasses import dataclass
from pathlib import Path

from touchline.core.domain.errors import InputError
from touchline.core.formats.naming import sequence_name
from touchline.core.formats.track_files import TRACK_SUFFIXES

_SUMMARIES = ("_summary", "_detailed", "seqmap", "readme")  # what TrackEval and authors leave beside the results


@dataclass(frozen=True)
class ResultSet:
    pairs: dict[str, tuple[Path, Path | None]]
    """By sequence: its ground truth, and its prediction if there is one."""
    unlabelled: list[str]
    """Sequences that have a prediction and no ground truth."""
    unasked: list[str]
    """The other labelled sequences, where the prediction is a single file."""

    @property
    def missing(self) -> list[str]:
        return [name for name, (_, prediction) in self.pairs.items() if prediction is None]


def pair_results(truth: Path, prediction: Path) -> ResultSet:
    """Each is a file or a folder. A single prediction file needs no matching name if there is one sequence."""
    labels, results = _files(truth, "gt"), _files(prediction, "det")
    if prediction.is_file() and len(labels) == 1:
        [(name, path)] = labels.items()
        return ResultSet({sequence_name(prediction) if name.lower() == "gt" else name: (path, prediction)}, [], [])
    by_key = {name.casefold(): path for name, path in results.items()}
    pairs = {name: (path, by_key.pop(name.casefold(), None)) for name, path in labels.items()}
    paired = {name: pair for name, pair in pairs.items() if pair[1]}
    if not paired:
        raise InputError(
            prediction,
            f"no prediction is named after a sequence of the ground truth. Expected {listed(list(labels))}, "
            f"but found {listed(list(results))}.",
        )
    unlabelled = [name for name in results if name.casefold() in by_key] if truth.is_dir() else []
    if prediction.is_file():
        return ResultSet(paired, unlabelled, [name for name in pairs if name not in paired])
    return ResultSet(pairs, unlabelled, [])


def listed(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _files(path: Path, part: str) -> dict[str, Path]:
    """By sequence: each `<sequence>/<part>/<part>.txt` under a folder, or failing those its loose tables."""
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    found = [path] if path.is_file() else _tables(path)
    nested = {
        file: file.absolute().parents[1].name for file in found if file.absolute().parts[-2:] == (part, f"{part}.txt")
    }
    loose = [file for file in found if file == path or file.parts[-2:] != ("gt", "gt.txt")]
    nearest = min((len(file.parts) for file in loose), default=0)
    # A folder of results may sit above a dataset with detections of its own, and a dataset may hold notes.
    beside = part == "det" and any(file.parent == path for file in loose)
    names = (
        nested if nested and not beside else {file: sequence_name(file) for file in loose if len(file.parts) == nearest}
    )
    if not names:
        raise InputError(path, "found no MOTChallenge text, SportsLabKit CSV or Parquet file in this folder.")
    files: dict[str, Path] = {}
    for file, name in names.items():
        if files.setdefault(name, file) != file:
            raise InputError(file, f"{files[name]} is also of the sequence {name}. Name a folder that holds only one.")
    return files


def _tables(folder: Path) -> list[Path]:
    found = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name != "img1" and not name.startswith((".", "__MACOSX"))]
        found += [Path(parent, name) for name in files if name.lower().endswith(TRACK_SUFFIXES)]
    return sorted(
        file for file in found if not file.name.startswith(".") and not file.stem.lower().endswith(_SUMMARIES)
    )
