"""COCO's average precision for boxes, from faster-coco-eval. IDs play no part."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from faster_coco_eval import COCO, COCOeval_faster

from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.formats.result_sets import pair_results
from touchline.core.metrics.mot.advice import misfit
from touchline.core.metrics.mot.files import Notes, Reading, aligned
from touchline.core.metrics.mot.match import on_distractors
from touchline.core.metrics.mot.pairs import Boxes, Matching, similar_pairs
from touchline.core.metrics.mot.protocol import PEOPLE, Comparison, comparison

RECALLS = np.linspace(0, 1, 101)
MAX_BOXES = 1_000_000  # the evaluator keeps about a kilobyte for each
_COCO_DETECTIONS = 100


@dataclass(frozen=True, eq=False)
class Precision:
    """`curves` has a row for each IoU threshold from 0.5 to 0.95, with the precision at each of `RECALLS`."""

    curves: np.ndarray
    true_boxes: int
    predicted_boxes: int

    @property
    def found(self) -> float:
        """How many true boxes are found at IoU 0.5, to the nearest hundredth of them."""
        return RECALLS[self.curves[0] > 0].max(initial=0) * self.true_boxes

    @property
    def summary(self) -> dict[str, float]:
        return {
            "mAP50": 100 * float(self.curves[0].mean()),
            "mAP50_95": 100 * float(self.curves.mean()),
            "GT_Dets": self.true_boxes,
            "Dets": self.predicted_boxes,
        }


@dataclass(frozen=True, eq=False)
class DetectionScores:
    """`classes` has all people as one class, then players, referees and the ball where the labels tell them apart."""

    classes: dict[str, Precision]
    notes: tuple[str, ...]

    @property
    def summary(self) -> dict[str, float]:
        """The headline, which covers people."""
        return self.classes[PEOPLE].summary


def score_detections(truth: Tracks, prediction: Tracks) -> DetectionScores:
    """One sequence, or any set of pictures numbered as frames."""
    return pooled_detections(
        [comparison(truth, prediction, Matching.IOU, labels_referees=True)], len(truth) + len(prediction)
    )


def score_detection_files(
    truth: Path, prediction: Path, reading: Reading | None = None, progress: Progress = silent
) -> tuple[DetectionScores, dict[str, DetectionScores]]:
    """What `touchline score detection` prints: all sequences together, and each by itself."""
    notes, compared, sequences = Notes(), [], {}
    for each in aligned(pair_results(truth, prediction), prediction, reading or Reading(), notes, progress):
        compared.append(comparison(each.truth, each.prediction, Matching.IOU, each.labels_referees))
        sequences[each.name] = scores = pooled_detections(compared[-1:], len(each.truth) + len(each.prediction))
        notes.add(
            each.name,
            *scores.notes,
            misfit(each.truth.people(), each.prediction.people(), scores.classes[PEOPLE].found, each.offset),
        )
    boxes = sum(len(each.truth) + len(each.prediction) for each in compared)
    together = pooled_detections(compared, boxes) if len(compared) > 1 else scores
    said = set(notes.about)
    return DetectionScores(together.classes, (*notes.lines(), *(n for n in together.notes if n not in said))), sequences


def pooled_detections(sequences: Iterable[Comparison], boxes: int) -> DetectionScores:
    """Several sequences as one set of pictures, ranked together. `boxes` is how many they hold on both sides."""
    stride = max(1, math.ceil(boxes / MAX_BOXES))
    notes = [f"With over {MAX_BOXES:,} boxes, mAP is measured on one frame in {stride}."] if stride > 1 else []
    by_class: dict[str, list[tuple[Tracks, Tracks]]] = {}
    for sequence in sequences:
        for name in (PEOPLE, *sequence.classes):
            sampled = (side.where(pl.col("frame") % stride == 0) for side in sequence.sides(name))
            by_class.setdefault(name, []).append(_counted(*sampled))
        notes += sequence.notes
        if sequence.prediction.table["score"].n_unique() == 1 < len(sequence.prediction):
            notes.append("A prediction gives all its boxes one confidence, so they are ranked in the file's order.")
    classes = {name: _precision(sides) for name, sides in by_class.items()}
    return DetectionScores(classes, tuple(dict.fromkeys(notes)))


def _counted(truth: Tracks, prediction: Tracks) -> tuple[Tracks, Tracks]:
    if (distractor := truth.table["distractor"].to_numpy()).any():
        true, predicted = Boxes.of(truth), Boxes.of(prediction)
        excused = on_distractors(true, predicted, similar_pairs(true, predicted, Matching.IOU), distractor)
        prediction = Tracks(prediction.table.filter(~excused))
    return truth.where(~pl.col("ignore")), prediction


def _precision(sequences: list[tuple[Tracks, Tracks]]) -> Precision:
    firsts = np.cumsum([0, *(max(side.frame_count for side in sides) for sides in sequences)]).tolist()
    truth, prediction = (_annotations(side, firsts) for side in zip(*sequences, strict=True))
    if truth.is_empty() or prediction.is_empty():
        return Precision(np.zeros((10, len(RECALLS))), truth.height, prediction.height)
    images = [{"id": image} for image in pl.concat([truth["image_id"], prediction["image_id"]]).unique()]
    sides = (
        COCO({"images": images, "categories": [{"id": 1}], "annotations": side.to_dicts()})
        for side in (truth, prediction)
    )
    evaluator = COCOeval_faster(*sides, iouType="bbox", ranges={"any": [0, 1e5**2]})
    # COCO keeps 100 detections a picture, which would cap the recall of a bigger crowd.
    crowd = truth["image_id"].unique_counts().to_numpy().max()
    evaluator.params.maxDets = [_COCO_DETECTIONS if crowd <= _COCO_DETECTIONS else 10 * _COCO_DETECTIONS]
    evaluator.evaluate()
    evaluator.accumulate()
    return Precision(np.array(evaluator.eval["precision"][:, :, 0, 0, 0]), truth.height, prediction.height)


def _annotations(sequences: Iterable[Tracks], firsts: list[int]) -> pl.DataFrame:
    return pl.concat(
        tracks.table.select(
            image_id=pl.col("frame").cast(pl.Int64) + first,
            category_id=pl.repeat(1, pl.len()),
            bbox=pl.concat_list(BOX),
            area=pl.col("width") * pl.col("height"),
            score=pl.col("score").fill_null(1),
        )
        for tracks, first in zip(sequences, firsts, strict=False)
    ).with_row_index("id", 1)
