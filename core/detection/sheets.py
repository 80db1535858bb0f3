"""Cuts windows out of a frame and packs them onto sheets, so that the network sees many in one pass."""

from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

from touchline.core.detection.candidates import BALL, CLASS, CUT
from touchline.core.domain.boxes import centres

LARGEST_SHEET = (2048, 1280)
SMALLEST_SHEET = (512, 128)
SEAM = 176
"""Tiles overlap by this many network pixels: the tallest person that the network finds whole."""
_BLANK = 114
_GRID = 8
_EDGE = 2.0


@dataclass(frozen=True)
class Window:
    """A part of the frame in source pixels, and the network pixels that each is worth."""

    left: int
    top: int
    width: int
    height: int
    scale: float
    balls_only: bool = False

    @property
    def size(self) -> tuple[int, int]:
        return max(1, round(self.width * self.scale)), max(1, round(self.height * self.scale))


@dataclass(frozen=True)
class Sheet:
    windows: list[Window]
    places: np.ndarray
    """Each window's box on the sheet."""

    def paint(self, frame: np.ndarray, step: int) -> np.ndarray:
        """The sheet's pixels, with sides that are multiples of `step`."""
        extent = np.maximum((self.places[:, :2] + self.places[:, 2:]).max(0), SMALLEST_SHEET)
        width, height = -(-extent // step) * step
        pixels = np.full((height, width, 3), _BLANK, np.uint8)
        for window, (x, y, w, h) in zip(self.windows, self.places.tolist(), strict=True):
            crop = frame[window.top : window.top + window.height, window.left : window.left + window.width]
            pixels[y : y + h, x : x + w] = _resized(crop, (w, h))
        return pixels

    def to_frame(self, found: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Boxes on the sheet in the pixels of a frame of this shape. A ball that a window cuts is dropped."""
        middle = centres(found)[:, None]
        inside = ((middle >= self.places[:, :2]) & (middle < self.places[:, :2] + self.places[:, 2:])).all(2)
        rows, owners = np.nonzero(inside)
        found, place = found[rows], self.places[owners]
        source = np.array([(w.left, w.top, w.width, w.height) for w in self.windows])[owners]
        low = found[:, :2] - place[:, :2]
        high = low + found[:, 2:4]
        cut = (low < _EDGE) & (source[:, :2] > 0)
        cut |= (high > place[:, 2:] - _EDGE) & (source[:, :2] + source[:, 2:] < (shape[1], shape[0]))
        low, high = low.clip(0), np.minimum(high, place[:, 2:])
        ratio = source[:, 2:] / place[:, 2:]
        moved = np.column_stack([source[:, :2] + low * ratio, (high - low) * ratio, found[:, 4:]])
        ball, cut = found[:, CLASS] == BALL, cut.any(1)
        moved[cut, CLASS] = CUT
        wanted = np.where(ball, ~cut, ~np.array([window.balls_only for window in self.windows])[owners])
        return moved[wanted & (moved[:, 2:4] >= 1).all(1)]


def tiles(window: Window, largest: tuple[int, int]) -> list[Window]:
    """The window in overlapping parts that each fit a sheet."""
    seam = ceil(SEAM / window.scale)

    def spans(start: int, length: int, limit: int) -> list[tuple[int, int]]:
        most = int(limit / window.scale)
        if length <= most:
            return [(start, length)]
        count = ceil((length - seam) / (most - seam))
        each = ceil((length + (count - 1) * seam) / count)
        return [(start + round(at), each) for at in np.linspace(0, length - each, count)]

    return [
        Window(left, top, width, height, window.scale, window.balls_only)
        for top, height in spans(window.top, window.height, largest[1])
        for left, width in spans(window.left, window.width, largest[0])
    ]


def pack(windows: list[Window], largest: tuple[int, int] = LARGEST_SHEET) -> list[Sheet]:
    """Tallest first, each at the highest place where it fits."""
    waiting = sorted((tile for window in windows for tile in tiles(window, largest)), key=lambda w: -w.size[1])
    sheets = []
    while waiting:
        # Each new shape costs the device a compilation, so sheets keep one width unless a window needs more.
        widest = max(SMALLEST_SHEET[0], *(window.size[0] for window in waiting))
        skyline = np.zeros(min(ceil(widest / 128) * 128, largest[0]) // _GRID, int)
        placed, places, left_over = [], [], []
        for window in waiting:
            width, height = window.size
            columns = ceil(width / _GRID)
            levels = np.lib.stride_tricks.sliding_window_view(skyline, columns).max(1)
            column = int(levels.argmin())
            if levels[column] + height > largest[1]:
                left_over.append(window)
                continue
            placed.append(window)
            places.append((column * _GRID, levels[column], width, height))
            skyline[column : column + columns] = levels[column] + ceil(height / _GRID) * _GRID
        sheets.append(Sheet(placed, np.array(places)))
        waiting = left_over
    return sheets


def _resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    # Halving and then interpolating looks like INTER_AREA at any ratio, in a fraction of its time.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return image if image.shape[1::-1] == size else cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
