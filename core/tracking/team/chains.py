"""The first pieces of track: detections joined from frame to frame only where there is no other reading."""

import numpy as np

from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings, nearest

_JITTER = 0.2  # body sizes
_SPRINT = 6.0  # body sizes a second
_RIVAL_RATIO, _RIVAL_MARGIN = 2.0, 0.3


def chain(seen: Sightings) -> Pieces:
    """A chain ends wherever two people meet, part or hide one another; linking then has both sides to go by."""
    rows = seen.sure
    ahead, behind = _clear_match(seen, rows, 1), _clear_match(seen, rows, -1)
    mutual = np.flatnonzero((ahead >= 0) & (behind[ahead] == np.arange(len(rows))))
    return Pieces(rows, np.arange(len(rows) + 1)).join(mutual, ahead[mutual])


def _clear_match(seen: Sightings, rows: np.ndarray, direction: int) -> np.ndarray:
    """For each of `rows`, which of them is plainly the same person at the next or the previous look; else -1."""
    frames = np.unique(seen.frame)
    look = seen.look[rows] + direction
    then = frames[look.clip(0, len(frames) - 1)]
    place = seen.camera.show(seen.ray[rows], then)
    found = nearest(place, look, seen.centre[rows], seen.look[rows], 2)
    others, body = rows[found], seen.body[rows, None]
    distance = np.linalg.norm(seen.centre[others] - place[:, None], axis=2) / np.sqrt(body * seen.body[others])
    best, rival = np.where(found >= 0, distance, np.inf).T
    seconds = np.abs(then - seen.frame[rows]) / seen.scene.fps
    plain = (
        (best < _JITTER + _SPRINT * seconds)
        & (rival > np.maximum(_RIVAL_RATIO * best, best + _RIVAL_MARGIN))
        & (np.abs(np.log(seen.body[others[:, 0]] / body[:, 0])) < 0.3)
        & (seconds < 2.5 * seen.interval)
        & (seen.shot[others[:, 0]] == seen.shot[rows])
    )
    return np.where(plain, found[:, 0], -1)
