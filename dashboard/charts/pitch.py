"""A pitch to draw on in Plotly. As everywhere, y points down."""

import numpy as np
import plotly.graph_objects as go

from touchline.core.domain import palette
from touchline.core.domain.pitch import Pitch
from touchline.dashboard.charts.theme import styled


def pitch_figure(pitch: Pitch, height: int = 420) -> go.Figure:
    lines = np.vstack([np.vstack([line, (np.nan, np.nan)]) for line in pitch.markings()])
    margin = 0.04 * pitch.length
    x, y = pitch.length / 2 + margin, pitch.width / 2 + margin
    markings = go.Scatter(
        x=lines[:, 0],
        y=lines[:, 1],
        mode="lines",
        line={"color": palette.PITCH_LINES, "width": 1.2},
        hoverinfo="skip",
        showlegend=False,
    )
    figure = styled(go.Figure(markings), height)
    figure.add_shape(
        type="rect", x0=-x, y0=-y, x1=x, y1=y, fillcolor=palette.PITCH_SURFACE, line_width=0, layer="below"
    )
    figure.update_xaxes(range=[-x, x], visible=False, constrain="domain")
    return figure.update_yaxes(range=[y, -y], visible=False, scaleanchor="x", constrain="domain")
