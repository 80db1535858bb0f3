"""Showing a chart, and hearing which mark was clicked."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st

PLOTLY, PYDECK = "PlotlyChart", "DeckGlJsonChart"
_CONFIG = {"displayModeBar": False}
# After a click Plotly fades the other marks' text. Only a fixed colour stops that, and none suits both themes.
_READABLE_TEXT = "<style>.js-plotly-plot .textpoint text { fill-opacity: 1 !important; }</style>"


def show_chart(figure: go.Figure, key: str, on_click: Callable[[Any], None] | None = None) -> None:
    """`on_click` gets the clicked point's `customdata` before the page reruns. A click fades nothing else."""

    def clicked() -> None:
        points = st.session_state[key].selection.points
        if on_click and points and (data := points[0].get("customdata")) is not None:
            # Rows of a NumPy array arrive as objects keyed by position.
            on_click(list(data.values()) if isinstance(data, dict) else data)

    if on_click:
        for trace in figure.select_traces(lambda trace: trace.type in ("bar", "scatter")):
            if trace.unselected.marker.opacity is None:
                trace.unselected.marker.opacity = 1 if trace.marker.opacity is None else trace.marker.opacity
        st.html(_READABLE_TEXT)
        st.plotly_chart(figure, key=key, config=_CONFIG, on_select=clicked, selection_mode="points")
    else:
        st.plotly_chart(figure, key=key, config=_CONFIG)


def load_ahead(*libraries: str) -> None:
    """For charts behind a tab: the browser loads their megabytes of script once it is idle, and not on the click."""
    loads = (f"(window.requestIdleCallback ?? setTimeout)(() => import('{path}'));" for path in _scripts(libraries))
    st.html(f"<script>{''.join(loads)}</script>", unsafe_allow_javascript=True)


@cache
def _scripts(libraries: tuple[str, ...]) -> list[str]:
    folder = Path(st.__file__).with_name("static")
    found = (path for name in libraries for path in folder.glob(f"static/js/{name}.*.js"))
    return [f"/{path.relative_to(folder).as_posix()}" for path in found]
