"""Trackers' result folders: a file for each sequence, directly or in pytracking's `<parameters>_<run>` folders."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import numpy as np

from touchline.core.domain.errors import InputError
from touchline.core.domain.target import Target
from touchline.core.formats.delimited import column_key
from touchline.core.formats.sot_boxes import read_result
from touchline.core.formats.sot_datasets import text_files

Value = TypeVar("Value")
Repeats = list[dict[str, Path]]
"""For each run of a tracker, its file for each sequence."""

_RUN_NUMBER = re.compile(r"_\d{3}$")


def find_results(folder: Path, sequences: Iterable[str]) -> dict[str, Repeats]:
    """By name, the trackers that have results for any of the sequences in `folder`, or up to two levels below.

    One result file may stand in place of the folder.
    """
    sequences = list(sequences)
    if folder.is_file():
        file = folder.parent.resolve() / folder.name
        if not (paired := pair_by_name(sequences, {file.stem: file})):
            raise InputError(folder, f"it is named after no sequence, such as {sequences[0]}.txt.")
        return {file.parent.name: [paired]}
    if not folder.is_dir():
        raise InputError(folder, "there is no such file or folder.")
    folder = folder.resolve()
    if own := pair_by_name(sequences, _by_stem(folder)):
        return {_RUN_NUMBER.sub("", folder.name): [own]}
    found: dict[Path, Repeats] = {}
    for child in sorted([*folder.glob("*/"), *folder.glob("*/*/")]):
        # Timings are kept in a folder of their own beside some trackers' boxes, under the same names.
        if child.name != "times" and (files := pair_by_name(sequences, _by_stem(child))):
            found.setdefault(child.with_name(_RUN_NUMBER.sub("", child.name) or child.name), []).append(files)
    if not found:
        raise InputError(folder, f"found no result file named after a sequence, such as {sequences[0]}.txt.")
    several = len(found) > 1
    return {
        " ".join(place.relative_to(folder if several else folder.parent).parts): runs for place, runs in found.items()
    }


def pair_by_name(sequences: Iterable[str], named: dict[str, Value]) -> dict[str, Value]:
    """Each sequence's entry. Toolkits spell one name Jogging_1, Jogging-1 and jogging.1, so that is let pass."""
    sequences = list(sequences)
    exact = set(sequences)
    loose = {column_key(name): value for name, value in named.items() if name not in exact}
    paired = {name: named.get(name, loose.get(column_key(name))) for name in sequences}
    return {name: value for name, value in paired.items() if value is not None}


def _by_stem(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in text_files(folder)}


def read_sequence_result(path: Path, target: Target) -> np.ndarray:
    boxes = read_result(path, len(target))
    if target.rules == "lasot" and len(boxes) < len(target):
        raise InputError(
            path, f"it has {len(boxes)} rows, and LaSOT's rules need one for each of {len(target)} frames."
        )
    return boxes
