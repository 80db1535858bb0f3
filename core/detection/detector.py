"""A detector on a device: finds people and balls in chosen windows of a frame, or in all of it."""

from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from touchline.core.detection.candidates import CLASS, CUT, NOTHING, PERSON, SCORE, Raw, decode, fuse, suppress
from touchline.core.detection.devices import choose_device, cores
from touchline.core.detection.settings import STARTER, DetectSettings
from touchline.core.detection.sheets import LARGEST_SHEET, SMALLEST_SHEET, Sheet, Window, pack
from touchline.core.domain.boxes import intersection
from touchline.core.domain.errors import InputError

SAME_OBJECT = 0.6
"""The IoU above which two boxes are one object."""
_TALLEST = 150
"""People taller than this many network pixels are found better at a coarser scale."""
_COARSER = 3


class Network(Protocol):
    strides: list[int]
    step: int
    """The sides of a sheet are multiples of this."""
    precision: str

    def __call__(self, sheet: np.ndarray) -> Raw: ...


class Detector:
    """Answers with rows of left, top, width, height, score and class, in source pixels."""

    def __init__(self, network: Network, device: str = "cpu", lanes: int = 1) -> None:
        self.network, self.device, self.lanes = network, device, lanes
        self._largest = LARGEST_SHEET

    def scan(self, frame: np.ndarray, scale: float, settings: DetectSettings) -> np.ndarray:
        """The whole frame at `scale`, and again at a third of it for those who are too large there."""
        height, width = frame.shape[:2]
        fine = self.look(frame, [Window(0, 0, width, height, scale)], settings)
        fine = fine[fine[:, CLASS] != CUT]
        if settings.scale:
            return fine
        coarse = self.look(frame, [Window(0, 0, width, height, scale / _COARSER)], settings)
        large = coarse[(coarse[:, CLASS] == PERSON) & (coarse[:, 3] * scale > _TALLEST) & (coarse[:, SCORE] > 0.4)]
        within = intersection(fine[:, None], large) > 0.8 * fine[:, 2:4].prod(1, keepdims=True)
        part = within & (fine[:, None, CLASS] == PERSON) & (fine[:, None, 3] > 0.4 * large[:, 3])
        return np.concatenate([large, fine[~part.any(1)]])

    def look(self, frame: np.ndarray, windows: list[Window], settings: DetectSettings) -> np.ndarray:
        """A device that runs out of memory is given smaller sheets from then on."""
        while True:
            largest = self._largest
            try:
                found = [self._read(frame, sheet, settings) for sheet in pack(windows, largest)]
                return suppress(np.concatenate([NOTHING, *found]), SAME_OBJECT)
            except MemoryError:
                side = SMALLEST_SHEET[0]
                if largest == (side, side):
                    raise
                self._largest = max(largest[0] // 2, side), max(largest[1] // 2, side)

    def _read(self, frame: np.ndarray, sheet: Sheet, settings: DetectSettings) -> np.ndarray:
        pixels = sheet.paint(frame, self.network.step)
        looks = [decode(self.network(pixels), self.network.strides, pixels.shape, settings.min_score)]
        if settings.augment:
            mirrored = decode(self.network(cv2.flip(pixels, 1)), self.network.strides, pixels.shape, settings.min_score)
            mirrored[:, 0] = pixels.shape[1] - mirrored[:, 0] - mirrored[:, 2]
            looks.append(mirrored)
        found = fuse(looks, SAME_OBJECT)
        return sheet.to_frame(found[found[:, SCORE] >= settings.min_score], frame.shape)


_last: dict[tuple[Path, int, str], Detector] = {}


def load_detector(model: Path = STARTER, device: str | None = None, cache: Path | None = None) -> Detector:
    """The last one is kept loaded. `cache` is a folder for the CPU's converted graph, which saves seconds next time."""
    if not model.is_file():
        raise InputError(model, "there is no such model file.")
    key = model, model.stat().st_mtime_ns, choose_device(device)
    if (detector := _last.get(key)) is None:
        _last.clear()
        detector = _last[key] = _load(model, key[2], cache)
    return detector


def _load(model: Path, device: str, cache: Path | None) -> Detector:
    if device == "cpu":
        from touchline.core.detection.cpu import CpuNetwork

        lanes = min(cores(), 3)  # each holds about half a gigabyte on 4K footage
        return Detector(CpuNetwork(model, cache, lanes, cores()), device, lanes)
    from touchline.core.detection.cuda import CudaNetwork

    return Detector(CudaNetwork(model, device), device, min(cores(), 8))
