"""Runs jobs from the queue, one at a time. `supervisor` starts one such process for each lane and device."""

import importlib
import logging
import os
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from filelock import BaseFileLock, FileLock

from touchline.core.detection.devices import choose_device, device_log
from touchline.core.detection.gpu_errors import is_fault
from touchline.core.domain.clip import Clip
from touchline.core.domain.progress import Progress
from touchline.core.workspace.allowed import reading_only_allowed
from touchline.core.workspace.caches import trim_caches
from touchline.core.workspace.failures import explain
from touchline.core.workspace.jobs import Job, Lane
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.worker_notes import NoteHandler, set_note

_REPORT_EVERY = 0.25
_TRIM_EVERY = 30
_NICENESS = 3
"""Half a page's weight, so that no program can starve a job. It counts only where `giving_way` has no effect."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobContext:
    """What a task's `run` is given. It returns a JSON-ready dict, or None.

    A task may be stopped at any call of `progress`, or killed, and then run again from its start: it must skip what it
    has already stored. Using `id` as the ID of the run that it stores makes that easy to check.
    """

    id: str
    workspace: Workspace
    params: dict[str, Any]
    clip_id: str | None
    progress: Progress
    ray_address: str | None = None
    """Set for a task that shares its own work out over a cluster."""

    @property
    def clip(self) -> Clip:
        return self.workspace.clip(self.clip_id or "")


class _Stopped(BaseException):
    """Not an `Exception`, so that no library between the task and its progress call swallows it."""


class _Reporter:
    def __init__(self, workspace: Workspace, job: Job) -> None:
        self._jobs, self._job = workspace.jobs, job
        self._last = 0.0
        self._origin: tuple[float, float] | None = None

    def __call__(self, done: float, stage: str) -> None:
        now = time.monotonic()
        if now - self._last < _REPORT_EVERY:
            return
        self._last = now
        job = self._jobs.report(self._job.id, min(max(done, 0.0), 1.0), stage, self._seconds_left(now, done))
        if job is None or (job.background and self._jobs.foreground_waiting(job.lane)):
            raise _Stopped

    def _seconds_left(self, now: float, done: float) -> float | None:
        """Timed from the first progress, since loading a model and resuming say nothing of the pace."""
        if self._origin is None and done > 0:
            self._origin = now, done
        if self._origin is None or done <= self._origin[1] or now - self._origin[0] < 2:
            return None
        return (now - self._origin[0]) / (done - self._origin[1]) * max(0.0, 1 - done)


def perform(workspace: Workspace, job: Job, ray_address: str | None = None, restartable: bool = False) -> None:
    """Run a claimed job and record how it ended.

    A `restartable` process ends instead on a fault of its GPU, which only a new process can use again.
    """
    try:
        if ray_address and job.task != "track":  # tracking spreads its chunks; any other job moves there whole
            from touchline.core.tracking.cluster import Cluster

            Cluster(ray_address).call(perform, workspace, job, None, True)
            return
        task = importlib.import_module(f"touchline.core.workspace.tasks.{job.task}")
        context = JobContext(job.id, workspace, job.params, job.clip, _Reporter(workspace, job), ray_address)
        with reading_only_allowed(workspace.root):
            result = task.run(context)
        workspace.jobs.finish(job.id, result or {})
    except _Stopped:
        workspace.jobs.requeue(job.id)
    except Exception as error:
        message = explain(error)
        if message is None:
            log.exception("Job %s (%s) failed", job.id, job.task)
            message = f"Touchline hit a fault of its own ({type(error).__name__}). The server's log has the details."
        if restartable and is_fault(error):
            log.exception("The GPU failed in job %s (%s), so its worker restarts", job.id, job.task)
            workspace.jobs.record_cause(job.id, message)
            os._exit(1)  # an orderly exit would wait for the GPU
        workspace.jobs.fail(job.id, message)


def drain(workspace: Workspace) -> None:
    """Run every waiting job in this process: for scripts, notebooks and tests."""
    while job := next(filter(None, (workspace.jobs.claim(lane, "inline") for lane in Lane)), None):
        perform(workspace, job)


def worker_lock(workspace: Workspace, name: str) -> BaseFileLock:
    """Whoever holds it knows that the last holder is dead, and may take over its job."""
    return FileLock(workspace.root / "locks" / f"{name}.lock")


def work(workspace: Workspace, lane: Lane, name: str, ray_address: str | None = None) -> NoReturn:
    with worker_lock(workspace, name):
        workspace.jobs.recover(name)
        if lane is Lane.DEVICE and not ray_address:
            _check_device(workspace, name)
        next_trim = 0.0
        while True:
            if job := workspace.jobs.claim(lane, name):
                perform(workspace, job, ray_address, restartable=True)
            else:
                time.sleep(0.1)
            if lane is Lane.LIBRARY and time.monotonic() > next_trim:
                with suppress(OSError):  # a cache that cannot be removed must not stop the jobs
                    trim_caches(workspace)
                next_trim = time.monotonic() + _TRIM_EVERY


def _check_device(workspace: Workspace, name: str) -> None:
    """What is wrong with it, now or later, goes to the server's log and to the pages."""
    set_note(workspace, name, "")
    device_log.setLevel(logging.INFO)
    device_log.addHandler(logging.StreamHandler())
    device_log.addHandler(NoteHandler(workspace, name))
    choose_device()


def _exit_with_supervisor() -> None:
    """The supervisor holds the other end of standard input, which closes however the server ends."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    os.nice(_NICENESS)
    threading.Thread(target=_exit_with_supervisor, daemon=True).start()
    # Ray sends `perform` by its module's name, which `__main__` would hide.
    from touchline.core.workspace import worker

    worker.work(Workspace(sys.argv[1]), Lane(sys.argv[2]), *sys.argv[3:])
