"""Scores runs ahead of the errors page, where there are too many or they are too long to wait for."""

from touchline.core.domain.errors import NotFoundError
from touchline.core.metrics.mot import Matching
from touchline.core.workspace.scores import run_score
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    workspace, run_ids = job.workspace, job.params["runs"]
    for place, run_id in enumerate(run_ids):
        try:
            scored = workspace.run(run_id)
            clip = workspace.clip(scored.clip)
        except NotFoundError:
            continue
        job.progress(place / len(run_ids), f"{scored.name} on {clip.name}")
        if truth := workspace.truth(clip.id):
            run_score(workspace, clip, scored, truth, Matching(job.params["matching"])).prepare()
