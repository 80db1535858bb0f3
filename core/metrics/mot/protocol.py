"""Which boxes count: people make the headline score, and each class that the labels know is scored apart."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from touchline.core.domain import sport
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import KIND, NO_TRACK, Tracks
from touchline.core.metrics.mot.advice import centre_advice, misfit
from touchline.core.metrics.mot.assign import best_matches
from touchline.core.metrics.mot.match import Scored, keeping, score_tracks
from touchline.core.metrics.mot.pairs import THRESHOLD, Boxes, Matching, similar_pairs
from touchline.core.metrics.mot.tally import Tally

PEOPLE = "people"
CLASSES = {"players": (Kind.PLAYER, Kind.GOALKEEPER), "referees": (Kind.REFEREE,), "ball": (Kind.BALL,)}
_BALL_OVERLAP = 0.2  # a ball's box is a few pixels wide, so even a good track overlaps it loosely


@dataclass(frozen=True, eq=False)
class Comparison:
    """Labels and a prediction that agree on what there is to find. `notes` say what that took."""

    truth: Tracks
    prediction: Tracks
    notes: tuple[str, ...]
    referees_left_out: int

    @property
    def classes(self) -> list[str]:
        """Those that the labels tell from the rest."""
        people = ["players", "referees"] if _has(self.truth, Kind.REFEREE) else []
        return people + (["ball"] if _has(self.truth, Kind.BALL) else [])

    def sides(self, subject: str) -> tuple[Tracks, Tracks]:
        """The labels and the prediction of `PEOPLE` or of one class."""
        wanted = np.isin(list(Kind), sport.PEOPLE if subject == PEOPLE else CLASSES[subject])
        truth, prediction = (keeping(side, pl.Series(wanted[_kinds(side)])) for side in (self.truth, self.prediction))
        return truth, prediction


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`truth` and `prediction` are the boxes that `scored` is about."""

    scored: Scored
    classes: dict[str, Tally]
    notes: tuple[str, ...]
    referees_left_out: int
    truth: Tracks
    prediction: Tracks

    @property
    def summary(self) -> dict[str, float]:
        return self.scored.summary

    def advice(self, offset: int = 0) -> tuple[str | None, str | None]:
        """A sign that the prediction is of other footage or frames, and a reason to prefer centre matching."""
        centre = centre_advice(self.truth, self.prediction) if self.scored.matching is Matching.IOU else None
        return misfit(self.truth, self.prediction, self.summary["TP"], offset), centre


def score_people(
    truth: Tracks, prediction: Tracks, matching: Matching | str = Matching.IOU, labels_referees: bool = True
) -> Evaluation:
    """The standard scoring of one sequence. `labels_referees` is false for labels that skip them, as TeamTrack's do."""
    compared = _tracks_comparison(truth, prediction, Matching(matching), labels_referees)
    classes = {name: score_tracks(*compared.sides(name), matching).tally for name in compared.classes}
    return _evaluation(compared, PEOPLE, Matching(matching), classes)


def score_class(truth: Tracks, prediction: Tracks, matching: Matching, labels_referees: bool, name: str) -> Evaluation:
    """One of `CLASSES` by itself, with its own match table."""
    compared = _tracks_comparison(truth, prediction, matching, labels_referees)
    if name not in compared.classes:
        raise TouchlineError(f"The labels do not tell the {name} apart.")
    return _evaluation(compared, name, matching, {})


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


def _tracks_comparison(truth: Tracks, prediction: Tracks, matching: Matching, labels_referees: bool) -> Comparison:
    tracked = keeping(prediction, prediction.table["track"] != NO_TRACK)
    if len(prediction) and not len(tracked):
        raise TouchlineError("The prediction holds detections without IDs (all are -1), so only mAP can be scored.")
    compared = comparison(truth, tracked, matching, labels_referees)
    if unnamed := len(prediction) - len(tracked):
        return replace(compared, notes=(*compared.notes, f"{unnamed:,} predicted boxes without an ID are left out."))
    return compared


def _evaluation(compared: Comparison, subject: str, matching: Matching, classes: dict[str, Tally]) -> Evaluation:
    truth, prediction = compared.sides(subject)
    scored = score_tracks(truth, prediction, matching)
    notes = compared.notes
    counted = keeping(truth, ~truth.table["ignore"])
    if len(counted) < len(truth):
        notes += (
            f"{len(truth) - len(counted):,} labels with a flag of 0, or of a class other than 1, are not scored. "
            f"Nor are {scored.excused:,} predicted boxes on MOT17's distractors.",
        )
    return Evaluation(scored, classes, notes, compared.referees_left_out, counted, prediction)


def _has(tracks: Tracks, kind: Kind) -> bool:
    return list(Kind).index(kind) in _kinds(tracks)


def _kinds(tracks: Tracks) -> np.ndarray:
    return tracks.table["kind"].to_physical().to_numpy()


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
