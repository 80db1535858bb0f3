"""What the user must not miss. A notice floats over the page until it is dismissed, or the page is left."""

from dataclasses import dataclass, field
from typing import Literal

import streamlit as st

from touchline.core.domain.clip import new_id
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.page import plain

_NOTICES, _PAGE = "notices", "notices-page"
_MOST = 3
_ICONS = {"info": ":material/info:", "warning": ":orange[:material/warning:]", "error": ":red[:material/error:]"}
# Floating, so that nothing moves under the pointer between the two clicks of a double click.
_STYLE = """<style>
[data-testid="stLayoutWrapper"]:has(> .st-key-notices-page) { display: contents; }
.st-key-notices-page { position: fixed; z-index: 1000; bottom: 1.5rem; left: 50%; translate: -50%;
    width: max-content; max-width: min(46rem, 92vw); }
[class*="st-key-notice-"] { padding: 0.45rem 1rem; border-radius: 0.5rem;
    background: light-dark(#fff, #232c29); border: 1px solid rgb(128 140 136 / 45%); }
.st-key-notices-page [class*="st-key-notice-"] { box-shadow: 0 6px 24px rgb(0 0 0 / 28%); }
</style>"""


@dataclass(frozen=True)
class Notice:
    text: str
    kind: Literal["info", "warning", "error"] = "info"
    trashed: str | None = None
    """The ID in the trash of what its Undo puts back."""
    id: str = field(default_factory=new_id, compare=False)


def notify(notice: Notice) -> None:
    """It shows from the next run of the page, so call this in a callback or before `st.rerun`."""
    others = [other for other in _notices() if other != notice and not (other.trashed and notice.trashed)]
    st.session_state[_NOTICES] = [*others, notice][-_MOST:]


def just_deleted() -> bool:
    return any(notice.trashed for notice in _notices())


def put_back(trashed_id: str) -> None:
    """Restore a deletion and say so, since the page may have moved on to something else and show no change."""
    st.session_state[_NOTICES] = [notice for notice in _notices() if notice.trashed != trashed_id]
    trash = workspace().trash
    if not (trashed := next((each for each in trash.contents() if each.id == trashed_id), None)):
        return
    text = f"Put back {trashed.deletion.title}."
    if trash.restore(trashed_id):
        text += " What had taken its place is now in the trash, on the Workspace page."
    notify(Notice(text))


def show_page_notices(page: str) -> None:
    if st.session_state.setdefault(_PAGE, page) != page:
        st.session_state[_NOTICES], st.session_state[_PAGE] = [], page
    st.html(_STYLE)
    with st.container(key="notices-page", gap="xsmall"):
        show_notices("page")


def show_notices(place: str) -> None:
    for notice in _notices():
        key = f"{place}-{notice.id}"
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", key=f"notice-{key}"):
            st.markdown(f"{_ICONS[notice.kind]} {plain(notice.text)}", width="stretch")
            if notice.trashed:
                st.button("Undo", key=f"undo-{key}", size="medium", on_click=put_back, args=[notice.trashed])
            st.button("Dismiss", key=f"dismiss-{key}", type="tertiary", on_click=_dismiss, args=[notice])


def _dismiss(notice: Notice) -> None:
    st.session_state[_NOTICES] = [other for other in _notices() if other.id != notice.id]


def _notices() -> list[Notice]:
    return st.session_state.get(_NOTICES, [])
