"""A real server and a real browser, for the page benchmarks and the browser tests."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

from playwright.sync_api import Browser, Page, StorageState, sync_playwright

from touchline.core.bench.command import COMMAND
from touchline.core.domain.errors import TouchlineError
from touchline.dashboard.guard import cookie_name

TOKEN = secrets.token_urlsafe()
"""Of the servers that this process starts. The pages of its browsers are signed in with it."""
_CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
_SOFTWARE_WEBGL = ["--enable-unsafe-swiftshader"]
SETTLED = """() => document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
    && document.querySelector('[data-testid=stMain] [data-testid=stElementContainer]')
    && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')"""


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    log: Path


@contextmanager
def running_server(workspace: Path, *options: str, token: str = TOKEN) -> Iterator[Server]:
    """`touchline serve` on a free loopback port, given once it accepts connections. An empty token means its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = workspace.with_name(f"{workspace.name}.log")
    command = [*COMMAND, "serve", "--workspace", str(workspace), "--port", str(port), *options]
    environment = os.environ | {"TOUCHLINE_TOKEN": token}
    with log.open("ab") as output, subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process:
        try:
            while not _listening(port):
                if process.poll() is not None:
                    raise TouchlineError(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield Server(f"http://127.0.0.1:{port}", process, log)
        finally:
            process.kill()


def find_chromium() -> str | None:
    names = [os.environ.get("TOUCHLINE_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def running_browser() -> Iterator[Browser]:
    if not (path := find_chromium()):
        raise TouchlineError("No Chromium was found. Install it, or name it in TOUCHLINE_CHROMIUM.")
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=path, args=_CHROMIUM_FLAGS + _SOFTWARE_WEBGL) as browser,
    ):
        cookie = {"name": cookie_name(TOKEN), "value": TOKEN, "domain": "127.0.0.1", "path": "/"}
        signed_in = cast(StorageState, {"cookies": [cookie]})
        for opener in ("new_page", "new_context"):
            setattr(browser, opener, partial(getattr(browser, opener), storage_state=signed_in))
        yield browser


def settle(page: Page) -> None:
    """Wait until the page's script has run and its elements are drawn."""
    page.wait_for_function(SETTLED, polling=20)


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
