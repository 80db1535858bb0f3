"""Works out the Datasets page's statistics, and with `appearance` also the features and their t-SNE."""

from touchline.core.workspace.datasets import labelled, make_embedding
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    known = {clip.id: clip for clip in job.workspace.clips()}
    clips = labelled(job.workspace, [known[clip_id] for clip_id in job.params["clips"] if clip_id in known])
    for place, each in enumerate(clips):
        job.progress(place / (len(clips) + 1), each.clip.name)
        each.statistics()
        if job.params["appearance"]:
            each.appearance()
    if job.params["appearance"] and clips:
        job.progress(len(clips) / (len(clips) + 1), "Laying out the map")
        make_embedding(clips)
