"""Marking moments, with notes."""

import streamlit as st

from touchline.core.domain.clip import clock
from touchline.core.workspace.bookmarks import Bookmark, add_bookmark, bookmarks, delete_bookmark
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.match.view import MatchView
from touchline.dashboard.widgets.page import plain


def bookmarks_panel(view: MatchView) -> None:
    clip = view.clip
    listing, adding = st.columns([2, 1], gap="medium")
    with adding, st.form("bookmark", clear_on_submit=True):
        label = st.text_input("Label", placeholder="Counter-attack", max_chars=80).strip()
        note = st.text_area("Note", max_chars=2000, height=80).strip()
        if st.form_submit_button(f"Bookmark {clock(view.frame / clip.fps)}", type="primary", key="add-bookmark"):
            add_bookmark(workspace(), clip.id, Bookmark(frame=view.frame, label=label or "Bookmark", note=note))
    with listing:
        marks = bookmarks(workspace(), clip.id)
        if not marks:
            st.caption(
                "Pause on a moment and bookmark it. Bookmarks show on the timeline, in the report and in the export."
            )
        for mark in marks:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button(
                    clock(mark.frame / clip.fps),
                    f"go-{mark.id}",
                    icon=":material/play_arrow:",
                    on_click=view.seek,
                    args=[mark.frame],
                )
                st.markdown(f"**{plain(mark.label)}** &nbsp; {plain(mark.note)}", width="stretch")
                st.button(
                    "Delete",
                    f"drop-{mark.id}",
                    type="tertiary",
                    on_click=delete_bookmark,
                    args=[workspace(), clip.id, mark.id],
                )
