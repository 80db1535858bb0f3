"""Tracks one clip. Queue it with `tracking.submit_tracking`."""

from touchline.core.workspace.tracking import TrackSettings, track_clip
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> dict[str, str]:
    settings = TrackSettings(**job.params)
    stored = track_clip(
        job.workspace, job.clip, settings, job.progress, run_id=job.id, preview=True, ray_address=job.ray_address
    )
    return {"run": stored.id}
