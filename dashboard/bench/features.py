"""Every feature from Python, on the command line and on its page, at a usual size and at ten times that."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Locator

from touchline.core.bench.command import touchline
from touchline.core.bench.results import Results, Row, timed
from touchline.core.detection.detector import load_detector
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress
from touchline.core.workspace.models import model_cache
from touchline.core.workspace.store import Workspace
from touchline.dashboard.bench import _samples as samples
from touchline.dashboard.bench import _trials as trials
from touchline.dashboard.launch import running_browser, running_server

Feature = Callable[[Workspace, Path], trials.Trial]

_PATIENCE_SECONDS = 300
_NOTE = (
    "Seconds on simulated play, with nothing cached but the converted detector. The command's time is from the start "
    "of its process. The page's is from the press to the result on screen, on a fresh server. Python's leaves out "
    "imports only where an earlier row has made them."
)


def run(data: Path | None, progress: Progress) -> list[Results]:
    rows: dict[str, Row] = {}
    with TemporaryDirectory() as name, running_browser() as browser:
        folder = Path(name)
        progress(0, "Simulating")
        load_detector(cache=folder / "detectors")
        short = samples.filmed(folder / "short", 5)
        usual = _planned(folder / "usual", 1, short, short)
        large = _planned(folder / "large", 10, short, samples.filmed(folder / "long", 50))
        planned = list(chain(*zip(usual, large, strict=True)))
        for place, (title, feature, sample) in enumerate(planned):
            progress(place / len(planned), title)
            rows[f"{title}: {sample.size}"] = _three_ways(browser, feature, sample, folder)
    return [Results("Each feature, three ways", rows, (_NOTE,))]


def _planned(
    folder: Path, times: int, short: samples.Sample, video: samples.Sample
) -> list[tuple[str, Feature, samples.Sample]]:
    boxes = samples.played(folder / "boxes", 9 * times)
    positions = samples.positions(folder / "positions", 9 * times)
    return [
        ("Add", trials.adding, samples.dataset(folder / "dataset", short, 30 * times)),
        ("Track", trials.tracking, video),
        ("Find the pitch", trials.calibrating, video),
        ("Follow, fast", trials.following, video),
        ("Stress test", trials.stressing, video),
        ("Export video", trials.exporting, samples.calibrated(folder / "calibrated", video)),
        ("Score tracks", trials.scoring, boxes),
        ("Evaluation report", trials.evaluating, boxes),
        ("Match report", trials.reporting, positions),
        ("Find actions", trials.recognising, positions),
        ("Score forecasts", trials.forecasting, samples.positions(folder / "forecasts", times)),
    ]


def _three_ways(browser: Browser, feature: Feature, sample: samples.Sample, folder: Path) -> Row:
    @contextmanager
    def fresh() -> Iterator[tuple[Path, trials.Trial]]:
        with TemporaryDirectory(dir=folder) as name:
            workspace = Workspace(shutil.copytree(sample.workspace, Path(name) / "workspace"))
            shutil.copytree(folder / "detectors", model_cache(workspace))
            yield workspace.root, feature(workspace, sample.files)

    row: Row = {}
    with fresh() as (_, trial):
        row["Python"] = timed(trial.python)[1]
    with fresh() as (root, trial):
        row["command"] = timed(lambda: touchline(*trial.command, "--workspace", root))[1]
    with (
        fresh() as (root, trial),
        running_server(root, "--no-demo", "--allow", str(folder)) as server,
        browser.new_context(viewport={"width": 1366, "height": 900}) as viewer,
    ):
        act, answer = trial.page(viewer.new_page(), server.url)
        act()
        row["page"] = _seconds_until(answer)
    return row


def _seconds_until(answer: Locator) -> float:
    """Playwright's own wait looks only twice a second."""
    start = time.perf_counter()
    while not answer.count():
        if time.perf_counter() - start > _PATIENCE_SECONDS:
            raise TouchlineError(f"The page never showed {answer}.")
        time.sleep(0.1)
    return time.perf_counter() - start
