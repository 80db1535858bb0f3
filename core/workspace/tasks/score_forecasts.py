"""Score every forecaster on some runs. Those scored already, or deleted since, are passed over."""

from contextlib import suppress

from touchline.core.detection.devices import choose_device
from touchline.core.domain.errors import NotFoundError
from touchline.core.domain.progress import portion
from touchline.core.workspace.forecasts import score_run
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    runs, device = job.params["runs"], choose_device()
    for index, run_id in enumerate(runs):
        with suppress(NotFoundError):
            share = portion(job.progress, index / len(runs), (index + 1) / len(runs))
            score_run(job.workspace, job.workspace.run(run_id), device, share)
