"""What a tracker's folder of single-object results lacks, and what it holds in vain."""

from collections.abc import Sequence
from pathlib import Path

from touchline.core.formats.result_sets import listed
from touchline.core.formats.sot_datasets import text_files
from touchline.core.formats.sot_results import Repeats

_TIMINGS = ("_time", "_times")  # pytracking writes these beside the boxes


def missing_results(repeats: Repeats, sequences: Sequence[str]) -> list[str]:
    """In sentences: the sequences with no file at all, and those that only some of the repeated runs have."""
    nowhere = [name for name in sequences if not any(name in files for files in repeats)]
    sentences = [f"No result file for {_some(nowhere, sequences)}."] if nowhere else []
    for files in repeats:
        if lacking := [name for name in sequences if name not in files and name not in nowhere]:
            sentences.append(
                f"{folder_of(files).name} has no file for {_some(lacking, sequences)}; the other runs count."
            )
    return sentences


def unused_results(repeats: Repeats) -> list[str]:
    """In sentences: the text files that are named after no sequence."""
    sentences = []
    for files in repeats:
        folder, used = folder_of(files), set(files.values())
        if unused := [
            file.name for file in text_files(folder) if file not in used and not file.stem.endswith(_TIMINGS)
        ]:
            sentences.append(f"Left out of {folder.name}, as no sequence has such a name: {listed(unused)}.")
    return sentences


def wrong_length(file: Path, rows: int, frames: int) -> list[str]:
    return [] if rows == frames else [f"{file.parent.name}/{file.name} has {rows} rows for {frames} frames."]


def folder_of(files: dict[str, Path]) -> Path:
    return next(iter(files.values())).parent


def _some(names: list[str], sequences: Sequence[str]) -> str:
    return f"{len(names)} of {len(sequences)} sequences: {listed(names)}"
