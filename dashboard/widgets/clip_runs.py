"""A clip's runs and labels: how each was made, and deleting it."""

from functools import partial

import streamlit as st

from touchline.core.domain.clip import LABELS, Clip
from touchline.core.workspace.entries import rename_entry
from touchline.core.workspace.store import run_deletion
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.widgets.pickers import run_label
from touchline.dashboard.widgets.renaming import rename_button


def runs_tab(clip: Clip) -> None:
    runs = workspace().runs(clip.id)
    if not runs:
        st.caption("Nothing has been run on this clip, or attached to it.")
    for run in runs:
        with st.container(horizontal=True, vertical_alignment="center", key=f"run-row-{run.id}"):
            kind = "Labels" if run.origin in LABELS else run.origin.capitalize()
            made = f"{run.created.astimezone():%d %b %Y %H:%M}"
            st.markdown(f"**{plain(run_label(clip, run))}** :gray[{kind}, {made}]", width="stretch")
            with st.popover("How it was made", type="tertiary"):
                st.json({"settings": run.settings, "provenance": run.provenance})
            if run.origin not in LABELS:
                rename = partial(rename_entry, workspace(), run.entry)
                rename_button(run.name, run.id, rename, hint="Its runs on the other clips take the name too.")
            delete_button(run_deletion(clip, run), run.id)
        for note in run.notes:
            st.caption(plain(note))
