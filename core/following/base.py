"""What every follower does, and the pieces that they share."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np


@dataclass(frozen=True, eq=False)
class Sighting:
    box: np.ndarray
    """Left, top, width and height in the frame's pixels."""
    confidence: float
    """From 0 to 1."""


class Follower(Protocol):
    """Made from a first RGB frame and the target's box on it."""

    def update(self, frame: np.ndarray) -> Sighting | None:
        """Where the target is on the next frame. None while it is lost, during which the follower searches for it."""


class Motion:
    """Where the target should be next. It coasts to a stop while the target is not seen."""

    def __init__(self, centre: np.ndarray) -> None:
        self.centre = centre
        self.velocity = np.zeros(2)
        self.missed = 0

    @property
    def expected(self) -> np.ndarray:
        return self.centre + self.velocity

    def see(self, centre: np.ndarray) -> None:
        if not self.missed:
            self.velocity = 0.6 * self.velocity + 0.4 * (centre - self.centre)
        self.centre, self.missed = centre, 0

    def miss(self) -> None:
        self.centre, self.velocity = self.expected, 0.95 * self.velocity
        self.missed += 1


class Search:
    """Deals out places to look for a lost target, within a reach that grows the longer it has been gone."""

    def __init__(self, frame: np.ndarray) -> None:
        self._frame_size = np.array(frame.shape[1::-1])
        self._looked: dict[tuple[int, int], int] = {}

    def places(self, motion: Motion, window: float, count: int) -> np.ndarray:
        """The centres of the `count` windows in reach that have waited longest, the nearest of them first."""
        if motion.missed <= 1:
            self._looked.clear()
        across, down = np.ceil(self._frame_size / (0.6 * window)).astype(int)
        cells = np.stack(np.meshgrid(np.arange(across), np.arange(down)), axis=-1).reshape(-1, 2)
        centres = (cells + 0.5) * self._frame_size / (across, down)
        distances = np.linalg.norm(centres - np.clip(motion.centre, 0, self._frame_size), axis=1)
        near = np.flatnonzero(distances <= window * (0.5 + 0.1 * motion.missed))
        last_looks = [self._looked.get((x, y), 0) for x, y in cells[near].tolist()]
        chosen = near[np.lexsort((distances[near], last_looks))[:count]]
        self._looked.update(dict.fromkeys(map(tuple, cells[chosen].tolist()), motion.missed))
        return centres[chosen]


def sample(frame: np.ndarray, centre: np.ndarray, axes: np.ndarray, side: int) -> np.ndarray:
    """A square picture around `centre`. The columns of `axes` are its pixel's two edges, in the frame's pixels.

    The frame's border is repeated where the picture reaches past it. The cost does not depend on the frame's size.
    """
    # Sampling finely and then averaging keeps a shrunken picture from aliasing.
    fine = int(np.clip(np.linalg.norm(axes, axis=0).max() + 0.4, 1, 3))
    step = axes / fine
    origin = centre - 0.5 - step.sum(axis=1) * (side * fine - 1) / 2
    picture = cv2.warpAffine(
        frame,
        np.column_stack([step, origin]),
        (side * fine, side * fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return picture if fine == 1 else cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)
