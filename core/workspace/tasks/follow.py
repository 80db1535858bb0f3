"""Follow one target through a clip."""

from typing import Any

from touchline.core.workspace.following import FollowSettings, Start, follow_targets
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> dict[str, Any]:
    start, settings = Start(**job.params["start"]), FollowSettings(**job.params["settings"])
    follow_targets(job.workspace, job.clip, {job.id: start}, settings, job.progress)
    return {"run": job.id}
