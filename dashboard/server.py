"""Starts Streamlit with safe settings, the player's routes and the workers."""

import os
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.resources import files
from urllib.parse import quote

import streamlit as st
from starlette.middleware import Middleware

from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.limits import MAX_UPLOAD_MB
from touchline.core.workspace.allowed import reading_only_allowed
from touchline.core.workspace.demo import start_demo
from touchline.core.workspace.supervisor import start_workers
from touchline.dashboard.app import show_app
from touchline.dashboard.context import workspace
from touchline.dashboard.export_route import export_route
from touchline.dashboard.guard import Access, Guard, is_loopback
from touchline.dashboard.open_pages import keep_open_caches, noting_address
from touchline.dashboard.routes import routes
from touchline.dashboard.sign_in import opening_page
from touchline.dashboard.warm_up import warm_up
from touchline.dashboard.widgets.failures import show_failure

_SETTINGS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "global.developmentMode": False,
    # A range slider needs a default to be one, although the address sets its value.
    "global.disableWidgetStateDuplicationWarning": True,
    "logger.hideWelcomeMessage": True,
    "runner.magicEnabled": False,
    # A full collection after every click costs more than the click, once the scientific libraries are loaded.
    "runner.postScriptGC": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": MAX_UPLOAD_MB,
    "theme.base": str(files("touchline.assets") / "theme.toml"),
}


def access_rules(host: str, token: str, host_names: Sequence[str]) -> Access:
    names = {name.lower() for name in host_names}
    if is_loopback(host) and not names:
        return Access(token)
    return Access(token, frozenset({*names, host.lower(), socket.gethostname().lower()}), loopback_only=False)


def serve(host: str, port: int, access: Access, demo: bool, ray_address: str | None) -> None:
    _check_port(host, port)
    shown_host = {"0.0.0.0": "localhost", "::": "localhost"}.get(host, f"[{host}]" if ":" in host else host)
    url = f"http://{shown_host}:{port}/?token={quote(access.token)}"

    @asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        print(f"Touchline is at {url}\nWorkspace: {workspace().root}", flush=True)
        if sys.stdout.isatty() and (sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}):
            threading.Timer(0.5, webbrowser.open, [opening_page(workspace().root, url).as_uri()]).start()
        yield

    if demo:
        start_demo(workspace())
    giving_way = start_workers(workspace(), ray_address)
    keep_open_caches(workspace())
    warm_up()

    def show_page() -> None:
        with giving_way.to_page(), noting_address():
            show_app()

    app = st.App(
        show_page,
        routes=[*routes(workspace()), export_route(workspace())],
        middleware=[Middleware(Guard, access=access)],
        lifespan=lifespan,
        on_script_error=show_failure,
    )
    # Naming an address for the browser keeps Streamlit from asking the internet for this machine's.
    addresses = {"server.address": host, "server.port": port, "browser.serverAddress": shown_host}
    with reading_only_allowed(workspace().root):
        app.run(config=_SETTINGS | addresses)


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise TouchlineError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
        ) from error
