"""What the fast follower sees in a picture: edges by direction, colours, and movement."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

CELL = 4
_DIRECTIONS = 18
_COLOUR_BINS = 16
_COLOUR_WEIGHT = 2.0
_PLAIN_CHANGE = 10
_FLAT = 100
"""Added to the squared contrast, so that noise on a flat surface is not raised into edges."""


def describe(picture: np.ndarray) -> np.ndarray:
    """Channels by rows by columns, for each cell of `CELL` pixels of a square RGB picture."""
    cells = len(picture) // CELL
    ycc = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)
    colours = cv2.resize(ycc, (cells, cells), interpolation=cv2.INTER_AREA).astype(np.float32)
    colours -= np.array(cv2.mean(colours)[:3], np.float32)
    colours *= np.array([1, 2.5, 2.5], np.float32)
    colours *= _COLOUR_WEIGHT / (np.sqrt((colours**2).mean()) + 4)
    edges = _edges(ycc[..., 0])
    edges /= np.sqrt((edges**2).mean()) + 1e-3
    return np.concatenate([edges, colours.transpose(2, 0, 1)])


def _edges(grey: np.ndarray) -> np.ndarray:
    """Histograms of gradient direction, with and without sign, normalised by the contrast around each cell."""
    across, down = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0))
    strength, angle = (values.ravel() for values in cv2.cartToPolar(across, down))
    direction = angle * np.float32(_DIRECTIONS / (2 * np.pi))
    lower = direction.astype(np.int32)
    upper_share = strength * (direction - lower.astype(np.float32))
    half, slots = len(grey) // 2, _slots(len(grey))
    # Two spare slots take the votes that pass a full turn.
    size = half * half * (_DIRECTIONS + 2)
    votes = np.zeros(size, np.float32)
    np.add.at(votes, slots + lower, strength - upper_share)
    np.add.at(votes, slots + lower + 1, upper_share)
    signed: np.ndarray = np.ascontiguousarray(cv2.pyrDown(votes.reshape(half, half, -1)).transpose(2, 0, 1))
    signed[:2] += signed[_DIRECTIONS:]
    signed = signed[:_DIRECTIONS]
    unsigned = signed[: _DIRECTIONS // 2] + signed[_DIRECTIONS // 2 :]
    contrast = np.sqrt(4 * cv2.GaussianBlur((unsigned**2).sum(axis=0), (3, 3), 0) + _FLAT)
    return np.minimum(np.concatenate([signed, unsigned]) / contrast, 0.2)


@cache
def _slots(side: int) -> np.ndarray:
    halves = np.arange(side) // 2
    return ((halves[:, None] * (side // 2) + halves) * (_DIRECTIONS + 2)).ravel()


class ColourModel:
    """Which colours are the target's rather than its surroundings'. It does not mind how the target bends or turns."""

    def __init__(self, picture: np.ndarray, target: np.ndarray, surroundings: np.ndarray) -> None:
        """`target` and `surroundings` weigh the pixels of every picture that it will learn from."""
        self._weights = [weights.ravel() / weights.sum() for weights in (target, surroundings)]
        self._counts = self._count(picture)

    def learn(self, picture: np.ndarray, rate: float) -> None:
        self._counts += rate * (self._count(picture) - self._counts)

    def likelihood(self, picture: np.ndarray) -> np.ndarray:
        """For each pixel, from 0 to 1."""
        target, surroundings = self._counts
        return (target / (target + surroundings + 1e-4)).astype(np.float32)[_colour_bins(picture)]

    def _count(self, picture: np.ndarray) -> np.ndarray:
        bins = _colour_bins(picture).ravel()
        return np.array([np.bincount(bins, weights, _COLOUR_BINS**3) for weights in self._weights])


def _colour_bins(picture: np.ndarray) -> np.ndarray:
    levels = (picture // (256 // _COLOUR_BINS)).astype(np.uint16)
    return (levels[..., 0] * _COLOUR_BINS + levels[..., 1]) * _COLOUR_BINS + levels[..., 2]


def own_movement(picture: np.ndarray, earlier: Sequence[np.ndarray]) -> np.ndarray:
    """For each pixel, from 0 to 1: how plainly it differs from all the earlier pictures of the same place.

    Each is first shifted onto this one, which cancels the camera's pan. Asking for a difference from all of them leaves
    out the places that a moving thing has just left.
    """
    grey, size = _grey(picture), picture.shape[1::-1]
    window, least = cv2.createHanningWindow(size, cv2.CV_32F) ** 0.3, np.full(grey.shape, 255, np.uint8)
    for before in earlier:
        (across, down), _ = cv2.phaseCorrelate(_grey(before) * window, grey * window)
        shift = np.array([[1, 0, across], [0, 1, down]])
        aligned = cv2.warpAffine(before, shift, size, dst=picture.copy(), borderMode=cv2.BORDER_TRANSPARENT)
        change = cv2.transform(
            cv2.absdiff(cv2.blur(picture, (3, 3)), cv2.blur(aligned, (3, 3))), np.full((1, 3), 1 / 3)
        )
        least = np.minimum(least, change)
    return np.clip((least.astype(np.float32) - 2) / (_PLAIN_CHANGE + 4 * cv2.mean(least)[0]), 0, 1)


def _grey(picture: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return grey - cv2.blur(grey, (9, 9))
