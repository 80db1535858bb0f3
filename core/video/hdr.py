"""HLG and PQ pictures (BT.2100) as ordinary ones, with the reference white of BT.2408.

FFmpeg's scaler can do this too, but takes seconds to set up, which every seek would pay.
"""

from functools import cache
from typing import Literal

import cv2
import numpy as np

Transfer = Literal["hlg", "pq"]

_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_WHITE_NITS, _SCREEN_GAMMA = 203, 2.2
_LEVELS = 2**16
_WHITE_LEVEL = 2**13
"""Light is held in 16 bits, with room for highlights eight times as bright as white."""
_KNEE = 0.7
"""Light above this share of white is compressed, so that highlights keep their detail."""


def tone_mapped(image: np.ndarray, transfer: Transfer) -> np.ndarray:
    """16-bit RGB in, 8-bit RGB out."""
    to_light, to_signal = _tables(transfer)
    light: np.ndarray = cv2.transform(to_light[image], _BT2020_TO_BT709)
    return to_signal[light]


@cache
def _tables(transfer: Transfer) -> tuple[np.ndarray, np.ndarray]:
    signal = np.linspace(0, 1, _LEVELS)
    nits = _hlg_nits(signal) if transfer == "hlg" else _pq_nits(signal)
    to_light = np.minimum(nits / _WHITE_NITS * _WHITE_LEVEL, _LEVELS - 1)
    to_signal = 255 * _shoulder(np.arange(_LEVELS) / _WHITE_LEVEL) ** (1 / _SCREEN_GAMMA)
    return to_light.round().astype(np.uint16), to_signal.round().astype(np.uint8)


def _shoulder(light: np.ndarray) -> np.ndarray:
    excess, room = np.maximum(light - _KNEE, 0), 1 - _KNEE
    return np.minimum(light, _KNEE) + room * excess / (excess + room)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    """On a 1,000-nit display. Its gamma is applied to each channel, not to luminance, so that a table can hold it."""
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    return 1000 * scene**1.2


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    m1, m2, c1, c2, c3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875
    power = signal ** (1 / m2)
    return 10_000 * (np.maximum(power - c1, 0) / (c2 - c3 * power)) ** (1 / m1)
