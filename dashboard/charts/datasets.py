"""The charts of the Datasets page."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
import polars as pl

from touchline.core.metrics.dataset import SIZE_EDGES
from touchline.dashboard.charts.theme import label, series_colour, styled


def size_histogram(counts: Mapping[str, Sequence[int]]) -> go.Figure:
    """Stacked by group. A click gives the group's place and the bin."""
    used = np.flatnonzero(np.sum(list(counts.values()), axis=0))
    bins = np.arange(used[0], used[-1] + 1)
    spans = [f"{SIZE_EDGES[each]:.0f} to {SIZE_EDGES[each + 1]:.0f} px" for each in bins]
    bars = [
        go.Bar(
            x=bins + 0.5,
            y=np.take(values, bins),
            name=label(name),
            customdata=[[place, int(each)] for each in bins],
            hovertext=spans,
            hovertemplate="%{y:,} boxes of %{hovertext}",
            marker_color=series_colour(place),
        )
        for place, (name, values) in enumerate(counts.items())
    ]
    figure = styled(go.Figure(bars), 340, "Box size in pixels (square root of the area)", "Boxes")
    ticks = np.arange(bins[0], bins[-1] + 2, 1 if len(bins) < 10 else 2)
    figure.update_xaxes(tickvals=ticks, ticktext=[f"{SIZE_EDGES[tick]:.0f}" for tick in ticks])
    return figure.update_layout(barmode="stack", bargap=0.08, barcornerradius=0)


def appearance_map(points: pl.DataFrame, colours: Mapping[str, str]) -> go.Figure:
    """`points` has `x`, `y`, `group`, `about` and `row`, which a click gives. `colours` is by group."""
    figure = go.Figure()
    for place, ((group,), part) in enumerate(points.sort("group").group_by("group", maintain_order=True)):
        figure.add_scatter(
            x=part["x"].to_numpy(),
            y=part["y"].to_numpy(),
            name=label(group),
            mode="markers",
            marker={"size": 7, "opacity": 0.8, "color": colours.get(str(group), series_colour(place))},
            selected_marker={"size": 15, "opacity": 1},
            unselected_marker_opacity=0.6,
            customdata=part.select("row").to_numpy(),
            hovertext=[label(text) for text in part["about"]],
            hoverinfo="text",
        )
    styled(figure, 430).update_layout(showlegend=len(figure.data) <= 8)
    return figure.update_xaxes(visible=False).update_yaxes(visible=False)
