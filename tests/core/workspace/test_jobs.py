import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from builders import add_positions, walking_boxes

from touchline.core.domain.errors import InputError
from touchline.core.workspace import worker
from touchline.core.workspace.bookmarks import Bookmark, add_bookmark, bookmarks
from touchline.core.workspace.jobs import MAX_CRASHES, Lane, State
from touchline.core.workspace.store import Workspace


@pytest.fixture
def task(monkeypatch):
    """Install a function as the task called "trial"."""
    return lambda run: monkeypatch.setitem(
        sys.modules, "touchline.core.workspace.tasks.trial", SimpleNamespace(run=run)
    )


def test_a_cancelled_job_stops_at_its_next_report(workspace, task):
    reached = []

    def run(job):
        Workspace().jobs.cancel(job.id)
        job.progress(0.5, "Half")
        reached.append(True)

    task(run)
    job = workspace.jobs.submit("trial", "Trial")
    worker.drain(workspace)
    assert (workspace.jobs.get(job.id).state, reached) == (State.CANCELLED, [])


def test_a_background_job_gives_way_and_finishes_later(workspace, task):
    finished = []

    def run(job):
        if job.params["who"] == "demo" and not finished:
            workspace.jobs.submit("trial", "User", {"who": "user"})
        job.progress(0.5, "Half")
        finished.append(job.params["who"])

    task(run)
    workspace.jobs.submit("trial", "Demo", {"who": "demo"}, background=True)
    worker.drain(workspace)
    assert finished == ["user", "demo"]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("a.txt", "no good.", 3), "a.txt, line 3: no good."),
        (OSError(28, "Full"), "disk is full"),
        (KeyError("x"), "fault of its own"),
    ],
)
def test_a_failure_is_readable_and_can_be_retried(workspace, task, error, message):
    def run(job):
        raise error

    task(run)
    job = workspace.jobs.submit("trial", "Trial")
    worker.drain(workspace)
    assert message in workspace.jobs.get(job.id).error
    task(lambda job: {"answer": 1})
    workspace.jobs.retry(job.id)
    worker.drain(workspace)
    assert workspace.jobs.get(job.id).result == {"answer": 1}


def test_a_job_that_keeps_killing_its_worker_is_given_up(workspace):
    job = workspace.jobs.submit("trial", "Trial")
    for _ in range(MAX_CRASHES):
        assert workspace.jobs.claim(Lane.DEVICE, "one").id == job.id
        workspace.jobs.recover("one")
    assert workspace.jobs.get(job.id).state is State.FAILED


def test_a_long_job_outlives_any_number_of_crashes_while_it_gets_further(workspace):
    job = workspace.jobs.submit("trial", "Trial")
    for crash in range(3 * MAX_CRASHES):
        workspace.jobs.claim(Lane.DEVICE, "one")
        workspace.jobs.report(job.id, (crash + 1) / 1000, "A step of a whole match", None)
        workspace.jobs.recover("one")
    assert workspace.jobs.get(job.id).state is State.QUEUED


def test_tabs_at_once_lose_no_edit_and_start_a_job_once(workspace):
    clip, _ = add_positions(workspace, walking_boxes())

    def tab(number):
        own = Workspace()
        add_bookmark(own, clip.id, Bookmark(frame=number, label=""))
        return own.jobs.submit("trial", "Trial", clip=clip.id).id

    with ThreadPoolExecutor(8) as tabs:
        assert len(set(tabs.map(tab, range(24)))) == 1
    assert [mark.frame for mark in bookmarks(workspace, clip.id)] == list(range(24))


def test_a_newer_workspace_is_refused(workspace, cli, tmp_path):
    sqlite3.connect(workspace.catalogue.path).execute("PRAGMA user_version = 99").close()
    refused = cli("add", tmp_path)
    assert refused.code == 2 and "format 99" in refused.err
