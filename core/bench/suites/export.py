"""Exporting the tables of simulated soccer, and the cost of simulating its boxes."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from touchline.core.bench.results import Results, Row, timed
from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.export_format import ExportFormat
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Sport, View
from touchline.core.simulation.film import film_match
from touchline.core.simulation.match import simulate_match
from touchline.core.workspace.exports import export
from touchline.core.workspace.store import Workspace

_TABLES = (ExportFormat.MOT, ExportFormat.SPORTSLABKIT, ExportFormat.PARQUET, ExportFormat.PLAYERS)


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as name:
        workspace = Workspace(name)
        tables = {f"{minutes} minutes": _tables(workspace, minutes) for minutes in (9, 90)}
    return [Results("Seconds to export tables", tables)]


def _tables(workspace: Workspace, minutes: int) -> Row:
    match = simulate_match(Sport.SOCCER, 60 * minutes)
    tracks, boxing = timed(lambda: film_match(match, View.SIDE).truth)
    clip = workspace.add_clip(Clip(name=f"{minutes} minutes", fps=match.fps, frame_count=tracks.frame_count))
    truth = workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name="Truth", roster=match.roster), tracks)
    row: Row = {"simulating the boxes": boxing}
    for form in _TABLES:
        row[form] = timed(partial(export, workspace, truth, form, workspace.root / f"out{form.suffix}"))[1]
    return row
