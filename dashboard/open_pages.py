"""Keeps the caches of the clips and runs that are open in a browser from being trimmed."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import parse_qsl

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from touchline.core.workspace.caches import IN_USE_SECONDS, keep_caches
from touchline.core.workspace.store import Workspace

_queries: dict[str, str] = {}
"""By session. A page's address names what it shows."""


@contextmanager
def noting_address() -> Iterator[None]:
    """Round a run of the page, which may itself add to the address."""
    try:
        yield
    finally:
        if run := get_script_run_ctx():
            _queries[run.session_id] = run.query_string


def keep_open_caches(workspace: Workspace) -> None:
    threading.Thread(target=_keep, args=[workspace], daemon=True).start()


def _keep(workspace: Workspace) -> None:
    while True:
        time.sleep(IN_USE_SECONDS / 3)
        for session in list(_queries):
            if not runtime.get_instance().is_active_session(session):
                del _queries[session]
        keep_caches(workspace, {value for query in list(_queries.values()) for _, value in parse_qsl(query)})
