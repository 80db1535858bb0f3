"""A first start, from launch to the whole demo, with the home page open throughout. Then a second start."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from touchline.core.bench.results import Results
from touchline.core.domain.clip import Origin
from touchline.core.domain.progress import Progress
from touchline.core.workspace import demo
from touchline.core.workspace.jobs import Lane, State
from touchline.core.workspace.scores import score_run
from touchline.core.workspace.store import Workspace
from touchline.dashboard.launch import running_browser, running_server

_PLAYING = """() => {
    const hosts = [...document.querySelectorAll('*')].map(node => node.shadowRoot).filter(Boolean);
    const player = [document, ...hosts].map(root => root.querySelector('.tl-player')).find(Boolean);
    return player?.dataset.playing === 'true' && player.dataset.frame > 2;
}"""
_PATIENCE_MS = 900_000


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as name, patch.dict(os.environ, NUMBA_CACHE_DIR=str(Path(name) / "compiled")):
        root = Path(name) / "workspace"
        starts = {which: _start(root, progress) for which in ("first start", "second start")}
        workspace = Workspace(root)
        jobs = [job for job in workspace.jobs.recent()[::-1] if job.lane is Lane.DEVICE]
        ends = [jobs[0].created, *(job.finished or job.created for job in jobs)]
        steps: dict[str, dict[str, Any]] = {
            job.title: {"seconds": end - before} for job, before, end in zip(jobs, ends, ends[1:], strict=False)
        }
        failures = tuple(f"{job.title} failed: {job.error}" for job in jobs if job.state is State.FAILED)
        scores: dict[str, dict[str, Any]] = {
            f"{clip.name}: {run.name}": {
                key: score_run(workspace, run).summary[key] for key in ("HOTA", "DetA", "IDSW")
            }
            for clip in demo.demo_clips(workspace)
            for run in reversed(workspace.runs(clip.id, [Origin.TRACKED]))
            if not run.condition
        }
    note = (
        "Seconds from launching the command. The first start also compiles the drawing code and converts the detector."
    )
    return [Results("The demo", starts, (note, *failures)), Results("Its jobs", steps), Results("Its tracks", scores)]


def _start(root: Path, progress: Progress) -> dict[str, Any]:
    with running_browser() as browser:
        page, began, launched = (
            browser.new_page(viewport={"width": 1366, "height": 900}),
            time.perf_counter(),
            time.time(),
        )
        page.set_default_timeout(_PATIENCE_MS)
        with running_server(root) as server:
            page.goto(server.url)
            page.locator("[role=progressbar], .tl-player").first.wait_for()
            shown = time.perf_counter() - began
            page.wait_for_function(_PLAYING, polling=250)
            playing = time.perf_counter() - began
            workspace = Workspace(root)
            while waiting := workspace.jobs.active():
                progress(waiting[0].progress, waiting[0].title)
                page.wait_for_timeout(500)
            done = time.perf_counter() - began
    jobs = sum(job.created > launched for job in workspace.jobs.recent())
    return {"page shown s": shown, "playing with tracks s": playing, "all done s": done, "jobs": jobs}
