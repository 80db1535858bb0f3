"""Time and peak memory of `touchline track` as clips grow, and of joining a whole match's stretches."""

import multiprocessing
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import psutil

from touchline.core.bench.clips import labelled_clips
from touchline.core.bench.command import touchline
from touchline.core.bench.results import Results, timed
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.progress import Progress, portion
from touchline.core.domain.sport import Sport, View
from touchline.core.simulation.film import simulate_film
from touchline.core.tracking.base import Observations, Scene
from touchline.core.tracking.observe import Survey, observe
from touchline.core.tracking.pipeline import track_chunks
from touchline.core.tracking.registry import DEFAULT_TRACKER, load_tracker
from touchline.core.video.source import open_video

_SECONDS = (10, 100)
_MINUTES = (9, 90)
_SIZE = (1280, 720)
_FPS = 25


def run(data: Path | None, progress: Progress) -> list[Results]:
    with TemporaryDirectory() as folder:
        videos = {f"simulated, {seconds} s": Path(folder) / f"{seconds}.mp4" for seconds in _SECONDS}
        for seconds, path in zip(_SECONDS, videos.values(), strict=True):
            simulate_film(Sport.SOCCER, View.BROADCAST, seconds, fps=_FPS, size=_SIZE).write(path)
        short = next(iter(videos.values()))
        if clips := labelled_clips(data):
            largest = max(clips, key=lambda clip: clip.video.width * clip.video.height)
            videos = {largest.name: largest.video.path} | videos
        return [commands(videos, Path(folder), portion(progress, 0, 0.6)), matches(short, portion(progress, 0.6, 1))]


def commands(videos: dict[str, Path], folder: Path, progress: Progress) -> Results:
    rows: dict[str, dict[str, Any]] = {}
    for place, (name, path) in enumerate(videos.items()):
        progress(place / len(videos), name)
        video = open_video(path)
        command = partial(touchline, "track", path, "--out", folder / "out.txt", "--workspace", folder / "workspace")
        _, seconds, megabytes = _in_children(command)
        rows[name] = {
            "size": f"{video.width}x{video.height}",
            "frames": video.frame_count,
            "seconds": seconds,
            "peak MB": megabytes,
            "again, from the cache": timed(command)[1],
        }
    note = "From the start of the process. The first row also converts the model, which a workspace does once."
    return Results("touchline track", rows, (note,))


def matches(video: Path, progress: Progress) -> Results:
    observations = observe(Survey(open_video(video)))
    rows: dict[str, dict[str, Any]] = {}
    for place, minutes in enumerate(_MINUTES):
        progress(place / len(_MINUTES), f"{minutes} minutes")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            (ids, table), seconds, megabytes = _in_children(pool.submit(_match, observations, minutes).result)
        rows[f"{minutes} minutes"] = {"seconds": seconds, "peak MB": megabytes, "result MB": table, "IDs": ids}
    note = "The team tracker alone, on the observations of the short simulated clip, repeated with a cut between."
    return Results("A whole match, after detection", rows, (note,))


def _match(once: Observations, minutes: int) -> tuple[int, int]:
    stop = minutes * 60 * _FPS // once.stop * once.stop
    camera = np.concatenate([np.full((1, 3, 3), np.nan), once.camera[1:]])

    def chunks() -> Generator[Observations, None, None]:
        for start in range(0, stop, once.stop):
            detections = once.detections.with_columns(pl.col("frame") + start)
            yield replace(once, start=start, stop=start + once.stop, detections=detections, camera=camera)

    scene = Scene(*_SIZE, _FPS, Pitch.standard(Sport.SOCCER))
    tracks = track_chunks(chunks(), stop, scene, load_tracker(DEFAULT_TRACKER)).tracks
    return len(tracks.ids()), round(tracks.table.estimated_size() / 1e6)


def _in_children(work: Callable[[], Any]) -> tuple[Any, float, int]:
    """What `work` returns, its seconds, and the most megabytes that a child process held meanwhile."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(timed, work)
        while not wait([future], timeout=0.1).done:
            with suppress(psutil.NoSuchProcess):
                peak = max([peak, *(child.memory_info().rss for child in psutil.Process().children())])
    return *future.result(), round(peak / 1e6)
