"""Which boxes of two tables are near each other, for all frames at once. Pairs far apart are never listed."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import BOX, Tracks

EPSILON = float(np.finfo(float).eps)
THRESHOLD = 0.5
MAX_CANDIDATES = 100_000_000
MAX_BOXES_PER_FRAME = 5_000
_CHUNK = 200_000
_FAR = 1e6


class Matching(StrEnum):
    IOU = "iou"
    CENTRE = "centre"

    @property
    def label(self) -> str:
        return "IoU matching" if self is Matching.IOU else "Centre matching"


@dataclass(frozen=True)
class Boxes:
    """Rows sorted by frame. `corners` has the shape (4, rows): left, top, right, bottom."""

    frame: np.ndarray
    track: np.ndarray
    corners: np.ndarray

    @classmethod
    def of(cls, tracks: Tracks) -> Self:
        return cls.of_table(tracks.table)

    @classmethod
    def of_table(cls, table: pl.DataFrame) -> Self:
        left, top, width, height = (table[name].to_numpy() for name in BOX)
        frame, track = (table[name].to_numpy().astype(np.intp) for name in ("frame", "track"))
        return cls(frame, track, np.stack([left, top, left + width, top + height]))

    def __len__(self) -> int:
        return len(self.frame)

    def take(self, keep: np.ndarray) -> Self:
        return self if keep.all() else type(self)(self.frame[keep], self.track[keep], self.corners.compress(keep, 1))

    def around(self, reach: np.ndarray | float) -> Self:
        """Squares that reach this far from each centre."""
        return type(self)(self.frame, self.track, np.concatenate([self.centres - reach, self.centres + reach]))

    @cached_property
    def identity(self) -> np.ndarray:
        """The tracks numbered from 0 without gaps."""
        return np.searchsorted(np.unique(self.track), self.track)

    @cached_property
    def centres(self) -> np.ndarray:
        return (self.corners[:2] + self.corners[2:]) / 2

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.corners[2:] - self.corners[:2]

    @cached_property
    def areas(self) -> np.ndarray:
        return self.sizes[0] * self.sizes[1]


@dataclass(frozen=True)
class Pairs:
    """Row numbers of true and predicted boxes, sorted by the former."""

    truth: np.ndarray
    prediction: np.ndarray
    similarity: np.ndarray

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, keep: np.ndarray) -> Self:
        return type(self)(self.truth[keep], self.prediction[keep], self.similarity[keep])

    def close(self) -> Self:
        """Those near enough to count as a match."""
        return self.take(self.similarity >= THRESHOLD - EPSILON)

    def among(self, truth: np.ndarray, prediction: np.ndarray) -> Self:
        """The pairs of the rows that two masks keep, numbered as in the shortened tables."""
        kept = self.take(truth[self.truth] & prediction[self.prediction])
        return type(self)(np.cumsum(truth)[kept.truth] - 1, np.cumsum(prediction)[kept.prediction] - 1, kept.similarity)


def similar_pairs(truth: Boxes, prediction: Boxes, matching: Matching) -> Pairs:
    if matching is Matching.CENTRE:
        diagonals = np.hypot(*truth.sizes)
        rows, columns = touching(truth.around(diagonals), prediction.around(0))
        similarity = 1 - distances(truth, rows, prediction, columns) / np.maximum(diagonals[rows], EPSILON)
    else:
        rows, columns = touching(truth, prediction)
        shared = shared_areas(truth, rows, prediction, columns)
        similarity = shared / np.maximum(truth.areas[rows] + prediction.areas[columns] - shared, EPSILON)
    return Pairs(rows, columns, similarity).take(similarity > 0)


def shared_areas(first: Boxes, rows: np.ndarray, second: Boxes, columns: np.ndarray) -> np.ndarray:
    """From corners, as TrackEval does it, so that an overlap of exactly a half rounds the same way."""
    a, b = first.corners, second.corners
    wide, tall = (
        np.minimum(a[axis + 2][rows], b[axis + 2][columns]) - np.maximum(a[axis][rows], b[axis][columns])
        for axis in (0, 1)
    )
    return wide.clip(0) * tall.clip(0)


def distances(first: Boxes, rows: np.ndarray, second: Boxes, columns: np.ndarray) -> np.ndarray:
    across, down = (first.centres[axis][rows] - second.centres[axis][columns] for axis in (0, 1))
    return np.sqrt(across * across + down * down)


def touching(first: Boxes, second: Boxes) -> tuple[np.ndarray, np.ndarray]:
    """The rows of every two boxes that touch in one frame, found by sweeping each frame from left to right."""
    if not len(first) or not len(second):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    if (crowd := max(np.bincount(boxes.frame).max() for boxes in (first, second))) > MAX_BOXES_PER_FRAME:
        raise TouchlineError(f"Too many boxes to score: {crowd:,} in one frame. The limit is {MAX_BOXES_PER_FRAME:,}.")

    def along(boxes: Boxes, side: int) -> np.ndarray:
        """The frames laid side by side on one axis."""
        return boxes.frame * (4 * _FAR) + boxes.corners[side].clip(-_FAR, _FAR)

    lefts = along(second, 0)
    order = np.argsort(lefts, kind="stable")
    starts = np.searchsorted(np.maximum.accumulate(along(second, 2)[order]), along(first, 0))
    counts = (np.searchsorted(lefts[order], along(first, 2), side="right") - starts).clip(0)
    ends = np.cumsum(counts)
    if ends[-1] > MAX_CANDIDATES:
        raise TouchlineError(
            f"Too many boxes lie on top of each other to score: {ends[-1]:,} pairs, and the limit is "
            f"{MAX_CANDIDATES:,}. Remove duplicate and low-scoring boxes."
        )
    found = []
    for start, stop in pairwise([0, *np.searchsorted(ends, np.arange(_CHUNK, ends[-1], _CHUNK)), len(first)]):
        rows = np.repeat(np.arange(start, stop), counts[start:stop])
        before = ends[start] - counts[start]
        columns = order[
            np.arange(before, before + len(rows))
            + (starts[start:stop] + counts[start:stop] - ends[start:stop])[rows - start]
        ]
        a, b = first.corners, second.corners
        keep = (a[1][rows] <= b[3][columns]) & (b[1][columns] <= a[3][rows]) & (a[0][rows] <= b[2][columns])
        found.append((rows[keep], columns[keep]))
    return np.concatenate([rows for rows, _ in found]), np.concatenate([columns for _, columns in found])
