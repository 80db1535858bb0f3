"""What a benchmark reports."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

Value = TypeVar("Value")
Cell = float | int | str | None
Row = dict[str, Cell]


@dataclass(frozen=True)
class Results:
    title: str
    rows: Mapping[str, Mapping[str, Cell]]
    """By row name, then by column name."""
    notes: tuple[str, ...] = ()


def not_measured(title: str, needs: str) -> Results:
    return Results(title, {}, (f"Not measured: it needs {needs} in the data folder.",))


def timed(work: Callable[[], Value]) -> tuple[Value, float]:
    """What `work` returns, and the seconds that it took."""
    start = time.perf_counter()
    value = work()
    return value, time.perf_counter() - start
