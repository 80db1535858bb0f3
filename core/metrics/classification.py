"""Scores for group activities. All are percentages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from touchline.core.domain.actions import ACTIONS

_Z95 = 1.959964


def label_codes(labels: Sequence[str] | pl.Series) -> np.ndarray:
    """Each label's index in `ACTIONS`."""
    return pl.Series(labels, dtype=pl.String).cast(pl.Enum(ACTIONS)).to_physical().to_numpy().astype(np.int64)


@dataclass(frozen=True, eq=False)
class ClassScores:
    confusion: np.ndarray
    """Counts by true and by predicted class, in the order of `ACTIONS`."""
    unanswered: np.ndarray
    """By true class, the windows without a prediction. They count as wrong."""

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray) -> Self:
        """From class indices. A prediction of -1 is no answer."""
        size = len(ACTIONS)
        counts = np.bincount(truth * (size + 1) + predicted + 1, minlength=size * (size + 1)).reshape(size, -1)
        return cls(counts[:, 1:], counts[:, 0])

    @classmethod
    def of_table(cls, table: pl.DataFrame) -> Self:
        """From the columns `label` and `predicted`, which may be null."""
        answers = label_codes(table["predicted"].fill_null(ACTIONS[0]))
        return cls.of(label_codes(table["label"]), np.where(table["predicted"].is_null().to_numpy(), -1, answers))

    @property
    def support(self) -> np.ndarray:
        return self.confusion.sum(axis=1) + self.unanswered

    @property
    def recall(self) -> np.ndarray:
        return _percent(self.confusion.diagonal(), self.support)

    @property
    def absent(self) -> list[str]:
        return [action for action, count in zip(ACTIONS, self.support, strict=True) if not count]

    @property
    def balanced_accuracy(self) -> float:
        """The paper's recipe: the mean of ten recalls, in which an absent class counts as 0."""
        return float(self.recall.mean())

    def mean_recall(self, actions: Iterable[str]) -> float:
        return float(self.recall[label_codes(list(actions))].mean())

    def combined(self) -> dict[str, Any]:
        present = self.support > 0
        low, high = wilson_interval(self.confusion.diagonal(), self.support)
        # The classes are independent samples, so their distances to the bounds add in quadrature (the MOVER method).
        below, above = (float(np.linalg.norm((bound - self.recall)[present])) / len(ACTIONS) for bound in (low, high))
        return {
            "balanced_accuracy": self.balanced_accuracy,
            "balanced_accuracy_interval": [self.balanced_accuracy - below, self.balanced_accuracy + above],
            "balanced_accuracy_present": float(self.recall.sum() / max(1, present.sum())),
            "accuracy": float(_percent(self.confusion.trace(), self.support.sum())),
            "macro_f1": float(self.by_class()["f1"].to_numpy().mean()),
            "windows": int(self.support.sum()),
            "unanswered": int(self.unanswered.sum()),
            "absent_classes": self.absent,
        }

    def by_class(self) -> pl.DataFrame:
        """`class_accuracy` is the paper's TP / (TP + FP + FN). The interval is the recall's, at 95%."""
        hits, called = self.confusion.diagonal(), self.confusion.sum(axis=0)
        low, high = wilson_interval(hits, self.support)
        return pl.DataFrame(
            {
                "action": ACTIONS,
                "recall": self.recall,
                "recall_low": low,
                "recall_high": high,
                "precision": _percent(hits, called),
                "f1": _percent(2 * hits, called + self.support),
                "class_accuracy": _percent(hits, called + self.support - hits),
                "support": self.support,
            }
        )


def wilson_interval(hits: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unlike the normal interval it holds for a few trials and at 0 or 100. No trials give 0 to 100."""
    centre = hits + _Z95**2 / 2
    reach = _Z95 * np.sqrt(hits * (trials - hits) / np.maximum(trials, 1) + _Z95**2 / 4)
    low, high = (np.clip(100 * (centre + sign * reach) / (trials + _Z95**2), 0, 100) for sign in (-1, 1))
    return low, high


def found_events(events: np.ndarray, proposals: np.ndarray, tolerance: float) -> int:
    """How many events have a proposal of their own within `tolerance`. On a line, matching in order is optimal."""
    waiting, found = sorted(proposals.tolist(), reverse=True), 0
    for event in sorted(events.tolist()):
        while waiting and waiting[-1] < event - tolerance:
            waiting.pop()
        if waiting and waiting[-1] <= event + tolerance:
            waiting.pop()
            found += 1
    return found


def _percent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return 100 * part / np.maximum(whole, 1)
