"""A tracker's kinds of mistake, made on purpose, for measuring the scoring at sizes that no real labels reach."""

import numpy as np
import polars as pl

from touchline.core.domain.tracks import BOX, Tracks


def with_faults(truth: Tracks, seed: int = 0, mean_life: int = 600) -> Tracks:
    """Jittered boxes with gaps and false twins. Each person's ID lasts about `mean_life` frames."""
    random = np.random.default_rng(seed)
    rows = truth.people().table.select("frame", "track", "kind", "team", *BOX).sort("track", "frame")

    def bursts(share: float, length: int) -> np.ndarray:
        return np.repeat(random.random(rows.height // length + 1) < share, length)[: rows.height]

    def jitter(side: str) -> pl.Expr:
        return pl.col(side) * random.normal(0, 0.05, rows.height)

    rows = rows.with_columns(
        left=pl.col("left") + jitter("width"),
        top=pl.col("top") + jitter("height"),
        width=pl.col("width") + jitter("width"),
        height=pl.col("height") + jitter("height"),
        score=random.uniform(0.5, 1, rows.height),
        track=(
            (pl.col("track").diff() != 0).fill_null(True) | pl.lit(random.random(rows.height) < 1 / mean_life)
        ).cum_sum(),
    )
    twins = rows.filter(bursts(0.02, 10)).with_columns(
        left=pl.col("left") + 0.8 * pl.col("width"),
        track=pl.col("track") + rows["track"].max(),
        score=pl.col("score") - 0.3,
    )
    return Tracks.of(pl.concat([rows.filter(~bursts(0.04, 12)), twins]))
