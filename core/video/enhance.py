"""The five enhancements with which AVisT's authors made hard frames readable. Each sets its strength from the frame."""

from collections.abc import Callable

import cv2
import numpy as np

_LEVELS = np.arange(256)


def clahe(frame: np.ndarray) -> np.ndarray:
    across = int(np.clip(round(6 * frame.shape[1] / frame.shape[0]), 2, 48))
    return _on_brightness(frame, cv2.createCLAHE(clipLimit=3.0, tileGridSize=(across, 6)).apply)


def equalise(frame: np.ndarray) -> np.ndarray:
    return _on_brightness(frame, cv2.equalizeHist)


def gamma(frame: np.ndarray) -> np.ndarray:
    """Brings the mean brightness to mid-grey."""
    mean = np.clip(_sample(frame).mean() / 255, 0.02, 0.98)
    return _mapped(frame, 255 * (_LEVELS / 255) ** np.clip(np.log(0.45) / np.log(mean), 0.3, 3))


def stretch(frame: np.ndarray) -> np.ndarray:
    """Brightness and contrast: spreads all but the darkest and brightest few pixels over the whole range."""
    low, high = np.percentile(_sample(frame), (0.2, 99.8))
    gain = min(6.0, 255 / max(high - low, 1))
    return _mapped(frame, (_LEVELS - (low + high) / 2) * gain + 127.5)


def white_balance(frame: np.ndarray) -> np.ndarray:
    """Makes the brightest things white. Making the average grey instead would turn a pitch purple."""
    whites = np.maximum(np.percentile(_sample(frame), 99.5, axis=0), 1)
    return _mapped(frame, (_LEVELS[:, None] * np.clip(whites.mean() / whites, 0.5, 2))[:, None])


def _on_brightness(frame: np.ndarray, change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    brightness, *colour = cv2.split(cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb))
    return cv2.cvtColor(cv2.merge([change(brightness), *colour]), cv2.COLOR_YCrCb2RGB)


def _sample(frame: np.ndarray) -> np.ndarray:
    step = max(1, int(np.sqrt(frame.size / 3e5)))
    return frame[::step, ::step].reshape(-1, 3)


def _mapped(frame: np.ndarray, table: np.ndarray) -> np.ndarray:
    return cv2.LUT(frame, np.clip(table.round(), 0, 255).astype(np.uint8))
