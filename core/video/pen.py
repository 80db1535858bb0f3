"""Smooth shapes and text on an RGB picture. Points are pixels measured from its top left edge."""

import cv2
import numpy as np

from touchline.core.domain import palette

INK = "#0E1513"
_SHIFT = 3
_FAR = 1e5
_LONGEST_TAG = 28


class Pen:
    """Widths and sizes are multiples of `unit` pixels, so that a drawing looks the same at any resolution."""

    def __init__(self, image: np.ndarray, unit: float) -> None:
        self.image, self._unit = image, unit
        self._font = cv2.FontFace("sans")

    def line(self, points: np.ndarray, colour: str, width: float = 1.5) -> None:
        """NaN breaks it."""
        known = (np.abs(points) < _FAR).all(axis=1)
        parts = np.split(_fixed(np.where(known[:, None], points, 0)), np.flatnonzero(np.diff(known)) + 1)
        drawn = parts[int(not known[:1].all()) :: 2]
        cv2.polylines(self.image, drawn, False, palette.rgb(colour), self._pixels(width), cv2.LINE_AA, _SHIFT)

    def box(self, box: np.ndarray, colour: str, width: float = 1.5, dashed: bool = False) -> None:
        corners = box[:2] + box[2:] * np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
        if dashed:
            reach = np.cumsum([0, *box[2:], *box[2:]])
            cuts = np.arange(0, min(reach[-1], _FAR), 3.5 * self._unit)
            corners = np.column_stack([np.interp(cuts, reach, axis) for axis in corners.T])
            corners[2::3] = np.nan
        self.line(corners, colour, width)

    def disc(self, centre: np.ndarray, radius: float, colour: str) -> None:
        self.ring(centre, radius + 1, INK, width=None)
        self.ring(centre, radius, colour, width=None)

    def ring(self, centre: np.ndarray, radius: float, colour: str, width: float | None = 1.5) -> None:
        if (np.abs(centre) < _FAR).all():
            fixed, thickness = round(radius * self._unit * 2**_SHIFT), self._pixels(width) if width else cv2.FILLED
            cv2.circle(self.image, _fixed(centre).tolist(), fixed, palette.rgb(colour), thickness, cv2.LINE_AA, _SHIFT)

    def tag(self, words: str, foot: np.ndarray, colour: str, size: float = 11, align: float = 0.5) -> float:
        """Words on a plate that stands on `foot`, which is `align` of the way along it. Gives the plate's width."""
        words = " ".join(words.replace("\0", " ").split())[:_LONGEST_TAG]
        tall = max(8, round(size * self._unit))
        wide = cv2.getTextSize((0, 0), words, (0, 0), self._font, tall, 600)[2] + round(0.7 * tall)
        if (np.abs(foot) < _FAR).all():
            left, bottom = round(foot[0] - align * wide), round(foot[1])
            top, ground = bottom - round(1.35 * tall), palette.rgb(colour)
            ink = INK if np.dot(ground, (0.3, 0.59, 0.11)) > 130 else "#FFFFFF"
            cv2.rectangle(self.image, (left, top), (left + wide, bottom), ground, cv2.FILLED)
            start = left + round(0.35 * tall), bottom - round(0.28 * tall)
            cv2.putText(self.image, words, start, palette.rgb(ink), self._font, tall, 600)
        return wide

    def _pixels(self, width: float) -> int:
        return max(1, round(width * self._unit))


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.round((points - 0.5) * 2**_SHIFT).astype(np.int32)
