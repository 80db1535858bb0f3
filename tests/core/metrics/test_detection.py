import numpy as np
import polars as pl
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.metrics.detection import MAX_BOXES, pooled_detections, score_detections
from touchline.core.metrics.mot import Matching
from touchline.core.metrics.mot.protocol import comparison


def scene(seed):
    random = np.random.default_rng(seed)
    frames, boxes = random.integers(0, 12, 80), np.c_[random.uniform(0, 300, (80, 2)), random.uniform(20, 60, (80, 2))]
    picked = random.integers(0, 80, 110)
    guesses = boxes[picked] + random.normal(0, 4, (110, 4))
    return (
        Tracks.of(frame=frames, **dict(zip(BOX, boxes.T, strict=True))),
        Tracks.of(frame=frames[picked], score=random.random(110), **dict(zip(BOX, guesses.T, strict=True))),
    )


def test_pooled_sequences_score_as_in_pycocotools():
    scenes = [scene(0), scene(1)]
    truth, found = (
        [
            {"image_id": 100 * n + frame, "category_id": 1, "bbox": box, "area": 1, "iscrowd": 0, "score": score}
            for n, tracks in enumerate(side)
            for frame, score, *box in tracks.table.select("frame", "score", *BOX).rows()
        ]
        for side in zip(*scenes, strict=True)
    )
    labels = COCO()
    labels.dataset = {"info": {}, "images": [{"id": n} for n in range(200)], "categories": [{"id": 1}]}
    labels.dataset["annotations"] = [row | {"id": n} for n, row in enumerate(truth, 1)]
    labels.createIndex()
    reference = COCOeval(labels, labels.loadRes(found), "bbox")
    reference.evaluate(), reference.accumulate(), reference.summarize()
    ours = pooled_detections([comparison(*sides, Matching.IOU, True) for sides in scenes], 380).summary
    assert [ours["mAP50_95"], ours["mAP50"]] == pytest.approx(100 * reference.stats[:2])
    assert 0 < ours["mAP50_95"] < ours["mAP50"] < 100


def test_the_ball_is_its_own_class_and_nothing_found_scores_zero():
    truth = scene(0)[0].with_columns(kind=pl.when(pl.int_range(pl.len()) < 9).then(pl.lit("ball")).otherwise("kind"))
    scores = score_detections(truth, truth.people())
    assert (scores.summary["mAP50_95"], scores.classes["ball"].summary["mAP50"]) == (100, 0)
    assert score_detections(truth, Tracks.empty()).summary["mAP50"] == 0


def test_a_long_set_is_sampled_and_says_so():
    scores = pooled_detections([comparison(*scene(0), Matching.IOU, True)], 2 * MAX_BOXES)
    assert "one frame in 2" in scores.notes[0]
    assert scores.summary["GT_Dets"] < 80
