"""Marking moments, with notes."""

import streamlit as st

from touchline.core.domain.clip import clock
from touchline.core.workspace.bookmarks import Bookmark, add_bookmark, bookmark_deletion, bookmarks
from touchline.dashboard.context import workspace
from touchline.dashboard.player import PlayerState, player_state
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.match.view import PLAYER, MatchView
from touchline.dashboard.widgets.page import plain

_LABEL, _NOTE = "bookmark-label", "bookmark-note"
_DOUBLE_CLICK_SECONDS = 2
"""Of the clip, which may be playing at four times its speed."""


def bookmarks_panel(view: MatchView) -> None:
    clip = view.clip
    listing, adding = st.columns([2, 1], gap="medium")
    with adding, st.form("bookmark"):
        st.text_input("Label", placeholder="Counter-attack", max_chars=80, key=_LABEL)
        st.text_area("Note", max_chars=2000, height=80, key=_NOTE)
        st.form_submit_button("Bookmark this moment", type="primary", key="add-bookmark", on_click=_add, args=[view])
    with listing:
        marks = bookmarks(workspace(), clip.id)
        if not marks:
            st.caption(
                "Bookmark a moment, paused or playing. It shows on the timeline, in the report and in the export."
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
                delete_button(bookmark_deletion(clip.id, mark), mark.id)


def _add(view: MatchView) -> None:
    clip, state = view.clip, player_state(PLAYER)
    # Until the player has reported, it is where the link put it.
    frame = view.frame if state == PlayerState() else min(state.frame, clip.frame_count - 1)
    label, note = st.session_state[_LABEL].strip(), st.session_state[_NOTE].strip()
    st.session_state[_LABEL] = st.session_state[_NOTE] = ""
    reach = _DOUBLE_CLICK_SECONDS * clip.fps if state.playing else 0
    nearby = [(mark.label, mark.note) for mark in bookmarks(workspace(), clip.id) if abs(mark.frame - frame) <= reach]
    # A second click finds the fields as they were, or already emptied.
    if not (nearby and (label, note) in [("", ""), *nearby]):
        add_bookmark(workspace(), clip.id, Bookmark(frame=frame, label=label or "Bookmark", note=note))
