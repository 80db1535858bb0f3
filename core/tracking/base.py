"""What a tracker is given and what it returns. A tracker never sees pixels, so it reruns from the cache."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from touchline.core.domain.calibration import Calibration
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import View
from touchline.core.domain.tracks import Tracks


@dataclass(frozen=True)
class Scene:
    width: int
    height: int
    fps: float
    pitch: Pitch
    view: View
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
