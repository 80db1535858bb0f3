"""Films one clip of the demo. `demo.start_demo` queues the first."""

from touchline.core.workspace.demo import film_feature
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    film_feature(job.workspace, job.params["index"], job.id, job.progress)
