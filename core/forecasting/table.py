"""Forecasts as rows."""

import numpy as np
import polars as pl

from touchline.core.domain.sport import Kind
from touchline.core.forecasting.forecaster import Forecast, ellipse_axes
from touchline.core.forecasting.windows import BALL, PREDICTED, RATE, Windows


def forecast_table(windows: Windows, forecast: Forecast, first_frame: int = 0) -> pl.DataFrame:
    """A row for each node and step. `first_frame` is what the reader calls frame 0."""
    present = window, _ = np.nonzero(windows.observed.present)
    regions = np.full((*forecast.paths.shape[:-1], 3), np.nan) if forecast.regions is None else forecast.regions
    long, short, angle = ellipse_axes(regions[present].reshape(-1, 3))
    steps, side = np.tile(np.arange(1, PREDICTED + 1, dtype=np.int16), len(window)), pl.col("team")
    columns = {
        "from_frame": (windows.frames[window] + first_frame).astype(np.int32).repeat(PREDICTED),
        "track": windows.tracks[present].astype(np.int32).repeat(PREDICTED),
        "team": windows.observed.sides[present].astype(np.int8).repeat(PREDICTED),
        "step": steps,
        "seconds": steps / RATE,
        "x": forecast.paths[present][..., 0].ravel(),
        "y": forecast.paths[present][..., 1].ravel(),
        "region_long": long,
        "region_short": short,
        "region_degrees": np.degrees(angle),
    }
    kind = pl.when(side == BALL).then(pl.lit(Kind.BALL.value)).otherwise(pl.lit(Kind.PLAYER.value))
    table = pl.DataFrame(columns, nan_to_null=True).insert_column(2, kind.alias("kind"))
    return table.with_columns(pl.col(pl.Float64).cast(pl.Float32), team=pl.when(side.is_in([0, 1])).then(side))
