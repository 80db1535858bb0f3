"""A correlation filter on edges and colours, which needs no network.

The filter is confined to the target and changes as little as it can from frame to frame (after STRCF). A colour model
votes with it (after Staple), and small changes of size, shape and angle are tried on every frame.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

from touchline.core.domain.boxes import centres
from touchline.core.following.base import Motion, Search, Sighting, sample
from touchline.core.following.features import CELL, ColourModel, describe

_CELLS = 36
_SIDE = _CELLS * CELL
_CONTEXT = 4.5
"""The window's side, in target sizes."""
_INERTIA = 15.0
_COLOUR_VOTE = 0.3
_COLOUR_RATE = 0.04
_SIGMA = 1 / 14
_GROW, _TURN, _STRETCH = 0.03, 0.12, 0.04
_GAIN = 0.6
_TURN_COST = 0.02
_LOST, _FOUND = 0.3, 0.6
_LEAD = 0.7
_TAPER = np.outer(*[np.hanning(_CELLS + 2)[1:-1]] * 2).astype(np.float32)
_FINE = 4
"""Responses are read at this many points to a cell."""


@dataclass(frozen=True, eq=False)
class _Peak:
    centre: np.ndarray
    height: float


class FastFollower:
    def __init__(self, frame: np.ndarray, box: np.ndarray) -> None:
        self._frame_size = np.array(frame.shape[1::-1])
        self._motion, self._search = Motion(centres(box)), Search(frame)
        self._pose = np.array([*np.log(box[2:]), 0.0])
        """The logarithms of width and height, and the angle."""
        self._first_pose = self._pose
        # A long thin target is squeezed, so that the window has room on all its sides.
        shape = np.clip(np.sqrt(box[2] / box[3]), 0.6, 1 / 0.6)
        self._extent = np.array([shape, 1 / shape]) * _SIDE / _CONTEXT
        """The target's size in the window's pixels."""
        offsets = np.abs(np.arange(_SIDE) - (_SIDE - 1) / 2)
        reach = np.maximum(offsets / self._extent[0], offsets[:, None] / self._extent[1]) * 2
        self._support = (
            cv2.resize((reach <= 1).astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA) > 0.3
        )
        shifts = fft.fftfreq(_CELLS, 1 / _CELLS).astype(np.float32)
        bell = np.exp(-0.5 * (shifts / (_SIGMA * _CELLS / _CONTEXT)) ** 2)
        self._wanted = fft.rfft2(np.outer(bell, bell))
        picture = self._picture(frame, centres(box), self._pose)
        self._colours = ColourModel(picture, np.maximum(1 - reach**2, 0), (reach > 1.1) & (reach < 2.5))
        spectrum = _spectrum(picture)
        self._filter = np.zeros_like(spectrum)
        self._learn(spectrum, inertia=0)
        self._usual = 0.6 * float(self._response(picture).max())

    def update(self, frame: np.ndarray) -> Sighting | None:
        motion = self._motion
        peak = self._locate(frame, motion.centre + _LEAD * motion.velocity)
        if peak.height < _FOUND * self._usual:
            window = _CONTEXT * float(np.exp(self._pose[:2].mean()))
            places = self._search.places(motion, 0.6 * window, 6)
            rival = max((self._locate(frame, place) for place in places), key=lambda one: one.height, default=peak)
            rival = self._locate(frame, rival.centre)
            if rival.height > max(_FOUND * self._usual, 1.3 * peak.height):
                peak = rival
            elif peak.height < (_LOST + 0.15 * (motion.missed > 0)) * self._usual:
                motion.miss()
                return None
        centre = np.clip(peak.centre, 0, self._frame_size)
        self._adjust_pose(frame, centre)
        motion.see(centre)
        confidence = min(1.0, peak.height / self._usual)
        picture = self._picture(frame, centre, self._pose)
        self._learn(_spectrum(picture), _INERTIA)
        self._colours.learn(picture, _COLOUR_RATE * confidence)
        self._usual += 0.05 * (peak.height - self._usual)
        # The upright box around an ellipse of the target's size and angle.
        size = np.linalg.norm(_rotation(self._pose[2]) * np.exp(self._pose[:2]), axis=1)
        return Sighting(np.concatenate([centre - size / 2, size]), confidence)

    def _locate(self, frame: np.ndarray, centre: np.ndarray) -> _Peak:
        picture = self._picture(frame, centre, self._pose)
        response = self._response(picture)
        width, height = np.round(self._extent * 0.8).astype(int) | 1
        colour = cv2.blur(self._colours.likelihood(picture), (width, height))
        votes = response / self._usual + _COLOUR_VOTE * colour * _NEAR
        row, column = np.unravel_index(votes.argmax(), votes.shape)
        shift = np.array([column, row]) - _SIDE // 2
        return _Peak(centre + self._axes(self._pose) @ shift, float(response[row, column]))

    def _adjust_pose(self, frame: np.ndarray, centre: np.ndarray) -> None:
        """Try a step each way in size, angle and shape, and move towards the top of the parabola through the three."""

        def fit(pose: np.ndarray) -> float:
            middle = slice(_SIDE // 2 - 2 * CELL, _SIDE // 2 + 2 * CELL)
            return float(self._response(self._picture(frame, centre, pose))[middle, middle].max())

        here, pose = fit(self._pose), self._pose.copy()
        for step, cost in (((_GROW, _GROW, 0), 0), ((0, 0, _TURN), _TURN_COST), ((_STRETCH, -_STRETCH, 0), 0.01)):
            less, more = (fit(self._pose + sign * np.array(step)) * (1 - cost) for sign in (-1, 1))
            if max(less, more) > here:
                pose += np.array(step) * np.sign(more - less) * (1 if step[2] else _GAIN)
        pose[:2] = np.clip(pose[:2], np.minimum(self._first_pose[:2], np.log(6)), np.log(1.5 * self._frame_size.max()))
        self._pose = pose

    def _response(self, picture: np.ndarray) -> np.ndarray:
        """How well the filter fits at each pixel of the picture. Padding the spectrum interpolates between cells."""
        product = (self._filter.conj() * _spectrum(picture)).sum(axis=0)
        half = _CELLS // 2
        padded = np.zeros((_SIDE, _SIDE // 2 + 1), np.complex64)
        padded[:half, :half], padded[1 - half :, :half] = product[:half, :half], product[1 - half :, :half]
        return fft.fftshift(fft.irfft2(padded)) * CELL**2

    def _learn(self, spectrum: np.ndarray, inertia: float) -> None:
        """Alternate between fitting the new picture and confining the filter to the target (ADMM)."""
        energy = (spectrum.real**2 + spectrum.imag**2).sum(axis=0)
        confined = multiplier = np.zeros_like(spectrum)
        for penalty in _PENALTIES:
            prior = (inertia * self._filter + penalty * confined - multiplier) / (inertia + penalty)
            error = self._wanted - (spectrum.conj() * prior).sum(axis=0)
            fitted = prior + spectrum * (error / (energy + inertia + penalty))
            confined = fft.rfft2(fft.irfft2(fitted + multiplier / penalty) * self._support)
            multiplier = multiplier + penalty * (fitted - confined)
        self._filter = fitted

    def _axes(self, pose: np.ndarray) -> np.ndarray:
        return _rotation(pose[2]) * np.exp(pose[:2]) / self._extent

    def _picture(self, frame: np.ndarray, centre: np.ndarray, pose: np.ndarray) -> np.ndarray:
        return sample(frame, centre, self._axes(pose), _SIDE)


_PENALTIES = (1, 10)
_NEAR = np.outer(*[np.hanning(_SIDE)] * 2).astype(np.float32) ** 0.5


def _spectrum(picture: np.ndarray) -> np.ndarray:
    return fft.rfft2(describe(picture) * _TAPER, norm="ortho")


def _rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
