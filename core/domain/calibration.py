"""The map between a clip's pixels and its pitch, frame by frame."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Calibration:
    """Points are rows of two numbers; `frames` is one frame or one for each point. Unknown results are NaN."""

    homographies: np.ndarray
    """Pitch metres to pixels: one matrix for a fixed camera, else one a frame, NaN where hold was lost."""

    @classmethod
    def fixed(cls, homography: np.ndarray) -> Self:
        return cls(np.asarray(homography, float)[None])

    def to_image(self, points: np.ndarray, frames: np.ndarray | int = 0) -> np.ndarray:
        return self._apply(self.homographies, points, frames)

    def to_pitch(self, pixels: np.ndarray, frames: np.ndarray | int = 0) -> np.ndarray:
        return self._apply(np.linalg.inv(self.homographies), pixels, frames)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, homographies=self.homographies)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(**np.load(io.BytesIO(stored)))

    @staticmethod
    def _apply(matrices: np.ndarray, points: np.ndarray, frames: np.ndarray | int) -> np.ndarray:
        chosen = matrices[0] if len(matrices) == 1 else matrices[frames]
        mapped = (chosen[..., :2] @ points[..., None])[..., 0] + chosen[..., 2]
        return mapped[..., :2] / mapped[..., 2:]
