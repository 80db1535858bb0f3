"""Forecast errors by condition, and the windows behind them."""

from itertools import pairwise

import polars as pl

from touchline.core.metrics.forecast import SCORES

_BANDS = {
    "Speed": ("speed", (1, 2, 4, 6), "m/s", "Not known"),
    "Distance to the ball": ("to_ball", (5, 10, 20, 40), "m", "No ball"),
}
_COLUMNS = {"Sport": "sport", "Team": "team_name", "Role": "role"}
CONDITIONS = (*_COLUMNS, *_BANDS)
_CANDIDATES, _LISTED = 600, 10


def group_of(condition: str) -> pl.Expr:
    """Each row's group under one of `CONDITIONS`. Bands sort from low to high."""
    if condition in _COLUMNS:
        return pl.col(_COLUMNS[condition]).alias("group")
    column, edges, unit, unknown = _BANDS[condition]
    middle = [f"{low} to {high} {unit}" for low, high in pairwise(edges)]
    labels = [f"Under {edges[0]} {unit}", *middle, f"Over {edges[-1]} {unit}", unknown]
    band = pl.sum_horizontal((pl.col(column) >= edge for edge in edges), ignore_nulls=False).fill_null(len(edges) + 1)
    return pl.lit(pl.Series(labels, dtype=pl.Enum(labels))).gather(band).alias("group")


def breakdown(errors: pl.DataFrame, condition: str) -> pl.DataFrame:
    """`SCORES` and the count of forecasts for each group and model."""
    rows = errors.lazy().group_by(group_of(condition), "model").agg(**SCORES, forecasts=pl.len())
    return rows.sort("group").collect().with_columns(pl.col("group", "model").cast(pl.String))


def extreme_windows(errors: pl.DataFrame, worst: bool, apart: dict[str, int]) -> pl.DataFrame:
    """One model's windows by their players' mean final miss, each with the `track` that is most extreme in it.

    Windows of one clip are at least `apart[clip]` frames from each other, since neighbours show the same moment.
    """
    final = pl.col("final")
    telling = pl.col("track").get(final.arg_max() if worst else final.arg_min())
    windows = errors.group_by("clip", "run", "frame").agg(telling, miss=final.mean(), players=pl.len())
    windows = windows.sort("miss", "frame", descending=worst).head(_CANDIDATES)
    kept: list[int] = []
    places = windows.select("clip", "frame").rows()
    for index, (clip, frame) in enumerate(places):
        if all(places[other][0] != clip or abs(places[other][1] - frame) >= apart[clip] for other in kept):
            kept.append(index)
            if len(kept) == _LISTED:
                break
    return windows[kept]
