"""From chunks of observations to tracks, a stretch at a time, so that a whole match needs no more memory than one."""

from collections.abc import Callable, Generator
from contextlib import closing

from touchline.core.domain.tracks import Tracks
from touchline.core.tracking.base import Observations, Scene, Tracker, Tracking
from touchline.core.tracking.stitch import Stitcher

STRETCH_SECONDS = 180
OVERLAP_SECONDS = 20
"""Both stretches track these seconds. Whoever is seen in them keeps their identity."""


def track_chunks(
    chunks: Generator[Observations, None, None],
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
