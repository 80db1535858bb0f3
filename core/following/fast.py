"""A correlation filter on edges and colours, which needs no network.

The filter is confined to the target and changes as little as it can from frame to frame (after STRCF). A colour model
votes with it (after Staple), and so does movement against the background, which keeps the filter from settling on
scenery. Small changes of size, shape and angle are tried on every frame.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

from touchline.core.domain.boxes import centres
from touchline.core.following.base import Motion, Search, Sighting, sample
from touchline.core.following.features import CELL, ColourModel, describe, own_movement

_CELLS = 40
_SIDE = _CELLS * CELL
_CONTEXT = 4.5
"""The window's side, in target sizes."""
_INERTIA = 30.0
_FIRST_SHARE = 0.15
"""How much of the first frame's filter is mixed in, which holds back drift."""
_MOVEMENT_VOTE = 1.2
_COLOUR_VOTE, _COLOUR_RATE = 0.8, 0.04
_TRIALS = (((0.04, 0.04, 0), 0.4, 0.01), ((0.05, -0.05, 0), 0.3, 0.025), ((0, 0, 0.12), 1.0, 0.03))
"""Changes of size, shape and angle: the step that is tried, the share of it that is taken, and what it must gain."""
_TAPER = np.outer(*[np.hanning(_CELLS + 2)[1:-1]] * 2).astype(np.float32)
_NEARNESS = np.sqrt(np.outer(*[np.hanning(_SIDE)] * 2)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class _Peak:
    centre: np.ndarray
    fit: float
    colour: float
    """Both as shares of what the target usually gets."""
    movement: float


class FastFollower:
    def __init__(self, frame: np.ndarray, box: np.ndarray) -> None:
        self._frame_size = np.array(frame.shape[1::-1])
        self._motion, self._search = Motion(centres(box)), Search(frame)
        self._pose = np.array([*np.log(box[2:]), 0.0])
        """The logarithms of width and height, and the angle."""
        self._least_size = np.log(np.minimum(box[2:], 6))
        # A long thin target is squeezed, so that the window has room on all its sides.
        shape = np.clip(np.sqrt(box[2] / box[3]), 0.6, 1 / 0.6)
        self._extent = np.array([shape, 1 / shape]) * _SIDE / _CONTEXT
        """The target's size in the window's pixels."""
        offsets = np.abs(np.arange(_SIDE) - (_SIDE - 1) / 2)
        reach = np.maximum(offsets / self._extent[0], offsets[:, None] / self._extent[1]) * 2
        inside = cv2.resize((reach <= 1).astype(np.float32), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        self._support = inside > 0.3
        shifts = fft.fftfreq(_CELLS, 1 / _CELLS).astype(np.float32)
        bell = np.exp(-0.5 * (shifts / (_CELLS / _CONTEXT / 14)) ** 2)
        self._wanted = fft.rfft2(np.outer(bell, bell))
        picture = self._picture(frame, centres(box), self._pose)
        self._colours = ColourModel(picture, np.maximum(1 - reach**2, 0), (reach > 1.1) & (reach < 2.5))
        spectrum = _spectrum(picture)
        self._filter = np.zeros_like(spectrum)
        self._first_filter = self._filter = self._learnt(spectrum, inertia=0)
        self._detector = self._filter.conj()
        # The picture that a filter was made from flatters it.
        self._usual_fit = 0.6 * float(self._response(picture).max()) + 1e-6
        self._usual_colour = float(self._boxed(self._colours.likelihood(picture))[_SIDE // 2, _SIDE // 2]) + 1e-3
        self._earlier = deque([frame], maxlen=2)
        self._usual_movement = 0.3

    def update(self, frame: np.ndarray) -> Sighting | None:
        motion = self._motion
        peak = self._locate(frame, motion.centre + 0.7 * motion.velocity, self._earlier)
        self._earlier.append(frame)
        if peak.fit < 0.6 and (rival := self._look_further(frame)) and rival.fit > 1.3 * peak.fit:
            peak = rival
        elif peak.fit < self._least_fit(peak) or not self._in_view(peak.centre):
            motion.miss()
            return None
        self._adjust_pose(frame, peak.centre)
        motion.see(peak.centre)
        confidence = min(1.0, peak.fit)
        picture = self._picture(frame, peak.centre, self._pose)
        self._filter = self._learnt(_spectrum(picture), _INERTIA)
        self._detector = (self._filter + _FIRST_SHARE * (self._first_filter - self._filter)).conj()
        self._colours.learn(picture, _COLOUR_RATE * confidence)
        self._usual_fit *= 1 + 0.05 * (peak.fit - 1)
        self._usual_movement += 0.05 * (peak.movement - self._usual_movement)
        self._usual_colour *= 1 + 0.05 * (peak.colour - 1)
        # The upright box around an ellipse of the target's size and angle.
        size = np.linalg.norm(_rotation(self._pose[2]) * np.exp(self._pose[:2]), axis=1)
        return Sighting(np.concatenate([peak.centre - size / 2, size]), confidence)

    def _least_fit(self, peak: _Peak) -> float:
        """A poor fit is forgiven where something of the right colours moves: the target has turned, or is blurred."""
        if peak.colour < 0.6:
            return 0.4
        if peak.colour > 0.75 and peak.movement > 0.2 and self._motion.missed < 5:
            return 0.12
        return 0.4 if self._motion.missed else 0.2

    def _look_further(self, frame: np.ndarray) -> _Peak | None:
        """The further from where the target was, the better a find must be: there are more look-alikes to meet."""
        window = _CONTEXT * float(np.exp(self._pose[:2].mean()))
        peaks = [self._locate(frame, place) for place in self._search.places(self._motion, 0.6 * window, 6)]
        if not peaks:
            return None
        best = self._locate(frame, max(peaks, key=lambda peak: peak.fit).centre)
        far = min(1.0, float(np.linalg.norm(best.centre - self._motion.centre)) / (2 * window))
        return best if best.fit > 0.55 + 0.2 * far and best.colour > 0.7 and self._in_view(best.centre) else None

    def _in_view(self, centre: np.ndarray) -> bool:
        return bool((centre >= 0).all() and (centre <= self._frame_size).all())

    def _locate(self, frame: np.ndarray, centre: np.ndarray, earlier: Sequence[np.ndarray] = ()) -> _Peak:
        picture = self._picture(frame, centre, self._pose)
        fit, colour = self._response(picture) / self._usual_fit, self._boxed(self._colours.likelihood(picture))
        movement = np.zeros_like(fit)
        if earlier:
            movement = self._boxed(own_movement(picture, [self._picture(one, centre, self._pose) for one in earlier]))
        # Movement counts only for a target that has been moving, so that passers-by do not draw away a still one.
        votes = _COLOUR_VOTE * colour + _MOVEMENT_VOTE * min(1, self._usual_movement / 0.25) * movement
        best = np.unravel_index((fit + votes * _NEARNESS).argmax(), fit.shape)
        shift = self._axes(self._pose) @ (np.array(best[::-1]) - _SIDE // 2)
        return _Peak(centre + shift, float(fit[best]), float(colour[best]) / self._usual_colour, float(movement[best]))

    def _boxed(self, values: np.ndarray) -> np.ndarray:
        """At each pixel, the mean over a target that is centred there."""
        width, height = np.round(self._extent * 0.8).astype(int) | 1
        return cv2.blur(values, (width, height))

    def _adjust_pose(self, frame: np.ndarray, centre: np.ndarray) -> None:
        def fit(pose: np.ndarray) -> float:
            middle = slice(_SIDE // 2 - 2 * CELL, _SIDE // 2 + 2 * CELL)
            return float(self._response(self._picture(frame, centre, pose))[middle, middle].max())

        here, pose = fit(self._pose), self._pose.copy()
        for step, taken, cost in _TRIALS:
            less, more = (fit(self._pose + sign * np.array(step)) * (1 - cost) for sign in (-1, 1))
            if max(less, more) > here:
                pose += np.array(step) * np.sign(more - less) * taken
        pose[:2] = np.clip(pose[:2], self._least_size, np.log(1.5 * self._frame_size.max()))
        self._pose = pose

    def _response(self, picture: np.ndarray) -> np.ndarray:
        """How well the filter fits at each pixel of the picture. Padding the spectrum interpolates between cells."""
        product = (self._detector * _spectrum(picture)).sum(axis=0)
        half = _CELLS // 2
        padded = np.zeros((_SIDE, _SIDE // 2 + 1), np.complex64)
        padded[:half, :half], padded[1 - half :, :half] = product[:half, :half], product[1 - half :, :half]
        return fft.fftshift(fft.irfft2(padded)) * CELL**2

    def _learnt(self, spectrum: np.ndarray, inertia: float) -> np.ndarray:
        """Alternate between fitting the new picture and confining the filter to the target (ADMM)."""
        energy = (spectrum.real**2 + spectrum.imag**2).sum(axis=0)
        confined = multiplier = np.zeros_like(spectrum)
        for penalty in (1, 10):
            prior = (inertia * self._filter + penalty * confined - multiplier) / (inertia + penalty)
            error = self._wanted - (spectrum.conj() * prior).sum(axis=0)
            fitted = prior + spectrum * (error / (energy + inertia + penalty))
            confined = fft.rfft2(fft.irfft2(fitted + multiplier / penalty) * self._support)
            multiplier = multiplier + penalty * (fitted - confined)
        return fitted

    def _axes(self, pose: np.ndarray) -> np.ndarray:
        return _rotation(pose[2]) * np.exp(pose[:2]) / self._extent

    def _picture(self, frame: np.ndarray, centre: np.ndarray, pose: np.ndarray) -> np.ndarray:
        return sample(frame, centre, self._axes(pose), _SIDE)


def _spectrum(picture: np.ndarray) -> np.ndarray:
    return fft.rfft2(describe(picture) * _TAPER, norm="ortho")


def _rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
