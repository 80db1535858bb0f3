"""Jobs as the user sees them: progress, time left, cancel, and why one failed."""

import time
from collections.abc import Collection

import streamlit as st

from touchline.core.workspace.jobs import Job, Lane, State
from touchline.core.workspace.worker_notes import worker_notes
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.dialogs import refresh
from touchline.dashboard.widgets.page import plain

_SHOWN = 3
_FAILURE_SECONDS = 24 * 3600


def show_jobs(tasks: Collection[str] | None = None, clip: str | None = None, background: bool = False) -> list[Job]:
    """Progress and recent failures of the matching jobs. The page reruns when one ends. Gives the active ones."""

    def matching(jobs: list[Job]) -> list[Job]:
        wanted = (job for job in jobs if (tasks is None or job.task in tasks) and clip in (None, job.clip))
        return [job for job in wanted if background or not job.background]

    queue = workspace().jobs
    active = matching(queue.active())

    @st.fragment(run_every=0.5)
    def progress() -> None:
        now = matching(queue.active())
        if {job.id for job in active} - {job.id for job in now}:
            refresh()
        for job in now[:_SHOWN]:
            _progress(job)
        if len(now) > _SHOWN:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(f"{len(now) - _SHOWN} more waiting", width="content")
                st.button("Cancel all", type="tertiary", key=f"cancel-all-{now[0].id}", on_click=_cancel, args=now)
        if any(job.lane is Lane.DEVICE for job in now):
            show_worker_notes()

    # One container whatever it holds, so that what follows keeps its place and is not mounted again.
    with st.container():
        if active:
            progress()
        recent = [job for job in matching(queue.recent(clip=clip)) if time.time() - job.created < _FAILURE_SECONDS]
        for job in [job for job in recent if job.state is State.FAILED][:_SHOWN]:
            _failure(job)
    return active


def show_worker_notes() -> None:
    """Why jobs run more slowly than the machine allows."""
    for note in worker_notes(workspace()):
        st.warning(plain(note), icon=":material/speed:")


def time_left(job: Job) -> str:
    if job.seconds_left is None:
        return ""
    return f"{job.seconds_left:.0f} s left" if job.seconds_left < 90 else f"{job.seconds_left / 60:.0f} min left"


def _progress(job: Job) -> None:
    status = [job.stage or "Starting", time_left(job)] if job.state is State.RUNNING else ["Waiting"]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.progress, " · ".join([f"**{plain(job.title)}**", *map(plain, filter(None, status))]))
        st.button("Cancel", key=f"cancel-{job.id}", size="medium", on_click=_cancel, args=[job])


def _cancel(*jobs: Job) -> None:
    for job in jobs:
        workspace().jobs.cancel(job.id)


def _failure(job: Job) -> None:
    queue = workspace().jobs
    with st.container(horizontal=True, vertical_alignment="center"):
        st.error(f"**{plain(job.title)}** failed. {plain(job.error)}", icon=":material/error:")
        st.button("Try again", key=f"retry-{job.id}", on_click=queue.retry, args=[job.id])
        st.button("Dismiss", key=f"dismiss-{job.id}", type="tertiary", on_click=queue.forget, args=[job.id])
