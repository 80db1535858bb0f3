"""The queue of jobs. It lives in the catalogue, so it outlives tabs, workers and the server."""

import json
import sqlite3
import time
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, Json
from pydantic_core import to_json

from touchline.core.domain.clip import new_id
from touchline.core.domain.errors import NotFoundError
from touchline.core.workspace.catalogue import Catalogue

MAX_CRASHES = 3
_ACTIVE = "state IN ('queued', 'running')"


class Lane(StrEnum):
    """Each lane has its own workers, so that a playback copy never waits for a network."""

    DEVICE = "device"
    MEDIA = "media"
    LIBRARY = "library"


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Job(BaseModel, frozen=True):
    id: str
    task: str
    lane: Lane
    title: str
    params: Json[dict[str, Any]]
    clip: str | None
    background: bool
    state: State
    progress: float
    stage: str
    seconds_left: float | None
    error: str
    result: Json[dict[str, Any]]
    worker: str
    created: float
    finished: float | None

    @property
    def active(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)


class Jobs:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def submit(
        self,
        task: str,
        title: str,
        params: BaseModel | dict[str, Any] | None = None,
        *,
        clip: str | None = None,
        lane: Lane = Lane.DEVICE,
        background: bool = False,
    ) -> Job:
        """Queue `workspace/tasks/<task>.py`, or return the same job if it is already waiting or running.

        A background job gives way to any other in its lane, and starts again afterwards.
        """
        text = to_json(params or {}).decode()
        with self._catalogue.transaction():
            if same := self._select(f"{_ACTIVE} AND task = ? AND params = ? AND clip IS ?", task, text, clip):
                if same[0].background and not background:
                    self._catalogue.execute("UPDATE jobs SET background = 0 WHERE id = ?", same[0].id)
                return self.get(same[0].id)
            job_id = new_id()
            try:
                self._catalogue.execute(
                    "INSERT INTO jobs (id, task, lane, title, params, clip, background, created) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    *(job_id, task, lane, title, text, clip, background, time.time()),
                )
            except sqlite3.IntegrityError as error:
                raise NotFoundError("That clip is no longer in the library.") from error
            return self.get(job_id)

    def get(self, job_id: str) -> Job:
        if not (found := self._select("id = ?", job_id)):
            raise NotFoundError("That job is no longer in the workspace.")
        return found[0]

    def active(self) -> list[Job]:
        """Running jobs first, then the waiting ones in the order in which they will run."""
        return self._select(f"{_ACTIVE} ORDER BY state = 'queued', background, rowid")

    def recent(self, task: str | None = None, clip: str | None = None, limit: int = 50) -> list[Job]:
        """Jobs in any state, newest first."""
        where = "(?1 IS NULL OR task = ?1) AND (?2 IS NULL OR clip = ?2) ORDER BY rowid DESC LIMIT ?3"
        return self._select(where, task, clip, limit)

    def cancel(self, job_id: str) -> None:
        """A running job stops at its next report of progress."""
        self._catalogue.execute(
            f"UPDATE jobs SET state = 'cancelled', finished = ? WHERE id = ? AND {_ACTIVE}", time.time(), job_id
        )

    def retry(self, job_id: str) -> None:
        self._catalogue.execute(
            "UPDATE jobs SET state = 'queued', crashes = 0, error = '' WHERE id = ? AND state = 'failed'", job_id
        )

    def forget(self, job_id: str) -> None:
        self._catalogue.execute(f"DELETE FROM jobs WHERE id = ? AND NOT {_ACTIVE}", job_id)

    def claim(self, lane: Lane, worker: str) -> Job | None:
        waiting = "state = 'queued' AND lane = ? ORDER BY background, rowid LIMIT 1"
        if not self._select(waiting, lane):
            return None
        with self._catalogue.transaction():
            for job in self._select(waiting, lane):
                self._catalogue.execute("UPDATE jobs SET state = 'running', worker = ? WHERE id = ?", worker, job.id)
                return self.get(job.id)
        return None

    def report(self, job_id: str, progress: float, stage: str, seconds_left: float | None) -> Job | None:
        """Record progress. Gives None once the job has been cancelled or its clip deleted."""
        self._catalogue.execute(
            "UPDATE jobs SET crashes = CASE WHEN ? > progress THEN 0 ELSE crashes END, progress = max(progress, ?), "
            "stage = ?, seconds_left = ? WHERE id = ? AND state = 'running'",
            *(progress, progress, stage, seconds_left, job_id),
        )
        return next(iter(self._select("id = ? AND state = 'running'", job_id)), None)

    def foreground_waiting(self, lane: Lane) -> bool:
        return bool(self._select("state = 'queued' AND lane = ? AND NOT background LIMIT 1", lane))

    def finish(self, job_id: str, result: dict[str, Any]) -> None:
        self._end(job_id, "state = 'done', progress = 1, error = '', result = ?", json.dumps(result))

    def fail(self, job_id: str, message: str) -> None:
        self._end(job_id, "state = 'failed', error = ?", message)

    def fail_waiting(self, lane: Lane, message: str) -> None:
        self._catalogue.execute(
            "UPDATE jobs SET state = 'failed', error = ?, finished = ? WHERE state = 'queued' AND lane = ?",
            *(message, time.time(), lane),
        )

    def requeue(self, job_id: str) -> None:
        self._catalogue.execute(
            "UPDATE jobs SET state = 'queued', error = '' WHERE id = ? AND state = 'running'", job_id
        )

    def record_cause(self, job_id: str, message: str) -> None:
        """From a worker that is about to end: what to say if the job is given up."""
        self._catalogue.execute("UPDATE jobs SET error = ? WHERE id = ? AND state = 'running'", message, job_id)

    def recover(self, worker: str) -> bool:
        """Put back the job that a dead worker left, unless it keeps dying without getting any further.

        Says whether it left one.
        """
        held = "state = 'running' AND worker = ?"
        with self._catalogue.transaction():
            self._catalogue.execute(f"UPDATE jobs SET crashes = crashes + 1 WHERE {held}", worker)
            left = self._catalogue.execute(f"SELECT id, crashes, error FROM jobs WHERE {held}", worker)
            for job_id, crashes, cause in left:
                if crashes >= MAX_CRASHES:
                    cause = cause or "It may have run out of memory."
                    self.fail(job_id, f"The worker died {crashes} times on this job. {cause}")
                else:
                    self.requeue(job_id)
        return bool(left)

    def _end(self, job_id: str, assignments: str, value: str) -> None:
        self._catalogue.execute(
            f"UPDATE jobs SET {assignments}, finished = ? WHERE id = ? AND state = 'running'",
            value,
            time.time(),
            job_id,
        )

    def _select(self, where: str, *values: Any) -> list[Job]:
        return [Job(**row) for row in self._catalogue.execute(f"SELECT * FROM jobs WHERE {where}", *values)]
