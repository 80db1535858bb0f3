"""From chunks of observations to tracks, a stretch at a time, so that a whole match needs no more memory than one."""

from collections.abc import Callable, Generator
from contextlib import closing

import numpy as np
import polars as pl

from touchline.core.domain.boxes import centres
from touchline.core.domain.sport import View
from touchline.core.domain.tracks import Tracks
from touchline.core.tracking.base import Observations, Scene, Tracker, Tracking
from touchline.core.tracking.stitch import Stitcher

STRETCH_SECONDS = 180
OVERLAP_SECONDS = 20
"""Both stretches track these seconds. Whoever is seen in them keeps their identity."""

Chunks = Generator[Observations, None, None]


def track_chunks(
    chunks: Chunks,
    stop: int,
    scene: Scene,
    tracker: Tracker,
    preview: Callable[[Tracks], None] | None = None,
) -> Tracking:
    """Tracks each stretch while later chunks are still being observed. `preview` is given the tracks so far."""
    stitcher = Stitcher()
    held: list[Observations] = []
    stretches = shown = 0
    with closing(chunks):
        for chunk in chunks:
            held.append(chunk)
            frames, frames_left = chunk.stop - held[0].start, stop - chunk.stop
            if not frames_left or (frames >= STRETCH_SECONDS * scene.fps and frames_left > OVERLAP_SECONDS * scene.fps):
                stretch = Observations.concat(held)
                stitcher.add(tracker(stretch, scene), stretch.start, stretch.stop)
                held = [stretch.between(stretch.stop - round(OVERLAP_SECONDS * scene.fps), stretch.stop)]
                stretches += 1
                if preview and frames_left:
                    preview(stitcher.result().tracks)
            elif preview and not stretches and frames >= 3 * shown:  # tripling keeps the repeated work small
                preview(tracker(Observations.concat(held), scene).tracks)
                shown = frames
    return stitcher.result()


def guess_view(chunks: Chunks, frames: int, width: int) -> tuple[View, Chunks]:
    """The view that the first `frames` show, and all the chunks again."""
    opening = []
    for chunk in chunks:
        opening.append(chunk)
        if chunk.stop >= frames:
            break

    def again() -> Chunks:
        with closing(chunks):
            yield from opening
            yield from chunks

    return _view(Observations.concat(opening), width), again()


def _view(observations: Observations, width: int) -> View:
    """From above, people are about as wide as tall wherever they stand; a broadcast camera turns or cuts."""
    people = observations.detections.people().where(pl.col("score") > 0.6).boxes()
    if len(people) and np.median(people[:, 3] / people[:, 2]) < 1.5:
        return View.TOP
    point = np.append(np.median(centres(people), axis=0) if len(people) else [width / 2, 0], 1)
    moved = observations.camera @ point
    path = np.cumsum(moved[:, :2] / moved[:, 2:] - point[:2], axis=0)
    return View.SIDE if np.ptp(path, axis=0).max() < width / 50 else View.BROADCAST
