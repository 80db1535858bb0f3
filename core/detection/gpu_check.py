"""Proves a GPU before any work goes to it. A driver lists GPUs that PyTorch cannot use, or uses wrongly."""

from functools import cache

import cv2
import numpy as np
import torch

from touchline.core.detection.candidates import Raw
from touchline.core.detection.cuda import CudaNetwork, answers_agree
from touchline.core.detection.graph import Graph
from touchline.core.detection.settings import STARTER

_SIDE = 256


def check_gpu(device: str) -> None:
    """Raises unless the starter detector sees there what it sees on the CPU."""
    answer = CudaNetwork(STARTER, device, capture=False)(known_picture())
    if not answers_agree(answer, _answer_on_cpu()):
        raise ArithmeticError("Its answer for a test picture differs from the CPU's.")


def known_picture() -> np.ndarray:
    """Three players on grass."""
    picture = np.full((_SIDE, _SIDE, 3), (70, 130, 60), np.uint8)
    for x, y, shirt in ((50, 60, (220, 40, 40)), (130, 150, (240, 240, 240)), (200, 90, (40, 60, 200))):
        for side in (-1, 1):
            cv2.line(picture, (x + 3 * side, y + 22), (x + 8 * side, y + 46), (30, 30, 30), 5)
            cv2.line(picture, (x + 6 * side, y + 2), (x + 12 * side, y + 20), (200, 150, 120), 3)
        cv2.line(picture, (x, y + 4), (x, y + 18), shirt, 13)
        cv2.circle(picture, (x, y - 7), 5, (200, 150, 120), cv2.FILLED)
    return picture


@cache
def _answer_on_cpu() -> Raw:
    cells, logits, sides = (answer.numpy() for answer in Graph(STARTER)(torch.from_numpy(known_picture())))
    return cells, logits, sides
