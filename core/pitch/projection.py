"""One frame's projection while it is being fitted, and the robust least squares that fits it."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from touchline.core.domain.calibration import Calibration, Ground, Lens
from touchline.core.domain.pitch import Pitch
from touchline.core.video.source import Size

# The ground's unevenness is a Gaussian process. Its size and reach are shares of the pitch's length.
_GROUND_SIZE, _GROUND_REACH, _GROUND_TERMS = 0.003, 1 / 3, 24
_GROUND_CELLS = 64
_LENS_CENTRE_SPREAD, _SLIGHT_BEND = 0.1, 0.01
_NUDGE = 1e-5


class Freedom(IntEnum):
    """What a fit may change, as a count of parameters. Each includes those before it."""

    PERSPECTIVE = 8
    LENS = 11
    GROUND = 11 + 2 * _GROUND_TERMS


class Sightings(NamedTuple):
    """Each says that a place shows at a pixel, give or take a spread, along one direction in the image."""

    points: np.ndarray
    pixels: np.ndarray
    directions: np.ndarray
    spreads: np.ndarray

    @classmethod
    def of_points(cls, points: np.ndarray, pixels: np.ndarray, spread: float) -> "Sightings":
        both_axes = np.tile(np.eye(2), (len(points), 1))
        return cls(points.repeat(2, axis=0), pixels.repeat(2, axis=0), both_axes, np.full(len(both_axes), spread))

    def plus(self, other: "Sightings") -> "Sightings":
        return Sightings(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))


@dataclass(frozen=True, eq=False)
class Projection:
    pitch: Pitch
    size: Size
    homography: np.ndarray
    """Signed so that depth is positive in front of the camera."""
    optics: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The lens's centre, from the frame's, and its bend, in half-diagonals of the frame."""
    unevenness: np.ndarray | None = None

    @property
    def pixel(self) -> float:
        """A pixel of the same picture at 1920 x 1080, so that tolerances suit any resolution."""
        return math.sqrt(self.size[0] * self.size[1]) / 1440

    @property
    def lens(self) -> Lens:
        (width, height), unit = self.size, math.hypot(*self.size) / 2
        x, y, bend = self.optics
        return Lens(width / 2 + x * unit, height / 2 + y * unit, bend / unit**2)

    def moved(self, homography: np.ndarray) -> Self:
        return replace(self, homography=homography / np.linalg.norm(homography))

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return self._from_flat(self._flattened(points))

    def shows(self, pixels: np.ndarray) -> np.ndarray:
        return np.asarray(((pixels >= 0) & (pixels < self.size)).all(axis=-1))

    def with_slopes(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixels, and pixels per metre as (points, image axis, pitch axis)."""
        flat = self._flattened(points)
        pixels, *nudged = self._from_flat(flat + np.array([(0, 0), (_NUDGE, 0), (0, _NUDGE)])[:, None])
        return pixels, np.stack(nudged - pixels, axis=-1) / _NUDGE

    def calibration(self, homographies: np.ndarray | None = None) -> Calibration:
        ground = None
        if self.unevenness is not None:
            spacing = 1.25 * self.pitch.length / _GROUND_CELLS
            nodes = Ground.nodes(math.ceil(1.4 * self.pitch.width / spacing) + 1, _GROUND_CELLS + 1, spacing)
            shifts = _ground_terms(self.pitch, nodes.reshape(-1, 2)) @ self.unevenness
            ground = Ground(shifts.reshape(nodes.shape), spacing)
        matrices = self.homography[None] if homographies is None else homographies
        return Calibration(matrices, self.lens if self.optics[2] else None, ground)

    def refined(self, sightings: Sightings, freedom: Freedom, rounds: int = 8) -> Self:
        """Gauss-Newton under a Cauchy loss, with priors that keep the lens plain and the ground flat until shown."""
        fit = self
        if freedom is Freedom.GROUND and self.unevenness is None:
            fit = replace(self, unevenness=np.zeros((_GROUND_TERMS, 2)))
        for _ in range(rounds):
            design, misses = fit._linearised(sightings, freedom)
            weighted = design.T / (1 + misses**2 / 4)
            values, stiffness = (part[:freedom] for part in fit._priors())
            step = np.linalg.solve(weighted @ design + np.diag(stiffness), weighted @ misses - stiffness * values)
            fit = fit._stepped(np.pad(step, (0, Freedom.GROUND - freedom)))
            if np.abs(design @ step).max(initial=0) < 0.02:
                break
        return fit

    def _flattened(self, points: np.ndarray) -> np.ndarray:
        return points if self.unevenness is None else points + _ground_terms(self.pitch, points) @ self.unevenness

    def _from_flat(self, flat: np.ndarray) -> np.ndarray:
        mapped = flat @ self.homography[:, :2].T + self.homography[:, 2]
        pixels = mapped[..., :2] / np.where(mapped[..., 2:] > 0, mapped[..., 2:], np.nan)
        return self.lens.distort(pixels) if self.optics[2] else pixels

    def _linearised(self, sightings: Sightings, freedom: Freedom) -> tuple[np.ndarray, np.ndarray]:
        """How each sighting's miss changes with each parameter, and the misses, both in spreads."""
        pixels, slopes = self.with_slopes(sightings.points)
        directions, flat = sightings.directions / sightings.spreads[:, None], self._flattened(sightings.points)
        pull = np.einsum("ni,nij->nj", directions, slopes)
        unit = self.pitch.length / 2
        (x, y), (along, across) = flat.T / unit, pull.T * unit
        inward = -(along * x + across * y)
        columns = [along * x, along * y, along, across * x, across * y, across, inward * x, inward * y]
        if freedom >= Freedom.LENS:
            for nudge in np.eye(3) * _NUDGE:
                nudged = replace(self, optics=tuple(self.optics + nudge))._from_flat(flat)
                columns.append(((nudged - pixels) * directions).sum(axis=1) / _NUDGE)
        design = np.column_stack(columns)
        if freedom is Freedom.GROUND:
            ground = _ground_terms(self.pitch, sightings.points)[:, :, None] * pull[:, None]
            design = np.hstack([design, ground.reshape(len(design), -1)])
        misses = ((sightings.pixels - pixels) * directions).sum(axis=1)
        usable = np.isfinite(misses) & np.isfinite(design).all(axis=1)
        return design[usable], misses[usable]

    def _priors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each parameter's distance from its default, and how hard it is pulled back."""
        ground = np.zeros(2 * _GROUND_TERMS) if self.unevenness is None else self.unevenness.ravel()
        # The bend's prior is heavy-tailed: most lenses are nearly straight, and a fisheye is far from it.
        lens = [_LENS_CENTRE_SPREAD**-2] * 2 + [2 / (_SLIGHT_BEND**2 + self.optics[2] ** 2)]
        return np.r_[np.zeros(8), self.optics, ground], np.r_[np.full(8, 1e-3), lens, np.ones(len(ground))]

    def _stepped(self, step: np.ndarray) -> Self:
        scale = np.diag([self.pitch.length / 2, self.pitch.length / 2, 1])
        change = scale @ (np.eye(3) + np.append(step[:8], 0).reshape(3, 3)) @ np.linalg.inv(scale)
        unevenness = None if self.unevenness is None else self.unevenness + step[11:].reshape(-1, 2)
        fit = replace(self, optics=tuple((self.optics + step[8:11]).tolist()), unevenness=unevenness)
        return fit.moved(self.homography @ change)


def _ground_terms(pitch: Pitch, points: np.ndarray) -> np.ndarray:
    """The leading eigenfunctions of the ground's prior at `points`, in metres for a coefficient of 1."""
    posts, mixing = _ground_basis(pitch)
    return _likeness(pitch, points, posts) @ mixing


@lru_cache(maxsize=8)
def _ground_basis(pitch: Pitch) -> tuple[np.ndarray, np.ndarray]:
    posts = pitch.grid(7, 5)
    strengths, shapes = np.linalg.eigh(_likeness(pitch, posts, posts))
    return posts, (shapes / np.sqrt(np.abs(strengths) + 1e-9))[:, -_GROUND_TERMS:] * _GROUND_SIZE * pitch.length


def _likeness(pitch: Pitch, points: np.ndarray, posts: np.ndarray) -> np.ndarray:
    squares = (points**2).sum(axis=1)[:, None] - 2 * points @ posts.T + (posts**2).sum(axis=1)
    return np.exp(-squares / (2 * (_GROUND_REACH * pitch.length) ** 2))
