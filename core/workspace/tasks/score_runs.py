"""Scores runs for the errors page, where there are too many or they are too long to wait for."""

from touchline.core.metrics.mot import Matching
from touchline.core.workspace.detection_scores import detection_scores
from touchline.core.workspace.scores import run_score
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    workspace, params = job.workspace, job.params
    runs = {run.id: run for run in workspace.runs()}
    scores = [
        run_score(workspace, workspace.clip(run.clip), run, truth, Matching(params["matching"]), params["subject"])
        for run_id in params["runs"]
        if (run := runs.get(run_id)) and (truth := workspace.truth(run.clip))
    ]
    for place, score in enumerate(scores):
        job.progress(place / len(scores), f"{score.run.name} on {score.clip.name}")
        score.prepare()
    if params["detection"] and scores:
        job.progress(0.5, "Ranking the boxes")
        detection_scores(scores)
