"""What this machine has to compute with. Imports no framework, so the server may ask."""

import os
import re
import shutil
import subprocess

from touchline.core.domain.errors import TouchlineError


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
    """`cpu` or `cuda:N`: the one wanted if it is there, and by default CUDA where present."""
    if wanted and not re.fullmatch(r"cpu|cuda(:\d+)?", wanted):
        raise TouchlineError(f"There is no device called {wanted}. Choose cpu, cuda or cuda:N.")
    if wanted == "cpu" or (wanted is None and not visible_gpus()):
        return "cpu"
    import torch

    index = int((wanted or "").partition(":")[2] or 0)
    if index < torch.cuda.device_count():
        return f"cuda:{index}"
    if wanted:
        raise TouchlineError(f"PyTorch sees {torch.cuda.device_count()} GPUs here, so {wanted} cannot be used.")
    return "cpu"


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
