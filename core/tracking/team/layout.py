"""Where people stand along and across the pitch: from the calibration, or roughly from their sizes without one."""

from typing import NamedTuple

import numpy as np

from touchline.core.tracking.team.sightings import Sightings

_BODY_METRES = 1.8
_TOP_BOX_METRES = 0.9


class Places(NamedTuple):
    metres: np.ndarray
    """Along and across. Without a calibration, only places of one shot can be compared."""
    wide: np.ndarray
    """0 on the pitch's long axis and 1 on a touchline, or at the edge of play where the lines are not known."""

    def take(self, rows: np.ndarray) -> "Places":
        return Places(self.metres[rows], self.wide[rows])


def places(seen: Sightings, rows: np.ndarray) -> Places:
    calibration, half_width = seen.scene.calibration, seen.scene.pitch.width / 2
    if calibration is not None:
        measured = np.nan_to_num(calibration.to_pitch(seen.standing[rows], seen.start + seen.frame[rows]))
        if (measured.any(axis=1) & seen.scene.pitch.contains(measured, half_width / 3)).mean() > 0.9:
            return Places(measured, np.abs(measured[:, 1]) / half_width)
    metres = _estimated(seen, rows)
    shot = np.unique(seen.shot[rows], return_inverse=True)[1]
    across = metres[:, 1] - _shot_mean(metres[:, 1], shot)
    return Places(metres, np.abs(across) / (2 * np.sqrt(_shot_mean(across**2, shot)) + 0.1))


def _estimated(seen: Sightings, rows: np.ndarray) -> np.ndarray:
    frames = seen.frame[rows]
    boxes = seen.camera.carry_boxes(seen.box[rows], frames, _middle_views(seen)[seen.shot[rows]])
    width, height = seen.scene.width, seen.scene.height
    middle = np.clip(boxes[:, :2] + boxes[:, 2:] / 2 - (width / 2, height / 2), -5 * width, 5 * width)
    if seen.from_above:
        return middle[:, :: 1 if width >= height else -1] * _TOP_BOX_METRES / np.median(seen.body[rows])
    # A person's size says how far off they are, and the row of their feet says it with less noise.
    depth, body = middle[:, 1] + boxes[:, 3] / 2, np.clip(boxes[:, 3], 1, 5 * height)
    shot = np.unique(seen.shot[rows], return_inverse=True)[1]
    depth, typical = (depth - _shot_mean(depth, shot)), _shot_mean(body, shot)
    slope = np.clip(_shot_mean(depth * body, shot) / (_shot_mean(depth**2, shot) + 1), 0.02, 2)
    expected = np.maximum(typical + slope * depth, 0.3 * typical)
    return _BODY_METRES * np.column_stack([middle[:, 0] / expected, 3 * depth / expected])


def _shot_mean(values: np.ndarray, shot: np.ndarray) -> np.ndarray:
    return (np.bincount(shot, values) / np.bincount(shot))[shot]


def _middle_views(seen: Sightings) -> np.ndarray:
    """For each shot, the frame that points midway between its leftmost and its rightmost."""
    shot = seen.camera.shot
    rays = seen.camera.pin(np.array([seen.scene.width, seen.scene.height]) / 2, np.arange(len(shot)))
    pan = np.arctan2(rays[:, 0] / seen.scene.width - rays[:, 2] / 2, 2 * rays[:, 2])
    starts = np.flatnonzero(np.diff(shot, prepend=-1))
    midway = (np.minimum.reduceat(pan, starts) + np.maximum.reduceat(pan, starts)) / 2
    return np.lexsort((np.abs(pan - midway[shot]), shot))[starts]
