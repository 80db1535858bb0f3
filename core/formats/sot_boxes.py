"""The text files of single-object benchmarks: a box a line, and a flag a frame."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES
from touchline.core.formats.atomic import atomic_path
from touchline.core.formats.box_columns import named_boxes
from touchline.core.formats.delimited import Numbers, read_numbers
from touchline.core.formats.text import read_text

_LARGEST = 1e9


def read_boxes(path: Path) -> Numbers:
    """Rows of x, y, width and height. A row's place is its frame, so nothing may be left out silently."""
    text = read_text(path, most_rows=MAX_FRAMES, table=True)
    if nan := re.search(r'(?im)^[ \t"]*[-+]?nan\b', text):
        raise InputError(
            path, "NaN is not a box. Write 0,0,0,0 where there is none.", text.count("\n", 0, nan.end()) + 1
        )
    table = read_numbers(path)
    if not len(table.values):
        raise InputError(path, "the file holds no boxes.")
    if (width := table.values.shape[1]) != 4:
        raise InputError(path, f"expected x, y, width and height, but found {width} columns.", int(table.lines[0]))
    if table.header and (boxes := named_boxes(table.header[-1], table.values)) is not None:
        table = replace(table, values=boxes)
    table.refuse(~(np.abs(table.values) < _LARGEST).all(axis=1), "expected four finite numbers: x, y, width, height.")
    return table


def read_result(path: Path, frame_count: int) -> np.ndarray:
    """A tracker's boxes for a sequence of `frame_count` frames. There may be more rows than that, or fewer."""
    table = read_boxes(path)
    table.refuse(table.values[:, 2:].min(axis=1) < 0, "the width or height is negative.")
    gaps = np.flatnonzero(np.diff(table.lines) > 1)
    if len(gaps) and len(table.values) < frame_count:
        cause = "this row is empty, which would move every later box to another frame. Write 0,0,0,0 for a lost target."
        raise InputError(path, cause, int(table.lines[gaps[0]]) + 1)
    return table.values


def result_text(boxes: np.ndarray) -> str:
    return "".join(",".join(f"{value:.10g}" for value in box) + "\n" for box in (np.round(boxes, 2) + 0.0).tolist())


def write_result(path: Path, boxes: np.ndarray) -> None:
    with atomic_path(path) as partial:
        partial.write_text(result_text(boxes), encoding="utf-8")


def read_flags(path: Path, frame_count: int) -> np.ndarray:
    text = read_text(path)
    if wrong := re.search(r'[^\s,;"01][^\s,;]*|[01][^\s,;"]+', text):
        raise InputError(path, f"a flag is 0 or 1, not {wrong[0][:20]!r}.", text.count("\n", 0, wrong.start()) + 1)
    flags = np.array(re.findall("[01]", text)) == "1"
    if len(flags) != frame_count:
        raise InputError(path, f"it has {len(flags)} flags, but the annotation has {frame_count} boxes.")
    return flags
