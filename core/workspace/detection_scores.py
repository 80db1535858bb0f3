"""Detection scores of runs taken together, kept beside the first of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from touchline.core.domain.digest import digest
from touchline.core.formats.atomic import atomic_path
from touchline.core.metrics.detection import DetectionScores, Precision, pooled_detections
from touchline.core.metrics.mot.protocol import PEOPLE
from touchline.core.workspace.scores import RunScore


class _Stored(BaseModel):
    classes: dict[str, tuple[list[list[float]], int, int]]
    notes: tuple[str, ...]


def has_detection_scores(scores: Sequence[RunScore]) -> bool:
    return _path(scores).exists()


def detection_scores(scores: Sequence[RunScore]) -> DetectionScores:
    if not (path := _path(scores)).exists():
        # Every class is ranked, whichever one the scores are of, so the people decide how much must be sampled.
        people = (replace(score, subject=PEOPLE).summary for score in scores)
        boxes = sum(int(summary["GT_Dets"] + summary["Dets"]) for summary in people)
        found = pooled_detections((score.compared() for score in scores), boxes)
        classes = {name: (c.curves.tolist(), c.true_boxes, c.predicted_boxes) for name, c in found.classes.items()}
        with atomic_path(path) as partial:
            partial.write_text(_Stored(classes=classes, notes=found.notes).model_dump_json(), encoding="utf-8")
    stored = _Stored.model_validate_json(path.read_bytes())
    return DetectionScores(
        {name: Precision(np.array(curves), *counts) for name, (curves, *counts) in stored.classes.items()}, stored.notes
    )


def _path(scores: Sequence[RunScore]) -> Path:
    key = digest(*((score.inputs, score.frames) for score in scores))
    return scores[0].workspace.cache(scores[0].run.id) / f"detection-{key}.json"
