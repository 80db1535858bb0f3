"""Textures: grass, parquet and hall flooring, and the advertising boards."""

from functools import lru_cache

import cv2
import numpy as np

from touchline.core.domain import palette
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.simulation.looks import Look

_BOARDS = (("TOUCHLINE", palette.ACCENT, "#FFFFFF"), ("SIMULATED MATCH", "#14202E", "#DDE6EE"))


def run_off(pitch: Pitch) -> float:
    """Metres from the lines to the boards."""
    return 5.0 if pitch.sport is Sport.SOCCER else 3.0


@lru_cache(maxsize=3)
def ground_texture(pitch: Pitch, look: Look) -> np.ndarray:
    """The ground without its lines, out to the boards."""
    density = 14 if pitch.sport is Sport.SOCCER else 40
    half = np.array([pitch.length, pitch.width]) / 2 + run_off(pitch)
    width, height = np.round(2 * half * density).astype(int)
    x, y = (
        np.linspace(-reach, reach, count, dtype=np.float32) for reach, count in zip(half, (width, height), strict=True)
    )
    y = y[:, None]
    random = np.random.default_rng(3)

    def noise(along: float, across: float, strength: float) -> np.ndarray:
        """With features of the given size in metres."""
        coarse = random.standard_normal((int(2 * half[1] / across) + 2, int(2 * half[0] / along) + 2), np.float32)
        return cv2.resize(coarse * strength, (width, height), interpolation=cv2.INTER_CUBIC)

    def fill(outline: np.ndarray, colour: str) -> None:
        corners = np.round(((outline + half) * density - 0.5) * 16).astype(np.int32)
        cv2.fillPoly(image, [corners], palette.rgb(colour), cv2.LINE_AA, 4)

    image = np.empty((height, width, 3), np.uint8)
    cv2.rectangle(image, (0, 0), (width, height), palette.rgb(look.surround), cv2.FILLED)
    outline, *lines = pitch.markings()
    light = 1.03 - 0.07 * (x / half[0]) ** 2 - 0.05 * (y / half[1]) ** 2
    if pitch.sport is Sport.SOCCER:
        fill(outline + np.sign(outline) * 3.2, look.surface)
        mowing = np.tanh(14 * np.sin(x * np.pi * 20 / pitch.length)) + 0.3 * np.tanh(
            9 * np.sin(y * np.pi * 12 / pitch.width)
        )
        light += 0.055 * mowing + noise(9, 9, 0.014) + noise(1.3, 1.3, 0.012) + noise(0.16, 0.22, 0.026)
        worn = np.exp(-(((np.abs(x) - pitch.length / 2 + 2.5) / 3) ** 2)) * np.exp(-((y / 4) ** 2))
        worn *= np.clip(0.3 + noise(0.6, 0.6, 0.14), 0, 1)
        image = cv2.blendLinear(image, np.full_like(image, (150, 138, 88)), 1 - worn, worn)
    else:
        fill(outline, look.surface)
        for area in _painted_areas(pitch, lines):
            fill(area, look.painted)
        if pitch.sport is Sport.BASKETBALL:
            light += _planks(x, y, random) + noise(0.9, 0.03, 0.014)
        light += noise(4, 4, 0.012) + noise(0.06, 0.06, 0.008)
        # The sheen of the hall's lamps.
        light += 0.05 * np.cos(x * np.pi * 4 / pitch.length) ** 4 * np.cos(y * np.pi * 2 / pitch.width) ** 2
    return cv2.multiply(image, cv2.merge([light] * 3), dtype=cv2.CV_8U)


def board_texture(length: float, height: float) -> np.ndarray:
    tall = 48
    panels = max(1, round(length / height / 9))
    wide = round(length / height * tall / panels)
    font, strips = cv2.FontFace("sans"), []
    for words, ground, ink in _BOARDS:
        strip = np.full((tall, wide, 3), palette.rgb(ground), np.uint8)
        span = cv2.getTextSize((wide, tall), words, (0, 0), font, 32, 700)[2]
        cv2.putText(strip, words, ((wide - span) // 2, 36), palette.rgb(ink), font, 32, 700)
        strip[:2] = 24
        strips.append(strip)
    return np.hstack([strips[panel % len(strips)] for panel in range(panels)])


def _painted_areas(pitch: Pitch, lines: list[np.ndarray]) -> list[np.ndarray]:
    """In the order of `Pitch.markings`, a basketball court has its centre circle first, and then both keys."""
    return lines[1:4] if pitch.sport is Sport.BASKETBALL else lines[1:3]


def _planks(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    row = ((y - y.min()) / 0.15).astype(int)
    plank = ((x - x.min()) / 1.8 + random.random(row.max() + 1, np.float32)[row]).astype(int)
    return 0.032 * random.standard_normal((row.max() + 1, plank.max() + 1), np.float32)[row, plank]
