"""Two models class by class: by default positions against pixels."""

import polars as pl
import streamlit as st

from touchline.core.activity import published
from touchline.core.domain.actions import ACTIONS
from touchline.core.metrics.classification import ClassScores
from touchline.core.workspace.activities import verdict
from touchline.core.workspace.activity_store import ActivitySet, Entry
from touchline.dashboard.charts.activities import recall_figure
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.activities.confusion import COLUMNS
from touchline.dashboard.widgets.activities.window import choose, window_panel
from touchline.dashboard.widgets.address import url_value
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.page import plain


def comparison_view(stored: ActivitySet, entry: Entry) -> None:
    others = sorted(
        (other for other in stored.entries if other != entry), key=lambda e: e.reads_pixels == entry.reads_pixels
    )
    if not any(other.reads_pixels for other in stored.entries):
        st.caption("No pixels model has answered for these windows yet. Run or import one with **Add predictions**.")
    left, right = st.columns(COLUMNS, gap="medium")
    if others:
        with left:
            rivals = {other.id: other for other in others}
            rival = st.selectbox(
                f"Compare {plain(entry.name)} with",
                rivals,
                format_func=lambda other: rivals[other].name,
                **url_value("rival", rivals, dependents=["window"]),
            )
            title, rows = _compare(stored, (entry, rivals[rival]))
        with right:
            window_panel(stored, title, rows)
    with left:
        _published()


def _compare(stored: ActivitySet, entries: tuple[Entry, Entry]) -> tuple[str, pl.DataFrame]:
    """On the windows that both answered. Gives the list that is selected."""
    first, second = (verdict(workspace(), stored, entry).table for entry in entries)
    shared = first["predicted"].is_not_null() & second["predicted"].is_not_null()
    tables = first.filter(shared), second.filter(shared)
    scores = {entry.name: ClassScores.of_table(table) for entry, table in zip(entries, tables, strict=True)}
    right = [table["label"] == table["predicted"] for table in tables]
    action = st.query_params.get("class")
    within = tables[0]["label"].is_in([action] if action in ACTIONS else ACTIONS)
    alone = [tables[1 - place].filter(right[place] & ~right[1 - place] & within) for place in (0, 1)]
    place = int(st.query_params.get("only", "0" if len(alone[0]) else "1") == "1")
    with st.container(horizontal=True):
        for side, (name, own) in enumerate(scores.items()):
            st.button(
                f"{plain(name)}: **{own.balanced_accuracy:.1f}%** · alone right on {len(alone[side]):,}",
                key=f"only-{side}",
                type="primary" if side == place else "secondary",
                help="Balanced accuracy, and the windows that only this model gets right. Click to list them.",
                on_click=choose,
                kwargs={"only": str(side)},
            )
        if action in ACTIONS:
            st.button("All classes", type="tertiary", icon=":material/close:", on_click=choose, kwargs={"class": None})
    figure = recall_figure(scores, [stored.entries.index(entry) for entry in entries], stored.definitions)
    show_chart(figure, "recalls", lambda at: choose(**{"class": at[0], "only": str(at[1])}))
    st.caption(
        f"On the {shared.sum():,} windows that both answered. Click a bar for those that only its model gets right."
    )
    title = f"{action + ': only' if action in ACTIONS else 'Only'} {plain(entries[place].name)} is right"
    return f"{title}, with the other's answers", alone[place]


def _published() -> None:
    st.markdown("**Published figures** &nbsp; :gray[on SoccerNet-GAR's test split, not on these windows]")
    rows = [(f"Balanced accuracy, {release}", *pair) for release, pair in published.BALANCED_ACCURACY.items()]
    rows += [(f"Recall of {action}", *pair) for action, pair in published.RECALL.items()]
    percent = st.column_config.NumberColumn(format="%.1f%%")
    table = pl.DataFrame(rows, ["Measure", "Positions", "Pixels"], orient="row")
    st.dataframe(table, hide_index=True, row_height=28, column_config={"Positions": percent, "Pixels": percent})
    st.caption(
        "Karki et al., “Pixels or Positions?”, arXiv:2511.12606, with the benchmark's meanings of the classes. The "
        "recalls are the current release's, from a third party's summary that gives no others."
    )
