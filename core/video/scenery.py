"""The pieces that simulated conditions are made of.

Everything is a function of the seed and the time, with no state between frames. So an effect moves smoothly, and any
frame can be made alone, in any order. Lengths are in picture heights and speeds in heights a second, so an effect looks
the same at any size and frame rate.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

_FIELD_ROWS, _CANVAS_ROWS, _TILE = 160, 720, 256
_SUBPIXEL_BITS = 3


@dataclass(frozen=True, eq=False)
class Shot:
    """One frame's circumstances."""

    width: int
    height: int
    index: int
    fps: float
    severity: float
    seed: int
    boxes: np.ndarray
    """The labelled targets, in this picture's pixels."""

    @property
    def time(self) -> float:
        return self.index / self.fps

    @property
    def aspect(self) -> float:
        return self.width / self.height

    @property
    def pixel(self) -> float:
        """How many of the picture's pixels one of a 720-line picture's makes."""
        return self.height / _CANVAS_ROWS

    def random(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *stream])

    @cached_property
    def depth(self) -> np.ndarray:
        """A coarse map of relative distance, about 1."""
        column = np.linspace(1.25, 0.7, _FIELD_ROWS, dtype=np.float32)
        return np.repeat(column[:, None], self._columns(_FIELD_ROWS), axis=1)

    def clouds(self, stream: int, size: float, drift: tuple[float, float], stretch: float = 1) -> np.ndarray:
        """A coarse map of smooth noise with deviation 1. Two layers drift unequally, so shapes change as they go."""
        total = np.zeros_like(self.depth)
        for layer, (scale, pace, turn) in enumerate(((1.0, 1.0, 0.4), (0.73, 0.55, 2.0))):
            rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
            axes = rotation / (stretch, 1) * _TILE / (3 * size * scale)
            origin = -axes @ drift * pace * self.time % _TILE
            total += cv2.warpAffine(
                _cloud_tile(self.seed, stream + layer),
                np.column_stack([axes / _FIELD_ROWS, origin]),
                total.shape[::-1],
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_WRAP,
            )
        return total * 0.71

    def particles(
        self, stream: int, density: float, velocity: np.ndarray, sway: float = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The places and relative sizes of `density` particles to a square picture. Those that leave come back in."""
        x, y, size, phase = self.random(stream).random((round(density * self.aspect), 4)).T
        room, size = np.array([self.aspect + 0.2, 1.2]), 0.7 + 0.6 * size
        places = np.column_stack([x, y]) * room + size[:, None] * velocity * self.time
        places[:, 0] += sway * np.sin(2.5 * size * self.time + 2 * np.pi * phase)
        return places % room - 0.1, size

    def events(self, stream: int, rate: float, lifetime: float) -> Iterator[tuple[np.random.Generator, float]]:
        """For each thing now in the picture, of `rate` that begin each second: its own generator, and its age."""
        for slot in range(int(np.floor((self.time - lifetime) * rate)), int(self.time * rate) + 1):
            random = self.random(stream, slot % 2**32)
            if 0 <= (age := self.time - (slot + random.random()) / rate) < lifetime:
                yield random, age

    def canvas(self) -> np.ndarray:
        """An empty map of opacity to draw on."""
        return np.zeros((_CANVAS_ROWS, self._columns(_CANVAS_ROWS)), np.uint8)

    def draw_strokes(
        self, canvas: np.ndarray, places: np.ndarray, lengths: np.ndarray, width: int, opacity: int
    ) -> None:
        ends = np.stack([places, places + lengths], axis=1) * (len(canvas) << _SUBPIXEL_BITS)
        cv2.polylines(canvas, list(ends.astype(np.int32)), False, opacity, width, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _columns(self, rows: int) -> int:
        return int(np.clip(round(rows * self.aspect), 1, 16 * rows))


def veiled(frame: np.ndarray, opacity: np.ndarray, colour: tuple[int, int, int] | np.ndarray) -> np.ndarray:
    """Behind a layer of one colour or a map of colours. `opacity` is a map of any size: bytes, or shares of 1."""
    cover = _spread(opacity if opacity.dtype == np.uint8 else _bytes(255 * opacity), frame)
    if isinstance(colour, tuple):
        layer = cv2.merge([cv2.convertScaleAbs(cover, alpha=channel / 255) for channel in colour])
    else:
        layer = _spread(_bytes(colour * opacity[..., None]), frame)
    return cv2.add(cv2.multiply(frame, cv2.cvtColor(~cover, cv2.COLOR_GRAY2RGB), scale=1 / 255), layer)


def lit(frame: np.ndarray, light: np.ndarray) -> np.ndarray:
    """With a map of coloured light, in shares of white, screened over it."""
    return cv2.bitwise_not(cv2.multiply(~frame, _spread(_bytes(255 * (1 - light)), frame), scale=1 / 255))


def blurred(frame: np.ndarray, radius: float) -> np.ndarray:
    return cv2.GaussianBlur(frame, (2 * int(2 * radius + 1) + 1,) * 2, radius) if radius > 0.3 else frame


def grainy(frame: np.ndarray, shot: Shot, deviation: float) -> np.ndarray:
    """With a sensor's noise, new on each frame. Without it, lost contrast could simply be stretched back."""
    tile = _grain_tile(shot.seed) if frame.ndim == 3 else _grain_tile(shot.seed)[..., 1]
    tile = np.roll(tile, shot.random(99, shot.index).integers(len(tile), size=2), axis=(0, 1))
    grain = cv2.copyMakeBorder(
        tile, 0, max(0, shot.height - len(tile)), 0, max(0, shot.width - len(tile)), cv2.BORDER_WRAP
    )
    return cv2.addWeighted(frame, 1, grain[: shot.height, : shot.width], deviation / 32, -4 * deviation)


def _spread(layer: np.ndarray, frame: np.ndarray) -> np.ndarray:
    shrinks = len(layer) > 1.5 * len(frame)
    return cv2.resize(layer, frame.shape[1::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def _bytes(values: np.ndarray) -> np.ndarray:
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)


@lru_cache(maxsize=16)
def _cloud_tile(seed: int, stream: int) -> np.ndarray:
    """Noise that repeats without a seam, with the falling spectrum of turbulent air."""
    frequency = np.hypot(np.fft.fftfreq(_TILE)[:, None], np.fft.rfftfreq(_TILE)) * _TILE
    white = np.random.default_rng([seed, 98, stream]).standard_normal((_TILE, _TILE))
    tile = np.fft.irfft2(np.fft.rfft2(white) * (frequency > 1.5) / (frequency**2 + 9) ** 1.05)
    return (tile / tile.std()).astype(np.float32)


@lru_cache(maxsize=4)
def _grain_tile(seed: int) -> np.ndarray:
    """Mean 128 and deviation 32, more in brightness than in colour."""
    noise = np.random.default_rng([seed, 97]).standard_normal((509, 509, 4), np.float32)
    return _bytes(128 + 32 * (0.8 * noise[..., 3:] + 0.6 * noise[..., :3]))
