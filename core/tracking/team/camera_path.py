"""Moving points between any two frames of a shot, so that the camera's motion is not taken for a player's."""

import numpy as np

_FAR = 1e6


class CameraPath:
    """From each frame's map from the frame before it. Frames count from 0, and a NaN map starts a new shot."""

    def __init__(self, steps: np.ndarray) -> None:
        with np.errstate(invalid="ignore"):
            volume = np.linalg.det(steps)
        cut = ~(np.abs(volume) > 1e-6)
        cut[0] = True
        self.shot = np.cumsum(cut) - 1
        self._from_first = np.empty((len(steps), 3, 3))
        for frame, step in enumerate(steps):
            self._from_first[frame] = (
                np.eye(3) if cut[frame] else step / np.cbrt(volume[frame]) @ self._from_first[frame - 1]
            )
        self._to_first = np.linalg.inv(self._from_first)

    def pin(self, points: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """Pixels as rays that stay put while the camera turns and zooms."""
        matrices = self._to_first[frames]
        return np.einsum("...ij,...j->...i", matrices[..., :2], points) + matrices[..., 2]

    def show(self, rays: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """Where rays fall in `frames`. What is behind the camera comes out far away."""
        mapped = np.einsum("...ij,...j->...i", self._from_first[frames], rays)
        return mapped[..., :2] / np.maximum(mapped[..., 2:], 1 / _FAR)

    def carry(self, points: np.ndarray, frames: np.ndarray, to_frames: np.ndarray) -> np.ndarray:
        return self.show(self.pin(points, frames), to_frames)

    def carry_boxes(self, boxes: np.ndarray, frames: np.ndarray, to_frames: np.ndarray) -> np.ndarray:
        """Boxes keep their shape, and grow as the picture does around them."""
        middle, half = boxes[..., :2] + boxes[..., 2:] / 2, boxes[..., 2:] * (0, 0.5)
        head, foot = self.carry(middle - half, frames, to_frames), self.carry(middle + half, frames, to_frames)
        size = boxes[..., 2:] * np.linalg.norm(foot - head, axis=-1, keepdims=True) / boxes[..., 3:]
        return np.concatenate([(head + foot - size) / 2, size], axis=-1)
