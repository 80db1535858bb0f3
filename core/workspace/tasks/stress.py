"""Sweep simulated conditions and severities over a clip."""

from touchline.core.workspace.stress import Sweep, run_sweep
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    run_sweep(job.workspace, job.clip, Sweep(**job.params), job.progress)
