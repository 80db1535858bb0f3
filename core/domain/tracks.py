"""The one table: labels, detections, tracker output and providers' data are all `Tracks`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from touchline.core.domain.sport import PEOPLE, Kind

NO_TRACK = -1
BOX = ("left", "top", "width", "height")
KIND = pl.Enum([kind.value for kind in Kind])
SCHEMA = pl.Schema(
    {
        "frame": pl.Int32(),  # from 0
        "track": pl.Int32(),  # NO_TRACK on a detection
        "kind": KIND,
        "team": pl.Int8(),  # 0, 1 or null
        **{name: pl.Float64() for name in BOX},  # source pixels; null without video
        "score": pl.Float32(),
        **{name: pl.Float32() for name in "xyz"},  # metres, on the axes of `Pitch`; null where unknown
        "filled": pl.Boolean(),  # interpolated, not observed
        "visibility": pl.Float32(),
        "ignore": pl.Boolean(),  # a label that is not scored
        "distractor": pl.Boolean(),  # an ignored label that also excuses the prediction on it
    }
)
_DEFAULTS = {"track": NO_TRACK, "kind": Kind.PLAYER.value, "filled": False, "ignore": False, "distractor": False}


@dataclass(frozen=True, eq=False)
class Tracks:
    """A Polars frame with exactly `SCHEMA`, sorted by frame. Build one with `Tracks.of`."""

    table: pl.DataFrame

    def __post_init__(self) -> None:
        if self.table.schema != SCHEMA:
            raise ValueError(f"Expected the columns {SCHEMA}, got {self.table.schema}. Use Tracks.of.")

    @classmethod
    def of(cls, table: pl.DataFrame | None = None, **columns: Any) -> Self:
        """From any of the schema's columns: the rest take defaults, others are dropped, and NaN becomes null.

        Rows of one frame keep their order.
        """
        given = pl.DataFrame(columns) if table is None else table
        absent = [pl.lit(_DEFAULTS.get(name)).alias(name) for name in SCHEMA if name not in given.columns]
        whole = given.with_columns(absent).select(pl.col(name).cast(dtype) for name, dtype in SCHEMA.items())
        whole = whole.with_columns(pl.col(pl.Float32, pl.Float64).fill_nan(None))
        return cls(whole if whole["frame"].is_sorted() else whole.sort("frame", maintain_order=True))

    @classmethod
    def empty(cls) -> Self:
        return cls(pl.DataFrame(schema=SCHEMA))

    @classmethod
    def concat(cls, parts: Iterable["Tracks"]) -> Self:
        return cls.of(pl.concat([cls.empty().table, *(part.table for part in parts)], rechunk=True))

    def __len__(self) -> int:
        return self.table.height

    @property
    def frame_count(self) -> int:
        """One past the last frame that has a row."""
        return self.table["frame"][-1] + 1 if len(self) else 0

    @property
    def has_boxes(self) -> bool:
        return self.table["left"].null_count() < len(self)

    @property
    def has_positions(self) -> bool:
        return self.table["x"].null_count() < len(self)

    def boxes(self) -> np.ndarray:
        """Rows of left, top, width, height."""
        return self.table.select(BOX).to_numpy(order="c")

    def ids(self) -> list[int]:
        return self.table["track"].unique().sort().to_list()

    def where(self, *conditions: pl.Expr) -> Self:
        return type(self)(self.table.filter(*conditions))

    def between(self, start: int, stop: int) -> Self:
        """Frames `start` up to but excluding `stop`, without a copy."""
        first, last = self.table["frame"].search_sorted(pl.Series([start, stop], dtype=pl.Int32), side="left")
        return type(self)(self.table.slice(first, max(0, last - first)))

    def of_kinds(self, kinds: Iterable[Kind]) -> Self:
        return self.where(pl.col("kind").is_in([kind.value for kind in kinds]))

    def people(self) -> Self:
        return self.of_kinds(PEOPLE)

    def with_columns(self, *expressions: pl.Expr | pl.Series, **named: pl.Expr | pl.Series) -> Self:
        return self.of(self.table.with_columns(*expressions, **named))
