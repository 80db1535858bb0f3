"""What this machine has to compute with. Imports no framework, so the server may ask."""

import logging
import os
import re
import shutil
import subprocess

from touchline.core.detection.gpu_errors import FULL, describe
from touchline.core.domain.errors import TouchlineError

device_log = logging.getLogger(__name__)
"""A warning says why work is slower than the machine allows. A lesser message says that it no longer is."""
_problems: dict[str, str] = {}
"""By GPU that has been checked, why it cannot be used; empty for a sound one."""


def visible_gpus() -> list[str]:
    """Asked of the driver, since importing torch would hold up the server's start."""
    if not shutil.which("nvidia-smi"):
        return []
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in chosen.split(",") if gpu not in ("", "-1")]
    listing = subprocess.run(
        ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"], capture_output=True, text=True
    )
    return listing.stdout.split() if listing.returncode == 0 else []


def choose_device(wanted: str | None = None) -> str:
    """`cpu` or `cuda:N`: the one wanted if it works. By default a GPU that works, or else the CPU with the reason."""
    gpu = _gpu_index(wanted or "cuda")
    gpus_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if gpu is None or (not wanted and (gpus_hidden or not shutil.which("nvidia-smi"))):
        return "cpu"
    device = f"cuda:{gpu}"
    earlier = _problems.get(device)
    if earlier in (None, FULL):  # another program may have ended since
        _problems[device] = _problem(device)
    problem = _problems[device]
    if problem and wanted:
        raise TouchlineError(f"{wanted} cannot be used. {problem} Choose another --device, such as cpu.")
    if problem and problem != earlier:
        device_log.warning("The GPU cannot be used, so the work runs on the CPU, which is slower. %s", problem)
    elif earlier and not problem:
        device_log.info("The GPU is in use again.")
    return "cpu" if problem else device


def keep_to_device(wanted: str) -> None:
    """Hide the other GPUs from this process and from those that it starts. `cuda` keeps them all."""
    gpu = _gpu_index(wanted)
    if gpu is None:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    elif gpu >= len(gpus := visible_gpus()):
        raise TouchlineError(f"{wanted} cannot be used: the number of GPUs here is {len(gpus)}.")
    elif wanted != "cuda":
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[gpu]


def _gpu_index(device: str) -> int | None:
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise TouchlineError(f"There is no device called {device}. Choose cpu, cuda or cuda:N.")
    return None if device == "cpu" else int(device.partition(":")[2] or 0)


def _problem(device: str) -> str:
    try:
        from touchline.core.detection.gpu_check import check_gpu

        check_gpu(device)
    except Exception as error:  # a broken build, an old driver and a missing kernel are unrelated types
        return describe(error)
    return ""


def has_bfloat16(device: str) -> bool:
    """Whether the hardware computes in it. Emulating it is slower than float32."""
    import torch

    if device == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    with torch.cuda.device(device):
        return torch.cuda.is_bf16_supported(including_emulation=False)


def cores() -> int:
    """The cores that this process may use. OMP_NUM_THREADS lowers it, as it does for the libraries."""
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(present, int(asked))) if asked.isdecimal() else present
