"""Keeps one worker process alive for each GPU (or one for the CPU), and one for each other lane."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from filelock import Timeout

from touchline.core.detection.devices import cores, visible_gpus
from touchline.core.workspace.giving_way import GivingWay
from touchline.core.workspace.jobs import MAX_CRASHES, Lane
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.worker import worker_lock
from touchline.core.workspace.worker_notes import forget_notes, set_note

JOBS_ON_A_CLUSTER = 4
_STEADY_SECONDS = 120
"""A worker that ends later than this did start."""
_RESTART_SECONDS = 1
log = logging.getLogger(__name__)


@dataclass
class _Worker:
    lane: Lane
    name: str
    ray_address: str | None = None
    environment: dict[str, str] = field(default_factory=dict)
    failed_starts: int = 0
    """In a row."""


def start_workers(workspace: Workspace, ray_address: str | None = None) -> GivingWay:
    """Each worker sees only its own GPU. They end when this process does.

    With `ray_address`, the device workers only hand their jobs to that cluster, several at a time.
    """
    environments: list[dict[str, str]] = [{}]
    if ray_address:
        environments *= JOBS_ON_A_CLUSTER
    elif gpus := visible_gpus():
        share = str(max(1, cores() // len(gpus)))
        environments = [{"CUDA_VISIBLE_DEVICES": gpu, "OMP_NUM_THREADS": share} for gpu in gpus]
    workers = [_Worker(Lane.DEVICE, f"device-{n}", ray_address, given) for n, given in enumerate(environments)]
    workers += [_Worker(lane, lane) for lane in Lane if lane is not Lane.DEVICE]
    forget_notes(workspace)
    giving_way = GivingWay()
    for worker in workers:
        peers = [other for other in workers if other.lane is worker.lane]
        threading.Thread(target=_keep_alive, args=(workspace, worker, peers, giving_way), daemon=True).start()
    return giving_way


def _keep_alive(workspace: Workspace, worker: _Worker, peers: list[_Worker], giving_way: GivingWay) -> None:
    while True:
        began = time.monotonic()
        last_words = _run(workspace, worker, giving_way)
        try:
            started = _recover(workspace, worker) or time.monotonic() - began > _STEADY_SECONDS
            worker.failed_starts = 0 if started else worker.failed_starts + 1
            if worker.failed_starts >= MAX_CRASHES:
                _give_up(workspace, worker, peers, last_words)
        except Exception:  # such as a full disk, which must not end the restarts
            log.exception("The end of the worker %s could not be recorded", worker.name)
        time.sleep(_RESTART_SECONDS * min(max(worker.failed_starts, 1), 10))


def _run(workspace: Workspace, worker: _Worker, giving_way: GivingWay) -> str:
    """Until it ends. Its log is passed on, and its last words are given."""
    arguments = [str(workspace.root), worker.lane, worker.name, *filter(None, [worker.ray_address])]
    try:
        # In its own session the worker has a share of its own, and Ctrl+C does not reach it as a traceback.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "touchline.core.workspace.worker", *arguments],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            env={**os.environ, "YOLO_CONFIG_DIR": str(workspace.cache("ultralytics")), **worker.environment},
            start_new_session=True,
        )
    except OSError as error:
        return str(error)
    last_words, giving_way.workers[worker.name] = "", process.pid
    with process:
        for line in process.stderr or ():
            last_words = line.strip() or last_words
            with suppress(OSError):  # the log's disk may be full
                sys.stderr.write(line)
    del giving_way.workers[worker.name]
    if process.returncode < 0:
        return f"ended by a signal: {signal.strsignal(-process.returncode)}"
    return last_words[:300].rstrip(".") or f"exit code {process.returncode}"


def _recover(workspace: Workspace, worker: _Worker) -> bool:
    """Whether it died on a job. Another server's worker may have taken its place, and then sees to that itself."""
    with suppress(Timeout), worker_lock(workspace, worker.name).acquire(blocking=False):
        return workspace.jobs.recover(worker.name)
    return False


def _give_up(workspace: Workspace, worker: _Worker, peers: list[_Worker], cause: str) -> None:
    """On its GPU, if it has one. Otherwise on the waiting jobs, where no other worker will take them."""
    if worker.environment.get("CUDA_VISIBLE_DEVICES"):
        worker.environment["CUDA_VISIBLE_DEVICES"], worker.failed_starts = "", 0
        note = f"A worker cannot start on its GPU ({cause}), so it uses the CPU, which is slower."
        set_note(workspace, f"{worker.name}-start", note)
    elif all(peer.failed_starts >= MAX_CRASHES for peer in peers):
        message = f"Its worker cannot start ({cause}). The server's log has the details."
        workspace.jobs.fail_waiting(worker.lane, message)
