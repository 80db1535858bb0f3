"""MOTChallenge text: `frame,id,left,top,width,height,...`, as labels, tracker output or detections."""

from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_COLUMNS, MAX_FRAMES, MAX_PIXELS, MAX_TRACKS, check_limit
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import BOX, KIND, NO_TRACK, SCHEMA, Tracks
from touchline.core.formats.atomic import atomic_path
from touchline.core.formats.box_columns import is_box_name, named_boxes
from touchline.core.formats.delimited import Numbers, column_key, read_numbers
from touchline.core.formats.label_classes import (
    LAST_CLASS,
    PEDESTRIAN,
    Classes,
    named_classes,
    truth_classes,
    worded_classes,
)
from touchline.core.formats.track_file import TrackFile

COUNTS_FROM_ZERO = "The file counts frames from 0, so its frame 0 is aligned with frame 1."
_STANDARD_COLUMNS = 10
_DETECTED_BALL = 3
_BLANK_ROW = Tracks.of(frame=[0]).table
_FRAME, _ID = 0, 1
_NAMES = {
    _FRAME: ("frame", "frame_id", "frame_number", "frame_num", "frame_no", "frame_idx", "frame_index", "frameid"),
    _ID: ("id", "track", "track_id", "trackid", "tracker_id", "object_id", "obj_id", "player_id", "identity"),
    6: ("conf", "confidence", "score", "flag"),
    7: ("class", "class_id", "cls", "category"),
    8: ("visibility", "vis"),
}
"""What a header may call the standard columns, other than the box's."""
_CLASS_NAMES = ("class_name", *_NAMES[7], "label")
"""Columns that may give the class in words."""


def read_mot(path: Path, labels: bool = False, frames: tuple[int, int] | None = None) -> TrackFile:
    """Read ground truth (`labels`) or predictions. A file that holds a frame 0 counts from 0, any other from 1."""
    numbers = read_numbers(path, remarks=_unread_columns)
    if not len(numbers.values):
        if numbers.header and _header(numbers.header) is None:
            raise InputError(path, "expected rows of frame, id, left, top, width, height, but found none.", 1)
        return TrackFile(Tracks.empty())
    values = _standard_columns(numbers)
    _check(numbers, values, frames or (0, MAX_FRAMES))
    first_frame = min(1, int(values[:, 0].min()))
    columns = {
        "frame": values[:, 0] - first_frame,
        "track": values[:, 1],
        **dict(zip(BOX, values[:, 2:6].T, strict=True)),
    }
    scores, class_ids, visibility = values[:, 6:9].T
    named = _worded_classes(numbers) or named_classes(numbers, class_ids)
    if labels:
        classes = truth_classes(numbers, scores, class_ids, visibility, named)
    else:
        columns["score"] = np.where(scores == -1, np.nan, scores)
        classes = named or _detected_classes(class_ids)
    notes = (COUNTS_FROM_ZERO, *classes.notes) if first_frame == 0 else classes.notes
    return TrackFile(_tracks(columns | classes.columns), first_frame, team_names=classes.team_names, notes=notes)


def mot_text(tracks: Tracks, labels: bool = False) -> str:
    """Ten columns as a tracker's output, or nine as ground truth. Frames count from 1."""
    if labels:
        rest = [(~pl.col("ignore")).cast(pl.Int8), pl.lit(PEDESTRIAN), pl.col("visibility").fill_null(1)]
    else:
        rest = [pl.col("score").fill_null(1), pl.lit(-1), pl.lit(-1), pl.lit(-1)]
    rows = tracks.table.drop_nulls(BOX).sort("frame", "track")
    rows = rows.select(pl.col("frame") + 1, "track", *BOX, *(column.alias(str(n)) for n, column in enumerate(rest)))
    return rows.write_csv(include_header=False, float_precision=2)


def write_mot(path: Path, tracks: Tracks, labels: bool = False) -> None:
    with atomic_path(path) as partial:
        partial.write_text(mot_text(tracks, labels), encoding="utf-8", newline="\n")


def _tracks(columns: dict[str, Any]) -> Tracks:
    """`Tracks.of` without a query, which for a short file costs more than parsing it."""
    order = np.argsort(columns["frame"], kind="stable")
    table = {column.name: column.new_from_index(0, len(order)) for column in _BLANK_ROW}
    table |= {name: pl.Series(values[order], nan_to_null=True).cast(SCHEMA[name]) for name, values in columns.items()}
    return Tracks(pl.DataFrame(table))


def _header(rows: list[list[str]]) -> list[str] | None:
    """The row that names the columns, if there is one."""
    return next((row for row in reversed(rows) if set(map(column_key, row)) & set(_NAMES[_FRAME])), None)


def _unread_columns(rows: list[list[str]]) -> Container[int]:
    if (header := _header(rows)) is None:
        return range(_STANDARD_COLUMNS, MAX_COLUMNS)
    names = set().union(*_NAMES.values()).difference(_CLASS_NAMES)
    read = {column for column, cell in enumerate(header) if column_key(cell) in names or is_box_name(cell)}
    return set(range(MAX_COLUMNS)) - read


def _worded_classes(numbers: Numbers) -> Classes | None:
    header = _header(numbers.header) or []
    worded = {column_key(cell): column for column, cell in enumerate(header) if column in numbers.words}
    for key in (name for name in _CLASS_NAMES if name in worded):
        cells, values = numbers.words[worded[key]], numbers.values[:, worded[key] : worded[key] + 1]
        if np.isnan(values).all():
            return worded_classes(cells, f"The column {key}")
        if key in _NAMES[7]:
            numbers.refuse(cells != "", f"the column {key} holds text here, but numbers in other rows.")
    return None


def _standard_columns(numbers: Numbers) -> np.ndarray:
    """Nine columns in the standard order, NaN where the file has none."""
    rows, width = numbers.values.shape
    standard, first_line = np.full((9, rows), np.nan).T, int(numbers.lines[0])
    header = _header(numbers.header)
    if header is None:
        if width < 6:
            cause = f"expected at least 6 columns (frame, id, left, top, width, height), but found {width}."
            raise InputError(numbers.path, cause, first_line)
        standard[:, :width] = numbers.values[:, :9]
        # A header in other words may still say that the boxes are corners.
        if numbers.header and (boxes := named_boxes(numbers.header[-1], numbers.values)) is not None:
            standard[:, 2:6] = boxes
        return standard
    keys = [column_key(cell) for cell in header[:width]]
    if not set(keys) & set(_NAMES[_ID]):
        raise InputError(numbers.path, "the header names no column for id.", first_line - 1)
    if (boxes := named_boxes(header, numbers.values)) is None:
        cause = "the header names no columns for the box, such as left, top, width, height or x1, y1, x2, y2."
        raise InputError(numbers.path, cause, first_line - 1)
    standard[:, 2:6] = boxes
    for column, names in _NAMES.items():
        if name := next((name for name in names if name in keys), None):
            standard[:, column] = numbers.values[:, keys.index(name)]
    return standard


def _check(numbers: Numbers, values: np.ndarray, used: tuple[int, int]) -> None:
    frames, ids = values[:, 0], values[:, 1]
    numbers.refuse(~np.isfinite(values[:, :6]).all(axis=1), "frame, id, left, top, width and height must all be given.")
    numbers.refuse((frames % 1 != 0) | (frames < 0), "the frame must be a whole number, 0 or more.")
    numbers.refuse(frames > MAX_FRAMES, f"the frame is past {MAX_FRAMES:,}, which is the limit.")
    numbers.refuse((ids % 1 != 0) | (ids < NO_TRACK) | (ids >= 2**31), "the ID must be a whole number from -1 to 2^31.")
    numbers.refuse(np.abs(values[:, 2:6]).max(axis=1) > MAX_PIXELS, f"a box cannot reach past {MAX_PIXELS:,} pixels.")
    numbers.refuse(values[:, 4:6].min(axis=1) < 0, "a box cannot have a negative width or height.")
    keys = pl.Series(frames.astype(np.int64) << 32 | (ids.astype(np.int64) + 1))
    repeated = ~keys.is_first_distinct().to_numpy() & (ids != NO_TRACK) & (frames >= used[0]) & (frames <= used[1])
    row = repeated.argmax()
    numbers.refuse(repeated, f"ID {ids[row]:.0f} appears twice in frame {frames[row]:.0f}.")
    if len(ids) > MAX_TRACKS:  # Counting them is slow.
        check_limit(numbers.path, len(np.unique(ids)), MAX_TRACKS, "IDs")


def _detected_classes(classes: np.ndarray) -> Classes:
    # Some trackers put a world coordinate in this column, which may happen to equal the ball's class.
    is_ball = (classes == _DETECTED_BALL) & np.isin(classes, np.arange(-1, LAST_CLASS + 1)).all()
    kinds = pl.Series([Kind.PLAYER.value, Kind.BALL.value], dtype=KIND).gather(is_ball.astype(np.uint32))
    return Classes({"kind": kinds})
