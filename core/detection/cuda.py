"""The network on an NVIDIA GPU: half precision, with one CUDA graph for each shape of sheet."""

import threading
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit

from touchline.core.detection.candidates import Raw
from touchline.core.detection.devices import device_log
from touchline.core.detection.gpu_errors import GpuFullError, describe, is_full
from touchline.core.detection.graph import Graph

_WARM_UP_RUNS = 2
_MAX_GRAPHS = 64
_COMPARED = 50
"""The best candidates, which rounding cannot push off the list."""
_SCORE_TOLERANCE = 0.05
_BOX_LOGIT_TOLERANCE = 0.5

_Captured = tuple[torch.cuda.CUDAGraph, torch.Tensor, tuple[torch.Tensor, ...]]


class CudaNetwork:
    """Lanes take turns on the GPU, and decode, cut and describe while another's sheet runs."""

    step = 128
    precision = "f16"

    def __init__(self, path: Path, device: str, capture: bool = True) -> None:
        graph = Graph(path)
        self.strides = graph.strides
        self._device = torch.device(device)
        self._graph = graph.to(self._device, torch.float16, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._capturing = capture
        self._captured: dict[tuple[int, ...], _Captured] = {}
        self._turn = threading.Lock()
        # Graphs that share a pool should share a stream, and PyTorch's own belongs to the first GPU that it met.
        self._stream = torch.cuda.Stream(self._device)

    def __call__(self, sheet: np.ndarray) -> Raw:
        """Raises a `MemoryError` when the sheet does not fit, so that the caller can try smaller ones."""
        with self._turn, torch.cuda.device(self._device), torch.no_grad():
            try:
                return self._run(torch.from_numpy(sheet))
            except RuntimeError as error:
                if not is_full(error):
                    raise
                self._forget()
                raise GpuFullError from error

    def _run(self, sheet: torch.Tensor) -> Raw:
        if self._capturing and sheet.shape not in self._captured:
            self._capture(sheet)
        if not self._capturing:
            return _fetched(self._graph(sheet.to(self._device)))
        replay, given, answers = self._captured[sheet.shape]
        given.copy_(sheet)
        replay.replay()
        return _fetched(answers)

    def _capture(self, sheet: torch.Tensor) -> None:
        """Where that fails, the network runs eagerly from then on."""
        if len(self._captured) >= _MAX_GRAPHS:
            self._forget()
        # One pool serves every shape: only one graph runs at a time, and its answers are copied out at once.
        pool = next((earlier.pool() for earlier, _, _ in self._captured.values()), None)
        given = sheet.to(self._device, copy=True)
        self._stream.wait_stream(torch.cuda.current_stream())
        # Around the capture too, which does not leave its stream when it fails.
        with torch.cuda.stream(self._stream):
            for _ in range(_WARM_UP_RUNS):
                expected = _fetched(self._graph(given))
            try:
                replay = torch.cuda.CUDAGraph()
                with torch.cuda.graph(replay, pool=pool, stream=self._stream, capture_error_mode="thread_local"):
                    answers = self._graph(given)
                replay.replay()
                if not answers_agree(_fetched(answers), expected):
                    raise RuntimeError("A replay gave another answer.")
            except RuntimeError as error:
                if is_full(error):
                    raise
                self._capturing = False
                self._captured.clear()
                device_log.warning("The GPU runs without CUDA graphs, which is slower. %s", describe(error))
            else:
                self._captured[sheet.shape] = replay, given, answers

    def _forget(self) -> None:
        self._captured.clear()
        torch.cuda.empty_cache()


def answers_agree(answer: Raw, expected: Raw) -> bool:
    """To within half precision. Not where either holds NaN."""
    (cells, logits, sides), (expected_cells, expected_logits, expected_sides) = answer, expected
    best = expected_cells[:_COMPARED]
    common, found, wanted = np.intersect1d(cells, best, return_indices=True)
    return (
        len(common) == len(best)
        and np.allclose(expit(logits[found]), expit(expected_logits[wanted]), rtol=0, atol=_SCORE_TOLERANCE)
        and np.allclose(sides[found], expected_sides[wanted], rtol=0, atol=_BOX_LOGIT_TOLERANCE)
    )


def _fetched(answers: tuple[torch.Tensor, ...]) -> Raw:
    cells, logits, sides = (answer.cpu().numpy() for answer in answers)
    return cells, logits, sides
