"""Figures for the Activities page. A click gives a mark's `customdata`."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
import polars as pl

from touchline.core.domain import palette
from touchline.core.domain.actions import ACTIONS, Definitions
from touchline.core.domain.windows import OFFSETS
from touchline.core.metrics.classification import ClassScores
from touchline.dashboard.charts.theme import clickable_heat_map, label, series_colour, styled, translucent

_MUTED = palette.OUTCOMES["ignored"]
_LEAST_SHOWN = 0.02
_GUTTER = 0.14


def confusion_figure(
    scores: ClassScores, definitions: Definitions, by_row: bool, chosen: tuple[str, str] | None
) -> go.Figure:
    """Colour always follows the share of the row, since PASS would drown the other classes."""
    counts = scores.confusion
    shares = 100 * counts / np.maximum(scores.support, 1)[:, None]

    def text(row: int, column: int) -> str:
        if not counts[row, column]:
            return ""
        share = shares[row, column]
        return f"{counts[row, column]:,}" if not by_row else f"{share:.0f}%" if share >= 0.5 else "&lt;1%"

    def hover(row: int, column: int) -> str:
        true, predicted = ACTIONS[row], ACTIONS[column]
        verb = "recognised" if row == column else f"taken for {predicted}"
        meanings = "<br>".join(_meaning(action, definitions) for action in dict.fromkeys([true, predicted]))
        return f"<b>{true} {verb}</b><br>{counts[row, column]:,} of {scores.support[row]:,} windows<br><br>{meanings}"

    cells = range(len(ACTIONS))
    texts, hovers = ([[words(row, column) for column in cells] for row in cells] for words in (text, hover))
    wrong, right = palette.OUTCOMES["false"], palette.OUTCOMES["match"]
    scale = [[0, translucent(wrong, 0.85)], [0.5, translucent(_MUTED, 0.09)], [1, translucent(right, 0.7)]]
    signed = np.sqrt(shares / 100) * (2 * np.eye(len(ACTIONS)) - 1)
    figure = clickable_heat_map(signed, ACTIONS, ACTIONS, texts, hovers, 500, colorscale=scale, zmin=-1, zmax=1)
    if chosen:
        row, column = map(ACTIONS.index, chosen)
        outline = {"color": series_colour(0), "width": 3}
        figure.add_shape(type="rect", x0=column - 0.5, x1=column + 0.5, y0=row - 0.5, y1=row + 0.5, line=outline)
    figure.update_xaxes(title="Predicted", tickangle=-40)
    return figure.update_yaxes(title="True").update_layout(margin_t=4, hoverlabel_align="left")


def recall_figure(models: Mapping[str, ClassScores], series: Sequence[int], definitions: Definitions) -> go.Figure:
    """Each model's recall by class, with its interval. A click gives the class and the model's place."""
    figure = go.Figure()
    for place, (name, scores) in enumerate(models.items()):
        classes = scores.by_class().filter(pl.col("support") > 0)
        actions, recall = classes["action"].to_list(), classes["recall"]
        figure.add_bar(
            y=actions,
            x=recall,
            name=label(name),
            orientation="h",
            marker_color=series_colour(series[place]),
            error_x={"array": classes["recall_high"] - recall, "arrayminus": recall - classes["recall_low"]}
            | {"color": _MUTED, "thickness": 1.2, "width": 2},
            customdata=[[action, place] for action in actions],
            hovertext=[
                f"<b>{value:.1f}% of {support:,}</b><br>{_meaning(action, definitions)}"
                for action, value, support in classes.select("action", "recall", "support").rows()
            ],
            hoverinfo="text",
        )
    styled(figure, 470, x="Recall (%)").update_xaxes(range=[0, 101])
    return figure.update_yaxes(autorange="reversed")


def probability_figure(models: Mapping[str, np.ndarray], truth: str | None, definitions: Definitions) -> go.Figure:
    """The classes to which any model gives some belief, and the true one."""
    highest = np.nan_to_num(np.array(list(models.values()))).max(axis=0)
    shown = [int(i) for i in np.argsort(-highest) if highest[i] >= _LEAST_SHOWN or ACTIONS[i] == truth]
    names = [f"<b>{ACTIONS[i]} (true)</b>" if ACTIONS[i] == truth else ACTIONS[i] for i in shown]
    meanings = [_meaning(ACTIONS[i], definitions) for i in shown]
    figure = go.Figure()
    for place, (name, shares) in enumerate(models.items()):
        values = 100 * shares[shown]
        texts = [f"{value:.0f}%" if value >= 0.5 else "" for value in values]
        figure.add_bar(x=names, y=values, name=label(name), marker_color=series_colour(place), text=texts)
    figure.update_traces(
        textposition="outside", cliponaxis=False, hovertext=meanings, hoverinfo="text", showlegend=True
    )
    return styled(figure, 200, y="Probability (%)").update_yaxes(range=[0, 115], tickvals=[0, 50, 100])


def measure_figure(groups: Mapping[str, pl.DataFrame], measure: str) -> go.Figure:
    """A box and its windows for each group. A click gives the group's name and the window's ID."""
    figure = go.Figure()
    for place, (name, group) in enumerate(groups.items()):
        known, colour = group.drop_nulls(measure), _group_colour(place)
        figure.add_box(
            x=known[measure], y0=place, orientation="h", boxpoints=False, width=0.7, hoverinfo="skip",
            line={"color": colour, "width": 1}, fillcolor=translucent(colour, 0.12),
        )  # fmt: skip
        figure.add_scatter(
            x=known[measure],
            y=place + np.random.default_rng(0).uniform(-0.28, 0.28, len(known)),
            mode="markers",
            marker={"color": colour, "size": 7, "opacity": 0.7},
            customdata=[[name, window] for window in known["id"]],
            hovertemplate="%{x:.1f}<extra>Click to play</extra>",
        )
    styled(figure, 240, x=measure).update_layout(showlegend=False, margin_t=4)
    ticks = [name.replace(" taken", "<br>taken") for name in groups]
    return figure.update_yaxes(
        tickvals=list(range(len(groups))), ticktext=ticks, autorange="reversed", showgrid=False, zeroline=False
    )


def course_figure(measures: Mapping[str, Mapping[str, np.ndarray]]) -> go.Figure:
    """Side by side for each measure: the median of each group of (window, sample) values, in its middle half."""
    traces, axes, touches, count = [], {}, [], len(measures)
    for column, (title, groups) in enumerate(measures.items()):
        number, left = str(column + 1 if column else ""), column * (1 + _GUTTER) / count
        x, y, right = f"x{number}", f"y{number}", min(1, left + (1 + _GUTTER) / count - _GUTTER)
        axes[f"xaxis{number}"] = {"domain": [left, right], "anchor": y, "title": "Seconds from the touch"}
        axes[f"yaxis{number}"] = {"anchor": x, "title": title}
        touch = {"type": "line", "x0": 0, "x1": 0, "y0": 0, "y1": 1, "xref": x, "yref": "paper"}
        touches.append(touch | {"line": {"color": _MUTED, "dash": "dot", "width": 1}})
        for place, (name, values) in enumerate(groups.items()):
            seen, colour = np.isfinite(values).any(axis=0), _group_colour(place)
            if seen.any():
                low, middle, high = np.nanpercentile(values[:, seen], [25, 50, 75], axis=0)
                times = OFFSETS[seen]
                band = {"fill": "toself", "fillcolor": translucent(colour, 0.14), "mode": "none", "hoverinfo": "skip"}
                line = {"mode": "lines", "line": {"color": colour}, "hovertemplate": f"%{{y:.1f}}<extra>{name}</extra>"}
                around = {"x": np.r_[times, times[::-1]], "y": np.r_[low, high[::-1]]}
                traces += [
                    go.Scatter(band | around, xaxis=x, yaxis=y),
                    go.Scatter(line, x=times, y=middle, xaxis=x, yaxis=y),
                ]
    return styled(go.Figure(traces), 240).update_layout(axes, shapes=touches, showlegend=False, margin_t=4)


def _group_colour(place: int) -> str:
    """The two classes, then the windows of one that were taken for the other."""
    return (series_colour(4), series_colour(2), palette.OUTCOMES["false"])[place]


def _meaning(action: str, definitions: Definitions) -> str:
    return "<br>".join(textwrap.wrap(f"{action}: {definitions.meaning(action)}", 52))
