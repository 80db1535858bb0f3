"""The look that all Plotly figures share. Text and grid colours are left to Streamlit, which knows light from dark."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from touchline.core.domain import palette

SEQUENTIAL = [[0.0, "rgba(0,135,106,0.06)"], [1.0, "rgba(0,135,106,0.85)"]]
"""Translucent, so that it suits either background and the page's own text colour stays readable on it."""


def label(text: object) -> str:
    """Users' text, made safe for Plotly, which reads some HTML and fills `%{...}` in templates."""
    return html.escape(str(text), quote=False).replace("%{", "%\u2060{")


def series_colour(index: int) -> str:
    return palette.SERIES[index % len(palette.SERIES)]


def translucent(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*palette.rgb(colour), opacity)


def styled(figure: go.Figure, height: int = 340, x: str | None = None, y: str | None = None) -> go.Figure:
    """Tight margins, the legend on top, and axis titles `x` and `y`."""
    figure.update_layout(
        height=height,
        margin={"l": 8, "r": 12, "t": 28, "b": 8},
        legend={"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom", "title": None},
        colorway=palette.SERIES,
        hovermode="closest",
        dragmode=False,
        barcornerradius=3,
    )
    figure.update_xaxes(title=x, automargin=True)
    return figure.update_yaxes(title=y, automargin=True)


def clickable_heat_map(
    values: np.ndarray,
    rows: Sequence[str],
    columns: Sequence[str],
    text: Sequence[Sequence[str]],
    hover: Sequence[Sequence[str]] | None = None,
    height: int = 420,
    **heat_map: Any,
) -> go.Figure:
    """A click gives `[row, column]`. Heat map cells cannot be selected, so invisible markers lie over them."""
    heat_map = {"colorscale": SEQUENTIAL, "showscale": False, "xgap": 2, "ygap": 2} | heat_map
    down, across = (indices.ravel().tolist() for indices in np.indices(np.shape(values)))
    cells = list(zip(down, across, strict=True))
    targets = go.Scatter(
        x=across,
        y=down,
        mode="markers+text",
        text=[text[row][column] for row, column in cells],
        hovertext=[(hover or text)[row][column] for row, column in cells],
        hoverinfo="text",
        customdata=cells,
        marker={"size": min(48, 0.8 * height / max(len(rows), 1)), "symbol": "square", "color": "rgba(0,0,0,0)"},
        showlegend=False,
    )
    figure = styled(go.Figure([go.Heatmap(z=values, hoverinfo="skip", **heat_map), targets]), height)
    axis = {"showgrid": False, "zeroline": False, "fixedrange": True}
    figure.update_xaxes(
        axis, tickvals=list(range(len(columns))), ticktext=[label(c) for c in columns], range=[-0.5, len(columns) - 0.5]
    )
    figure.update_yaxes(
        axis, tickvals=list(range(len(rows))), ticktext=[label(r) for r in rows], range=[len(rows) - 0.5, -0.5]
    )
    return figure.update_layout(hoverdistance=60)
