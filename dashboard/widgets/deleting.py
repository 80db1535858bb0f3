"""The one control for deleting."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from touchline.core.workspace.trash import Deletion, Trashed
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.dialogs import refresh
from touchline.dashboard.widgets.notices import Notice, notify
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.wording import listed


def delete_button(
    deletion: Deletion, key: str, label: str = "Delete", delete: Callable[[], Trashed | None] | None = None
) -> None:
    """Name what goes, send it to the trash on confirmation, and offer Undo.

    `key` must hold the ID of what goes, so that a second click cannot reach whatever takes its place. The confirming
    button's key is "delete-" and `key`. Give `delete` where there is more to do than to put `deletion` in the trash.
    """
    trash, opened = workspace().trash, f"deleting-{key}"

    def confirm() -> None:
        st.session_state[opened] = False
        offer_undo((delete or partial(trash.put, deletion))())
        refresh()

    with st.popover(label, type="tertiary", key=opened, on_change="rerun"), st.container(width=340):
        st.markdown(f"**Delete {plain(deletion.title)}?**")
        if along := trash.along(deletion):
            st.markdown(f"These go too: {plain(listed(along))}.")
        st.caption("You can put it back until you empty the trash. Your own files are never deleted.")
        st.button("Move to the trash", key=f"delete-{key}", type="primary", icon=":material/delete:", on_click=confirm)


def offer_undo(trashed: Trashed | None) -> None:
    """Say what went to the trash. Also for what a new thing has replaced."""
    if trashed:
        notify(Notice(f"Moved {trashed.deletion.title} to the trash.", trashed=trashed.id))
