"""The charts of the Tracking errors page. A mark's `customdata` says which moment it stands for."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go
import polars as pl

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip
from touchline.core.metrics.detection import RECALLS, Precision
from touchline.core.metrics.mot import Outcome
from touchline.core.metrics.mot.tally import ALPHAS
from touchline.dashboard.charts.theme import label, series_colour, styled
from touchline.dashboard.wording import OUTCOME_NAMES

# Cool and muted, so that no identity can be taken for the colour of an error.
_IDENTITIES = ("#6FA8DC", "#9AD0C2", "#8E92DB", "#B9D3EC", "#4DB6AC", "#C3BDE8", "#8FA3B5", "#6DC3E0")
_INK = "#16231F"
_ERRORS = (Outcome.SWITCH, Outcome.MISS, Outcome.FALSE)
_ROW_PIXELS = 21
_PANORAMA = 2.2


def identity_timeline(
    spans: pl.DataFrame, switches: pl.DataFrame, names: Mapping[int, str], fps: float, frames: tuple[int, int]
) -> go.Figure:
    """A row for each of `names`. A click gives the true track and a frame."""
    rows = pl.col("track").replace_strict({track: place for place, track in enumerate(names)}, return_dtype=pl.Int32)
    spans, switches = (
        part.filter(pl.col("track").is_in(list(names))).with_columns(row=rows) for part in (spans, switches)
    )
    held, missed = spans.drop_nulls("partner"), spans.filter(pl.col("partner").is_null())

    def bars(part: pl.DataFrame, **style: object) -> go.Bar:
        return go.Bar(
            y=part["row"].to_numpy(),
            base=part["frame"].to_numpy() / fps,
            x=(part["stop"] - part["frame"]).to_numpy() / fps,
            customdata=part.select("track", "frame", pl.col("partner").fill_null(-1)).to_numpy(),
            orientation="h",
            marker_line_width=0,
            **style,
        )

    # IDs are numbered as they first appear row by row, so that neighbours in a row get different colours.
    order = held["partner"].replace_strict(
        held["partner"].unique(maintain_order=True), range(held["partner"].n_unique())
    )
    scale = [[place / (len(_IDENTITIES) - 1), colour] for place, colour in enumerate(_IDENTITIES)]
    shades = {
        "color": order.to_numpy() % len(_IDENTITIES),
        "colorscale": scale,
        "cmin": 0,
        "cmax": len(_IDENTITIES) - 1,
    }
    wide = ((held["stop"] - held["frame"]) > 0.06 * (frames[1] - frames[0])).to_list()
    figure = go.Figure(
        [
            bars(
                held,
                marker=shades,
                width=0.72,
                text=[str(track) if fits else "" for track, fits in zip(held["partner"], wide, strict=True)],
                textposition="inside",
                insidetextanchor="middle",
                textangle=0,
                textfont={"size": 11, "color": _INK},
                unselected_textfont_color=_INK,
                showlegend=False,
                hovertemplate="Predicted ID %{customdata[2]}, from %{base:.1f} s<extra></extra>",
            ),
            bars(
                missed,
                name=OUTCOME_NAMES[Outcome.MISS],
                marker_color=palette.OUTCOMES[Outcome.MISS],
                width=0.4,
                hovertemplate="Missed from %{base:.1f} s<extra></extra>",
            ),
            go.Scatter(
                x=switches["frame"].to_numpy() / fps,
                y=switches["row"].to_numpy(),
                customdata=switches.select("track", "frame", "before_id", "partner").to_numpy(),
                name=OUTCOME_NAMES[Outcome.SWITCH],
                mode="markers",
                marker={"symbol": "diamond", "size": 10, "color": palette.OUTCOMES[Outcome.SWITCH]},
                marker_line={"color": "white", "width": 1},
                hovertemplate="ID %{customdata[2]} became %{customdata[3]} at %{x:.1f} s<extra></extra>",
            ),
        ]
    )
    styled(figure, 90 + _ROW_PIXELS * len(names), "Seconds").update_layout(barmode="overlay", barcornerradius=0)
    figure.update_xaxes(range=[frame / fps for frame in frames])
    ticks = {"tickvals": list(range(len(names))), "ticktext": [label(name) for name in names.values()]}
    return figure.update_yaxes(ticks, range=[len(names) - 0.5, -0.5], showgrid=False, zeroline=False)


def error_map(moments: pl.DataFrame, clip: Clip, picture: str | None) -> go.Figure:
    """Where each episode begins, over a picture of the clip. A click gives its number."""
    figure = go.Figure()
    for outcome in reversed(_ERRORS):
        part = moments.filter(outcome=outcome.value)
        figure.add_scatter(
            x=(part["left"] + part["width"] / 2).to_numpy(),
            y=(part["top"] + part["height"] / 2).to_numpy(),
            customdata=part.select("episode", "boxes", pl.col("frame") / clip.fps).to_numpy(),
            name=OUTCOME_NAMES[outcome],
            mode="markers",
            marker={
                "symbol": "diamond" if outcome is Outcome.SWITCH else "circle",
                "size": 8 if outcome is Outcome.SWITCH else np.clip(3 + np.sqrt(part["boxes"].to_numpy()), 0, 14),
                "color": palette.OUTCOMES[outcome],
                "opacity": 0.9,
                "line": {"color": "rgba(0,0,0,0.6)", "width": 0.7},
            },
            hovertemplate=f"{OUTCOME_NAMES[outcome]} at %{{customdata[2]:.1f}} s<extra></extra>",
        )
    width, height = clip.width or 1, clip.height or 1
    # Play fills a thin band in the middle of a panorama, so the chart shows only the part with errors.
    left, right = 0.0, float(width)
    if width > _PANORAMA * height and not moments.is_empty():
        left, right = moments.select(pl.col("left").min(), right=(pl.col("left") + pl.col("width")).max()).row(0)
        spare = max(0.02 * width, (_PANORAMA * height - right + left) / 2)
        left, right = max(0, left - spare), min(width, right + spare)
    styled(figure, min(520, 60 + round(760 * height / max(1, right - left))))
    figure.update_layout(legend_itemsizing="constant", showlegend=True)
    figure.add_shape(type="rect", x0=0, y0=0, x1=width, y1=height, line={"color": palette.REFEREE, "width": 1})
    if picture:
        place = {"xref": "x", "yref": "y", "x": 0, "y": 0, "sizex": width, "sizey": height}
        figure.add_layout_image(place, source=picture, sizing="stretch", layer="below", opacity=0.75)
    figure.update_xaxes(range=[left, right], visible=False, constrain="domain")
    return figure.update_yaxes(range=[height, 0], visible=False, scaleanchor="x", constrain="domain")


def alpha_curves(curves: Mapping[str, np.ndarray]) -> go.Figure:
    lines = {name: curves[name] for name in ("HOTA", "DetA", "AssA", "LocA")}
    return _lines(ALPHAS, lines, "Similarity that a match needs (alpha)", "Score")


def precision_recall(classes: Mapping[str, Precision]) -> go.Figure:
    lines = {name.capitalize(): 100 * each.curves[0] for name, each in classes.items()}
    return _lines(100 * RECALLS, lines, "Recall at IoU 0.5, %", "Precision, %")


def _lines(x: np.ndarray, lines: Mapping[str, np.ndarray], across: str, up: str) -> go.Figure:
    traces = [
        go.Scatter(x=x, y=y, name=name, mode="lines", line={"color": series_colour(n), "width": 2 if n else 3})
        for n, (name, y) in enumerate(lines.items())
    ]
    figure = styled(go.Figure(traces), 300, across, up).update_layout(hovermode="x unified", showlegend=True)
    return figure.update_yaxes(range=[0, 102], hoverformat=".1f")
