"""Scores runs for the errors page, where there are too many or they are too long to wait for."""

from dataclasses import replace

from touchline.core.metrics.mot import Matching
from touchline.core.workspace.detection_scores import detection_scores
from touchline.core.workspace.scores import run_scores
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    workspace, params = job.workspace, job.params
    runs = {run.id: run for run in workspace.runs()}
    compared = [
        (workspace.clip(run.clip), run, truth)
        for run_id in params["runs"]
        if (run := runs.get(run_id)) and (truth := workspace.truth(run.clip))
    ]
    scores = run_scores(workspace, compared, Matching(params["matching"]), params["subject"])
    frames = {run_id: tuple(span) for run_id, span in params.get("frames", {}).items()}
    scores = [replace(score, frames=frames.get(score.run.id, score.frames)) for score in scores]
    for place, score in enumerate(scores):
        job.progress(place / len(scores), f"{score.run.name} on {score.clip.name}")
        score.prepare()
    if params["detection"] and scores:
        job.progress(0.5, "Ranking the boxes")
        detection_scores(scores)
