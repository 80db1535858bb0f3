"""Scoring one sequence, and keeping what matched what."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import polars as pl

from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import BOX, NO_TRACK, Tracks
from touchline.core.metrics.mot import assign
from touchline.core.metrics.mot.pairs import EPSILON, Boxes, Matching, Pairs, similar_pairs
from touchline.core.metrics.mot.tally import ALPHAS, Tally

GROUND_TRUTH = "The ground truth"


class Outcome(StrEnum):
    MATCH = "match"
    SWITCH = "switch"
    MISS = "miss"
    FALSE = "false"


_DESCRIBED = ["frame", "track", "kind", "team", *BOX, "visibility"]
OUTCOME = pl.Enum([outcome.value for outcome in Outcome])
_MATCH, _SWITCH, _MISS, _FALSE = range(len(Outcome))


@dataclass(frozen=True, eq=False)
class Scored:
    """`table` is the match table: the scored true boxes by frame, then the scored predicted boxes by frame.

    Beside `frame`, `track`, `kind`, `team`, the box and `visibility`, a row has:
        true: whether it is a true box.
        outcome: by CLEAR. A switch is marked on the true box alone, so counting outcomes gives FN, FP and IDSW.
        partner, partner_row: the track and the table row of the box that it matched, or null.
        similarity: the IoU or centre similarity with that box.
        previous_row: on a matched true box, the row of that track's match before this one.
        resumed: on a matched true box, whether the track was lost in between (a fragmentation).
        identified: whether IDF1 counts the box as right.
        alphas, hota_similarity, couple: at how many alphas HOTA matched the box, how well, and which two tracks.

    `association` holds each couple's AssA, AssRe and AssPr at each alpha. `excused` counts the predicted
    boxes that lay on a distractor and were left out.
    """

    table: pl.DataFrame
    association: np.ndarray
    excused: int
    matching: Matching

    @cached_property
    def tally(self) -> Tally:
        return self.tally_of(np.ones(self.table.height, bool))

    @property
    def summary(self) -> dict[str, float]:
        return self.tally.summary()

    def tally_of(self, cell: np.ndarray) -> Tally:
        """The sums over the rows that a mask keeps. Matches and associations are those of the whole sequence."""
        column = self._columns
        true, predicted = np.flatnonzero(cell & column["true"]), np.flatnonzero(cell & ~column["true"])
        outcomes = np.bincount(column["outcome"][cell], minlength=len(Outcome))
        true_ids = np.unique(column["track"][true])
        identity = np.searchsorted(true_ids, column["track"][true])
        tracked = np.bincount(identity, column["outcome"][true] != _MISS) / np.bincount(identity)
        sums = {
            "GT_Dets": len(true),
            "Dets": len(predicted),
            "TP": len(true) - outcomes[_MISS],
            "FN": outcomes[_MISS],
            "FP": outcomes[_FALSE],
            "IDSW": outcomes[_SWITCH],
            "Frag": column["resumed"][true].sum(),
            "MT": (tracked > 0.8).sum(),
            "PT": ((tracked >= 0.2) & (tracked <= 0.8)).sum(),
            "ML": (tracked < 0.2).sum(),
            "IDTP": column["identified"][true].sum(),
            "IDFP": (~column["identified"][predicted]).sum(),
            "GT_IDs": len(true_ids),
            "IDs": len(np.unique(column["track"][predicted])),
            "similarity": column["similarity"][true].sum(),
        }
        found = true[column["alphas"][true] > 0]
        alphas = column["alphas"][found]
        by_couple = _at_each_alpha(alphas, column["couple"][found], len(self.association))
        curves = {
            "TP": by_couple.sum(axis=0),
            "FP": len(predicted) - _at_each_alpha(column["alphas"][predicted])[0],
            "similarity": _at_each_alpha(alphas, weights=column["hota_similarity"][found])[0],
        }
        association = np.einsum("ca,cka->ka", by_couple, self.association)
        return Tally.of(sums, curves | dict(zip(("AssA", "AssRe", "AssPr"), association, strict=True)))

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        names = "true", "track", "similarity", "resumed", "identified", "alphas", "hota_similarity", "couple"
        return {name: self.table[name].to_numpy() for name in names} | {
            "outcome": self.table["outcome"].to_physical().to_numpy()
        }


def score_tracks(truth: Tracks, prediction: Tracks, matching: Matching | str = Matching.IOU) -> Scored:
    """Score all the boxes given, whatever their kind. `protocol.score_people` first chooses which of them count."""
    matching = Matching(matching)
    true, predicted = Boxes.of(truth), Boxes.of(prediction)
    pairs = similar_pairs(true, predicted, matching)
    counted = ~truth.table["ignore"].to_numpy()
    excused = on_distractors(true, predicted, pairs, truth.table["distractor"].to_numpy())
    true, predicted, pairs = true.take(counted), predicted.take(~excused), pairs.among(counted, ~excused)
    _check(true, GROUND_TRUTH)
    _check(predicted, "The prediction")

    sides = keeping(truth, pl.Series(counted)), keeping(prediction, pl.Series(~excused))
    both = sides[0].table[_DESCRIBED].vstack(sides[1].table[_DESCRIBED])
    described = pl.DataFrame([column.cast(pl.Float32) if column.name in BOX else column for column in both])
    hota, association = _hota_columns(true, predicted, pairs)
    identified = assign.identity_matches(true, predicted, pairs)
    columns = {
        "true": np.arange(described.height) < len(true),
        **_clear_columns(true, predicted, pairs),
        "identified": _on_both(true, predicted, identified, np.ones(len(identified), bool)),
        **hota,
    }
    return Scored(described.hstack(pl.DataFrame(columns)), association, int(excused.sum()), matching)


def keeping(tracks: Tracks, mask: pl.Series) -> Tracks:
    """Usually every row is kept, and on a short sequence needless filters would take as long as the scoring."""
    return tracks if mask.all() else Tracks(tracks.table.filter(mask))


def _check(boxes: Boxes, whose: str) -> None:
    if (unnamed := np.count_nonzero(boxes.track == NO_TRACK)) > 0:
        raise TouchlineError(f"{whose} has {unnamed:,} boxes without an ID. Tracking scores need an ID on every box.")
    if np.isnan(boxes.corners).any():
        raise TouchlineError(f"{whose} has rows without a box, and tracking scores compare boxes.")
    keys = boxes.frame * len(boxes) + boxes.identity
    ordered = np.sort(keys)
    if len(repeats := ordered[1:][ordered[1:] == ordered[:-1]]):
        row = np.argmax(keys == repeats[0])
        raise TouchlineError(f"{whose} has ID {boxes.track[row]} twice in frame {boxes.frame[row] + 1}.")


def on_distractors(true: Boxes, predicted: Boxes, pairs: Pairs, distractor: np.ndarray) -> np.ndarray:
    """MOT17's rule: the predicted boxes that belong to a label such as a reflection are neither right nor wrong."""
    excused = np.zeros(len(predicted), bool)
    if distractor.any():
        close = pairs.close()
        matches = assign.best_matches(true, predicted, close, close.similarity)
        excused[matches.prediction[distractor[matches.truth]]] = True
    return excused


def _clear_columns(true: Boxes, predicted: Boxes, pairs: Pairs) -> dict[str, np.ndarray | pl.Series]:
    matches = assign.clear_matches(true, predicted, pairs)
    rows, partner_rows = matches.truth, len(true) + matches.prediction
    earlier = assign.previous_of(true.track[rows])
    followed = earlier >= 0
    partners, step = predicted.track[matches.prediction], assign.steps(true, predicted)[rows]

    outcome = np.repeat(np.array([_MISS, _FALSE], np.uint8), [len(true), len(predicted)])
    outcome[partner_rows] = _MATCH
    outcome[rows] = np.where(followed & (partners[earlier] != partners), _SWITCH, _MATCH)
    resumed = np.zeros(len(outcome), bool)
    resumed[rows] = followed & (step[earlier] != step - 1)

    def sparse(places: np.ndarray, values: np.ndarray) -> pl.Series:
        column = np.full(len(outcome), np.nan)
        column[places] = values
        return pl.Series(column).cast(pl.Int32, strict=False)

    both = np.concatenate([rows, partner_rows])
    return {
        "outcome": pl.Series(list(Outcome), dtype=OUTCOME).gather(outcome),
        "partner": sparse(both, np.concatenate([partners, true.track[rows]])),
        "partner_row": sparse(both, np.concatenate([partner_rows, rows])),
        "similarity": _on_both(true, predicted, matches, matches.similarity),
        "previous_row": sparse(rows[followed], rows[earlier[followed]]),
        "resumed": resumed,
    }


def _hota_columns(true: Boxes, predicted: Boxes, pairs: Pairs) -> tuple[dict[str, np.ndarray], np.ndarray]:
    matches = assign.hota_matches(true, predicted, pairs)
    alphas = np.searchsorted(ALPHAS - EPSILON, matches.similarity, side="right").astype(np.uint8)
    couple, true_ids, predicted_ids = assign.couples(true, predicted, matches)
    together = _at_each_alpha(alphas, couple, len(true_ids))
    true_length = np.bincount(true.identity)[true_ids, None]
    predicted_length = np.bincount(predicted.identity)[predicted_ids, None]
    lengths = true_length + predicted_length - together, true_length, predicted_length
    values = {"alphas": alphas, "hota_similarity": matches.similarity, "couple": couple.astype(np.int32)}
    columns = {name: _on_both(true, predicted, matches, value) for name, value in values.items()}
    return columns, np.stack([together / length for length in lengths], axis=1)


def _on_both(true: Boxes, predicted: Boxes, matches: Pairs, values: np.ndarray) -> np.ndarray:
    """A column with each match's value on its two rows, and zero elsewhere."""
    column = np.zeros(len(true) + len(predicted), values.dtype)
    column[matches.truth] = column[len(true) + matches.prediction] = values
    return column


def _at_each_alpha(
    alphas: np.ndarray, group: np.ndarray | int = 0, groups: int = 1, weights: np.ndarray | None = None
) -> np.ndarray:
    """For each group, the count (or total weight) of the boxes that are still matched at each alpha."""
    levels = len(ALPHAS) + 1
    counts = np.bincount(np.intp(levels) * group + alphas, weights, groups * levels).reshape(groups, levels)
    return counts[:, :0:-1].cumsum(axis=1)[:, ::-1]
