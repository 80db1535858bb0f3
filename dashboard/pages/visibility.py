"""Following one target, single-object benchmarks, and what bad visibility costs."""

import streamlit as st

from touchline.dashboard.widgets.address import address_is_shown
from touchline.dashboard.widgets.chart import PLOTLY, load_ahead
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.page import header
from touchline.dashboard.widgets.visibility.benchmark import show_benchmark
from touchline.dashboard.widgets.visibility.follow import show_following
from touchline.dashboard.widgets.visibility.stress import show_stress_test

VIEWS = {"Follow": show_following, "Benchmark": show_benchmark, "Stress test": show_stress_test}

with st.container(horizontal=True, vertical_alignment="bottom"):
    header("Visibility", "Follow one target, and see what fog, rain and darkness cost.")
    view = st.segmented_control(
        "View", VIEWS, default="Follow", required=True, key="view", bind="query-params", label_visibility="collapsed"
    )
with contained():
    VIEWS[view]()
address_is_shown()
load_ahead(PLOTLY)
