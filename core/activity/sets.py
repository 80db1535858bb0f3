"""A collection of windows, whatever it comes from. Positions and frames are read only when they are asked for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from touchline.core.domain.actions import Definitions
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.windows import Windows

_HELD_OUT = 0.15


@dataclass(frozen=True, eq=False)
class WindowSet:
    name: str
    definitions: Definitions
    simulated: bool
    items: pl.DataFrame
    """`gar.ITEM_SCHEMA`, and what else the readers need."""
    read_positions: Callable[[pl.DataFrame], Windows]
    read_frames: Callable[[pl.DataFrame], np.ndarray]

    def __len__(self) -> int:
        return len(self.items)

    def positions(self, rows: np.ndarray) -> Windows:
        return self.read_positions(self.items[rows])

    def frames(self, rows: np.ndarray) -> np.ndarray:
        """Uint8 (window, sample, y, x, RGB)."""
        return self.read_frames(self.items[rows])

    def where(self, *conditions: pl.Expr) -> Self:
        return replace(self, items=self.items.filter(*conditions))

    def with_input(self, pixels: bool) -> Self:
        """The windows that a model of that kind can read."""
        usable = self.where(pl.col("has_frames" if pixels else "has_positions"))
        if not len(usable):
            wanted, other = ("video", "positions") if pixels else ("positions", "pixels")
            raise TouchlineError(f"{self.name} has no windows with {wanted}. Choose a {other} model.")
        return usable

    def held_out(self) -> tuple[Self, Self]:
        """The rest, and the last share of the matches; of a single match its end, since neighbours overlap."""
        matches = self.items["match"].unique(maintain_order=True)
        if len(matches) > 1:
            last = pl.col("match").is_in(matches.tail(max(1, round(_HELD_OUT * len(matches)))).implode())
        else:
            last = pl.int_range(pl.len()) >= (1 - _HELD_OUT) * pl.len()
        return self.where(~last), self.where(last)

    def batches(self, size: int, progress: Progress = silent, stage: str = "") -> Iterator[np.ndarray]:
        for start in range(0, len(self), size):
            progress(start / len(self), stage)
            yield np.arange(start, min(start + size, len(self)))

    def all_positions(self, progress: Progress = silent) -> Windows:
        """4.4 kB a window."""
        return Windows.concat([self.positions(rows) for rows in self.batches(500, progress, "Reading the windows")])
