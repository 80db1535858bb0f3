"""What to tell the user about an exception."""

import errno
import sqlite3

from touchline.core.detection import gpu_errors
from touchline.core.domain.errors import TouchlineError


def explain(error: BaseException) -> str | None:
    """A sentence for a failure that the user can act on; None for a bug of ours."""
    if isinstance(error, TouchlineError):
        return str(error)
    no_space = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    # Polars and SQLite report a full disk in words of their own.
    if no_space or any(words in str(error) for words in ("No space left on device", "database or disk is full")):
        return "The disk is full. Free some space, or clear the caches on the Workspace page, and try again."
    if gpu_errors.is_full(error):
        return gpu_errors.FULL
    if gpu_errors.is_fault(error):
        return f"The GPU failed. {gpu_errors.describe(error)} With --device cpu, Touchline does without it."
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Try a shorter time range."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, sqlite3.OperationalError):
        return f"The workspace's catalogue could not be used: {error}."
    return None
