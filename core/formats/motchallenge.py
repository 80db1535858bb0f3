"""MOTChallenge text: `frame,id,left,top,width,height,...`, as labels, tracker output or detections."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES, MAX_TRACKS
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import BOX, KIND, NO_TRACK, SCHEMA, Tracks
from touchline.core.formats.atomic import atomic_path
from touchline.core.formats.delimited import Numbers, column_key, read_numbers
from touchline.core.formats.track_file import TrackFile

_STANDARD_COLUMNS = 10
_PEDESTRIAN = 1
_DISTRACTORS = (2, 7, 8, 12)
_LAST_CLASS = 13
_DETECTED_BALL = 3
_FARTHEST = 1_000_000
_BLANK_ROW = Tracks.of(frame=[0]).table
_COLUMN_NAMES = (
    ("frame", "frame_id", "frame_number", "frame_no", "frame_idx", "frameid"),
    ("id", "track", "track_id", "trackid", "object_id", "obj_id", "identity"),
    ("left", "bb_left", "bbox_left", "bbox_x", "x1", "xmin", "x_min", "x"),
    ("top", "bb_top", "bbox_top", "bbox_y", "y1", "ymin", "y_min", "y"),
    ("width", "bb_width", "bbox_width", "bbox_w", "w"),
    ("height", "bb_height", "bbox_height", "bbox_h", "h"),
    ("conf", "confidence", "score", "flag"),
    ("class", "class_id", "cls", "category"),
    ("visibility", "vis"),
)


def read_mot(path: Path, labels: bool = False, frames: tuple[int, int] | None = None) -> TrackFile:
    """Read ground truth (`labels`) or predictions. A file that holds a frame 0 counts from 0, any other from 1."""
    numbers = read_numbers(path, remarks_from=_STANDARD_COLUMNS)
    if not len(numbers.values):
        if numbers.header and _named_columns(numbers) is None:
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
    columns |= _label_columns(numbers, values) if labels else _prediction_columns(values)
    notes = (
        (f"The {'ground truth' if labels else 'result'} counts frames from 0, so its frame 0 is aligned with frame 1.",)
        if first_frame == 0
        else ()
    )
    return TrackFile(_tracks(columns), first_frame, notes=notes)


def mot_text(tracks: Tracks, labels: bool = False) -> str:
    """Ten columns as a tracker's output, or nine as ground truth. Frames count from 1."""
    if labels:
        rest = [(~pl.col("ignore")).cast(pl.Int8), pl.lit(_PEDESTRIAN), pl.col("visibility").fill_null(1)]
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


def _named_columns(numbers: Numbers) -> list[int | None] | None:
    """Where a header row puts each of the standard columns, if there is such a row."""
    for row in reversed(numbers.header):
        keys = [column_key(cell) for cell in row]
        places = [next((keys.index(name) for name in names if name in keys), None) for names in _COLUMN_NAMES]
        if places[0] is not None:
            return places
    return None


def _standard_columns(numbers: Numbers) -> np.ndarray:
    """Nine columns in the standard order, NaN where the file has none."""
    width = numbers.values.shape[1]
    places = _named_columns(numbers)
    if places is None:
        if width < 6:
            cause = f"expected at least 6 columns (frame, id, left, top, width, height), but found {width}."
            raise InputError(numbers.path, cause, int(numbers.lines[0]))
        places = list(range(9))
    elif absent := [names[0] for names, place in zip(_COLUMN_NAMES[:6], places, strict=False) if place is None]:
        raise InputError(
            numbers.path, f"the header names no column for {', '.join(absent)}.", int(numbers.lines[0]) - 1
        )
    blank = np.full(len(numbers.values), np.nan)
    return np.array([numbers.values[:, n] if n is not None and n < width else blank for n in places]).T


def _check(numbers: Numbers, values: np.ndarray, used: tuple[int, int]) -> None:
    frames, ids = values[:, 0], values[:, 1]
    numbers.refuse(~np.isfinite(values[:, :6]).all(axis=1), "frame, id, left, top, width and height must all be given.")
    numbers.refuse((frames % 1 != 0) | (frames < 0), "the frame must be a whole number, 0 or more.")
    numbers.refuse(frames > MAX_FRAMES, f"the frame is past {MAX_FRAMES:,}, which is the limit.")
    numbers.refuse((ids % 1 != 0) | (ids < NO_TRACK) | (ids >= 2**31), "the ID must be a whole number from -1 to 2^31.")
    numbers.refuse(np.abs(values[:, 2:6]).max(axis=1) > _FARTHEST, f"a box cannot reach past {_FARTHEST:,} pixels.")
    numbers.refuse(values[:, 4:6].min(axis=1) < 0, "a box cannot have a negative width or height.")
    keys = pl.Series(frames.astype(np.int64) << 32 | (ids.astype(np.int64) + 1))
    repeated = ~keys.is_first_distinct().to_numpy() & (ids != NO_TRACK) & (frames >= used[0]) & (frames <= used[1])
    row = repeated.argmax()
    numbers.refuse(repeated, f"ID {ids[row]:.0f} appears twice in frame {frames[row]:.0f}.")
    if len(ids) > MAX_TRACKS and len(np.unique(ids)) > MAX_TRACKS:
        raise InputError(numbers.path, f"the file has more than {MAX_TRACKS:,} IDs, which is the limit.")


def _label_columns(numbers: Numbers, values: np.ndarray) -> dict[str, np.ndarray]:
    """A flag of 0 excludes a row. Where that column holds scores such as 0.83 instead, all rows count."""
    flags, classes, visibility = values[:, 6:9].T
    columns = {"ignore": (flags == 0) & ~(flags % 1 > 0).any()}
    known = np.isin(classes, np.arange(1, _LAST_CLASS + 1))
    if np.mean(known & (visibility >= 0) & (visibility <= 1)) > 0.9:
        numbers.refuse(
            ~known, f"the other rows have one of MOT17's classes, 1 to {_LAST_CLASS}, and this one has none."
        )
        columns["ignore"] = (flags == 0) | (classes != _PEDESTRIAN)
        columns["distractor"] = np.isin(classes, (*_DISTRACTORS, 6) if "MOT20" in str(numbers.path) else _DISTRACTORS)
        columns["visibility"] = np.where(visibility >= 0, visibility, np.nan)
    return columns


def _prediction_columns(values: np.ndarray) -> dict[str, np.ndarray | pl.Series]:
    scores, classes = values[:, 6], values[:, 7]
    # Some trackers put a world coordinate in this column, which may happen to equal the ball's class.
    is_ball = (classes == _DETECTED_BALL) & np.isin(classes, np.arange(-1, _LAST_CLASS + 1)).all()
    kinds = pl.Series([Kind.PLAYER.value, Kind.BALL.value], dtype=KIND).gather(is_ball.astype(np.uint32))
    return {"score": np.where(scores == -1, np.nan, scores), "kind": kinds}
