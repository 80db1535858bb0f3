"""Parts of single frames as JPEG."""

import cv2
import numpy as np

from touchline.core.domain import palette

_QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 92)


def region_jpeg(image: np.ndarray, region: tuple[float, ...], most_width: int) -> tuple[bytes, list[float]]:
    """`region` is left, top, width and height as shares of the picture. Also gives it as rounded to whole pixels."""
    size = np.array(image.shape[1::-1])
    corner = np.minimum(np.floor(np.multiply(region[:2], size)), size - 1).astype(int)
    far = np.clip(np.ceil(np.add(region[:2], region[2:]) * size), corner + 1, size).astype(int)
    part = image[corner[1] : far[1], corner[0] : far[0]]
    if (scale := most_width / part.shape[1]) < 1:
        part = cv2.resize(part, (most_width, max(1, round(part.shape[0] * scale))), interpolation=cv2.INTER_AREA)
    return jpeg(part), [*(corner / size).tolist(), *((far - corner) / size).tolist()]


def crop_jpeg(image: np.ndarray, box: tuple[float, ...], size: int, margin: float, outline: str) -> bytes:
    """A square around a box, black beyond the picture's edge."""
    left, top, width, height = box
    side = max(width, height, 8) * (1 + 2 * margin)
    scale = size / side
    shift = (size - np.array([2 * left + width, 2 * top + height]) * scale) / 2
    # OpenCV puts pixel centres at whole numbers, and boxes put pixel edges there.
    mapping = np.column_stack([np.eye(2) * scale, shift + (scale - 1) / 2])
    square = cv2.warpAffine(image, mapping, (size, size), flags=cv2.INTER_CUBIC)
    if outline:
        corners = np.round(np.array([(left, top), (left + width, top + height)]) * scale + shift).astype(int)
        cv2.rectangle(square, corners[0].tolist(), corners[1].tolist(), palette.rgb(outline), max(1, round(size / 50)))
    return jpeg(square)


def jpeg(image: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), _QUALITY)[1].tobytes()
