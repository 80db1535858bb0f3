"""From a network's raw answer to one box for each object.

Found things are rows of left, top, width, height, score and class.
"""

import cv2
import numpy as np
from scipy.special import expit, softmax

from touchline.core.domain.boxes import intersection, iou

SCORE, CLASS = 4, 5
PERSON, BALL, CUT = 0, 1, 2
"""`CUT` is the part of a person that lies inside a window: a hint to look wider, and never a detection."""
CANDIDATES = 1300
"""Cells kept from one sheet; the smallest sheet has a few more. An object lights up about ten."""
NOTHING = np.empty((0, 6))
_NESTED = 0.85

Raw = tuple[np.ndarray, np.ndarray, np.ndarray]


def decode(raw: Raw, strides: list[int], shape: tuple[int, ...], min_score: float) -> np.ndarray:
    """The candidates of `Graph` that reach `min_score`, in the pixels of a sheet of this shape."""
    cells, logits, sides = raw
    scores = expit(logits.max(1))
    kept = np.flatnonzero(scores >= min_score)
    kept = kept[np.argsort(cells[kept])]
    distances = sides[kept].reshape(len(kept), 4, sides.shape[1] // 4).astype(float)
    bins = distances.shape[2]
    distances = softmax(distances, axis=2) @ np.arange(bins) if bins > 1 and len(kept) else distances[..., 0]
    firsts = np.cumsum([0, *((shape[0] // stride) * (shape[1] // stride) for stride in strides)])
    level = np.searchsorted(firsts, cells[kept], side="right") - 1
    stride = np.array(strides)[level]
    row, column = np.divmod(cells[kept] - firsts[level], shape[1] // stride)
    corner = np.column_stack([column, row]) + 0.5 - distances[:, :2]
    boxes = np.column_stack([corner, distances[:, :2] + distances[:, 2:]]) * stride[:, None]
    return np.column_stack([boxes, scores[kept], logits[kept].argmax(1)])


def suppress(found: np.ndarray, overlap: float) -> np.ndarray:
    """The best of each class among boxes that overlap by more than this IoU, best first."""
    if not len(found):
        return found
    boxes, scores, classes = found[:, :4], found[:, SCORE].astype(np.float32), found[:, CLASS].astype(np.int32)
    return found[cv2.dnn.NMSBoxesBatched(boxes, scores, classes, 0.0, overlap)]  # type: ignore[arg-type]


def without_parts(found: np.ndarray) -> np.ndarray:
    """Of two boxes of one class, one nearly all inside the other, only the better: a torso is not another person."""
    area = found[:, 2] * found[:, 3]
    nested = intersection(found[:, None], found) > _NESTED * np.minimum(area[:, None], area)
    beaten = (found[:, None, SCORE] < found[:, SCORE]) & (found[:, None, CLASS] == found[:, CLASS])
    return found[~(nested & beaten).any(1)]


def fuse(looks: list[np.ndarray], overlap: float) -> np.ndarray:
    """One box for each object from the candidates of one or more looks at the same picture.

    The candidates that agree with a box vote on its sides, which steadies it. Its score is the mean over the looks.
    """
    pooled = np.concatenate(looks)
    best = suppress(pooled, overlap)
    agree = (iou(best[:, None], pooled) > overlap) & (best[:, None, CLASS] == pooled[:, CLASS])
    votes = agree * pooled[:, SCORE]
    best, votes = best[agree.any(1)], votes[agree.any(1)]
    best[:, :4] = votes**2 @ pooled[:, :4] / (votes**2).sum(1, keepdims=True)
    by_look = np.split(votes, np.cumsum([len(look) for look in looks[:-1]], dtype=int), axis=1)
    best[:, SCORE] = np.mean([look.max(1, initial=0) for look in by_look], axis=0)
    return best
