"""The one pass over the pixels: each frame is decoded once, for detection, appearance and camera motion.

A clip is cut into chunks on a fixed grid. Each is observed by itself, so the result does not depend on how many
lanes or machines shared the work, nor on where an earlier attempt stopped.
"""

import hashlib
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from touchline.core.detection.candidates import NOTHING
from touchline.core.detection.detector import Detector, load_detector
from touchline.core.detection.search import Search
from touchline.core.detection.settings import STARTER, DetectSettings, model_hash
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.tracks import Tracks
from touchline.core.tracking import appearance
from touchline.core.tracking.base import Observations, detection_rows
from touchline.core.tracking.camera import CameraMotion
from touchline.core.video.source import Reader, Video

VERSION = 3
"""Part of the cache key: raise it when the same footage and settings would be observed differently."""
FIRST_CHUNK_SECONDS = 1
"""Short, so that there is something to show at once."""
CHUNK_SECONDS = 5
STAGE = "Finding the players"

Span = tuple[int, int]


@dataclass(frozen=True)
class Transform:
    """A change to each full-size frame before it is looked at. `key` names it in the cache."""

    key: str
    apply: Callable[[int, np.ndarray], np.ndarray]
    """Called with the frame's number and its pixels, from several threads and in any order."""


@dataclass(frozen=True, eq=False)
class Survey:
    """What to observe and how. It can be sent to another machine that sees the same files."""

    video: Video
    model: Path = STARTER
    settings: DetectSettings = field(default_factory=DetectSettings)
    device: str | None = None
    transform: Transform | None = None
    detections: Tracks | None = None
    """Someone else's boxes, to use instead of a detector's."""
    model_cache: Path | None = None

    def key(self) -> str:
        if self.detections is None:
            source = model_hash(self.model) + self.settings.model_dump_json()
        else:
            source = hashlib.sha256(detection_rows(self.detections).tobytes()).hexdigest()
        footage = self.video.identity, self.video.fps, self.transform and self.transform.key
        return hashlib.sha256(repr((VERSION, appearance.SIZE, footage, source)).encode()).hexdigest()[:16]

    def detector(self) -> Detector | None:
        return load_detector(self.model, self.device, self.model_cache) if self.detections is None else None


class Meter:
    """Counts frames and the seconds of each stage, over all lanes. Setting `stopped` ends them at their next frame."""

    def __init__(self) -> None:
        self.frames = 0
        self.seconds: dict[str, float] = Counter()  # type: ignore[assignment]
        self.stopped = False
        self._lock = threading.Lock()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        with self._lock:
            self.seconds[name] += time.perf_counter() - start

    def count(self, frames: int) -> None:
        if self.stopped:
            raise CancelledError
        with self._lock:
            self.frames += frames


Runner = Callable[[Survey, list[Span], Path | None, Meter], Generator[Observations | None, None, None]]
"""Observes spans, saves each in the folder, and yields them in order, with None several times a second between."""


def chunk_spans(start: int, stop: int, fps: float) -> list[Span]:
    first, length = max(1, round(FIRST_CHUNK_SECONDS * fps)), max(1, round(CHUNK_SECONDS * fps))
    return list(pairwise([start, *(edge for edge in range(first, stop, length) if edge > start), stop]))


def chunk_path(folder: Path, span: Span) -> Path:
    return folder / f"{span[0]:07}-{span[1]:07}.npz"


def observe_span(survey: Survey, detector: Detector | None, reader: Reader, span: Span, meter: Meter) -> Observations:
    start, stop = span
    search = detector and Search(detector, survey.settings, float(survey.video.fps))
    camera, found = CameraMotion(), NOTHING
    rows, described, motions = [], [], []
    # The frame before the span gives the camera's motion into it.
    for index in range(max(0, start - 1), stop):
        with meter.stage("decode"):
            frame = reader.frame(index)
            frame = survey.transform.apply(index, frame) if survey.transform else frame
        with meter.stage("camera"):
            motion = camera.step(frame, found[:, :4])
        if index < start:
            continue
        with meter.stage("detect"):
            if search:
                found = search.step(frame, motion)
            elif survey.detections is not None:
                found = detection_rows(survey.detections.between(index, index + 1))[:, 1:]
        with meter.stage("describe"):
            described.append(appearance.describe(frame, found[:, :4]))
        rows.append(np.insert(found, 0, index, axis=1).astype(np.float32))
        motions.append(motion)
        meter.count(1)
    return Observations.of(start, np.concatenate(rows), np.concatenate(described), np.array(motions))


def run_here(
    survey: Survey, spans: list[Span], folder: Path | None, meter: Meter
) -> Generator[Observations | None, None, None]:
    """The `Runner` of one machine: a few lanes, each with a decoder of its own, share one detector."""
    detector = survey.detector()
    lanes = detector.lanes if detector else 2
    readers: dict[int, Reader] = {}

    def work(span: Span) -> Observations:
        reader = readers.setdefault(threading.get_ident(), Reader(survey.video))
        chunk = observe_span(survey, detector, reader, span, meter)
        if folder:
            chunk.save(chunk_path(folder, span))
        return chunk

    waiting = iter(spans)
    running: deque[Future[Observations]] = deque()
    pool = ThreadPoolExecutor(lanes)
    try:
        for _ in spans:
            running.extend(pool.submit(work, span) for span in islice(waiting, 3 * lanes - len(running)))
            while not wait([running[0]], timeout=0.2).done:
                yield None
            yield running.popleft().result()
    finally:
        meter.stopped = True
        pool.shutdown(cancel_futures=True)
        for reader in readers.values():
            reader.close()


def runner_for(ray_address: str | None) -> Runner:
    if ray_address is None:
        return run_here
    from touchline.core.tracking.cluster import Cluster

    return Cluster(ray_address).observe


def observe_chunks(
    survey: Survey,
    start: int,
    stop: int,
    cache: Path | None = None,
    progress: Progress = silent,
    runner: Runner = run_here,
    meter: Meter | None = None,
) -> Generator[Observations, None, None]:
    """Chunk after chunk, in order. Those under `cache` are read back, and the others are saved there."""
    meter = meter or Meter()
    folder = cache and cache / survey.key()
    spans = chunk_spans(start, stop, float(survey.video.fps))
    missing = {span for span in spans if not (folder and chunk_path(folder, span).exists())}
    frames_missing = sum(last - first for first, last in missing)
    fresh = runner(survey, sorted(missing), folder, meter)

    def report(reached: int) -> None:
        if missing:
            progress(1 - (frames_missing - meter.frames) / (stop - start), STAGE)
        else:
            progress((reached - start) / (stop - start), "Following the players")

    try:
        for span in spans:
            report(span[0])
            if span in missing:
                while (chunk := next(fresh)) is None:
                    report(span[0])
                yield chunk
            elif folder and chunk_path(folder, span).exists():
                chunk_path(folder, span).touch()  # the least recently used caches are removed first
                yield Observations.load(chunk_path(folder, span))
            else:  # the user cleared the cache meanwhile
                yield from filter(None, runner(survey, [span], folder, Meter()))
    finally:
        fresh.close()


def observe(
    survey: Survey, start: int = 0, stop: int | None = None, cache: Path | None = None, progress: Progress = silent
) -> Observations:
    """All of a stretch at once: `observe(Survey(video))`."""
    stop = survey.video.frame_count if stop is None else min(stop, survey.video.frame_count)
    return Observations.concat(list(observe_chunks(survey, start, stop, cache, progress)))
