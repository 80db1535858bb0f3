"""Charts of single-object benchmarks and of stress tests."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
import polars as pl

from touchline.core.domain import palette
from touchline.core.following import published
from touchline.core.metrics.sot import OVERLAPS, PIXELS, SHARES, Curves
from touchline.core.video.treatment import CLEAR
from touchline.dashboard.charts.theme import clickable_heat_map, label, series_colour, styled, translucent

Groups = Mapping[str, Mapping[str, tuple[int, Curves]]]
"""By tracker and then by label: the number of sequences, and their curves."""

PLOTS = {
    "success": ("AUC", OVERLAPS, "Overlap with the true box above"),
    "precision": ("precision", PIXELS, "Centre error in pixels, at most"),
    "normalized_precision": ("normalized_precision", SHARES, "Centre error in target sizes, at most"),
}
_SYMBOLS = ("circle", "diamond")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")


def threshold_plot(curves: Mapping[str, Curves], plot: str, colours: Mapping[str, str]) -> go.Figure:
    """The legend has each tracker's score in brackets, as papers do."""
    metric, thresholds, axis = PLOTS[plot]
    figure = go.Figure()
    for tracker, own in curves.items():
        figure.add_scatter(
            x=thresholds,
            y=getattr(own, plot),
            name=f"{label(tracker)} [{own.scores()[metric]:.1f}]",
            mode="lines",
            line={"color": colours[tracker], "width": 2.5},
            hovertemplate=f"{label(tracker)}: %{{y:.1f}}% at %{{x:.2~f}}<extra></extra>",
            showlegend=True,
        )
    return styled(figure, 290, axis, "Frames (%)").update_yaxes(range=[0, 102])


def label_heat_map(groups: Groups, labels: Sequence[str], metric: str, chosen: tuple[str, str]) -> go.Figure:
    """Labels down and trackers across, since labels are long and many. A click gives `[label, tracker]` indices.

    The cell of the `chosen` label and tracker is outlined.
    """
    values = np.array([[own[name][1].scores()[metric] for own in groups.values()] for name in labels])
    counts = next(iter(groups.values()))
    text = [[f"{value:.1f}" for value in row] for row in values]
    hover = [[f"{label(tracker)} on {label(name)}: click for the sequences" for tracker in groups] for name in labels]
    # The darkest shades are left unused, since the numbers would be hard to read on them.
    shades = {"zmin": values.min() - 2, "zmax": values.max() + 0.5 * np.ptp(values) + 2}
    rows = [f"{name} · {counts[name][0]}" for name in labels]
    figure = clickable_heat_map(values, rows, list(groups), text, hover, 50 + 28 * max(len(labels), 5), **shades)
    if chosen[0] in labels:
        y, x = labels.index(chosen[0]), list(groups).index(chosen[1])
        outline = {"color": palette.FORECAST, "width": 3}
        figure.add_shape(type="rect", x0=x - 0.5, x1=x + 0.5, y0=y - 0.5, y1=y + 0.5, line=outline)
    return figure.update_xaxes(side="top").update_layout(hoverdistance=500)


def label_radar(groups: Groups, labels: Sequence[str], metric: str, colours: Mapping[str, str]) -> go.Figure:
    around = [*labels, labels[0]]
    figure = go.Figure()
    for tracker, own in groups.items():
        figure.add_scatterpolar(
            r=[own[name][1].scores()[metric] for name in around],
            theta=[label(name).replace(" ", "<br>", len(labels) <= 6) for name in around],
            name=label(tracker),
            line={"color": colours[tracker], "width": 2},
            fill="toself",
            fillcolor=translucent(colours[tracker], 0.07),
            hovertemplate=f"{label(tracker)}, %{{theta}}: %{{r:.1f}}<extra></extra>",
            showlegend=True,
        )
    grid = {"gridcolor": translucent(palette.REFEREE, 0.35), "linecolor": translucent(palette.REFEREE, 0.35)}
    polar = {
        "bgcolor": "rgba(0,0,0,0)",
        "radialaxis": grid | {"range": [0, 100], "tickvals": [25, 50, 75], "showline": False, "tickfont": {"size": 10}},
        "angularaxis": grid | {"direction": "clockwise", "tickfont": {"size": 11}},
    }
    figure = styled(figure, max(330, 50 + 28 * min(len(labels), 14)))
    return figure.update_layout(polar=polar, margin={"l": 110, "r": 110, "t": 64, "b": 36}, legend={"y": 1.1})


def published_bars(own: Mapping[str, float], colours: Mapping[str, str]) -> go.Figure:
    """The published AUCs in grey, with the user's own trackers among them."""
    bars = [
        (row[0], name, palette.REFEREE, f"OP50 {row[1]}, OP75 {row[2]}<br>{row[3]}")
        for name, row in published.SCORES.items()
    ]
    bars += [(auc, f"{label(name)} (here)", colours[name], "Scored here") for name, auc in own.items()]
    values, names, fills, notes = zip(*sorted(bars), strict=True)
    bar = go.Bar(x=values, y=names, orientation="h", marker_color=fills, hovertext=notes, hoverinfo="text")
    bar.update(texttemplate="%{x:.1f}", textposition="outside", cliponaxis=False)
    return styled(go.Figure(bar), 70 + 24 * len(bars), "AUC").update_xaxes(range=[0, 100])


def severity_plot(table: pl.DataFrame, metric: str, title: str) -> go.Figure:
    """A line for each condition, starting from the clear footage. A click gives `[row of the table]`."""
    table = table.with_row_index().drop_nulls(metric)
    conditions = table.filter(pl.col("condition") != CLEAR)["condition"].unique(maintain_order=True)
    figure = go.Figure()
    for dash, enhancement in zip(_DASHES, table["enhancement"].unique(maintain_order=True), strict=False):
        for index, condition in enumerate(conditions if len(conditions) else [CLEAR]):
            line = table.filter(pl.col("condition").is_in([CLEAR, condition]), enhancement=enhancement).sort("severity")
            name = " + ".join(filter(None, [condition.capitalize(), enhancement]))
            figure.add_scatter(
                x=line["severity"].to_list(),
                y=line[metric].to_list(),
                customdata=[[row] for row in line["index"]],
                name=name,
                mode="lines+markers",
                line={"color": series_colour(index), "dash": dash, "width": 2},
                marker={"size": 9, "symbol": _SYMBOLS[index // len(palette.SERIES)]},
                hovertemplate=f"{name} at %{{x}}: %{{y:.1~f}}<extra></extra>",
                legendgroup=condition,
                showlegend=not enhancement,
            )
    figure = styled(figure, 300 + 12 * (len(conditions) // 3), "Simulated severity", title)
    figure.update_xaxes(range=[-0.04, 1.04])
    top = max(4, *table[metric]) if metric == "IDSW" else 100
    return figure.update_yaxes(range=[-0.04 * top, 1.04 * top])
