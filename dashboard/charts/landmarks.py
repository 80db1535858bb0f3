"""The pitch diagram on which a landmark is chosen."""

from collections.abc import Collection

import plotly.graph_objects as go

from touchline.core.domain import palette
from touchline.core.domain.pitch import Pitch
from touchline.dashboard.charts.pitch import pitch_figure


def landmark_figure(pitch: Pitch, current: str, marked: Collection[str]) -> go.Figure:
    """A click gives `[name]`. The camera is at the bottom."""
    names, places = zip(*pitch.landmarks().items(), strict=True)
    colours = [
        palette.FORECAST if name == current else palette.OUTCOMES["match"] if name in marked else palette.NO_TEAM
        for name in names
    ]
    marks = go.Scatter(
        x=[x for x, _ in places],
        y=[y for _, y in places],
        mode="markers",
        marker={
            "color": colours,
            "size": [17 if name == current else 12 if name in marked else 8 for name in names],
            "opacity": 1,
            "line": {"width": 1, "color": palette.PITCH_SURFACE},
        },
        unselected={"marker": {"opacity": 1}},
        customdata=[[name] for name in names],
        hovertext=names,
        hoverinfo="text",
        showlegend=False,
    )
    return pitch_figure(pitch, height=230).add_trace(marks).update_layout(margin={"l": 0, "r": 0, "t": 0, "b": 0})
