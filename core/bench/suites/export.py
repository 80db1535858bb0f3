"""Exporting simulated soccer, and the cost of simulating its boxes and pictures."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from touchline.core.bench.command import touchline
from touchline.core.bench.results import Results, timed
from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.export_format import ExportFormat
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Sport, View
from touchline.core.simulation.film import film_match, simulate_film
from touchline.core.simulation.match import simulate_match
from touchline.core.video.overlay import Overlays
from touchline.core.workspace.exports import export
from touchline.core.workspace.simulated import add_film
from touchline.core.workspace.store import Workspace

Row = dict[str, Any]
_TABLES = (ExportFormat.MOT, ExportFormat.SPORTSLABKIT, ExportFormat.PARQUET, ExportFormat.PLAYERS)


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as name:
        workspace = Workspace(name)
        progress(0, "Videos")
        videos = _videos(workspace)
        progress(0.6, "Tables")
        tables = {f"{minutes} minutes": _tables(workspace, minutes) for minutes in (9, 90)}
    return [Results("Exporting 1280x720 video at 25 frames/s", videos), Results("Seconds to export tables", tables)]


def _videos(workspace: Workspace) -> dict[str, Row]:
    film = simulate_film(Sport.SOCCER, View.BROADCAST, 40)
    clip, filming = timed(lambda: add_film(workspace, film, "Match"))
    (truth,), out = workspace.runs(clip.id), workspace.root / "out.mp4"
    everything = Overlays(trails=True, graph="roles", lines=True)
    ways: dict[str, tuple[int, Callable[[], object]]] = {
        "4 s, Python": (100, partial(export, workspace, truth, ExportFormat.VIDEO, out, 0, 100)),
        "40 s, Python": (1000, partial(export, workspace, truth, ExportFormat.VIDEO, out)),
        "4 s, every overlay": (100, partial(export, workspace, truth, ExportFormat.VIDEO, out, 0, 100, everything)),
        "4 s, command": (
            100,
            partial(touchline, "export", "Match", "--out", out, "--end", 4, "--workspace", workspace.root),
        ),
    }
    rows: dict[str, Row] = {"40 s, filming the simulation": {"seconds": filming, "frames/s": 1000 / filming}}
    for name, (frames, work) in ways.items():
        seconds = timed(work)[1]
        rows[name] = {"seconds": seconds, "frames/s": frames / seconds}
    return rows


def _tables(workspace: Workspace, minutes: int) -> Row:
    match = simulate_match(Sport.SOCCER, 60 * minutes)
    tracks, boxing = timed(lambda: film_match(match, View.SIDE).truth)
    clip = workspace.add_clip(Clip(name=f"{minutes} minutes", fps=match.fps, frame_count=tracks.frame_count))
    truth = workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Truth", roster=match.roster), tracks)
    row: Row = {"simulating the boxes": boxing}
    for form in _TABLES:
        row[form] = timed(partial(export, workspace, truth, form, workspace.root / f"out{form.suffix}"))[1]
    return row
