"""The network on an NVIDIA GPU: half precision, with one CUDA graph for each shape of sheet."""

import threading
from pathlib import Path

import numpy as np
import torch

from touchline.core.detection.candidates import Raw
from touchline.core.detection.graph import Graph
from touchline.core.domain.errors import TouchlineError

_WARM_UP_RUNS = 2
_MAX_GRAPHS = 64

_Captured = tuple[torch.cuda.CUDAGraph, torch.Tensor, tuple[torch.Tensor, ...]]


class CudaNetwork:
    """Lanes take turns on the GPU, and decode, cut and describe while another's sheet runs."""

    step = 128
    precision = "f16"

    def __init__(self, path: Path, device: str) -> None:
        graph = Graph(path)
        self.strides = graph.strides
        self._device = torch.device(device)
        try:
            self._graph = graph.to(self._device, torch.float16, memory_format=torch.channels_last)  # type: ignore[call-overload]
        except torch.OutOfMemoryError as error:
            raise TouchlineError(f"The GPU ({device}) has no memory free, even for the model.") from error
        self._captured: dict[tuple[int, ...], _Captured] = {}
        self._turn = threading.Lock()
        # Graphs that share a pool should share a stream, and PyTorch's own belongs to the first GPU that it met.
        self._stream = torch.cuda.Stream(self._device)

    def __call__(self, sheet: np.ndarray) -> Raw:
        """Raises `MemoryError` when the sheet does not fit, so that the caller can try smaller ones."""
        with self._turn, torch.cuda.device(self._device), torch.no_grad():
            try:
                replay, given, answers = self._captured.get(sheet.shape) or self._capture(sheet.shape)
            except torch.OutOfMemoryError as error:
                self._forget()
                raise MemoryError from error
            given.copy_(torch.from_numpy(sheet))
            replay.replay()
            cells, logits, sides = (answer.cpu().numpy() for answer in answers)
        return cells, logits, sides

    def _capture(self, shape: tuple[int, ...]) -> _Captured:
        if len(self._captured) >= _MAX_GRAPHS:
            self._forget()
        given = torch.zeros(shape, dtype=torch.uint8, device=self._device)
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            for _ in range(_WARM_UP_RUNS):
                self._graph(given)
        torch.cuda.current_stream().wait_stream(self._stream)
        # One pool serves every shape: only one graph runs at a time, and its answers are copied out at once.
        pool = next((earlier.pool() for earlier, _, _ in self._captured.values()), None)
        replay = torch.cuda.CUDAGraph()
        with torch.cuda.graph(replay, pool=pool, stream=self._stream, capture_error_mode="thread_local"):
            answers = self._graph(given)
        self._captured[shape] = replay, given, answers
        return self._captured[shape]

    def _forget(self) -> None:
        self._captured.clear()
        torch.cuda.empty_cache()
