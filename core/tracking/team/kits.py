"""The two kits that most people wear, found with no labels."""

import numpy as np
from scipy.spatial.distance import cdist

from touchline.core.tracking.appearance import BANDS, GROUND, SHIRT

_KIT_BANDS = slice(BANDS.start + 3, BANDS.stop - 3)  # neither heads nor boots
_BAND_WEIGHTS = np.outer((1, 1, 0.7, 0.5), (0.4, 1, 1)).ravel()
_SHIRT_WEIGHT = 0.12
_BLUR_PIXELS = 9.0  # a person this tall is as much ground as kit
_NOISE = 4.0
_CANDIDATES = 60
_SMALLEST_TEAM = 0.15  # as a share of the other
_DISTINCT = 1.6


class Kits:
    """From each track's mean appearance, its size in pixels, and how much it should count."""

    def __init__(self, appearance: np.ndarray, body: np.ndarray, weight: np.ndarray) -> None:
        ground = np.average(appearance[:, GROUND], axis=0, weights=weight)
        self._colours = (appearance[:, _KIT_BANDS] - np.tile(ground, 4)) * _BAND_WEIGHTS
        self._shirts = appearance[:, SHIRT] * _SHIRT_WEIGHT
        self._fading = (_BLUR_PIXELS / body[:, None]) ** 2

        candidates = np.argsort(-weight, kind="stable")[:_CANDIDATES]
        apart = self._from(self._colours[candidates], self._shirts[candidates])
        # Roots of distances, not squares, so that a goalkeeper's loud kit does not claim a team for itself.
        misfit = np.array([weight @ np.sqrt(_NOISE + np.minimum(column[:, None], apart)) for column in apart.T])
        found = apart[:, np.unravel_index(misfit.argmin(), misfit.shape)]
        for _ in range(4):
            self._usual = np.quantile(found.min(axis=1), 0.5, weights=weight, method="inverted_cdf") + _NOISE / 2
            nearest = found.argmin(axis=1) == np.arange(2)[:, None]
            wearing = nearest * weight / (1 + (found.min(axis=1) / self._usual) ** 4) + 1e-12
            share = wearing / wearing.sum(axis=1, keepdims=True)
            found = self._from(share @ self._colours, share @ self._shirts)
        found /= self._usual

        worn = wearing.sum(axis=1)
        if worn.min() < _SMALLEST_TEAM * worn.max() or (share @ found)[[0, 1], [1, 0]].mean() < _DISTINCT:
            found = np.column_stack([found[:, worn.argmax()], np.full(len(found), np.inf)])
        elif np.diff(share @ appearance[:, _KIT_BANDS.start])[0] > 0:
            found = found[:, ::-1]
        self.distance = found
        """From each track to each team's kit, the lighter first, where a typical wearer's is 1 or less.

        When only one team is there, the second column is infinite.
        """

    def between(self, tracks: np.ndarray) -> np.ndarray:
        """From every track to each of `tracks`, on the scale of `distance`."""
        return self._from(self._colours[tracks], self._shirts[tracks]) / self._usual

    def _from(self, colours: np.ndarray, shirts: np.ndarray) -> np.ndarray:
        # Small people fade into the ground, so for them a paler or stronger version of the kit is cheap.
        strength = np.linalg.norm(colours, axis=1) + 1e-6
        along = self._colours @ colours.T / strength
        across = np.maximum((self._colours**2).sum(axis=1)[:, None] - along**2, 0)
        faded = (along - strength) ** 2 / (1 + self._fading * (strength / _NOISE) ** 2)
        return np.sqrt(across + faded + cdist(self._shirts, shirts, "sqeuclidean"))
