"""The sums that every score is a ratio of. Tallies add up, so sequences and cells combine without averaging scores."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

ALPHAS = np.arange(0.05, 0.99, 0.05)
COUNTS = ("GT_Dets", "Dets", "TP", "FN", "FP", "IDSW", "Frag", "MT", "PT", "ML", "IDTP", "IDFP", "GT_IDs", "IDs")
SUMS = (*COUNTS, "similarity")
CURVES = ("TP", "FP", "similarity", "AssA", "AssRe", "AssPr")
HEADLINE = ("HOTA", "DetA", "AssA", "LocA", "MOTA", "MOTP", "IDF1", "IDSW", "Frag", "MT", "ML", "FP", "FN", "TP")


@dataclass(frozen=True, eq=False)
class Tally:
    """One value for each of `SUMS`, then a value at each alpha for each of `CURVES`."""

    values: np.ndarray = field(default_factory=lambda: np.zeros(len(SUMS) + len(CURVES) * len(ALPHAS)))

    @classmethod
    def of(cls, sums: dict[str, float], curves: dict[str, np.ndarray]) -> Self:
        return cls(np.concatenate([[sums[name] for name in SUMS], *(curves[name] for name in CURVES)], dtype=float))

    @classmethod
    def combined(cls, parts: Iterable["Tally"]) -> Self:
        return cls(sum((part.values for part in parts), cls().values))

    def curves(self) -> dict[str, np.ndarray]:
        """HOTA and its parts at each of `ALPHAS`, in percent."""
        found, false, similarity, *association = self.values[len(SUMS) :].reshape(len(CURVES), -1)
        true_boxes = self.values[SUMS.index("GT_Dets")]
        curves = {
            "DetA": found / np.maximum(1, true_boxes + false),
            "DetRe": found / max(1, true_boxes),
            "DetPr": found / np.maximum(1, found + false),
            "LocA": np.where(found > 0, similarity / np.maximum(1, found), 1),
            **{name: total / np.maximum(1, found) for name, total in zip(CURVES[3:], association, strict=True)},
        }
        return {
            name: 100 * curve for name, curve in ({"HOTA": np.sqrt(curves["DetA"] * curves["AssA"])} | curves).items()
        }

    def summary(self) -> dict[str, float]:
        """By TrackEval's names, `HEADLINE` first. Scores are percentages and counts are integers."""
        n = {name: round(value) for name, value in zip(COUNTS, self.values.tolist(), strict=False)}
        recall, precision = n["IDTP"] / max(1, n["GT_Dets"]), n["IDTP"] / max(1, n["IDTP"] + n["IDFP"])
        ratios = {
            "MOTA": (n["TP"] - n["FP"] - n["IDSW"]) / n["GT_Dets"] if n["GT_Dets"] else 0.0,
            "MOTP": self.values[SUMS.index("similarity")].item() / max(1, n["TP"]),
            "IDF1": 2 * n["IDTP"] / max(1, n["GT_Dets"] + n["IDTP"] + n["IDFP"]),
            "IDP": precision,
            "IDR": recall,
        }
        scores = {name: float(curve.mean()) for name, curve in self.curves().items()}
        scores |= {name: 100 * ratio for name, ratio in ratios.items()} | n | {"IDFN": n["GT_Dets"] - n["IDTP"]}
        return {name: scores[name] for name in HEADLINE} | scores
