"""One-pass evaluation of a followed target, by the rules of pytracking, with which AVisT's results are published."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from touchline.core.domain.boxes import centres, iou
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.target import Target, spans

OVERLAPS = np.arange(21) * 0.05
PIXELS = np.arange(51.0)
SHARES = np.arange(51) / 100
METRICS = {
    "AUC": "Area under the success curve: about the mean overlap with the true box. A perfect tracker gets 95.2.",
    "OP50": "Share of frames on which the box overlaps the true one by more than half.",
    "OP75": "Share of frames on which the box overlaps the true one by more than three quarters.",
    "precision": "Share of frames on which the box's centre is within 20 pixels of the true centre.",
    "normalized_precision": "Share of frames on which the centre is off by at most a fifth of the target's size.",
}
SMALL_AREA = 500
_LOSS_OVERLAP, _LOSS_FRAMES = 0.1, 5


@dataclass(frozen=True, eq=False)
class Curves:
    """Percent of frames that pass each of `OVERLAPS`, `PIXELS` and `SHARES`."""

    success: np.ndarray
    precision: np.ndarray
    normalized_precision: np.ndarray

    @classmethod
    def mean(cls, parts: Iterable["Curves"]) -> Self:
        """Sequences weigh the same however long they are, and so do a tracker's repeated runs."""
        columns = zip(*((part.success, part.precision, part.normalized_precision) for part in parts), strict=True)
        return cls(*(np.mean(column, axis=0) for column in columns))

    def scores(self) -> dict[str, float]:
        success = self.success
        values = success.mean(), success[10], success[15], self.precision[20], self.normalized_precision[20]
        return {name: float(value) for name, value in zip(METRICS, values, strict=True)}


def aligned(result: np.ndarray, target: Target) -> np.ndarray:
    """The boxes that are scored: an empty row repeats the one before, and the first is the truth's."""
    if not (np.isfinite(result).all() and np.isfinite(target.boxes).all()) or (result[:, 2:] < 0).any():
        raise TouchlineError("Boxes must be finite numbers, and a result's width and height cannot be negative.")
    if target.rules == "lasot" and len(result) < len(target):
        raise TouchlineError(f"LaSOT's rules need a row for each of the {len(target)} frames; found {len(result)}.")
    result = result[: len(target)]
    last_box = np.maximum.accumulate(np.where((result[:, 2:] > 0).all(axis=1), np.arange(len(result)), 0))
    boxes = np.zeros_like(target.boxes, dtype=float)
    boxes[: len(result)] = result[last_box]
    boxes[0] = target.boxes[0]
    return boxes


def overlaps(result: np.ndarray, target: Target) -> np.ndarray:
    """Each frame's IoU, and -1 where the frame is not valid."""
    return np.where(target.valid, iou(aligned(result, target), target.boxes), -1.0)


def evaluate(result: np.ndarray, target: Target, exclude_invalid: bool = False) -> Curves:
    """`exclude_invalid` divides by the valid frames only, which AVisT's published evaluation does not."""
    valid = target.valid
    found, true = (boxes[:, :2] + (boxes[:, 2:] - 1) / 2 for boxes in (aligned(result, target), target.boxes))
    size = np.where(valid[:, None], target.boxes[:, 2:], 1)
    pixels = np.where(valid, np.linalg.norm(found - true, axis=1), np.inf)
    # Dividing before subtracting, and passing invalid frames, are both pytracking's: its figures depend on them.
    shares = np.where(valid, np.linalg.norm(found / size - true / size, axis=1), -1.0)
    if target.rules == "lasot":
        shares[~target.visible] = np.inf
    scale = 100 / max(1, valid.sum() if exclude_invalid else len(target))
    return Curves(
        (len(target) - _at_most(overlaps(result, target), OVERLAPS)) * scale,
        _at_most(pixels, PIXELS) * scale,
        _at_most(shares, SHARES) * scale,
    )


def _at_most(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), thresholds, side="right")


def by_label(curves: Mapping[str, Curves], labels: Mapping[str, Iterable[str]]) -> dict[str, tuple[int, Curves]]:
    """For each label, how many of the sequences carry it and their mean curves."""
    groups: dict[str, list[Curves]] = {}
    for sequence, own in curves.items():
        for label in dict.fromkeys(labels.get(sequence, ())):
            groups.setdefault(label, []).append(own)
    return {label: (len(group), Curves.mean(group)) for label, group in groups.items()}


def first_loss(overlap: np.ndarray) -> int | None:
    """Where the overlap first stays under 0.1 for five valid frames, or until the end."""
    frames = np.flatnonzero(overlap >= 0)
    for first, stop in spans(overlap[frames] < _LOSS_OVERLAP):
        if stop - first >= _LOSS_FRAMES or stop == len(frames):
            return int(frames[first])
    return None


def computed_scenarios(target: Target) -> list[str]:
    """The paper's two rules: a box under 500 square pixels, and a step from one frame to the next past its size."""
    valid, area = target.valid, target.boxes[:, 2] * target.boxes[:, 3]
    steps = np.diff(centres(target.boxes), axis=0)
    fast = ((steps**2).sum(axis=1) > area[:-1]) & valid[:-1] & valid[1:]
    found = {"Small Objects": (area[valid] < SMALL_AREA).any(), "Fast Motion": fast.any()}
    return [f"{scenario} (computed)" for scenario, holds in found.items() if holds]
