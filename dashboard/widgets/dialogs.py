"""Dialogs that stay open while jobs end and fields go wrong."""

from collections.abc import Callable
from functools import wraps
from typing import Literal, ParamSpec

import streamlit as st

from touchline.dashboard.widgets.notices import show_notices

Arguments = ParamSpec("Arguments")

_OPEN = "dialog-open"


def dialog(
    title: str, width: Literal["small", "medium", "large"] = "small"
) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    """`st.dialog`, with the notices inside it. The page behind it catches up when it closes."""

    def decorate(body: Callable[Arguments, None]) -> Callable[Arguments, None]:
        @wraps(body)
        def content(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
            st.session_state[_OPEN] = True
            body(*args, **kwargs)
            show_notices("dialog")

        return st.dialog(title, width=width, on_dismiss="rerun")(content)

    return decorate


def dialog_is_open() -> bool:
    return st.session_state.get(_OPEN, False)


def forget_dialog() -> None:
    """Every run of the whole page closes its dialog."""
    st.session_state[_OPEN] = False


def refresh() -> None:
    """Draw the whole page again, unless that would close a dialog."""
    if not dialog_is_open():
        st.rerun()
