"""How a fine-tuning went."""

import plotly.graph_objects as go
import polars as pl

from touchline.core.detection.finetune.report import Report
from touchline.dashboard.charts.theme import series_colour, styled

_HEIGHT = 250
_MOST_POINTS = 400


def loss_curve(report: Report) -> go.Figure:
    window = max(10, len(report.losses) // 40)
    losses = pl.DataFrame({"loss": pl.Series(report.losses, dtype=pl.Float64)}).with_row_index("step", 1)
    smooth = losses.with_columns(pl.col("loss").rolling_mean(window, min_samples=1, center=True))
    shown = smooth.gather_every(len(smooth) // _MOST_POINTS + 1)
    line = go.Scatter(
        x=shown["step"],
        y=shown["loss"],
        mode="lines",
        name="Training loss",
        showlegend=True,
        line={"color": series_colour(6)},
        hovertemplate="Step %{x}: %{y:.2f}<extra></extra>",
    )
    return _over_steps(styled(go.Figure(line), _HEIGHT, "Step", "Loss"), report).update_yaxes(rangemode="tozero")


def score_curves(report: Report) -> go.Figure:
    figure = go.Figure()
    names = {"map50_95": "mAP50:95", "map50": "mAP50", "ball_map50": "Ball mAP50"}
    for index, (field, name) in enumerate(names.items()):
        scores = [getattr(check, field) for check in report.checks]
        if None not in scores:
            figure.add_scatter(
                x=[check.step for check in report.checks],
                y=scores,
                mode="lines+markers",
                name=name,
                line={"color": series_colour(index)},
                cliponaxis=False,
                hovertemplate="Step %{x}: %{y:.1f}%",
            )
    return _over_steps(styled(figure, _HEIGHT, "Step", "Held-out frames (%)"), report).update_yaxes(range=[0, 103])


def _over_steps(figure: go.Figure, report: Report) -> go.Figure:
    return figure.update_xaxes(range=[-0.02 * report.settings.steps, 1.02 * report.settings.steps])
