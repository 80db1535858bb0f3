"""Forecast errors as charts, and one forecast as shapes for the player."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go
import polars as pl

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip
from touchline.core.forecasting.forecaster import Forecast, ellipse_axes
from touchline.core.forecasting.windows import BALL, PREDICTED, RATE, Windows, frames_per_step
from touchline.dashboard.charts.theme import label, series_colour, styled
from touchline.dashboard.player import Shape

MODEL_NAMES = {"constant-velocity": "Constant velocity", "lstm": "LSTM", "team": "Team", "own": "Your model"}
_EVERY = 4
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 37))


def horizon_figure(rmse: Mapping[str, np.ndarray]) -> go.Figure:
    """A click gives `[model]`."""
    seconds, figure = np.arange(1, PREDICTED + 1) / RATE, go.Figure()
    for index, (model, name) in enumerate(MODEL_NAMES.items()):
        if model in rmse:
            figure.add_scatter(
                x=seconds,
                y=rmse[model],
                name=name,
                mode="lines+markers",
                marker={"opacity": 0},
                line={"color": series_colour(index), "width": 2.5},
                customdata=[[model]] * PREDICTED,
                hovertemplate=f"{name}: %{{y:.2f}} m at %{{x:.1f}} s<extra></extra>",
            )
    return styled(figure, 300, "Seconds ahead", "RMSE (m)").update_yaxes(rangemode="tozero")


def breakdown_figure(table: pl.DataFrame, score: str) -> go.Figure:
    """A click gives `[model, group]`."""
    figure = go.Figure()
    for index, (model, name) in enumerate(MODEL_NAMES.items()):
        if len(rows := table.filter(model=model)):
            figure.add_bar(
                x=[label(group) for group in rows["group"]],
                y=rows[score].to_list(),
                name=name,
                marker_color=series_colour(index),
                customdata=[[model, group, count] for group, count in rows.select("group", "forecasts").rows()],
                hovertemplate=f"{name}: %{{y:.3g}} m over %{{customdata[2]:,}} forecasts<extra></extra>",
            )
    return styled(figure, 300, y=f"{score} (m)").update_xaxes(type="category").update_layout(bargap=0.35)


def horizon_frames(clip: Clip, steps: int = PREDICTED) -> int:
    return round(steps * frames_per_step(clip.fps))


def forecast_shapes(
    clip: Clip, windows: Windows, forecast: Forecast, selected: int | None = None, steps: int = PREDICTED
) -> list[Shape]:
    """The first window: each player's past, forecast, region and true path. The ball's only when it is selected."""
    frame, observed = int(windows.frames[0]), windows.observed
    end = frame + horizon_frames(clip, steps)
    shown, shapes = (frame, end + 1), []
    for node in np.flatnonzero(observed.present[0]):
        track, side = int(windows.tracks[0, node]), observed.sides[0, node]
        if side == BALL and track != selected:
            continue
        colour = palette.BALL if side == BALL else clip.teams[side].colour if side >= 0 else palette.NO_TEAM
        past = observed.past[0, node]
        now = past[np.isfinite(past[:, 0])][-1]
        ahead, real = (np.vstack([now, path[0, node, :steps]])[::_EVERY] for path in (forecast.paths, windows.future))
        width = 2.6 if track == selected else 1.6
        if forecast.regions is not None and selected in (None, track):
            for step in (steps // 3, 2 * steps // 3, steps) if track == selected else (steps,):
                edge = _ellipse(forecast.paths[0, node, step - 1], forecast.regions[0, node, step - 1])
                opacity = 0.16 if track == selected else 0.05
                shapes.append(Shape(edge, "polygon", opacity=opacity, frames=shown, group="80% region", track=track))
        behind = past[::-_EVERY]
        shapes += [
            Shape(behind, colour=colour, width=width, frames=shown, group="Past", track=track),
            Shape(real, colour=palette.TRUTH, width=width - 0.4, dashed=True, frames=shown, group="Real", track=track),
            Shape(ahead, width=width, frames=shown, travel=(frame, end), group="Forecast", track=track),
        ]
    return shapes


def _ellipse(centre: np.ndarray, region: np.ndarray) -> np.ndarray:
    long, short, angle = ellipse_axes(region)
    edge = (long * _CIRCLE.real + 1j * short * _CIRCLE.imag) * np.exp(1j * angle)
    return centre + np.column_stack([edge.real, edge.imag])
