"""The three ways in which HOTA, CLEAR and IDF1 decide which predicted box belongs to which true box."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from touchline.core.metrics.mot.pairs import EPSILON, THRESHOLD, Boxes, Pairs

_CONTINUITY_BONUS = 1000
_TIE = 1e-9


def best_matches(truth: Boxes, prediction: Boxes, pairs: Pairs, weights: np.ndarray) -> Pairs:
    """In each frame, the one-to-one pairs of the greatest total weight."""
    # Where each box of one side has one favourite and no two share it, that is the answer: most frames need no solver.
    by_truth, by_prediction = (_favourites(rows, weights) for rows in (pairs.truth, pairs.prediction))
    unsettled = [_contested(truth, pairs.take(favourites)) for favourites in (by_truth, by_prediction)]
    chosen = np.where(np.isin(truth.frame, unsettled[0])[pairs.truth], by_prediction, by_truth)
    for span, shape, cells in _frame_problems(truth, prediction, pairs, np.intersect1d(unsettled[0], unsettled[1])):
        chosen[span] = _solve(shape, cells, weights[span])
    return pairs.take(chosen)


def hota_matches(truth: Boxes, prediction: Boxes, pairs: Pairs) -> Pairs:
    """Favours the two tracks that agree most over the whole sequence. Each alpha then filters this one assignment."""
    rivals = (
        np.bincount(pairs.truth, pairs.similarity)[pairs.truth]
        + np.bincount(pairs.prediction, pairs.similarity)[pairs.prediction]
    )
    couple, true_ids, predicted_ids = couples(truth, prediction, pairs)
    shared = np.bincount(couple, pairs.similarity / np.maximum(rivals - pairs.similarity, EPSILON))
    lengths = np.bincount(truth.identity)[true_ids] + np.bincount(prediction.identity)[predicted_ids]
    return best_matches(truth, prediction, pairs, (shared / (lengths - shared))[couple] * pairs.similarity)


def clear_matches(truth: Boxes, prediction: Boxes, pairs: Pairs) -> Pairs:
    """Keeps the previous frame's pairs while they stay close enough."""
    pairs = pairs.close()
    couple, _, _ = couples(truth, prediction, pairs)
    earlier = previous_of(couple)
    step = steps(truth, prediction)[pairs.truth]
    earlier[step[earlier] != step - 1] = -1
    chosen = np.ones(len(pairs) + 1, bool)
    chosen[-1] = False  # what a pair with no earlier one looks up
    for span, shape, cells in _frame_problems(truth, prediction, pairs, _contested(truth, pairs)):
        chosen[span] = _solve(shape, cells, _CONTINUITY_BONUS * chosen[earlier[span]] + pairs.similarity[span])
    return pairs.take(chosen[:-1])


def identity_matches(truth: Boxes, prediction: Boxes, pairs: Pairs) -> Pairs:
    """Gives each true track at most one predicted track for the whole sequence."""
    pairs = pairs.take(pairs.similarity >= THRESHOLD)
    if not len(pairs):
        return pairs
    couple, true_ids, predicted_ids = couples(truth, prediction, pairs)
    # The solver must place every row, so each gets a spare column that is worth no frames.
    spare = np.arange(true_ids.max() + 1)
    worth = np.concatenate([np.bincount(couple), np.zeros(len(spare))]) + 1
    places = np.concatenate([true_ids, spare]), np.concatenate([predicted_ids, predicted_ids.max() + 1 + spare])
    _, partner = min_weight_full_bipartite_matching(csr_array((worth, places)), maximize=True)
    return pairs.take((partner[true_ids] == predicted_ids)[couple])


def couples(truth: Boxes, prediction: Boxes, pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A couple is a true track with a predicted track. Gives each pair's couple, then each couple's two identities."""
    stride = max(1, len(prediction))
    keys = truth.identity[pairs.truth] * stride + prediction.identity[pairs.prediction]
    distinct = np.unique(keys)
    return np.searchsorted(distinct, keys), distinct // stride, distinct % stride


def steps(truth: Boxes, prediction: Boxes) -> np.ndarray:
    """For each true box, how many frames up to its own have boxes on both sides. CLEAR's clock skips the others."""
    predicted = np.bincount(prediction.frame, minlength=truth.frame.max(initial=0) + 1)[truth.frame] > 0
    return np.cumsum(predicted & (np.diff(truth.frame, prepend=-1) > 0))


def previous_of(keys: np.ndarray) -> np.ndarray:
    """For each element, the position of the last one before it with the same key, or -1."""
    order = np.argsort(keys, kind="stable")
    previous = np.full(len(keys), -1)
    same = keys[order[1:]] == keys[order[:-1]]
    previous[order[1:][same]] = order[:-1][same]
    return previous


def _favourites(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Marks each row's heaviest pair, and any that ties with it."""
    heaviest = np.zeros(rows.max(initial=0) + 1)
    np.maximum.at(heaviest, rows, weights)
    return weights >= heaviest[rows] - _TIE


def _contested(truth: Boxes, pairs: Pairs) -> np.ndarray:
    """The frames in which some box is in two pairs."""
    twice = (np.bincount(pairs.truth)[pairs.truth] > 1) | (np.bincount(pairs.prediction)[pairs.prediction] > 1)
    return np.unique(truth.frame[pairs.truth[twice]])


def _frame_problems(
    truth: Boxes, prediction: Boxes, pairs: Pairs, frames: np.ndarray
) -> Iterator[tuple[slice, tuple[int, int], np.ndarray]]:
    """For each frame: its pairs, the shape of its matrix, and each pair's place in the flattened matrix.

    The matrix holds all of the frame's boxes in their own order, so that ties fall as they do in TrackEval.
    """
    pair_frame = truth.frame[pairs.truth]
    edges = np.arange(truth.frame.max(initial=0) + 2)
    true_edges, predicted_edges, pair_edges = (
        np.searchsorted(frame, edges) for frame in (truth.frame, prediction.frame, pair_frame)
    )
    heights, widths = np.diff(true_edges), np.diff(predicted_edges)
    cells = (pairs.truth - true_edges[pair_frame]) * widths[pair_frame] + pairs.prediction - predicted_edges[pair_frame]
    columns = pair_edges[frames], pair_edges[frames + 1], heights[frames], widths[frames]
    for start, stop, height, width in zip(*(column.tolist() for column in columns), strict=True):
        yield slice(start, stop), (height, width), cells[start:stop]


def _solve(shape: tuple[int, int], cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    cost = np.zeros(shape)
    cost.put(cells, -weights)
    taken = np.zeros(shape, bool)
    taken[linear_sum_assignment(cost)] = True
    return taken.take(cells)
