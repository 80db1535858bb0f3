"""Where to look in each frame: all of it now and then, and in between only near what was seen lately."""

from collections.abc import Callable
from dataclasses import replace
from math import sqrt
from statistics import median

import numpy as np

from touchline.core.detection.candidates import BALL, CLASS, CUT, NOTHING, PERSON, SCORE, suppress, without_parts
from touchline.core.detection.detector import SAME_OBJECT, Detector
from touchline.core.detection.settings import DetectSettings
from touchline.core.detection.sheets import Window
from touchline.core.domain.boxes import centres, intersection, iou

SCAN_SECONDS = 0.4
MOVING_SCAN_SECONDS = 0.2
"""Between scans while the camera turns, since it then uncovers people."""
MEMORY_SECONDS = 0.4
"""How long a place stays watched after the last sight of someone there."""
SCAN_HEIGHT = 48
"""In a scan, the smaller people are about this many network pixels tall."""
WINDOW_HEIGHTS = (32, 68)
"""A window is zoomed to bring its people within this range of network pixels."""
MAX_ZOOM = 1.5
"""Times the scale of the scan: more would only magnify specks in the crowd into people."""
WATCH_SCORE = 0.15
MAX_WATCHED = 80
BALL_WINDOWS = 3
BALL_SIZE = 17
"""A window on the ball is zoomed to make it this many network pixels wide."""
BALL_SPEED = 90
"""Diameters a second: a firm pass."""
_CONFIDENT, _SURE = 0.5, 0.75
_FULL_HD = 1920 * 1080
_AGE = 6


def scan_scale(heights: np.ndarray, width: int, height: int) -> float:
    """The smallest scale that keeps people of these heights, in a frame of this size. With no people, the largest."""
    largest = min(2.0, max(1.0, sqrt(_FULL_HD / (width * height))))
    if len(heights) < 3:
        return largest
    # Steps of a quarter octave keep the number of sheet shapes small.
    wanted = 2 ** (np.ceil(4 * np.log2(SCAN_HEIGHT / np.percentile(heights, 20))) / 4)
    return float(np.clip(wanted, 1 / 8, largest))


def window_scale(height: float, scan: float = 1.0) -> float:
    """The scale at which a person of this height is looked at, in footage that is scanned at `scan`."""
    return min(MAX_ZOOM * scan, float(np.clip(height, *WINDOW_HEIGHTS)) / height)


def ball_scale(size: float, scan: float = 1.0) -> float:
    """The same for a ball of this diameter."""
    return min(MAX_ZOOM * scan, BALL_SIZE / size)


class Search:
    """Finds people and balls in consecutive frames of one shot or several."""

    def __init__(self, detector: Detector, settings: DetectSettings, fps: float) -> None:
        self._detector, self._settings, self._fps = detector, settings, fps
        self._watched = np.empty((0, 7))
        self._since_scan = np.inf
        self._drift = np.zeros(2)
        self._scale = 1.0

    def step(self, frame: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """`motion` maps the previous frame's pixels to this one's, and is NaN at a cut."""
        height, width = frame.shape[:2]
        self._follow(motion)
        scanned = NOTHING
        if self._settings.every_frame or self._scan_is_due(width):
            sure = (self._watched[:, CLASS] == PERSON) & (self._watched[:, SCORE] > _SURE)
            self._scale = self._settings.scale or scan_scale(self._watched[sure, 3], width, height)
            scanned = self._detector.scan(frame, self._scale, self._settings)
            self._since_scan, self._drift = 0, np.zeros(2)
            self._watch(scanned)
            if self._settings.every_frame:
                return without_parts(scanned)
        windows = self._people_windows(width, height) + self._ball_windows(width, height)
        found = self._detector.look(frame, windows, self._settings)
        hints = found[(found[:, CLASS] == CUT) & (found[:, SCORE] > _CONFIDENT)]
        hints[:, CLASS] = PERSON
        balls = np.concatenate([found, scanned])
        people = without_parts(found[found[:, CLASS] == PERSON])
        found = np.concatenate([people, suppress(balls[balls[:, CLASS] == BALL], 0.2)])
        self._watch(np.concatenate([found, hints]))
        return found

    def _follow(self, motion: np.ndarray) -> None:
        self._since_scan += 1
        self._watched[:, _AGE] += 1
        if np.isnan(motion).any():
            self._watched, self._since_scan = self._watched[:0], np.inf
        elif len(self._watched):
            middle = centres(self._watched)
            moved = middle @ motion[:, :2].T + motion[:, 2]
            shift = moved[:, :2] / moved[:, 2:] - middle
            self._watched[:, :2] += shift
            self._drift += shift.mean(0)
            self._watched = self._watched[self._watched[:, _AGE] <= MEMORY_SECONDS * self._fps]

    def _scan_is_due(self, width: int) -> bool:
        moving = np.hypot(*self._drift) > width / 200
        return self._since_scan >= round((MOVING_SCAN_SECONDS if moving else SCAN_SECONDS) * self._fps)

    def _watch(self, found: np.ndarray) -> None:
        """Fresh sights take the place of the earlier ones that they overlap."""
        earlier = self._watched
        same = (iou(earlier[:, None], found) > SAME_OBJECT / 2) & (earlier[:, None, CLASS] == found[:, CLASS])
        fresh = (found[:, SCORE] >= WATCH_SCORE) | same.any(0) | (found[:, CLASS] == BALL)
        self._watched = np.concatenate([np.pad(found[fresh], ((0, 0), (0, 1))), earlier[~same.any(1)]])

    def _best(self, kind: int, count: int) -> np.ndarray:
        rows = self._watched[self._watched[:, CLASS] == kind]
        return rows[np.argsort(-rows[:, SCORE] * 0.8 ** (rows[:, _AGE] * 25 / self._fps), kind="stable")[:count]]

    def _people_windows(self, width: int, height: int) -> list[Window]:
        people = self._best(PERSON, MAX_WATCHED)
        tall = people[:, 2:4].max(1)
        # A sprint covers about five body heights a second, and up or down the picture about five body widths.
        stride = np.column_stack([tall, people[:, 2]]) * 5 / self._fps
        reach = 12 + 0.1 * tall[:, None] + stride
        boxes = np.column_stack([people[:, :2] - reach, people[:, 2:4] + 2 * reach])

        def scale(held: np.ndarray) -> float:
            return self._settings.scale or window_scale(median(tall[held].tolist()), self._scale)

        return _windows(boxes, scale, width, height)

    def _ball_windows(self, width: int, height: int) -> list[Window]:
        balls = self._best(BALL, BALL_WINDOWS)
        size = np.maximum(balls[:, 2:4].mean(1), BALL_SIZE / (MAX_ZOOM * self._scale))
        # The longer a ball has not been seen, the further it may be.
        reach = (size * (1 + BALL_SPEED / self._fps * np.sqrt(balls[:, _AGE].clip(1, 4))))[:, None]
        boxes = np.column_stack([centres(balls) - reach, 2 * reach, 2 * reach])
        windows = _windows(
            boxes, lambda held: self._settings.scale or ball_scale(size[held][0], self._scale), width, height
        )
        return [replace(window, balls_only=True) for window in windows]


def _windows(boxes: np.ndarray, scale: Callable[[np.ndarray], float], width: int, height: int) -> list[Window]:
    """Windows that hold the boxes and do not overlap. `scale` is asked with the mask of the boxes in each."""
    windows = []
    for box, held in _merged(boxes):
        left, top = max(0, int(box[0])), max(0, int(box[1]))
        right, bottom = min(width, int(box[0] + box[2])), min(height, int(box[1] + box[3]))
        if right > left and bottom > top:
            windows.append(Window(left, top, right - left, bottom - top, scale(held)))
    return windows


def _merged(boxes: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Boxes joined until none overlaps another, each with the mask of those that it holds."""
    group = np.arange(len(boxes))
    while len(boxes):
        count, joined = _groups(intersection(boxes[:, None], boxes) > 0)
        if count == len(boxes):
            break
        low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
        np.minimum.at(low, joined, boxes[:, :2])
        np.maximum.at(high, joined, boxes[:, :2] + boxes[:, 2:])
        boxes, group = np.column_stack([low, high - low]), joined[group]
    return [(box, group == index) for index, box in enumerate(boxes)]


def _groups(touching: np.ndarray) -> tuple[int, np.ndarray]:
    """Connected components. SciPy takes longer to check so small a graph, and all lanes share one interpreter."""
    first = np.arange(len(touching))
    while ((lowest := np.where(touching, first, first[:, None]).min(1)) < first).any():
        first = np.minimum(first, lowest)
    firsts, group = np.unique(first, return_inverse=True)
    return len(firsts), group
