"""Telling people apart by colour, learnt from the clip's own tracks with no labels.

What changes along a track is pose and light; what differs between tracks is kit, hair and boots. The model keeps the
directions in which the second outweighs the first (probabilistic linear discriminant analysis).
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh

from touchline.core.tracking.appearance import BANDS, SHIRT
from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings

_PERSON = slice(BANDS.start, SHIRT.stop)
_DIRECTIONS = 12
_POSE_SECONDS = 0.5  # for which one pose lasts
_DRIFT = 0.2  # the share of a track's own variance that no amount of watching averages out
_TRUST = 0.65
_TRANSFORMED = -9.0  # a fall or a shadow can change a look beyond recognition, so no unlikeness counts for more
_TAIL = 6.0


class Look(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray
    """Of the mean, in units of one clear detection's."""

    @classmethod
    def over(cls, mean: np.ndarray, clear_seconds: np.ndarray) -> "Look":
        return cls(mean, _DRIFT + 1 / (np.minimum(clear_seconds / 0.04, 1) + clear_seconds / _POSE_SECONDS))

    def take(self, rows: np.ndarray) -> "Look":
        return Look(self.mean[rows], self.variance[rows])


@dataclass(frozen=True, eq=False)
class Looks:
    centre: np.ndarray
    directions: np.ndarray
    spread: np.ndarray
    """The variance between people along each direction, where that within a track is 1."""

    @classmethod
    def learn(cls, seen: Sightings, pieces: Pieces) -> Self:
        colours, weights = seen.appearance[pieces.rows, _PERSON].astype(np.float32), seen.clarity[pieces.rows]
        means = pieces.mean(colours, weights)
        seconds = pieces.total(weights) * seen.interval
        say = seconds**2 / (seconds + 2) ** 2  # short pieces show too little of either variance
        share = weights * (say / pieces.total(weights))[pieces.owner] / say.sum()
        residual = (colours - means.astype(np.float32)[pieces.owner]) * np.sqrt(share, dtype=np.float32)[:, None]
        within = (residual.T @ residual).astype(float)
        within += np.diag(0.05 * np.diag(within) + 2)
        spread, directions = eigh(np.cov(means.T, aweights=say, bias=True), within)
        spread = np.maximum(spread[-_DIRECTIONS:] - 0.1, 1e-3)
        return cls(np.average(means, axis=0, weights=say), directions[:, -_DIRECTIONS:], spread)

    def blind(self) -> Self:
        """A model to which everyone looks the same."""
        return type(self)(self.centre, self.directions[:, :0], self.spread[:0])

    def project(self, appearance: np.ndarray) -> np.ndarray:
        return (appearance[:, _PERSON] - self.centre) @ self.directions

    def of(self, seen: Sightings, pieces: Pieces, emphasis: np.ndarray | float = 1.0) -> Look:
        """Each piece's look. `emphasis` weighs each entry of its rows."""
        weights = seen.clarity[pieces.rows] * emphasis
        mean = self.project(pieces.mean(seen.appearance[pieces.rows, _PERSON], weights))
        return Look.over(mean, pieces.total(np.sqrt(seen.clarity[pieces.rows]) * emphasis) * seen.interval)

    def alike(self, a: Look, b: Look) -> np.ndarray:
        """The log odds, pair by pair, that two looks are one person's."""
        noise = (a.variance + b.variance)[..., None]
        apart = (a.mean - b.mean) ** 2
        same = -0.5 * np.log(noise) - (_TAIL + 1) / 2 * np.log1p(apart / noise / _TAIL)
        wide = noise + 2 * self.spread
        other = -0.5 * np.log(wide) - (_TAIL + 1) / 2 * np.log1p(apart / wide / _TAIL)
        return np.maximum(_TRUST * (same - other).sum(axis=-1), _TRANSFORMED)
