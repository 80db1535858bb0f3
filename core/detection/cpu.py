"""The network on the CPU, through OpenVINO, which picks bf16 where the processor has it."""

# ruff: noqa: E402

import os
import re
import subprocess
import sys
import threading
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from filelock import FileLock

# Importing OpenVINO reports to Intel and writes to the home folder, unless its telemetry package is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino as ov

from touchline.core.detection.candidates import Raw
from touchline.core.detection.settings import model_hash
from touchline.core.domain.errors import InputError
from touchline.core.formats.atomic import atomic_path

GRAPH_FILE = "graph.xml"
REFUSED = 3
"""The converter's exit code for a file that is no usable model."""
_MAX_SHAPES = 40
"""A compiled model keeps about 8 MB a lane for each shape of sheet that it has met, so it is then made afresh."""
_GRAPH_VERSION = 3
"""Part of the cache's key: raise it when `Graph` changes."""


class CpuNetwork:
    """Safe to call from `lanes` threads at once. `cache` keeps the converted graph."""

    step = 64

    def __init__(self, path: Path, cache: Path | None, lanes: int, threads: int) -> None:
        core = ov.Core()
        core.set_property({"ENABLE_MMAP": False})  # the user may clear the cache while the model is loaded
        with nullcontext(cache) if cache else TemporaryDirectory() as parent:
            folder = Path(parent) / f"{model_hash(path)}-{_GRAPH_VERSION}-{ov.__version__.split('-')[0]}"
            with FileLock(f"{folder}.lock"):  # a cluster's workers all arrive at once
                if not folder.exists():
                    _convert(path, folder)
            model = core.read_model(folder / GRAPH_FILE)
        self.strides = [int(stride) for stride in model.get_rt_info(["strides"]).astype(str).split()]
        settings: dict[str, object] = {
            "NUM_STREAMS": lanes,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,
        }
        # OpenVINO overlooks this cap when it picks bf16, which is then emulated, several times slower than f32.
        if not re.search("BF16|FP16|AMX|AVX10|ALL|DEFAULT", os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL"), re.IGNORECASE):
            settings["INFERENCE_PRECISION_HINT"] = "f32"
        self._compile = lambda: core.compile_model(model, "CPU", settings)
        self._compiled, self._local = self._compile(), threading.local()
        self.precision = self._compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self._shapes: set[tuple[int, ...]] = set()
        self._lock = threading.Lock()

    def __call__(self, sheet: np.ndarray) -> Raw:
        with self._lock:
            self._shapes.add(sheet.shape)
            if len(self._shapes) > _MAX_SHAPES:
                self._compiled, self._local, self._shapes = self._compile(), threading.local(), {sheet.shape}
            if not hasattr(self._local, "request"):
                self._local.request = self._compiled.create_infer_request()
            request = self._local.request
        return request.infer([sheet], share_inputs=True).to_tuple()


def _convert(path: Path, folder: Path) -> None:
    with atomic_path(folder) as partial:
        partial.mkdir()
        command = [sys.executable, "-P", "-m", "touchline.core.detection.convert", str(path), str(partial)]
        ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if ended.returncode == REFUSED:
            raise InputError(path, ended.stdout.splitlines()[-1])
        if ended.returncode:
            last_words = (ended.stderr.strip().splitlines() or ["the converter was killed"])[-1]
            raise InputError(path, f"the model could not be prepared for the CPU ({last_words[:200]}).")
