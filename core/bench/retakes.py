"""The same observations as other footage would have given them, to see whether a tracker's result is luck."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np
import polars as pl

from touchline.core.domain.tracks import Tracks
from touchline.core.tracking.base import Observations, Scene, detection_rows


@dataclass(frozen=True, eq=False)
class Take:
    """A whole clip from frame 0."""

    observations: Observations
    scene: Scene
    truth: Tracks

    def backwards(self) -> Self:
        steps = np.concatenate([np.eye(3)[None], np.linalg.inv(self.observations.camera[:0:-1])])
        return self._showing(np.arange(self.observations.stop)[::-1], steps)

    def slowed(self, every: int = 2) -> Self:
        """At a lower frame rate."""
        camera, frames = self.observations.camera, np.arange(0, self.observations.stop, every)
        take = self._showing(frames, reduce(np.matmul, [camera[np.maximum(frames - back, 0)] for back in range(every)]))
        return replace(take, scene=replace(take.scene, fps=self.scene.fps / every))

    def cut(self) -> Self:
        """With a seventh of the clip cut out of its middle."""
        count = self.observations.stop
        frames = np.r_[: 3 * count // 7, 4 * count // 7 : count]
        steps = self.observations.camera[frames]
        steps[3 * count // 7] = np.nan
        return self._showing(frames, steps)

    def without_scores(self) -> Self:
        """As a file of someone else's detections: only the better boxes, and all of them certain."""
        good = (self.observations.detections.table["score"] > 0.25).to_numpy()
        detections = Tracks.of(self.observations.detections.table.filter(good).drop("score"))
        appearance = self.observations.appearance[good]
        return replace(self, observations=replace(self.observations, detections=detections, appearance=appearance))

    def _showing(self, frames: np.ndarray, steps: np.ndarray) -> Self:
        renumbered = np.full(self.observations.stop, -1)
        renumbered[frames] = np.arange(len(frames))
        rows = detection_rows(self.observations.detections)
        rows[:, 0] = renumbered[rows[:, 0].astype(int)]
        shown = np.argsort(rows[:, 0], kind="stable")[(rows[:, 0] < 0).sum() :]
        truth = self.truth.with_columns(frame=pl.Series(renumbered).gather(self.truth.table["frame"]))
        calibration = self.scene.calibration
        if calibration and not calibration.is_fixed:
            calibration = replace(calibration, homographies=calibration.homographies[frames])
        return type(self)(
            Observations.of(0, rows[shown], self.observations.appearance[shown], steps),
            replace(self.scene, calibration=calibration),
            truth.where(pl.col("frame") >= 0),
        )
