"""Score the forecasters on the demo's clips, so that the Forecasts page opens full."""

from touchline.core.domain.progress import portion
from touchline.core.workspace.demo import demo_clips
from touchline.core.workspace.forecasts import forecastable, score_run
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    clips = demo_clips(job.workspace)
    runs = [run for tracked in (False, True) for _, run in forecastable(job.workspace, clips, tracked)]
    for index, each in enumerate(runs):
        score_run(job.workspace, each, progress=portion(job.progress, index / len(runs), (index + 1) / len(runs)))
