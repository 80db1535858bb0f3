"""A failure costs one sentence, and never the rest of the page."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.runtime.scriptrunner import RerunData, get_script_run_ctx

from touchline.core.workspace.failures import explain
from touchline.dashboard.widgets.dialogs import dialog_is_open
from touchline.dashboard.widgets.notices import Notice, notify
from touchline.dashboard.widgets.page import plain

_FAULT = "Touchline hit a fault of its own. Nothing was lost; the server's log has the details."


@contextmanager
def contained() -> Iterator[None]:
    """Show a failure that the user can act on where it happened, and go on with what follows the block."""
    try:
        yield
    except Exception as error:
        if explain(error) is None:
            raise
        _show_here(error)


def show_failure(error: Exception) -> bool:
    """For any error that a page lets through. The traceback goes to the server's log."""
    run = get_script_run_ctx()
    if run is None or run.has_script_started or run.script_requests is None:
        _show_here(error)
        return True
    # A widget's callback failed, before anything was drawn. Streamlit forbids `st.rerun` in this handler.
    notify(Notice(explain(error) or _FAULT, "error"))
    fragments = list(run.fragment_ids_this_run or []) if dialog_is_open() else []
    again = RerunData(
        run.query_string,
        page_script_hash=run.page_script_hash,
        fragment_id_queue=fragments,
        context_info=run.context_info,
    )
    run.script_requests.request_rerun(again)
    return True


def _show_here(error: Exception) -> None:
    st.error(plain(explain(error) or _FAULT), icon=":material/error:")
