"""How long each page takes to open and to answer a click, as the workspace and the load grow."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from playwright.sync_api import Browser, Page

from touchline.core.bench.results import Results
from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Sport, View
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace import demo
from touchline.core.workspace.footage import add_video, clip_video
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.tracking import submit_tracking
from touchline.core.workspace.worker import drain
from touchline.dashboard.launch import running_browser, running_server, settle

_CLIPS, _MINUTES, _VIEWERS = 500, 90, 5
_OTHER_TAB = "[role=tab][aria-selected=false]"
_OTHER_CHOICE = "[data-testid=stButtonGroup] [aria-checked=false]"
_CLICKS = {
    "": None,
    "library": "[data-testid=stCheckbox] label",
    "watch": ".st-key-mend label",
    "match": _OTHER_TAB,
    "errors": _OTHER_TAB,
    "forecasts": _OTHER_CHOICE,
    "activities": _OTHER_TAB,
    "visibility": _OTHER_CHOICE,
    "datasets": _OTHER_TAB,
    "calibrate": None,
    "models": None,
    "report": _OTHER_CHOICE,
    "workspace": None,
}
_NOTE = (
    "Seconds in Chromium on the same machine, until the page's script has run and its elements are drawn. Open is a "
    "full load of the address. First is the first load after the server starts, which imports and computes."
)
_HEAR_RUN = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    window.ran = false;
    new MutationObserver(() => window.ran = true).observe(app, {attributeFilter: ['data-test-script-state']});
}"""

Rows = dict[str, dict[str, float | int | str | None]]


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as folder, running_browser() as browser:
        workspace = Workspace(Path(folder) / "workspace")
        progress(0, "Making the demo")
        demo.add_demo(workspace)
        drain(workspace)
        tables = {"The demo": time_pages(browser, workspace, list(_CLICKS))}
        progress(0.3, "A large library")
        copies = fill_library(workspace)
        tables[f"{_CLIPS} labelled and tracked clips"] = time_pages(browser, workspace, list(_CLICKS))
        progress(0.6, "Under load")
        busy = time_pages(browser, workspace, ["library", "watch", "match", "errors"], tracking=copies[:40])
        tables[f"The same while a job runs, with {_VIEWERS} viewers"] = busy
        progress(0.8, "A whole match")
        workspace = Workspace(Path(folder) / "match")
        add_long_match(workspace)
        tables[f"A {_MINUTES}-minute match"] = time_pages(browser, workspace, ["match", "watch", "errors", "forecasts"])
    return [Results(title, rows, (_NOTE,)) for title, rows in tables.items()]


def fill_library(workspace: Workspace) -> list[Clip]:
    """The demo's clips again and again, each with its ground truth and a run."""
    originals, copies = demo.demo_clips(workspace), []
    for number in range(_CLIPS - len(originals)):
        original = originals[number % len(originals)]
        details = {"name": f"Copy {number}", "pitch": original.pitch, "view": original.view, "simulated": True}
        copies.append(copy := add_video(workspace, clip_video(workspace, original), **details))
        for run in reversed(workspace.runs(original.id, [Origin.TRUTH, Origin.TRACKED])[-2:]):
            workspace.add_run(Run(clip=copy.id, origin=run.origin, name=run.name), workspace.stored_tracks(run.id))
    return copies


def add_long_match(workspace: Workspace) -> None:
    """Ground truth, and a run with 5 cm of jitter in which every track breaks every two minutes."""
    film = simulate_film(Sport.SOCCER, View.SIDE, 60 * _MINUTES)
    width, height = film.camera.size
    clip = Clip(name="Match", fps=25, frame_count=film.frame_count, width=width, height=height, simulated=True)
    workspace.add_clip(clip)
    workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Ground truth", roster=film.match.roster), film.truth)
    x, y = np.random.default_rng(0).normal(0, 0.05, (2, len(film.truth)))
    broken = pl.col("track") + 100 * ((pl.col("frame") + 97 * pl.col("track")) // 3000)
    noisy = film.truth.with_columns(pl.col("x") + x, pl.col("y") + y, track=broken)
    workspace.add_run(Run(clip=clip.id, origin=Origin.IMPORTED, name="Noisy"), noisy)


def time_pages(browser: Browser, workspace: Workspace, names: list[str], tracking: list[Clip] | None = None) -> Rows:
    rows: Rows = {}
    with (
        running_server(workspace.root, "--no-demo") as server,
        browser.new_context(viewport={"width": 1366, "height": 900}) as tabs,
    ):
        tabs.set_default_timeout(300_000)
        page = tabs.new_page()
        first = {name: _open(page, f"{server.url}/{name}", workspace) for name in names}
        jobs = [submit_tracking(workspace, clip) for clip in tracking or []]
        for _ in range(_VIEWERS - 1 if jobs else 0):
            tabs.new_page().goto(f"{server.url}/library")
        page.bring_to_front()
        for name in names:
            row = rows[name or "home"] = {"first": first[name], "open": _open(page, f"{server.url}/{name}")}
            if (target := _CLICKS[name]) and page.locator(target).count():
                row["click"] = _answer(page, page.locator(target).first.click)
            if name == "match":
                row["range"] = _answer(
                    page, lambda: page.get_by_role("slider", name="Time range").first.press("ArrowRight")
                )
        for job in jobs:
            workspace.jobs.cancel(job.id)
    return rows


def _open(page: Page, url: str, wait_for: Workspace | None = None) -> float:
    """With a workspace, afterwards lets the jobs end that the page has started."""
    page.goto("about:blank")
    start = time.perf_counter()
    page.goto(url, wait_until="commit")
    settle(page)
    seconds = time.perf_counter() - start
    while wait_for and wait_for.jobs.active():
        page.wait_for_timeout(300)
    page.wait_for_timeout(1000)
    return seconds


def _answer(page: Page, act: Callable[[], None]) -> float:
    page.evaluate(_HEAR_RUN)
    act()
    start = time.perf_counter()
    page.wait_for_function("window.ran", polling=10)
    settle(page)
    seconds = time.perf_counter() - start
    page.wait_for_timeout(1000)
    return seconds
