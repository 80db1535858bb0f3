"""A 90-minute video through a running server's worker, which is killed on the way. It takes an hour on 2 cores."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import psutil

from touchline.core.bench.looping import repeated_video
from touchline.core.bench.results import Results, Row, timed
from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, portion
from touchline.core.domain.sport import Sport, View
from touchline.core.domain.tracks import Tracks
from touchline.core.metrics.mot.protocol import score_people
from touchline.core.simulation.film import Film, simulate_film
from touchline.core.video.encode import write_video
from touchline.core.video.source import open_video
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.jobs import Job, Lane, State
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.tracking import partial_tracks, submit_tracking
from touchline.dashboard.launch import Server, running_server

_MINUTES, _FPS, _SIZE = 90, 25, (1280, 720)
_LOOP_MINUTES = 2
_KILLED_AT = 0.1
_PARTS = 9


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        progress(0, "Filming")
        film = simulate_film(Sport.BASKETBALL, View.SIDE, 30 * _LOOP_MINUTES, fps=_FPS, size=_SIZE)
        write_video(folder / "loop.mp4", _there_and_back(film), _FPS, crf=19, keyframe_every=50)
        path = repeated_video(folder / "loop.mp4", _MINUTES // _LOOP_MINUTES, folder)
        workspace = Workspace(folder / "workspace")
        details = {"name": "Match", "pitch": film.match.pitch, "view": film.view, "simulated": True}
        clip, adding = timed(lambda: add_video(workspace, open_video(path), **details))
        with running_server(workspace.root, "--no-demo") as server:
            job = submit_tracking(workspace, clip)
            times, memory = _watch(workspace, server, job, portion(progress, 0.02, 1))
        tracks = workspace.stored_tracks(job.id)
    note = (
        f"Simulated basketball at {_SIZE[0]}x{_SIZE[1]} and {_FPS} frames/s: a minute forwards, then backwards, and so "
        f"on. The worker is killed at {_KILLED_AT:.0%}."
    )
    return [
        Results(f"A {_MINUTES}-minute video", {"the job": {"adding s": adding, **times}}, (note,)),
        Results("The worker's peak memory", {"MB by minute of video": memory}),
        Results("Identities", _identities(film, clip, tracks), ("The first minutes hold no join of two stretches.",)),
    ]


def _there_and_back(film: Film) -> Iterator[np.ndarray]:
    yield from film.frames()
    for stop in range(film.frame_count, 0, -_FPS):
        yield from reversed(list(film.frames(max(0, stop - _FPS), stop)))


def _watch(workspace: Workspace, server: Server, job: Job, progress: Progress) -> tuple[Row, Row]:
    began, first_tracks, killed, resumed = time.perf_counter(), None, None, None
    peaks: dict[int, int] = defaultdict(int)
    processor: dict[int, float] = {}
    reached = 0.0
    while (job := workspace.jobs.get(job.id)).active:
        progress(job.progress, job.stage)
        if first_tracks is None and partial_tracks(workspace, job):
            first_tracks = time.perf_counter() - began
        if killed and resumed is None and job.progress > reached:
            resumed = time.perf_counter() - killed
        with suppress(psutil.NoSuchProcess, StopIteration):
            worker = next(
                child for child in psutil.Process(server.process.pid).children() if Lane.DEVICE in child.cmdline()
            )
            part = min(int(job.progress * _PARTS), _PARTS - 1)
            peaks[part] = max(peaks[part], worker.memory_info().rss)
            processor[worker.pid] = sum(worker.cpu_times()[:2])
            if killed is None and job.progress > _KILLED_AT:
                worker.kill()
                killed, reached = time.perf_counter(), workspace.jobs.get(job.id).progress
        time.sleep(0.25)
    if job.state is not State.DONE:
        raise TouchlineError(f"The match was not tracked. {job.error}")
    times: Row = {
        "first tracks s": first_tracks,
        "past the crash again s": resumed,
        "minutes": (time.perf_counter() - began) / 60,
        "processor minutes": sum(processor.values()) / 60,
    }
    return times, {f"to {(part + 1) * _MINUTES // _PARTS}": round(peak / 1e6) for part, peak in sorted(peaks.items())}


def _identities(film: Film, clip: Clip, tracks: Tracks) -> dict[str, Row]:
    place = pl.col("frame") % (2 * film.frame_count)
    shown = pl.DataFrame({"frame": np.arange(clip.frame_count, dtype=np.int32)}).with_columns(
        filmed=pl.min_horizontal(place, 2 * film.frame_count - 1 - place)
    )
    truth = Tracks.of(shown.join(film.truth.table, left_on="filmed", right_on="frame").drop("filmed"))
    rows: dict[str, Row] = {}
    for minutes in (_LOOP_MINUTES, _MINUTES):
        stop = 60 * minutes * _FPS
        scores = score_people(truth.between(0, stop), tracks.between(0, stop))
        rows[f"{minutes} minutes"] = {
            "people": len(scores.truth.ids()),
            "IDs": len(scores.prediction.ids()),
            "switches a minute": scores.summary["IDSW"] / minutes,
            **{key: scores.summary[key] for key in ("DetA", "HOTA")},
        }
    return rows
