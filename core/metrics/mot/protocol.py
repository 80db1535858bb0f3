"""Which boxes count: people make the headline score, and each class that the labels know is scored apart."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import KIND, NO_TRACK, Tracks
from touchline.core.metrics.mot.advice import centre_advice, misfit
from touchline.core.metrics.mot.assign import best_matches
from touchline.core.metrics.mot.match import Scored, score_tracks
from touchline.core.metrics.mot.pairs import THRESHOLD, Boxes, Matching, similar_pairs
from touchline.core.metrics.mot.tally import Tally

CLASSES = {"players": (Kind.PLAYER, Kind.GOALKEEPER), "referees": (Kind.REFEREE,), "ball": (Kind.BALL,)}
NO_IDS = "The prediction holds detections without IDs (all are -1), so it has detection scores only."
_BALL_OVERLAP = 0.2  # a ball's box is a few pixels wide, so even a good track overlaps it loosely


@dataclass(frozen=True, eq=False)
class Comparison:
    """Labels and a prediction that agree on what there is to find. `notes` say what that took."""

    truth: Tracks
    prediction: Tracks
    notes: tuple[str, ...]
    referees_left_out: int

    def classes(self) -> dict[str, tuple[Tracks, Tracks]]:
        """The labels and predictions of each class, where the labels tell it from the rest."""
        known = (["players", "referees"] if _has(self.truth, Kind.REFEREE) else []) + (
            ["ball"] if _has(self.truth, Kind.BALL) else []
        )
        return {name: (self.truth.of_kinds(CLASSES[name]), self.prediction.of_kinds(CLASSES[name])) for name in known}


@dataclass(frozen=True, eq=False)
class Evaluation:
    people: Scored
    classes: dict[str, Tally]
    notes: tuple[str, ...]
    compared: Comparison

    @property
    def summary(self) -> dict[str, float]:
        return self.people.summary

    def advice(self, offset: int = 0) -> tuple[str | None, str | None]:
        """A sign that the prediction is of other footage or frames, and a reason to prefer centre matching."""
        sides = self.compared.truth.people().where(~pl.col("ignore")), self.compared.prediction.people()
        by_iou = self.people.matching is Matching.IOU
        return misfit(*sides, self.summary["TP"], offset), centre_advice(*sides) if by_iou else None


def score_people(
    truth: Tracks, prediction: Tracks, matching: Matching | str = Matching.IOU, labels_referees: bool = True
) -> Evaluation:
    """The standard scoring of one sequence. `labels_referees` is false for labels that skip them, as TeamTrack's do."""
    matching = Matching(matching)
    tracked = prediction.where(pl.col("track") != NO_TRACK)
    if len(prediction) and not len(tracked):
        raise TouchlineError(NO_IDS)
    compared = comparison(truth, tracked, matching, labels_referees)
    people = score_tracks(compared.truth.people(), compared.prediction.people(), matching)
    classes = {name: score_tracks(*sides, matching).tally for name, sides in compared.classes().items()}
    left_out = {"without an ID": len(prediction) - len(tracked), "on MOT17's distractors": people.excused}
    notes = tuple(f"{count:,} predicted boxes {why} are left out." for why, count in left_out.items() if count)
    return Evaluation(people, classes, compared.notes + notes, compared)


def comparison(truth: Tracks, prediction: Tracks, matching: Matching, labels_referees: bool) -> Comparison:
    notes, left_out = [], 0
    if not labels_referees and not _has(truth, Kind.REFEREE) and _has(prediction, Kind.REFEREE):
        kept = prediction.where(pl.col("kind") != Kind.REFEREE.value)
        prediction, left_out = kept, len(prediction) - len(kept)
        notes.append(f"The labels have no referees, so {left_out:,} predicted referee boxes are left out.")
    if _has(prediction, Kind.BALL) and not _has(truth, Kind.BALL):
        notes.append("The labels name no ball, so the predicted ball is left out.")
    # A MOTChallenge result says nothing of classes, so its tracks take the class of what they follow.
    for kind, how, threshold in ((Kind.BALL, Matching.IOU, _BALL_OVERLAP), (Kind.REFEREE, matching, THRESHOLD)):
        if _has(truth, kind) and not _has(prediction, kind):
            prediction, count = _relabelled(truth, prediction, kind, how, threshold)
            if count:
                notes.append(
                    f"The prediction names no {kind}: {count:,} of its boxes count as such, since their tracks "
                    "mostly follow one."
                )
    return Comparison(truth, prediction, tuple(notes), left_out)


def _has(tracks: Tracks, kind: Kind) -> bool:
    return (tracks.table["kind"] == kind.value).any()


def _relabelled(truth: Tracks, prediction: Tracks, kind: Kind, how: Matching, threshold: float) -> tuple[Tracks, int]:
    true, predicted = Boxes.of(truth), Boxes.of(prediction)
    pairs = similar_pairs(true, predicted, how)
    pairs = pairs.take(pairs.similarity >= threshold)
    matches = best_matches(true, predicted, pairs, pairs.similarity)
    follows = np.zeros(len(predicted), bool)
    follows[matches.prediction] = (truth.table["kind"] == kind.value).to_numpy()[matches.truth]
    mostly = (np.bincount(predicted.identity, follows) > np.bincount(predicted.identity) / 2)[predicted.identity]
    changed = np.where(predicted.track == NO_TRACK, follows, mostly)
    kinds = pl.when(pl.Series(changed)).then(pl.lit(kind.value, KIND)).otherwise("kind")
    return prediction.with_columns(kind=kinds), int(changed.sum())
