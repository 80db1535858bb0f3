"""Pieces of track, as lists of detections that can be measured, cut and joined all at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True, eq=False)
class Pieces:
    rows: np.ndarray
    """Detections, piece by piece, each piece in order of time."""
    bounds: np.ndarray
    """Piece `k` is `rows[bounds[k] : bounds[k + 1]]`."""

    @classmethod
    def labelled(cls, rows: np.ndarray, labels: np.ndarray) -> Self:
        """Rows with one label form a piece. Rows are numbered in order of time."""
        order = np.lexsort((rows, labels))
        starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
        return cls(rows[order], np.append(starts, len(rows)))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.bounds)

    @cached_property
    def owner(self) -> np.ndarray:
        """The piece of each entry of `rows`."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def first(self) -> np.ndarray:
        return self.rows[self.bounds[:-1]]

    @cached_property
    def last(self) -> np.ndarray:
        return self.rows[self.bounds[1:] - 1]

    @cached_property
    def continued(self) -> np.ndarray:
        """The entries of `rows` that the next entry continues."""
        return np.flatnonzero(self.owner[:-1] == self.owner[1:])

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each piece's sum of `values`, which has an entry for each of `rows`."""
        return np.add.reduceat(values, self.bounds[:-1], dtype=float)

    def mean(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        weights = np.ones(len(values)) if weights is None else weights
        return (self.total((values.T * weights).T).T / self.total(weights)).T

    def keep(self, chosen: np.ndarray) -> Self:
        return type(self)(self.rows[chosen[self.owner]], np.append(0, np.cumsum(self.sizes[chosen])))

    def cut(self, entries: np.ndarray) -> Self:
        """Start a new piece at each of these entries of `rows`."""
        return type(self)(self.rows, np.union1d(self.bounds, entries))

    def join(self, earlier: np.ndarray, later: np.ndarray) -> Self:
        links = coo_array((np.ones(len(earlier), bool), (earlier, later)), shape=(len(self), len(self)))
        return self.labelled(self.rows, connected_components(links, directed=False)[1][self.owner])


def ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every `(k, value)` with `starts[k] <= value < stops[k]`."""
    counts = np.maximum(stops - starts, 0)
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) + (starts - np.cumsum(counts) + counts)[which]


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
