"""Measures over a match's time. A click gives the frame."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from touchline.core.domain.clip import Clip, clock
from touchline.dashboard.charts.theme import label, styled


def timeline(lines: list[tuple[str, str, pl.DataFrame]], clip: Clip, unit: str) -> go.Figure:
    """Each line is a name, a colour and a table of `frame` and `value`. It breaks where play or tracking does."""
    figure = go.Figure()
    in_minutes = clip.seconds > 300
    for name, colour, table in lines:
        frames, values = table["frame"].to_numpy(), table["value"].cast(pl.Float64).to_numpy()
        steps = np.diff(frames)
        breaks = np.flatnonzero(steps > 5 * np.median(steps)) + 1 if len(steps) else steps
        frames, values = np.insert(frames, breaks, frames[breaks]), np.insert(values, breaks, np.nan)
        figure.add_scatter(
            x=frames / clip.fps / (60 if in_minutes else 1),
            y=values,
            customdata=frames.tolist(),
            text=[clock(frame / clip.fps) for frame in frames],
            name=label(name),
            mode="lines+markers",
            marker={"size": 6, "color": "rgba(0,0,0,0)"},
            line={"color": colour, "width": 2},
            hovertemplate=f"%{{text}}<br>%{{y:.1f}} {unit}<extra>{label(name)}</extra>",
        )
    figure = styled(figure, 230, "Minutes" if in_minutes else "Seconds", unit)
    return figure.update_layout(showlegend=True, hoverdistance=60).update_yaxes(rangemode="tozero")
