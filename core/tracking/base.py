"""What a tracker is given and what it returns. A tracker never sees pixels, so it reruns from the cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from touchline.core.domain.calibration import Calibration
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.formats.atomic import atomic_path


@dataclass(frozen=True)
class Scene:
    width: int
    height: int
    fps: float
    pitch: Pitch
    calibration: Calibration | None = None


@dataclass(frozen=True, eq=False)
class Observations:
    """All that one pass over frames `start` up to `stop` measured."""

    start: int
    stop: int
    detections: Tracks
    """People (kind player) and ball candidates, low scores included, with the clip's own frame numbers."""
    appearance: np.ndarray
    """A row for each detection."""
    camera: np.ndarray
    """For each frame, the 3x3 map from the previous frame's pixels to its own; NaN across a cut."""

    @classmethod
    def of(cls, start: int, rows: np.ndarray, appearance: np.ndarray, camera: np.ndarray) -> Self:
        """From rows of frame, left, top, width, height, score and 1 for a ball, sorted by frame."""
        columns = dict(zip(("frame", *BOX, "score", "kind"), rows.T.astype(float), strict=True))
        kind = pl.when(pl.col("kind") > 0).then(pl.lit(Kind.BALL.value)).otherwise(pl.lit(Kind.PLAYER.value))
        return cls(
            start, start + len(camera), Tracks.of(pl.DataFrame(columns).with_columns(kind=kind)), appearance, camera
        )

    @classmethod
    def concat(cls, parts: Sequence["Observations"]) -> Self:
        """Of consecutive stretches."""
        return cls(
            parts[0].start,
            parts[-1].stop,
            Tracks.concat(part.detections for part in parts),
            np.concatenate([part.appearance for part in parts]),
            np.concatenate([part.camera for part in parts]),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            return cls.of(int(stored["start"]), stored["rows"], stored["appearance"], stored["camera"])

    def save(self, path: Path) -> None:
        with atomic_path(path) as partial, partial.open("wb") as stream:
            rows = detection_rows(self.detections)
            np.savez(stream, start=self.start, rows=rows, appearance=self.appearance, camera=self.camera)

    def between(self, start: int, stop: int) -> Self:
        start, stop = max(start, self.start), min(stop, self.stop)
        first, detections = len(self.detections.between(0, start)), self.detections.between(start, stop)
        camera = self.camera[start - self.start : stop - self.start]
        return type(self)(start, stop, detections, self.appearance[first : first + len(detections)], camera)


def detection_rows(detections: Tracks) -> np.ndarray:
    """The rows that `Observations.of` takes. A box without a score counts as certain."""
    columns = "frame", *BOX, pl.col("score").fill_null(1.0), pl.col("kind") == Kind.BALL.value
    return detections.table.select(columns).cast(pl.Float32).to_numpy(order="c")


@dataclass(frozen=True)
class Doubt:
    """A moment at which two tracks may have swapped, or at which one may continue the other."""

    frame: int
    track: int
    other: int
    weight: float
    reason: str


@dataclass(frozen=True, eq=False)
class Tracking:
    tracks: Tracks
    doubts: tuple[Doubt, ...] = ()
    """Most doubtful first."""


Tracker = Callable[[Observations, Scene], Tracking]
