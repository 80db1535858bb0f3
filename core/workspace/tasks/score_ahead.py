"""Works out what the errors page's other choices will show, before the viewer asks."""

from touchline.core.metrics.mot import Matching
from touchline.core.workspace.detection_scores import detection_scores
from touchline.core.workspace.leaderboard import classes_apart, entries
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    clips = [clip for clip in job.workspace.clips() if clip.id in job.params["clips"]]
    shown = Matching(job.params["matching"])
    scored = [entry.scores for entry in entries(job.workspace, clips, shown) if entry.scores]
    others = [entries(job.workspace, clips, matching) for matching in Matching]
    classes = classes_apart(score for scores in scored for score in scores)
    others += [entries(job.workspace, clips, shown, subject) for subject in classes]
    waiting = [score for found in others for entry in found for score in entry.runs + entry.degraded_runs]
    for place, score in enumerate(waiting):
        job.progress(place / (len(waiting) + len(scored)), f"{score.run.name} on {score.clip.name}")
        score.prepare()
    for place, scores in enumerate(scored, len(waiting)):
        job.progress(place / (len(waiting) + len(scored)), "Ranking the boxes")
        detection_scores(scores)
