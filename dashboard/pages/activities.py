"""How well models name the ten actions, and the windows behind every number."""

from functools import partial

import polars as pl
import streamlit as st

from touchline.core.activity.judging import SIMULATED_NOTE, Verdict, absence_note
from touchline.core.domain.actions import ACTIONS
from touchline.core.workspace import activities, activity_store
from touchline.core.workspace.activity_store import ActivitySet, Entry
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.activities.comparison import comparison_view
from touchline.dashboard.widgets.activities.confusion import confusion_view
from touchline.dashboard.widgets.activities.forms import add_predictions_dialog, add_windows_dialog
from touchline.dashboard.widgets.activities.pair import pair_view
from touchline.dashboard.widgets.activities.window import window_panel
from touchline.dashboard.widgets.address import bound_choice, link_is_stale, url_value
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.page import empty_state, header, plain
from touchline.dashboard.widgets.renaming import rename_button

VIEWS = ["Confusions", "What separates a pair", "Positions against pixels"]
OF_THE_MODEL = ("window", "list", "measure", "rival")
OF_THE_SET = ("model", "true", "predicted", "class", "only", *OF_THE_MODEL)
"""The parameters of the address that another choice makes void."""


def pick_entry(stored: ActivitySet) -> Entry | None:
    entries = {entry.id: entry for entry in stored.entries}
    names = {entry.id: entry.name for entry in stored.entries}
    if not entries and "model" in st.query_params:
        link_is_stale("model", OF_THE_MODEL)
    return entries[bound_choice("Model", "model", names, OF_THE_MODEL, 200)] if entries else None


def show_menu(stored: ActivitySet, entry: Entry | None) -> None:
    with st.popover("Meanings", type="tertiary", icon=":material/help:"):
        st.caption(f"These windows use {stored.definitions.phrase}.")
        st.markdown("  \n".join(f"**{action}**: {stored.definitions.meaning(action)}" for action in ACTIONS))
    st.space("stretch")
    if entry:
        rename = partial(activity_store.rename_predictions, workspace(), stored, entry)
        rename_button(entry.name, entry.id, rename, "Rename the model")
        delete_button(
            activity_store.predictions_deletion(workspace(), stored, entry), entry.id, "Delete its predictions"
        )
    rename_button(stored.name, stored.id, partial(activity_store.rename_set, workspace(), stored), "Rename the windows")
    delete_button(activity_store.set_deletion(workspace(), stored), stored.id, "Delete the windows")


def show_summary(stored: ActivitySet, entry: Entry, verdict: Verdict) -> None:
    combined = verdict.scores.combined()
    low, high = combined["balanced_accuracy_interval"]
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        meaning = f"The mean of the ten classes' recalls. Its 95% range is {low:.1f} to {high:.1f}."
        st.metric("Balanced accuracy", f"{combined['balanced_accuracy']:.1f}%", help=meaning, width="content")
        if verdict.scores.absent:
            title = f"Over the classes present ({len(ACTIONS) - len(verdict.scores.absent)})"
            st.metric(title, f"{combined['balanced_accuracy_present']:.1f}%", width="content")
        st.metric("Macro F1", f"{combined['macro_f1']:.1f}%", help="The mean of the ten classes' F1.", width="content")
        st.metric("Windows", f"{combined['windows']:,}", help="Each is 4.5 s around one event.", width="content")
        with st.container(gap="xxsmall"):
            if stored.simulated:
                st.markdown(f":violet-badge[:material/science: Simulated] :small[{SIMULATED_NOTE}]")
            st.caption(plain(" ".join(filter(None, [entry.provenance, absence_note(verdict.scores)]))))
    if verdict.notes:
        st.warning(plain(" ".join(verdict.notes)), icon=":material/warning:")


def show_unlabelled(stored: ActivitySet, entry: Entry) -> None:
    st.info("These windows have no labels, so there are no scores.", icon=":material/info:")
    answers = activities.predictions(workspace(), stored, entry).table.select("id", "confidence", predicted="label")
    action = st.selectbox("Predicted", ACTIONS, width=200, **url_value("predicted", ACTIONS, dependents=["window"]))
    rows = activities.set_items(workspace(), stored).join(answers, on="id").filter(pl.col("predicted") == action)
    window_panel(stored, f"Called {action}", rows)


sets = {stored.id: stored for stored in activity_store.activity_sets(workspace())}
if not sets and "set" in st.query_params:
    link_is_stale("set", OF_THE_SET)
with st.container(horizontal=True, vertical_alignment="bottom"):
    header("Activities")
    st.space("stretch")
    if sets:
        titles = {stored.id: stored.title for stored in sets.values()}
        stored = sets[bound_choice("Windows", "set", titles, OF_THE_SET, 270)]
        entry = pick_entry(stored)
        if st.button("Add predictions", icon=":material/add:"):
            add_predictions_dialog(stored)
    if st.button("Add windows", icon=":material/add:", type="secondary" if sets else "primary"):
        add_windows_dialog()
working = show_jobs([activities.PREDICT_TASK, "demo_activity"], background=not sets)
if not sets:
    how = (
        "See how well models tell passes, headers, shots and seven other actions apart. Press **Add windows** for "
        "SoccerNet-GAR, or a clip with its events. To find the actions in your own clip, use the match page."
    )
    empty_state("No windows yet", how, "match", "Open the match page")
    st.stop()

with st.container(), contained():
    if stored.notes:
        st.warning(plain(" ".join(stored.notes)), icon=":material/warning:")
    if entry is None:
        if not working:
            empty_state("No predictions yet", "Run a model or import its answers with **Add predictions**.", None)
    elif activities.set_items(workspace(), stored)["label"].is_null().all():
        show_unlabelled(stored, entry)
    else:
        verdict = activities.verdict(workspace(), stored, entry)
        show_summary(stored, entry, verdict)
        confusions, pair, models = st.tabs(VIEWS, **url_value("tab", VIEWS, dependents=["window", "list"]))
        if confusions.open:
            with confusions:
                confusion_view(stored, verdict)
        elif pair.open:
            with pair:
                pair_view(stored, verdict)
        else:
            with models:
                comparison_view(stored, entry)
with st.container(horizontal=True, key="activity-menu"):
    show_menu(stored, entry)
