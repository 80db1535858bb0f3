"""Work that is done before the server listens, so that no viewer's click pays for it."""

import gc
import importlib
import pkgutil
import sys

import plotly.graph_objects as go
import polars as pl

from touchline.core.forecasting.aside import start_aside
from touchline.dashboard.charts.theme import styled

_PACKAGES = ("touchline.dashboard.widgets", "touchline.dashboard.charts")
_SWITCH_SECONDS = 0.001


def warm_up() -> None:
    """Not in a thread: Plotly and SciPy look into modules that another thread has only half imported."""
    start_aside()
    importlib.import_module("pandas")  # Streamlit's, for the first table or player
    for package in map(importlib.import_module, _PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    styled(go.Figure(go.Scatter(x=pl.Series([0.0])))).to_json()  # Plotly loads its parts as they are first used
    gc.freeze()  # or each full collection walks through all of those libraries
    # A page gives the interpreter up at every query, and by default waits 5 ms to get it back from another viewer's.
    sys.setswitchinterval(_SWITCH_SECONDS)
