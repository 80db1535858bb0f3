"""Training pictures: small patches at the scale that detection runs at, joined four at a time.

Whole frames are mostly grass. Patches around people hold many more examples for the same arithmetic.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import polars as pl

from touchline.core.detection.finetune.labelled import Labelled, shares
from touchline.core.detection.search import ball_scale, scan_scale, window_scale
from touchline.core.domain.boxes import centres
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import Tracks

SIDE = 320
_PATCH = 288
_PATCHES_A_FRAME = 16
_ANYWHERE, _ON_BALL = 0.25, 0.12
_BLANK = 114
_LEAST_SHOWN = 0.3


@dataclass(frozen=True, eq=False)
class Patch:
    jpeg: np.ndarray
    boxes: np.ndarray
    """Rows of left, top, width, height, and 1 for a ball or 0 for a person."""


@dataclass(frozen=True, eq=False)
class Pool:
    """One clip's patches."""

    patches: list[Patch]
    labels_ball: bool


def cut_pools(clips: Sequence[Labelled], frames: int, random: np.random.Generator, progress: Progress) -> list[Pool]:
    pools, chosen = [], shares(clips, frames)
    for done, (clip, count) in enumerate(chosen):
        patches: list[Patch] = []
        for seen, (image, labels) in enumerate(clip.spread(count)):
            progress((done + seen / count) / len(chosen), f"Cutting examples from {clip.name}")
            patches += _cut(image, labels, random)
        pools.append(Pool(patches, clip.labels_ball))
    return pools


def mosaic(pool: Pool, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A square of `SIDE` pixels from four patches, each zoomed, mirrored and relit, and its boxes as in `Patch`."""
    picture, boxes = np.empty((SIDE, SIDE, 3), np.uint8), []
    x, y = random.integers(SIDE // 3, 2 * SIDE // 3, 2).tolist()
    for left, top, width, height in (0, 0, x, y), (x, 0, SIDE - x, y), (0, y, x, SIDE - y), (x, y, SIDE - x, SIDE - y):
        patch = pool.patches[random.integers(len(pool.patches))]
        zoom = np.exp(random.uniform(-0.25, 0.25)) * np.array([random.choice([-1, 1]), 1])
        shift = random.uniform(0.25, 0.75, 2) * (width, height) - zoom * _PATCH / 2
        piece, placed = _warped(
            np.asarray(cv2.imdecode(patch.jpeg, cv2.IMREAD_COLOR_RGB)), patch.boxes, zoom, shift, (width, height)
        )
        gain, offset = np.exp(random.normal(0, 0.12) + random.normal(0, 0.04, 3)), random.normal(0, 8)
        picture[top : top + height, left : left + width] = cv2.transform(piece, np.c_[np.diag(gain), [offset] * 3])
        boxes.append(placed + np.array([left, top, 0, 0, 0]))
    return picture, np.concatenate(boxes)


def _cut(image: np.ndarray, labels: Tracks, random: np.random.Generator) -> list[Patch]:
    unsure = pl.col("ignore") | pl.col("filled") | (pl.col("visibility").fill_null(1) < 0.1)
    sure = labels.where(~unsure)
    boxes = np.column_stack([sure.boxes(), (sure.table["kind"] == Kind.BALL.value).to_numpy()])
    image = _blanked(image, labels.where(unsure).boxes(), boxes)
    people, balls = boxes[boxes[:, 4] == 0], boxes[boxes[:, 4] == 1]
    size = np.array(image.shape[1::-1])
    scanned = scan_scale(people[:, 3], *size)
    patches = []
    for draw in random.random(_PATCHES_A_FRAME):
        if draw < _ANYWHERE or not len(people):
            middle, scale = random.random(2) * size, scanned
        elif draw < _ANYWHERE + _ON_BALL and len(balls):
            ball = random.choice(balls)
            middle, scale = centres(ball), random.choice([scanned, ball_scale(ball[2:4].max(), scanned)])
        else:
            person = random.choice(people)
            middle, scale = centres(person), random.choice([scanned, window_scale(person[2:4].max(), scanned)])
        patches.append(_patch(image, boxes, middle, scale))
    return patches


def _patch(image: np.ndarray, boxes: np.ndarray, middle: np.ndarray, scale: float) -> Patch:
    size = np.array(image.shape[1::-1])
    middle = np.clip(middle, 0, size - 1)
    low = np.maximum(middle - _PATCH / 2 / scale, 0).astype(int)
    high = np.minimum(np.ceil(middle + _PATCH / 2 / scale), size).astype(int)
    scaled = np.maximum(np.round((high - low) * scale), 1).astype(int)
    method = cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR
    part = cv2.resize(image[low[1] : high[1], low[0] : high[0]], scaled.tolist(), interpolation=method)
    ratio = scaled / (high - low)
    moved = np.column_stack([(boxes[:, :2] - low) * ratio, boxes[:, 2:4] * ratio, boxes[:, 4]])
    pixels, kept = _warped(part, moved, np.ones(2), np.round(_PATCH / 2 - (middle - low) * ratio), (_PATCH, _PATCH))
    return Patch(cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 96])[1], kept)


def _warped(
    image: np.ndarray, boxes: np.ndarray, zoom: np.ndarray, shift: np.ndarray, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Each axis as `zoom * x + shift`. Boxes are cut to what is shown of the image, and dropped when little is left."""
    # OpenCV counts from pixel centres, and boxes from pixel edges.
    matrix = np.column_stack([np.diag(zoom), shift + (zoom - 1) / 2])
    pixels = cv2.warpAffine(image, matrix, size, borderValue=(_BLANK,) * 3)
    corners = np.stack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]]).clip(0, image.shape[1::-1])
    low, high = np.sort((corners * zoom + shift).clip(0, size), axis=0)
    shown = (high - low).prod(axis=1) > _LEAST_SHOWN * np.abs(boxes[:, 2:4] * zoom).prod(axis=1)
    return pixels, np.column_stack([low, high - low, boxes[:, 4]])[shown]


def _blanked(image: np.ndarray, hidden: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Hides boxes that are neither examples nor background, except where an example overlaps them."""
    blanked = image.copy() if len(hidden) else image
    for boxes, source in ((hidden, np.broadcast_to(np.uint8(_BLANK), image.shape)), (kept, image)):
        for left, top, right, bottom in np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]].clip(0).round().astype(int):
            blanked[top:bottom, left:right] = source[top:bottom, left:right]
    return blanked
