"""The Activities page with as many predictions as the benchmark's test split has, and ten times that."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from playwright.sync_api import Page

from touchline.core.activity.datasets import simulated_sets, write_dataset
from touchline.core.activity.models import SHIPPED
from touchline.core.activity.predicting import predict
from touchline.core.activity.recognizer import Recognizer
from touchline.core.activity.sources import open_dataset
from touchline.core.bench.results import Results
from touchline.core.domain.actions import ACTIONS, Architecture
from touchline.core.domain.progress import Progress
from touchline.core.workspace import activities
from touchline.core.workspace.activity_store import ActivitySet
from touchline.core.workspace.store import Workspace
from touchline.dashboard.launch import running_browser, running_server, settle

_SIZES = (14_519, 145_190)


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as scratch:
        workspace, folder = Workspace(Path(scratch, "workspace")), Path(scratch, "dataset")
        write_dataset(folder, "test", simulated_sets("test", 2, 1000, video=False))
        sets = _add_sets(workspace, folder)
        progress(0.5, "Timing the page")
        with running_server(workspace.root, "--no-demo") as server, running_browser() as browser:
            page = browser.new_page(viewport={"width": 1366, "height": 900})
            _time_page(page, f"{server.url}/activities?set={sets[0].id}")
            rows = {
                f"{stored.name} predictions": _time_page(page, f"{server.url}/activities?set={stored.id}")
                for stored in sets
            }
    note = "Seconds until the answer shows in Chromium, on a warm server. The windows of two simulated matches repeat."
    return [Results("The Activities page", rows, (note,))]


def click_cell(page: Page, true: str, predicted: str) -> None:
    cell = page.locator(".st-key-confusion .scatterlayer .point").nth(
        len(ACTIONS) * ACTIONS.index(true) + ACTIONS.index(predicted)
    )
    cell.hover(force=True)
    page.locator(".st-key-confusion .hovertext").wait_for()
    cell.click(force=True)


def _add_sets(workspace: Workspace, folder: Path) -> list[ActivitySet]:
    windows, sets = open_dataset(folder), []
    answers = {
        name: predict(Recognizer.load(SHIPPED[name]), windows)
        for name in (Architecture.POSITIONS, Architecture.REFERENCE)
    }
    for size in _SIZES:
        rows, ids = np.arange(size) % len(windows), pl.Series("id", np.arange(size)).cast(pl.String)
        repeated = replace(windows, name=f"{size:,}", items=windows.items[rows].with_columns(ids))
        sets.append(stored := activities.add_dataset(workspace, folder, repeated))
        for name, own in answers.items():
            activities.add_predictions(
                workspace, stored, name.label, replace(own, table=own.table[rows].with_columns(ids)), False
            )
    return sets


def _time_page(page: Page, url: str) -> dict[str, float | int | str | None]:
    def until(act: Callable[[], object], selector: str) -> float:
        start = time.perf_counter()
        act()
        page.wait_for_selector(selector)
        seconds = time.perf_counter() - start
        settle(page)
        page.wait_for_timeout(500)
        return seconds

    return {
        "open": until(lambda: page.goto(url), ".st-key-confusion .heatmaplayer image"),
        "click a cell": until(lambda: click_cell(page, "PASS", "PASS"), "strong:text('PASS recognised')"),
        "pair": until(
            page.get_by_role("tab", name="What separates a pair").click, ".st-key-pair-measure .boxlayer path"
        ),
        "two models": until(
            page.get_by_role("tab", name="Positions against pixels").click, ".st-key-recalls .barlayer path"
        ),
    }
