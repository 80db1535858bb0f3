from itertools import permutations

import numpy as np
import pytest

from touchline.core.domain.boxes import centres, iou
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.metrics import dataset


def walkers(boxes):
    frames, people, _ = boxes.shape
    columns = dict(zip(BOX, boxes.reshape(-1, 4).T, strict=True))
    return Tracks.of(frame=np.arange(frames).repeat(people), track=np.tile(np.arange(people), frames), **columns)


def test_motion_statistics_follow_the_papers_formulas(monkeypatch):
    monkeypatch.setattr(dataset, "_CELLS_AT_ONCE", 100)
    random, (frames, people) = np.random.default_rng(1), (30, 5)
    boxes = np.dstack(
        [random.normal(0, 3, (frames, people, 2)).cumsum(axis=0), random.uniform(20, 24, (frames, people, 2))]
    )
    middle = centres(boxes)
    swaps = sum(
        ((middle[t, i] - middle[t, j]) * (middle[t + 1, i] - middle[t + 1, j]) < 0).any()
        for i, j in permutations(range(people), 2)
        for t in range(frames - 1)
    )
    found = dataset.statistics(walkers(boxes))
    assert (found.frames, found.boxes, found.tracks, sum(found.size_counts)) == (30, 150, 5, 150)
    assert found.adjacent_iou == pytest.approx(iou(boxes[:-1], boxes[1:]).mean())
    assert found.position_switches == pytest.approx(swaps / (2 * people * (frames - 1) * (people - 1)))
    assert found.examples["adjacent_iou"][0].value == pytest.approx(iou(boxes[:-1], boxes[1:]).min())


def test_a_single_frame_has_no_motion_and_does_not_dilute_the_rest():
    still, moving = (dataset.statistics(walkers(np.full((frames, 2, 4), 10.0))) for frames in (1, 3))
    assert (still.adjacent_iou, still.position_switches) == (None, None)
    together = dataset.combined([still, moving, dataset.statistics(Tracks.empty())])
    assert (together.boxes, together.adjacent_iou, sum(together.size_counts)) == (8, 1, 8)


def test_appearance_distance_follows_the_papers_formula():
    frames, features = np.array([0, 0, 0, 5, 5]), np.random.default_rng(0).normal(size=(5, 8))
    units = features / np.linalg.norm(features, axis=1, keepdims=True)
    by_frame = [sum(1 - a @ b for a, b in permutations(rows, 2)) / len(rows) ** 2 for rows in (units[:3], units[3:])]
    assert dataset.appearance_distance(frames, features) == pytest.approx(np.mean(by_frame))


def test_the_embedding_keeps_two_kits_apart():
    random = np.random.default_rng(0)
    points = dataset.embed(np.repeat(np.eye(2, 6), 40, axis=0) + random.normal(0, 0.05, (80, 6)))
    nearest = np.argsort(np.linalg.norm(points[:, None] - points, axis=-1))[:, 1]
    assert (nearest // 40 == np.arange(80) // 40).all()
