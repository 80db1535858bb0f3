"""Holding the address to one tracker and run, so that a link shows the same errors whatever is added later."""

from collections.abc import Sequence

import streamlit as st

from touchline.core.domain.clip import Run
from touchline.core.workspace.entry_names import entry_names, find_entry
from touchline.core.workspace.leaderboard import Entry
from touchline.dashboard.widgets.address import asked_choice, link_is_stale
from touchline.dashboard.widgets.errors.focus import Focus, Study, adjust, look_at
from touchline.dashboard.widgets.notices import Notice, notify

_LISTED = ("change", "by", "cell", "show", "moment")


def resolve_trackers(runs: Sequence[Run]) -> None:
    """Put entries' IDs in the address, where it has only a run or a name. Say so if one has gone."""
    focus, names = Focus.read(), entry_names(runs)
    by_id = {run.id: run for run in runs if run.entry in names}
    if not focus.tracker and (run := by_id.get(focus.run)):
        cell = {"by": "condition", "cell": run.condition, "condition": run.condition} if run.condition else {}
        adjust(tracker=run.entry, **cell)
    elif not focus.tracker and not focus.change and (run := by_id.get(focus.linked_run)):
        adjust(tracker=run.entry)
    tracker, versus = (find_entry(asked, names) for asked in (Focus.read().tracker, focus.versus))
    adjust(tracker=tracker, versus=versus)
    if focus.tracker and not tracker:
        link_is_stale("tracker", (*_LISTED, "run", "versus"))
    if focus.versus and not versus:
        link_is_stale("versus", _LISTED if focus.change else ())


def chosen_entry(scored: Sequence[Entry], focus: Focus) -> Entry:
    """The one that the address names, or else the best."""
    entry = next((entry for entry in scored if entry.id == focus.tracker), None)
    if focus.tracker and entry is None:
        notify(Notice(f"The chosen tracker has no score for this choice, so this is {scored[0].name}.", "warning"))
        look_at(tracker=scored[0].id, run="")
        st.rerun()
    return entry or scored[0]


def pin(study: Study) -> Focus:
    """Name in the address what was chosen by its rank or its age."""
    adjust(tracker=study.entry.id, condition=study.condition)
    if study.entry.stand_in:
        adjust(run=study.entry.stand_in.id)
    asked_choice("versus", study.rivals(), _LISTED if Focus.read().change else ())
    return Focus.read()
