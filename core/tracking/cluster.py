"""Runs work on a Ray cluster whose machines see the videos and the workspace at the same paths."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Generator
from itertools import islice
from pathlib import Path
from typing import Any

from touchline.core.detection.gpu_errors import is_fault
from touchline.core.domain.errors import TouchlineError
from touchline.core.tracking.base import Observations
from touchline.core.tracking.observe import Meter, Span, Survey, chunk_path, observe_span
from touchline.core.video.source import Reader

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
try:
    import ray
except ImportError as error:
    raise TouchlineError("--ray needs the ray extra: pip install 'touchline[ray]'.") from error

_RETRIES = 3
_PASSED_ON = ("TOUCHLINE_WORKSPACE", "TOUCHLINE_ALLOW")
_connecting = threading.Lock()


class Cluster:
    """Joins a cluster that is already running. It never starts one."""

    def __init__(self, address: str) -> None:
        with _connecting:
            if not ray.is_initialized():
                if address == "local":
                    raise TouchlineError("--ray joins a running cluster: start one with `ray start --head`.")
                try:
                    ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
                except Exception as error:  # a bad address, no answer and a refused token are three unrelated types
                    raise TouchlineError(f"The Ray cluster at {address} could not be joined: {error}") from error

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run one large piece of work on a whole GPU, or on a few cores, and wait for it."""
        gpus, cpus = self._resources()
        ours = {name: value for name, value in os.environ.items() if name in _PASSED_ON}
        return _result(_remote(_call, min(gpus, 1), min(cpus, 4)).remote(ours, function, *arguments))

    def observe(
        self, survey: Survey, spans: list[Span], folder: Path | None, meter: Meter
    ) -> Generator[Observations | None, None, None]:
        """A `Runner`. A chunk whose worker dies is run again on another."""
        gpus = self._resources()[0] if survey.device != "cpu" and survey.detections is None else 0
        # One chunk leaves a GPU idle while it decodes, so four share one.
        task, shared = _remote(_observe, 0.25 if gpus else 0, 1), ray.put(survey)
        waiting = iter(spans)
        running: deque[Any] = deque()
        try:
            for _ in spans:
                ahead = max(0, 2 * int(ray.cluster_resources().get("CPU", 1)) - len(running))
                running.extend(task.remote(shared, span, folder) for span in islice(waiting, ahead))
                while not ray.wait([running[0]], timeout=0.2)[0]:
                    meter.count(0)
                    yield None
                chunk = _result(running.popleft())
                meter.count(chunk.stop - chunk.start)
                yield chunk
        finally:
            for abandoned in running:
                ray.cancel(abandoned)

    def _resources(self) -> tuple[int, int]:
        """The most GPUs and the most cores that any one machine has."""
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus, cpus = (int(max(node.get(kind, 0) for node in nodes)) for kind in ("GPU", "CPU"))
        return gpus, max(cpus, 1)


def _remote(function: Callable[..., Any], gpus: float, cpus: int) -> Any:
    # Without max_calls=0 Ray ends a GPU worker after each task, and the model would be loaded for each chunk.
    return ray.remote(num_gpus=gpus, num_cpus=cpus, max_retries=_RETRIES, max_calls=0)(function)


def _result(reference: Any) -> Any:
    try:
        return ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except ray.exceptions.RayError as error:
        raise TouchlineError(f"The Ray cluster could not finish the work ({type(error).__name__}).") from error


def _call(environment: dict[str, str], function: Callable[..., Any], *arguments: Any) -> Any:
    os.environ.update(environment)
    return function(*arguments)


def _observe(survey: Survey, span: Span, folder: Path | None) -> Observations:
    if not survey.video.path.exists():
        raise TouchlineError(f"A machine of the cluster cannot see {survey.video.path}. Put it on shared storage.")
    reader = Reader(survey.video)
    try:
        chunk = observe_span(survey, survey.detector(), reader, span, Meter())
    except RuntimeError as error:
        if is_fault(error):
            os._exit(1)  # only a new process can use the GPU again, and Ray gives the chunk to one
        raise
    finally:
        reader.close()
    if folder:
        chunk.save(chunk_path(folder, span))
    return chunk
