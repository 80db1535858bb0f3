"""What is in the trash: putting it back, and emptying it."""

from math import ceil

import streamlit as st

from touchline.core.domain.digest import digest
from touchline.core.workspace.trash import Trashed
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.notices import put_back
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.wording import counted, listed

_PAGE_SIZE = 8


def show_trash() -> None:
    contents = workspace().trash.contents()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Trash", anchor=False)
        if contents:
            _empty_button(contents)
    if not contents:
        st.caption("The trash is empty. Whatever you delete or replace waits here until you empty it.")
        return
    rows = st.container(border=True, gap="xsmall")
    page = st.pagination(ceil(len(contents) / _PAGE_SIZE), key="trash-page") if len(contents) > _PAGE_SIZE else 1
    with rows:
        for trashed in contents[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]:
            _row(trashed)


def _row(trashed: Trashed) -> None:
    title = trashed.deletion.title
    along = f", with {listed(trashed.along)}" if trashed.along else ""
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", key=f"trashed-{trashed.id}"):
        st.markdown(f"**{plain(title[0].upper() + title[1:])}**{plain(along)}", width="stretch")
        st.caption(f"{trashed.deleted.astimezone():%d %b %H:%M}", width="content")
        st.button("Put back", key=f"restore-{trashed.id}", size="medium", on_click=put_back, args=[trashed.id])


def _empty_button(contents: list[Trashed]) -> None:
    """Erases only what was listed, whatever has been deleted in another tab since."""
    key = f"emptying-{digest([trashed.id for trashed in contents])}"
    with st.popover("Empty the trash", icon=":material/delete_forever:", key=key, on_change="rerun"):
        st.markdown(f"**Delete {counted(len(contents), 'item')} for good?** This cannot be undone.")
        st.button("Delete for good", type="primary", key="empty-trash", on_click=workspace().trash.erase, args=contents)
