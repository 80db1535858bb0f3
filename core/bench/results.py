"""What a benchmark reports."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Results:
    title: str
    rows: Mapping[str, Mapping[str, float | int | str | None]]
    """By row name, then by column name."""
    notes: tuple[str, ...] = ()


def timed(work: Callable[[], Value]) -> tuple[Value, float]:
    """What `work` returns, and the seconds that it took."""
    start = time.perf_counter()
    value = work()
    return value, time.perf_counter() - start
