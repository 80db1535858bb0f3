"""Geometry of boxes given as left, top, width, height in the last axis. Arguments broadcast."""

import numpy as np


def centres(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + boxes[..., 2:4] / 2


def feet(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + boxes[..., 2:4] * (0.5, 1.0)


def intersection(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    wide = np.minimum(a[..., 0] + a[..., 2], b[..., 0] + b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    tall = np.minimum(a[..., 1] + a[..., 3], b[..., 1] + b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(wide, 0) * np.maximum(tall, 0)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Pair by pair; pass `a[:, None]` for every pair. Empty boxes give 0."""
    shared = intersection(a, b)
    return shared / np.maximum(a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared, 1e-12)
