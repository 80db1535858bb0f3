"""One target through a clip, as single-object benchmarks see it: a box for every frame."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl

from touchline.core.domain.tracks import BOX, Tracks

Rules = Literal["avist", "lasot"]
"""OTB is scored as AVisT is. LaSOT refuses short results, and fails hidden frames on normalised precision."""

TARGET_TRACK = 1


@dataclass(frozen=True, eq=False)
class Target:
    """The true boxes (left, top, width, height) and flags of consecutive frames."""

    boxes: np.ndarray
    occluded: np.ndarray
    out_of_view: np.ndarray
    rules: Rules = "avist"

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def visible(self) -> np.ndarray:
        return ~(self.occluded | self.out_of_view)

    @property
    def valid(self) -> np.ndarray:
        """The frames on which a tracker can succeed. As in pytracking, a box that starts at 0 is not one."""
        return self.visible & (self.boxes > 0).all(axis=1)

    def tracks(self, start: int) -> Tracks:
        """Hidden frames are ignored rows, and occluded ones also have visibility 0."""
        return Tracks.of(
            frame=start + np.arange(len(self)),
            track=np.full(len(self), TARGET_TRACK),
            ignore=~self.visible,
            visibility=np.where(self.occluded, 0, np.nan),
            **dict(zip(BOX, self.boxes.T, strict=True)),
        )

    @classmethod
    def of(cls, labels: Tracks, track: int, start: int, stop: int, rules: Rules = "avist") -> Self:
        """One track of any labels. It is out of view wherever it has no row."""
        own = labels.between(start, stop).where(pl.col("track") == track)
        rows = own.table["frame"].to_numpy() - start
        occluded, hidden = np.zeros(stop - start, bool), np.ones(stop - start, bool)
        occluded[rows] = (own.table["visibility"] == 0).fill_null(False).to_numpy()
        hidden[rows] = own.table["ignore"].to_numpy()
        return cls(box_rows(own, start, stop), occluded, hidden & ~occluded, rules)


def box_rows(tracks: Tracks, start: int, stop: int) -> np.ndarray:
    """One track's box on each frame, as result files have it: zeros where there is none."""
    tracks = tracks.between(start, stop)
    boxes = np.zeros((stop - start, 4))
    boxes[tracks.table["frame"].to_numpy() - start] = np.nan_to_num(tracks.boxes())
    return boxes


def followed_tracks(boxes: np.ndarray, start: int, scores: np.ndarray | None = None) -> Tracks:
    """The reverse of `box_rows`: a frame on which the target was lost has no row."""
    found = np.flatnonzero((boxes[:, 2:] > 0).all(axis=1))
    return Tracks.of(
        frame=start + found,
        track=np.full(len(found), TARGET_TRACK),
        score=np.full(len(found), np.nan) if scores is None else scores[found],
        **dict(zip(BOX, boxes[found].T, strict=True)),
    )


def spans(flags: np.ndarray) -> list[tuple[int, int]]:
    """Where each stretch of true values starts, and one past where it ends."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [(int(first), int(stop)) for first, stop in edges.reshape(-1, 2)]
