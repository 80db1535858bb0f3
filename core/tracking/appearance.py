"""What a box looks like, in a few dozen bytes: the colours of the person, and of the ground that they stand on."""

import cv2
import numpy as np

# Rows of the sampling grid at which head, chest, waist, shorts, socks and boots begin.
_BAND_STARTS = np.array([0, 4, 8, 12, 16, 21])
_ROWS, _COLUMNS = 24, 12
_SHIRT_ROWS = slice(3, 14)
_LEVELS = 3

BANDS = slice(0, 18)
"""The mean Lab colour of the person in each band, from head to boots."""
# Columns 18 to 23 say how much of each band is not background.
SHIRT = slice(24, 51)
"""The square roots of a soft Lab histogram of the shirt, which keeps stripes apart from their mean colour."""
GROUND = slice(51, 54)
"""The median Lab colour around the feet."""
CLUTTER = 54
"""How much the colour around the feet varies: little on a pitch, much in a crowd."""
SIZE = 55

# In box widths and heights. A column on each side and two rows below sample the background.
_ACROSS = np.r_[-0.3, (np.arange(_COLUMNS) + 0.5) / _COLUMNS, 1.3].astype(np.float32)
_DOWN = np.r_[(np.arange(_ROWS) + 0.5) / _ROWS, 1.06, 1.16].astype(np.float32)
_CENTRAL = np.exp(-0.5 * ((_ACROSS[1:-1] - 0.5) / 0.28) ** 2)
_CHROMA_GAIN = np.array([0.6, 1.0, 1.0], np.float32)
_LEVEL_CENTRE = np.array([125, 128, 128], np.float32)
_LEVEL_STEP = np.array([95, 30, 30], np.float32)
_BOXES_AT_ONCE = 1024  # cv2.remap takes fewer than 32,767 rows


def describe(frame_rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """`SIZE` bytes for each box (left, top, width, height). The cost does not depend on the size of the frame."""
    described = np.empty((len(boxes), SIZE), np.uint8)
    for first in range(0, len(boxes), _BOXES_AT_ONCE):
        batch = slice(first, first + _BOXES_AT_ONCE)
        described[batch] = _summarise(_sample(frame_rgb, boxes[batch].astype(np.float32)))
    return described


def _sample(frame_rgb: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Lab samples, by channel, box, row and column."""
    left, top, width, height = boxes.T[..., None, None]
    x, y = np.broadcast_arrays(left + width * _ACROSS - 0.5, top + height * _DOWN[:, None] - 0.5)
    across, down = (np.ascontiguousarray(axis).reshape(-1, len(_ACROSS)) for axis in (x, y))
    patches = cv2.remap(frame_rgb, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    lab = cv2.cvtColor(patches, cv2.COLOR_RGB2Lab).reshape(*x.shape, 3)
    return np.ascontiguousarray(np.moveaxis(lab, -1, 0), np.float32)


def _summarise(lab: np.ndarray) -> np.ndarray:
    count = lab.shape[1]
    beside, below = lab[:, :, 17:_ROWS, :: _COLUMNS + 1], lab[:, :, _ROWS:, ::2]
    around = np.concatenate([beside.reshape(3, count, -1), below.reshape(3, count, -1)], axis=2)
    ground = np.sort(around, axis=2)[..., around.shape[2] // 2]
    clutter = _distance(around, ground[..., None]).mean(axis=1)

    body = np.ascontiguousarray(lab[:, :, :_ROWS, 1:-1])
    # A colour seen on both sides, such as a hoarding's, is background too; a neighbour on one side is not.
    sideways = np.maximum(_distance(body, lab[:, :, :_ROWS, :1]), _distance(body, lab[:, :, :_ROWS, -1:]))
    contrast = np.minimum(_distance(body, ground[..., None, None]), sideways)
    weight = np.clip((contrast - 6) / 14, 0.01, 1) * _CENTRAL

    mass = np.add.reduceat(weight.sum(axis=2), _BAND_STARTS, axis=1)
    bands = np.add.reduceat(np.einsum("cnrk,nrk->cnr", body, weight), _BAND_STARTS, axis=2) / mass
    cover = mass / (np.diff(_BAND_STARTS, append=_ROWS) * _CENTRAL.sum())
    shirt = _histogram(body[:, :, _SHIRT_ROWS].reshape(3, count, -1), weight[:, _SHIRT_ROWS].reshape(count, -1))
    parts = [bands.transpose(1, 2, 0).reshape(count, -1), 255 * cover, 255 * np.sqrt(shirt), ground.T, 2 * clutter]
    return np.column_stack(parts).round().clip(0, 255)


def _distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between Lab colours in the first axis. Lightness counts for less, so that shadows stay background."""
    return np.sqrt(sum((gain * (a[channel] - b[channel])) ** 2 for channel, gain in enumerate(_CHROMA_GAIN)))


def _histogram(lab: np.ndarray, weight: np.ndarray) -> np.ndarray:
    level = np.clip((lab - _LEVEL_CENTRE[:, None, None]) / _LEVEL_STEP[:, None, None], -1, 1)
    light, red, yellow = np.stack([np.maximum(-level, 0), 1 - np.abs(level), np.maximum(level, 0)], axis=2)
    chroma = (red[:, :, None] * yellow[:, None]).reshape(len(weight), _LEVELS**2, -1)
    counts = (light * weight[:, None]) @ chroma.transpose(0, 2, 1)
    return counts.reshape(len(weight), -1) / weight.sum(axis=1, keepdims=True)
