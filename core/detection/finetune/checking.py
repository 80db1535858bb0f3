"""Scores a model file on held-out frames, through the detection that tracking uses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from touchline.core.detection.candidates import BALL, CLASS, SCORE
from touchline.core.detection.detector import load_detector
from touchline.core.detection.finetune.labelled import Labelled, shares
from touchline.core.detection.finetune.report import Check
from touchline.core.detection.search import Search
from touchline.core.detection.settings import DetectSettings
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.metrics.detection import score_detections

CHECK_FRAMES = 30
_CUT = np.full((3, 3), np.nan)


class Checker:
    """Decodes the frames once, and keeps them in `folder`, since 4K frames would fill the memory."""

    def __init__(self, clips: Sequence[Labelled], folder: Path, device: str, progress: Progress) -> None:
        self._device = device
        self._frames: list[tuple[Path, bool]] = []
        labels: list[Tracks] = []
        for clip, count in shares(clips, CHECK_FRAMES):
            for image, boxes in clip.spread(count):
                progress(len(labels) / CHECK_FRAMES, f"Setting aside frames of {clip.name}")
                np.save(path := folder / f"check-{len(labels)}.npy", image)
                self._frames.append((path, clip.labels_ball))
                labels.append(boxes.with_columns(frame=pl.lit(len(labels))))
        self._truth = Tracks.concat(labels)

    def check(self, model: Path, step: int, progress: Progress) -> Check:
        detector, found = load_detector(model, self._device), []
        for frame, (path, labels_ball) in enumerate(self._frames):
            progress(frame / len(self._frames), "Checking on the held-out frames")
            rows = Search(detector, DetectSettings(), fps=25).step(np.load(path), _CUT)
            rows = rows if labels_ball else rows[rows[:, CLASS] != BALL]
            kinds = pl.Series(np.where(rows[:, CLASS] == BALL, Kind.BALL.value, Kind.PLAYER.value), dtype=pl.String)
            sides = dict(zip(BOX, rows.T, strict=False))
            found.append(Tracks.of(frame=np.full(len(rows), frame), kind=kinds, score=rows[:, SCORE], **sides))
        scores = score_detections(self._truth, Tracks.concat(found))
        ball = scores.classes["ball"].summary["mAP50"] if "ball" in scores.classes else None
        return Check(step=step, map50=scores.summary["mAP50"], map50_95=scores.summary["mAP50_95"], ball_map50=ball)
