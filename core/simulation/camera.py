"""Pinhole cameras that stay in one place and may turn and zoom, so that any two frames differ by a homography."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from touchline.core.domain.calibration import Calibration
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport, View
from touchline.core.video.source import Size

_BROADCAST_SPAN = {Sport.SOCCER: 44.0, Sport.BASKETBALL: 21.0, Sport.HANDBALL: 25.0}
"""Metres across the picture, at the place that the camera aims at."""


@dataclass(frozen=True, eq=False)
class Camera:
    size: Size
    position: np.ndarray
    projections: np.ndarray
    """3x4 maps from metres to pixels, whose third row gives depth in metres: one for all frames, or one a frame."""

    @property
    def is_fixed(self) -> bool:
        return len(self.projections) == 1

    @property
    def calibration(self) -> Calibration:
        return Calibration(self.projections[:, :, [0, 1, 3]])

    def between(self, start: int, stop: int) -> np.ndarray:
        return np.repeat(self.projections, stop - start, axis=0) if self.is_fixed else self.projections[start:stop]


def usual_size(sport: Sport, view: View) -> Size:
    """The smallest picture in which the players are large enough to detect."""
    if sport is Sport.SOCCER:
        return {View.SIDE: (2304, 704), View.TOP: (2240, 1440), View.BROADCAST: (1280, 720)}[view]
    return (1440, 640) if view is View.SIDE else (1280, 720)


def place_camera(pitch: Pitch, view: View, size: Size, ball: np.ndarray, fps: float, seed: int) -> Camera:
    """`ball` is its position in each frame, which a broadcast camera follows."""
    if view is View.SIDE:
        return _side_camera(pitch, size)
    if view is View.TOP:
        return _drone(pitch, size, np.arange(len(ball)) / fps, seed)
    return _broadcast_camera(pitch, size, ball, fps)


def project(projection: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Rows of pixel x, pixel y and depth. With one projection a frame, `points` is frames by points by 3."""
    seen = points @ np.swapaxes(projection[..., :3], -1, -2) + projection[..., None, :, 3]
    seen[..., :2] /= seen[..., 2:]
    return seen


def focal_length(projection: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.cross(projection[..., 0, :3], projection[..., 2, :3]), axis=-1)


def _aimed(position: np.ndarray, targets: np.ndarray, right: np.ndarray | None = None) -> np.ndarray:
    """Projections of focal length 1 about pixel (0, 0). They are level unless `right` gives the picture's x axis."""
    forward = _unit(targets - position)
    if right is None:
        right = np.column_stack([-forward[:, 1], forward[:, 0], np.zeros(len(forward))])
    right = _unit(right - forward * (right * forward).sum(axis=1, keepdims=True))
    axes = np.stack([right, np.cross(right, forward), forward], axis=1)
    return np.concatenate([axes, -(axes @ position)[..., None]], axis=2)


def _through_lens(aimed: np.ndarray, focal: np.ndarray | float, centre: np.ndarray) -> np.ndarray:
    projections = aimed.copy()
    projections[:, :2] = aimed[:, :2] * np.reshape(focal, (-1, 1, 1)) + centre[:, None] * aimed[:, 2:]
    return projections


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _side_camera(pitch: Pitch, size: Size) -> Camera:
    position = np.array([0, pitch.width / 2 + 0.66 * pitch.length, 0.42 * pitch.length])
    aimed = _aimed(position, np.zeros((1, 3)))
    x, y = pitch.length / 2 + 1.5, pitch.width / 2 + 1.0
    corners = project(aimed[0], np.array([(-x, -y, 4.0), (x, -y, 4.0), (-x, y, 0), (x, y, 0)]))[:, :2]
    low, high = corners.min(axis=0), corners.max(axis=0)
    focal = float((size / (high - low)).min())
    # Most of the spare height goes above the pitch, where the stands are.
    spare = size - focal * (high - low)
    return Camera(size, position, _through_lens(aimed, focal, spare * (0.5, 0.72) - focal * low))


def _drone(pitch: Pitch, size: Size, times: np.ndarray, seed: int) -> Camera:
    random = np.random.default_rng([seed, 1])
    periods, phases = random.uniform(9, 31, (4, 3, 1)), random.uniform(0, 2 * np.pi, (4, 3, 1))
    across, along, turn, zoom = np.sin(2 * np.pi * times / periods + phases).mean(axis=1)
    position = np.array([0, 0, 1.2 * pitch.length])
    targets = 0.014 * pitch.width * np.column_stack([along, across, np.zeros(len(times))])
    right = np.column_stack([np.ones(len(times)), 0.02 * turn, np.zeros(len(times))])
    pixels_per_metre = min(size[0] / (1.07 * pitch.length + 2.5), size[1] / (1.07 * pitch.width + 2.0))
    focal = pixels_per_metre * position[2] * (1 + 0.01 * zoom)
    return Camera(size, position, _through_lens(_aimed(position, targets, right), focal, np.divide(size, 2)))


def _broadcast_camera(pitch: Pitch, size: Size, ball: np.ndarray, fps: float) -> Camera:
    span = _BROADCAST_SPAN[pitch.sport]
    position = np.array([0, pitch.width / 2 + 0.75 * span, 0.48 * span])
    targets = gaussian_filter1d(ball.astype(float), 0.9 * fps, axis=0, mode="nearest")
    reach = max(pitch.length / 2 - 0.28 * span, 1.0)
    targets[:, 0] = reach * np.tanh(targets[:, 0] / reach)
    targets[:, 1] = 0.6 * targets[:, 1] - 0.07 * pitch.width
    targets[:, 2] = 0.8
    focal = size[0] / span * np.linalg.norm(targets - position, axis=1)
    return Camera(size, position, _through_lens(_aimed(position, targets), focal, np.divide(size, 2)))
