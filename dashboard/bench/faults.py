"""Kills the server, its workers and a writer of edits at random moments, and counts what was lost."""

import multiprocessing
import random
import time
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from touchline.core.bench.results import Results
from touchline.core.domain.clip import Clip, Origin, Player, Run
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Sport, View
from touchline.core.simulation.film import simulate_film
from touchline.core.tracking.corrections import Mender
from touchline.core.workspace.bookmarks import Bookmark, add_bookmark, bookmarks
from touchline.core.workspace.edits import Step, add_step, history
from touchline.core.workspace.jobs import State
from touchline.core.workspace.roster import name_player, roster
from touchline.core.workspace.simulated import add_film
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.tracking import TrackSettings, submit_tracking, track_clip
from touchline.dashboard.launch import Server, running_server

KILLS = 50
_SETTINGS = TrackSettings(tracker="bytetrack")
_PATIENCE_SECONDS = 300


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as folder:
        tally = kill_at_random(Workspace(Path(folder) / "workspace"), KILLS, progress)
    return [Results("Kills at random moments, on simulated clips", {name: {"count": n} for name, n in tally.items()})]


def kill_at_random(workspace: Workspace, kills: int, progress: Progress) -> dict[str, int]:
    """Each round kills the server or its tracking worker during a job, and a process that is busy saving edits."""
    chance = random.Random(0)
    film = simulate_film(Sport.BASKETBALL, View.SIDE, 2, size=(640, 360))
    first = add_film(workspace, film, "Reference")
    reference = track_clip(workspace, first, _SETTINGS)
    saved: list[int] = []
    with ExitStack() as servers:
        server = servers.enter_context(running_server(workspace.root, "--no-demo"))
        for kill in range(kills):
            progress(kill / kills, f"Kill {kill + 1} of {kills}")
            # A new clip each time, so that no cache spares the job its work.
            clip = add_film(workspace, film, f"Clip {kill}")
            job = submit_tracking(workspace, clip, _SETTINGS)
            saved += _write_until_killed(workspace, first, reference, kill * 100_000, chance.uniform(0.05, 0.4))
            if kill % 2:
                _wait(workspace, job.id, until_progress=chance.random())
            time.sleep(chance.uniform(0, 0.1))
            if kill % 4 < 2:
                _kill_device_workers(server)
            else:
                server.process.kill()
                server = servers.enter_context(running_server(workspace.root, "--no-demo"))
            _wait(workspace, job.id, until_progress=2)
    return {"kills": kills} | _losses(workspace, first, reference, saved)


def _wait(workspace: Workspace, job_id: str, until_progress: float) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline and (job := workspace.jobs.get(job_id)).active and job.progress < until_progress:
        time.sleep(0.02)


def _kill_device_workers(server: Server) -> None:
    for worker in psutil.Process(server.process.pid).children():
        with suppress(psutil.Error):
            if "device" in worker.cmdline():
                worker.kill()


def _write_until_killed(workspace: Workspace, clip: Clip, run: Run, first_number: int, seconds: float) -> list[int]:
    """The numbers of the changes that the writer had reported as saved."""
    reports, sender = multiprocessing.Pipe(duplex=False)
    writer = multiprocessing.get_context("spawn").Process(
        target=_write, args=(workspace, clip, run, first_number, sender)
    )
    writer.start()
    sender.close()
    saved = [reports.recv()]
    time.sleep(seconds)
    writer.kill()
    writer.join()
    with suppress(EOFError):
        while True:
            saved.append(reports.recv())
    return saved


def _write(workspace: Workspace, clip: Clip, run: Run, number: int, saved: Connection) -> None:
    tracks = workspace.stored_tracks(run.id)
    edit = Mender(tracks, clip.fps).keep(tracks.ids()[0], tracks.ids()[1], 0)
    while True:
        number += 1
        add_bookmark(workspace, clip.id, Bookmark(frame=0, label=str(number)))
        add_step(workspace, run, Step(edits=(edit,), doubt=number))
        name_player(workspace, run, tracks.ids()[0], Player(name=str(number)))
        workspace.add_run(Run(id=f"copy{number}", clip=clip.id, origin=Origin.IMPORTED, name="Copy"), tracks)
        saved.send(number)


def _losses(workspace: Workspace, clip: Clip, reference: Run, saved: list[int]) -> dict[str, int]:
    expected = workspace.stored_tracks(reference.id).table
    runs = {run.id for run in workspace.runs(origins=[Origin.TRACKED, Origin.IMPORTED])}
    jobs = workspace.jobs.recent("track", limit=10 * KILLS)
    labels = {mark.label for mark in bookmarks(workspace, clip.id)}
    steps = {step.doubt for step in history(workspace, reference).done}
    name = roster(workspace, reference)[int(expected["track"].sort()[0])].name
    return {
        "changes saved": 4 * len(saved),
        "bookmarks lost": sum(str(number) not in labels for number in saved),
        "edits lost": sum(number not in steps for number in saved),
        "names lost": int(int(name or 0) < saved[-1]),
        "runs lost": sum(f"copy{number}" not in runs for number in saved),
        "jobs unfinished": sum(job.state is not State.DONE or job.id not in runs for job in jobs),
        "runs damaged": sum(not workspace.stored_tracks(run).table.equals(expected) for run in runs),
    }
