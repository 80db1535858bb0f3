"""Forecast errors in metres. As in TeamTrack, RMSE is per coordinate; ADE and FDE are distances."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.sport import Sport
from touchline.core.forecasting.forecaster import Forecast, Forecaster
from touchline.core.forecasting.windows import BALL, PREDICTED, RATE, Play, Windows

SCORES = {
    "RMSE@1": (pl.col("first").cast(pl.Float64).pow(2).mean() / 2).sqrt(),
    "RMSE@144": (pl.col("final").cast(pl.Float64).pow(2).mean() / 2).sqrt(),
    "ADE": pl.col("average").cast(pl.Float64).mean(),
    "FDE": pl.col("final").cast(pl.Float64).mean(),
    "coverage": pl.col("inside").mean() * 100,
}
"""Over rows of `ForecastErrors.table`. Coverage is the share of final positions inside the 80% region, in percent."""
PAPER = {
    Sport.SOCCER: {"constant-velocity": (0.04, 7.99), "lstm": (0.02, 6.50)},
    Sport.BASKETBALL: {"constant-velocity": (0.06, 7.68), "lstm": (0.04, 5.19)},
    Sport.HANDBALL: {"constant-velocity": (0.04, 6.08), "lstm": (0.02, 4.07)},
}
"""RMSE@1 and RMSE@144 from Table 4 of TeamTrack (Scott et al., 2024)."""
_SPEED_STEPS = 10


@dataclass(frozen=True, eq=False)
class ForecastErrors:
    table: pl.DataFrame
    """A row for each player in each window: `frame`, `track`, `team`, `speed` and distance `to_ball` at the present,
    the `first`, `average` and `final` miss, and whether the last was `inside` the region."""
    by_step: np.ndarray
    """Two rows over the 144 steps: the sum of squared distances, and how many there were."""

    @classmethod
    def of(cls, windows: Windows, forecast: Forecast, throughout: bool = True) -> Self:
        past, sides = windows.observed.past, windows.observed.sides
        scored = window, _ = np.nonzero(windows.scored(throughout))
        misses = forecast.paths[scored] - windows.future[scored]
        distances = np.hypot(misses[..., 0], misses[..., 1])
        ends = Forecast(forecast.paths[:, :, -1], None if forecast.regions is None else forecast.regions[:, :, -1])
        now = past[:, :, -1]
        ball = np.fmax.reduce(np.where((sides == BALL)[..., None], now, np.nan), axis=1)
        table = pl.DataFrame(
            {
                "frame": windows.frames[window].astype(np.int32),
                "track": windows.tracks[scored].astype(np.int32),
                "team": sides[scored].astype(np.int8),
                "speed": np.linalg.norm(now - past[:, :, -1 - _SPEED_STEPS], axis=-1)[scored] * (RATE / _SPEED_STEPS),
                "to_ball": np.linalg.norm(now[scored] - ball[window], axis=-1),
                "first": distances[:, 0],
                "average": np.nanmean(distances, axis=1),
                "final": distances[:, -1],
                "inside": ends.reach(windows.future[:, :, -1])[scored],
            },
            nan_to_null=True,
        )
        by_step = np.stack([np.nansum(distances**2, axis=0, dtype=float), np.isfinite(distances).sum(axis=0)])
        return cls(table.with_columns(pl.col("inside") <= 1), by_step)

    @classmethod
    def concat(cls, parts: Iterable["ForecastErrors"]) -> Self:
        parts = list(parts)
        table = pl.concat([part.table for part in parts], rechunk=True) if parts else pl.DataFrame()
        return cls(table, sum((part.by_step for part in parts), np.zeros((2, PREDICTED))))

    def scores(self) -> dict[str, float]:
        """Coverage is left out for a model that has no regions."""
        return {
            name: value for name, value in self.table.select(**SCORES).row(0, named=True).items() if value is not None
        }


def rmse_by_step(sums: np.ndarray) -> np.ndarray:
    """From `ForecastErrors.by_step`."""
    return np.sqrt(sums[0] / np.maximum(sums[1], 1) / 2)


def score_play(
    play: Play,
    moments: np.ndarray,
    forecasters: Mapping[str, Forecaster],
    throughout: bool = True,
    progress: Progress = silent,
) -> dict[str, ForecastErrors]:
    """Every forecaster on the same windows. Empty where no player can be scored."""
    parts: dict[str, list[ForecastErrors]] = {}
    for windows in play.batches(moments):
        progress(np.searchsorted(moments, windows.frames[0]) / len(moments), "Forecasting")
        if windows.scored(throughout).any():
            for name, forecaster in forecasters.items():
                parts.setdefault(name, []).append(
                    ForecastErrors.of(windows, forecaster.forecast(windows.observed), throughout)
                )
    return {name: ForecastErrors.concat(errors) for name, errors in parts.items()}
