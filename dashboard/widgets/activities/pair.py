"""What separates two classes, and where the confused windows lie between them."""

import numpy as np
import polars as pl
import streamlit as st

from touchline.core.activity.judging import Verdict
from touchline.core.activity.traits import ball_heights, ball_speeds, separation, traits
from touchline.core.domain.actions import ACTIONS
from touchline.core.domain.windows import Windows
from touchline.core.workspace.activities import set_revision, set_windows
from touchline.core.workspace.activity_store import ActivitySet
from touchline.dashboard.charts.activities import course_figure, measure_figure
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.activities.confusion import COLUMNS, chosen_pair
from touchline.dashboard.widgets.activities.window import choose, window_panel
from touchline.dashboard.widgets.address import url_value
from touchline.dashboard.widgets.chart import show_chart

_SAMPLED = 80


def pair_view(stored: ActivitySet, verdict: Verdict) -> None:
    left, right = st.columns(COLUMNS, gap="medium")
    with left:
        true, other = _pick_pair(stored, verdict)
        confused = f"{true} taken for {other}"
        groups = {
            true: verdict.table.filter(label=true),
            other: verdict.table.filter(label=other),
            confused: verdict.table.filter(label=true, predicted=other),
        }
        sampled = {name: rows.filter("has_positions") for name, rows in groups.items()}
        sampled = {name: rows.sample(min(len(rows), _SAMPLED), seed=0) for name, rows in sampled.items() if len(rows)}
        if true in sampled and other in sampled:
            _differences(stored, sampled, true, other)
        else:
            st.info("This view needs windows with positions in both classes.", icon=":material/info:")
    with right:
        listed = st.query_params.get("list", "")
        listed = listed if listed in groups else confused if len(groups[confused]) else true
        window_panel(stored, listed, groups[listed])


def _pick_pair(stored: ActivitySet, verdict: Verdict) -> tuple[str, str]:
    true, other = chosen_pair(verdict.scores)
    if true == other:
        row = verdict.scores.confusion[ACTIONS.index(true)]
        other = next(ACTIONS[index] for index in np.argsort(-row, kind="stable") if ACTIONS[index] != true)
    st.session_state["pair-true"], st.session_state["pair-other"] = true, other

    def changed() -> None:
        choose(true=st.session_state["pair-true"], predicted=st.session_state["pair-other"])

    with st.container(horizontal=True):
        st.selectbox("True class", ACTIONS, key="pair-true", on_change=changed, help=stored.definitions.meaning(true))
        st.selectbox("Taken for", ACTIONS, key="pair-other", on_change=changed, help=stored.definitions.meaning(other))
    return true, other


def _differences(stored: ActivitySet, groups: dict[str, pl.DataFrame], true: str, other: str) -> None:
    version = set_revision(workspace(), stored)
    windows = {name: _positions(stored.id, version, tuple(rows["id"]), stored) for name, rows in groups.items()}
    measured = {name: traits(windows[name]).with_columns(rows["id"]) for name, rows in groups.items()}
    both = pl.concat([measured[true], measured[other]]).drop("id")
    ranking = separation(both, np.arange(len(both)) < len(measured[true]))
    if not ranking:
        st.info("The ball is missing from these windows, so nothing can be measured.", icon=":material/info:")
        return
    measure = st.selectbox(
        "What separates them, best first",
        ranking,
        format_func=lambda name: f"{ranking[name]:.0f}% · {name}",
        help="How often this measure alone puts one window of each class in the usual order: 50% is chance and 100% a "
        f"clean split (the area under the ROC curve). From up to {_SAMPLED} windows of each group.",
        **url_value("measure", ranking),
    )
    show_chart(measure_figure(measured, measure), "pair-measure", lambda at: choose(list=at[0], window=at[1]))
    courses = {
        title: {name: course(group) for name, group in windows.items()}
        for title, course in (("Ball height (m)", ball_heights), ("Ball speed (m/s)", ball_speeds))
    }
    if known := {title: values for title, values in courses.items() if np.isfinite(values[true]).any()}:
        show_chart(course_figure(known), "pair-course")
    st.caption("Click a dot to play its window. Lines are medians, and bands hold the middle half of the windows.")


@st.cache_resource(max_entries=60, show_spinner=False)
def _positions(set_id: str, version: str, ids: tuple[str, ...], _stored: ActivitySet) -> Windows:
    windows = set_windows(workspace(), _stored)
    return windows.read_positions(pl.DataFrame({"id": ids}).join(windows.items, on="id", maintain_order="left"))
