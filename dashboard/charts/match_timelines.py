"""Measures over a match's time, one above the other. A click gives the frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
import polars as pl

from touchline.core.domain.clip import Clip, clock
from touchline.dashboard.charts.theme import label, styled

_TARGETS = 100
"""Only a marker can be clicked, and the browser takes its time over each."""
_PANEL_PIXELS = 150
_HEADING_SHARE = 0.24


@dataclass(frozen=True)
class Measure:
    title: str
    meaning: str
    unit: str
    lines: list[tuple[str, str, pl.DataFrame]]
    """Each is a name, a colour and a table of `frame` and `value`."""


def timelines(measures: Sequence[Measure], clip: Clip) -> go.Figure:
    """One figure, since the browser pays for each. A line breaks where play or tracking does."""
    in_minutes = clip.seconds > 300
    traces, axes, headings = [], {}, []
    for place, measure in enumerate(measures):
        number, bottom = str(place + 1 if place else ""), 1 - (place + 1) / len(measures)
        top = bottom + (1 - _HEADING_SHARE) / len(measures)
        axes[f"yaxis{number}"] = {"domain": [bottom, top], "rangemode": "tozero", "title": measure.unit}
        heading = {"text": f"<b>{measure.title}</b>   {measure.meaning}", "showarrow": False, "xanchor": "left"}
        headings.append(heading | {"xref": "paper", "yref": "paper", "x": 0, "y": top, "yanchor": "bottom"})
        for name, colour, table in measure.lines:
            frames, values = _broken(table)
            times = frames / clip.fps / (60 if in_minutes else 1)
            marked = slice(None, None, len(frames) // _TARGETS + 1)
            shared = {"name": label(name), "legendgroup": f"{name}{colour}", "yaxis": f"y{number}"}
            line = {"mode": "lines", "line": {"color": colour, "width": 2}, "hoverinfo": "skip"}
            targets = go.Scatter(
                x=times[marked],
                y=values[marked],
                customdata=frames[marked].tolist(),
                text=[clock(frame / clip.fps) for frame in frames[marked]],
                showlegend=False,
                mode="markers",
                marker={"size": 6, "color": "rgba(0,0,0,0)"},
                hovertemplate=f"%{{text}}<br>%{{y:.1f}} {measure.unit}<extra>{label(name)}</extra>",
                **shared,
            )
            traces += [go.Scatter(x=times, y=values, showlegend=not place, **line, **shared), targets]
    figure = styled(go.Figure(traces), 70 + _PANEL_PIXELS * len(measures), "Minutes" if in_minutes else "Seconds")
    return figure.update_layout(
        axes, annotations=headings, xaxis_anchor=f"y{number}", showlegend=True, hoverdistance=60
    )


def _broken(table: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    frames, values = table["frame"].to_numpy(), table["value"].cast(pl.Float64).to_numpy()
    steps = np.diff(frames)
    breaks = np.flatnonzero(steps > 5 * np.median(steps)) + 1 if len(steps) else steps
    return np.insert(frames, breaks, frames[breaks]), np.insert(values, breaks, np.nan)
