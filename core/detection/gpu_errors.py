"""PyTorch's failures on a GPU, told by their words: most are plain `RuntimeError`s, and the server imports no torch."""

import re

from touchline.core.domain.errors import TouchlineError

FULL = "The GPU's memory is full. Other programs may be using it: nvidia-smi lists them."
_FULL_WORDS = re.compile(r"CUDA .*out of memory|CU(BLAS|DNN)_STATUS_\w*ALLOC\w*_FAILED")
_FAULT_WORDS = re.compile(r"CUDA (driver )?error|cuDNN error|unable to find an engine|outside graph capture")
_CURES = {
    "driver on your system is too old": "Update the NVIDIA driver, or install a PyTorch built for an older CUDA.",
    "no kernel image": "Install a PyTorch that was built for this GPU, such as one for an older CUDA.",
    "unable to find an engine": "This PyTorch may not have been built for this GPU.",
}


class GpuFullError(TouchlineError, MemoryError):
    def __str__(self) -> str:
        return FULL


def is_full(error: BaseException) -> bool:
    return isinstance(error, GpuFullError) or (isinstance(error, RuntimeError) and bool(_FULL_WORDS.search(str(error))))


def is_fault(error: BaseException) -> bool:
    """After one, the process may never be able to use its GPU again."""
    return isinstance(error, RuntimeError) and bool(_FAULT_WORDS.search(str(error))) and not is_full(error)


def describe(error: BaseException) -> str:
    """The error's first sentence, and its cure where that is known. The rest is advice for PyTorch's developers."""
    if is_full(error):
        return FULL
    first = re.split(r"\.\s|\n", str(error).strip())[0].rstrip(".")[:200] or type(error).__name__
    return " ".join([f"{first}.", *(cure for words, cure in _CURES.items() if words in str(error))])
