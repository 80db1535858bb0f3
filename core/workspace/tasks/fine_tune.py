"""Fine-tunes a detector. Queue it with `fine_tuning.submit_fine_tuning`."""

from touchline.core.workspace.fine_tuning import TuneRequest, divided, train_detector
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> dict[str, str]:
    request = TuneRequest(**job.params)
    clips = divided(job.workspace, request)
    path, _ = train_detector(
        job.workspace, request.name, clips, request.base, request.settings, job.id, progress=job.progress
    )
    return {"model": path.stem}
