"""Makes the segments of a clip's playback copy that nobody has asked for yet."""

from touchline.core.workspace.playback import clip_playback
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    playback = clip_playback(job.workspace, job.clip)
    for index in playback.missing():
        job.progress(index / playback.segments, "Preparing playback")
        playback.segment(index)
