"""SAM 2.1 on a window that moves with the target.

Masks are chosen by motion as well as quality, and doubtful frames are kept out of memory (after SAMURAI). A frame on
which the target was told from a look-alike is kept for longer (after DAM4SAM). Memory has a fixed size.
"""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np
from torch import Tensor

from touchline.core.domain.boxes import centres, iou
from touchline.core.following.base import Motion, Search, Sighting, sample
from touchline.core.following.sam import POINTERS, SIDE, Masks, Memory, Sam

_CONTEXT = 4.0
"""The window's side, in target sizes."""
_LEAST_WINDOW = 128
_MOTION_WEIGHT = 0.25
_RECENT_EVERY = 4


@dataclass(frozen=True, eq=False)
class _Candidate:
    masks: Masks
    index: int
    logits: np.ndarray
    box: np.ndarray
    contested: bool
    """Whether the network also pointed at something else."""

    @property
    def quality(self) -> float:
        return float(self.masks.quality[self.index])


class AccurateFollower:
    def __init__(self, frame: np.ndarray, box: np.ndarray, sam: Sam) -> None:
        self._sam = sam
        self._frame_size = np.array(frame.shape[1::-1], float)
        self._size = self._shown_size = box[2:]
        self._motion, self._search = Motion(centres(box)), Search(frame)
        window = self._window(centres(box), self._window_side())
        prompt = np.concatenate([box[:2] - window[:2], box[2:]]) * np.tile(SIDE / window[2:], 2)
        masks = sam.prompted(_picture(frame, window), prompt)
        mask = _prompted_mask(masks.logits[0] > 0, prompt)
        self._first = sam.memorise(masks, 0, np.where(mask, np.float32(20), np.float32(-20)))
        outline = _in_frame(np.array(cv2.boundingRect(mask.view(np.uint8)), float), window)
        # A box drawn loosely stays as loose: the margins around the first mask are kept, in shares of its size.
        self._margins = (box - outline) / np.tile(outline[2:], 2)
        self._size, self._motion.centre = outline[2:], centres(outline)
        self._anchors: deque[Memory] = deque(maxlen=1)
        self._earlier: deque[Memory] = deque(maxlen=2)
        self._latest: deque[Memory] = deque(maxlen=1)
        self._pointers: deque[Tensor] = deque(maxlen=POINTERS - 1)
        self._remembered = 0

    def update(self, frame: np.ndarray) -> Sighting | None:
        found = self._look(frame, self._motion.expected, self._window_side())
        if found is None:
            found = self._look_further(frame)
        if found is None:
            self._motion.miss()
            return None
        self._remember(found)
        self._motion.see(centres(found.box))
        self._size = 0.7 * self._size + 0.3 * found.box[2:]
        box = found.box + self._margins * np.tile(found.box[2:], 2)
        # A mask's extent flickers as thin parts come and go, so the size that is reported is steadied.
        self._shown_size = (self._shown_size + box[2:]) / 2
        shown = np.concatenate([centres(box) - self._shown_size / 2, self._shown_size])
        return Sighting(shown, float(np.clip(found.quality, 0, 1)))

    def _look_further(self, frame: np.ndarray) -> _Candidate | None:
        """One more window. Away from where the target should be, only a clear sighting of the right size counts."""
        side = 2 * self._window_side()
        elsewhere = list(self._search.places(self._motion, side, 1)) if self._motion.missed > 2 else []
        found = self._look(frame, next(iter(elsewhere), self._motion.expected), side)
        if found is None or found.masks.presence < 2 or found.quality < 0.6:
            return None
        return found if 1 / 3 < found.box[2:].prod() / self._size.prod() < 3 else None

    def _look(self, frame: np.ndarray, centre: np.ndarray, side: float) -> _Candidate | None:
        window = self._window(centre, side)
        masks = self._sam.recalled(
            _picture(frame, window), [self._first, *self._anchors], [*self._latest, *self._earlier], self._pointers
        )
        if masks.presence <= 0:
            return None
        expected = np.concatenate([self._motion.expected - self._size / 2, self._size])
        readings = [_reading(masks, index, window, expected) for index in range(len(masks.logits))]
        return max(
            filter(None, readings),
            key=lambda one: (1 - _MOTION_WEIGHT) * one.quality + _MOTION_WEIGHT * float(iou(one.box, expected)),
            default=None,
        )

    def _remember(self, found: _Candidate) -> None:
        if found.quality < 0.5:
            return
        memory = self._sam.memorise(found.masks, found.index, found.logits)
        if self._remembered % _RECENT_EVERY == 0:
            self._earlier.extendleft(self._latest)
        self._latest.append(memory)
        self._pointers.appendleft(memory.pointer)
        self._remembered += 1
        steady = abs(found.box[2:].prod() / self._size.prod() - 1) < 0.2
        if found.contested and found.quality > 0.8 and steady:
            self._anchors.append(memory)

    def _window_side(self) -> float:
        speed = float(np.abs(self._motion.velocity).max())
        return max(_CONTEXT * float(np.sqrt(self._size.prod())), 2 * self._size.max(), _LEAST_WINDOW) + 2 * speed

    def _window(self, centre: np.ndarray, side: float) -> np.ndarray:
        """Kept inside the frame, and squeezed where the frame is too small for a square."""
        size = np.minimum(side, self._frame_size)
        return np.concatenate([np.clip(centre - size / 2, 0, self._frame_size - size), size])


def _picture(frame: np.ndarray, window: np.ndarray) -> np.ndarray:
    return sample(frame, centres(window), np.diag(window[2:] / SIDE), SIDE)


def _in_frame(boxes: np.ndarray, window: np.ndarray) -> np.ndarray:
    return boxes * np.tile(window[2:] / SIDE, 2) + (*window[:2], 0, 0)


def _prompted_mask(mask: np.ndarray, prompt: np.ndarray) -> np.ndarray:
    """The part of the mask in and near the drawn box; the box itself where the network found next to nothing."""

    def filled(margin: float) -> np.ndarray:
        left, top = np.maximum(prompt[:2] - margin * prompt[2:], 0).astype(int)
        right, bottom = np.ceil(prompt[:2] + (1 + margin) * prompt[2:]).astype(int)
        region = np.zeros_like(mask)
        region[top:bottom, left:right] = True
        return region

    mask = mask & filled(0.15)
    return mask if mask.sum() > 0.03 * prompt[2:].prod() else filled(0)


def _reading(masks: Masks, index: int, window: np.ndarray, expected: np.ndarray) -> _Candidate | None:
    """A mask without the pieces that lie apart from its main one: those are look-alikes, or specks."""
    logits = masks.logits[index]
    count, pieces, measures, _ = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
    if count == 1:
        return None
    boxes, areas = _in_frame(measures[1:, :4].astype(float), window), measures[1:, 4]
    main = np.argmax(areas * (0.3 + iou(boxes, expected)))
    gaps = np.abs(centres(boxes) - centres(boxes[main])) - (boxes[:, 2:] + boxes[main, 2:]) / 2
    kept = (gaps.max(axis=1) < 0.25 * np.sqrt(expected[2:].prod())) & (areas > 0.01 * areas[main])
    corner = boxes[kept, :2].min(axis=0)
    box = np.concatenate([corner, (boxes[kept, :2] + boxes[kept, 2:]).max(axis=0) - corner])
    if not kept.all():
        logits = np.where(np.append(False, ~kept)[pieces], np.float32(-10), logits)
    rivals = (masks.logits > 0).any(axis=0).sum() > 1.4 * areas[kept].sum()
    return _Candidate(masks, index, logits, box, bool(rivals or areas[~kept].sum() > 0.1 * areas[main]))
