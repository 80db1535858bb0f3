"""The two kits that most people wear, found with no labels."""

from itertools import pairwise

import numpy as np
from scipy.spatial.distance import cdist

from touchline.core.tracking.appearance import BANDS, SHIRT
from touchline.core.tracking.team.pieces import Pieces, weighted_median
from touchline.core.tracking.team.sightings import Sightings

# Neither heads nor boots. Lightness counts for little, since light and shade change it.
_COLUMNS = np.r_[BANDS.start + 3 : BANDS.stop - 3, SHIRT]
_SCALES = np.r_[np.outer((1, 1, 0.7, 0.5), (0.25, 1, 1)).ravel(), np.full(SHIRT.stop - SHIRT.start, 0.06)]
_WITHIN_TRACK, _WITHIN_TEAM = 0.5, 0.2  # how much each kind of variation is forgiven
_NOISE = 0.8
_CANDIDATES = 60
_SMALLEST_TEAM = 0.12  # as a share of the other
_DISTINCT = 2.5
_PLAINLY = 0.2  # of the way from between the kits to the other one
_TURNCOAT_SECONDS = 0.3


class Kits:
    """Two clusters of tracks, fitted so that goalkeepers and referees do not pull at them.

    Small people fade into the ground's colour, so each kit is a line over body size and not a point.
    """

    distance: np.ndarray
    """From each track to each team's kit, the lighter first; a typical wearer's is just under 1.

    When only one team is there, the second column is infinite.
    """

    def __init__(self, seen: Sightings, tracks: Pieces, belonging: np.ndarray) -> None:
        clarity = seen.clarity[tracks.rows]
        weight = tracks.total(clarity) * np.clip(belonging, 0.02, 4)
        samples = seen.appearance[tracks.rows][:, _COLUMNS] * _SCALES.astype(np.float32)
        colours, smallness = tracks.mean(samples, clarity), tracks.mean(1 / seen.body[tracks.rows], clarity)
        forgiven = np.eye(len(_COLUMNS)) + _WITHIN_TRACK * _shape(samples - colours[tracks.owner], clarity)

        found = _first_guess(colours @ _whitening(forgiven), weight)
        for _ in range(5):
            nearest = found.argmin(axis=1) == np.arange(2)[:, None]
            wearing = nearest * weight / (1 + (found.min(axis=1) / _usual(found, weight) / 1.3) ** 6) + 1e-12
            shares = wearing / wearing.sum(axis=1, keepdims=True)
            apart = np.array([_from_kit(colours, smallness, share) for share in shares])
            whitening = _whitening(forgiven + _WITHIN_TEAM * _shape(apart.reshape(-1, len(_COLUMNS)), shares.ravel()))
            found = np.linalg.norm(apart @ whitening, axis=2).T
        kits = shares @ colours
        axis = whitening @ whitening.T @ (kits[1] - kits[0])
        self._leaning = (samples - kits.mean(axis=0)) @ axis / (abs((kits[1] - kits[0]) @ axis) / 2 + 1e-9)
        self._colours = colours @ whitening / _usual(found, weight)
        found /= _usual(found, weight)

        worn = wearing.sum(axis=1)
        if worn.min() < _SMALLEST_TEAM * worn.max() or (shares @ found)[[0, 1], [1, 0]].mean() < _DISTINCT:
            self.distance = np.column_stack([found[:, worn.argmax()], np.full(len(found), np.inf)])
        else:
            self.distance = found[:, np.argsort(-shares @ colours[:, 0])]

    def changes(self, seen: Sightings, tracks: Pieces) -> np.ndarray:
        """The entries at which a track passes into the other team's kit, or back, for longer than an overlap lasts."""
        if not np.isfinite(self.distance).all():
            return np.empty(0, int)
        weight, leaning = np.sqrt(seen.clarity[tracks.rows]) * seen.interval, self._leaning.clip(-1, 1)
        against = (-np.sign(tracks.total(leaning * weight))[tracks.owner] * leaning - _PLAINLY) * weight
        entries = []
        for first, stop in pairwise(tracks.bounds):
            total = np.append(0, np.cumsum(against[first:stop]))
            gain = total - np.minimum.accumulate(total)
            if gain.max() > _TURNCOAT_SECONDS:
                entries += [first + total[: gain.argmax()].argmin(), first + gain.argmax()]
        return np.array(entries, int)

    def between(self, tracks: np.ndarray) -> np.ndarray:
        """From every track to each of `tracks`, on the scale of `distance`."""
        return cdist(self._colours, self._colours[tracks])


def _first_guess(colours: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The distances to the two tracks that stand best for all the others."""
    apart = cdist(colours, colours[np.argsort(-weight, kind="stable")[:_CANDIDATES]])
    # Roots of distances, not squares, so that a goalkeeper's loud kit does not claim a team for itself.
    misfit = np.array([weight @ np.sqrt(2 + np.minimum(column[:, None], apart)) for column in apart.T])
    return apart[:, np.unravel_index(misfit.argmin(), misfit.shape)]


def _from_kit(colours: np.ndarray, smallness: np.ndarray, share: np.ndarray) -> np.ndarray:
    apart, smaller = colours - share @ colours, smallness - share @ smallness
    return apart - np.outer(smaller, (share * smaller) @ apart / (share @ smaller**2 + 0.003**2))


def _usual(distances: np.ndarray, weight: np.ndarray) -> float:
    return weighted_median(distances.min(axis=1), weight) + _NOISE


def _shape(deviations: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A covariance scaled to a mean variance of 1."""
    covariance = (deviations.T * weight) @ deviations
    return covariance / (np.diag(covariance).mean() + 1e-6)


def _whitening(covariance: np.ndarray) -> np.ndarray:
    return np.linalg.cholesky(np.linalg.inv(covariance))
