"""How long each page takes to open and to answer a click, as the workspace and the load grow."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from playwright.sync_api import Browser, Page

from touchline.core.bench.results import Results, Row
from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Sport, View
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace import demo
from touchline.core.workspace.footage import add_video, clip_video
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.tracking import TASK, submit_tracking
from touchline.core.workspace.worker import drain
from touchline.dashboard.app import SECTIONS
from touchline.dashboard.bench._samples import add_unfilmed
from touchline.dashboard.bench._stopwatch import every_click, time_opening
from touchline.dashboard.launch import running_browser, running_server

_CLIPS, _MINUTES, _VIEWERS = 500, 90, 5
_PAGES = [name for titles in SECTIONS.values() for name in titles]
_OF_A_MATCH = ("match", "watch", "errors", "forecasts", "datasets", "report")
_VIEWED = ("library", "watch", "match", "errors")
_CLICK_SECONDS = 0.5
_NOTE = (
    "Seconds in Chromium on the same machine, until the page's script has run and its elements are drawn. Open is a "
    "full load of the address. First is the first such load after the server starts. The clicks are every tab and "
    "every choice in it, each for the first time. Jobs that a page starts end before the next click."
)


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as folder, running_browser() as browser:
        workspace = Workspace(Path(folder) / "workspace")
        progress(0, "Making the demo")
        demo.add_demo(workspace)
        drain(workspace)
        tables = {"The demo": time_pages(browser, workspace, _PAGES)}
        progress(0.3, "A large library")
        copies = fill_library(workspace)
        tables[f"{_CLIPS} labelled and tracked clips"] = time_pages(browser, workspace, _PAGES)
        progress(0.55, "Under load")
        busy = time_pages(browser, workspace, _PAGES, tracking=copies[-40:])
        tables[f"The same while a job runs, with {_VIEWERS} viewers"] = busy
        progress(0.8, "A whole match")
        workspace = Workspace(Path(folder) / "match")
        add_long_match(workspace)
        tables[f"A {_MINUTES}-minute match"] = time_pages(browser, workspace, _OF_A_MATCH)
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
    x, y = np.random.default_rng(0).normal(0, 0.05, (2, len(film.truth)))
    broken = pl.col("track") + 100 * ((pl.col("frame") + 97 * pl.col("track")) // 3000)
    noisy = film.truth.with_columns(pl.col("x") + x, pl.col("y") + y, track=broken)
    add_unfilmed(workspace, film, "Noisy", noisy)


def time_pages(
    browser: Browser, workspace: Workspace, names: Sequence[str], tracking: Sequence[Clip] = ()
) -> dict[str, Row]:
    """With `tracking`, those clips are tracked meanwhile, and other viewers have pages open."""
    rows: dict[str, Row] = {}
    with running_server(workspace.root, "--no-demo") as server, ExitStack() as viewers:

        def viewer() -> Page:
            page = viewers.enter_context(browser.new_context(viewport={"width": 1366, "height": 900})).new_page()
            page.set_default_timeout(300_000)
            return page

        def finish_jobs() -> None:
            while any(job.task != TASK for job in workspace.jobs.active()):
                page.wait_for_timeout(200)

        jobs = [submit_tracking(workspace, clip) for clip in tracking]
        for name in _VIEWED[: _VIEWERS - 1] if jobs else ():
            time_opening(viewer(), f"{server.url}/{name}")
        page = viewer()
        for name in names:
            url = f"{server.url}/{name}".removesuffix("home")
            first = time_opening(page, url)
            finish_jobs()
            row = rows[name] = {"first": first, "open": time_opening(page, url)}
            clicks = []
            for click in every_click(page):
                clicks.append(click)
                finish_jobs()
            row |= _summary(clicks)
        if jobs and not workspace.jobs.get(jobs[-1].id).active:
            raise TouchlineError("The tracking ended before the pages had been timed.")
        for job in jobs:
            workspace.jobs.cancel(job.id)
    return rows


def _summary(clicks: list[tuple[str, float]]) -> Row:
    if not clicks:
        return {}
    name, slowest = max(clicks, key=lambda click: click[1])
    return {
        "clicks": len(clicks),
        "median": median(seconds for _, seconds in clicks),
        f"over {_CLICK_SECONDS} s": sum(seconds > _CLICK_SECONDS for _, seconds in clicks),
        "slowest": slowest,
        "which": name,
    }
