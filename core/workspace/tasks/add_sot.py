"""Add a single-object dataset, trackers' results or an attribute file, from paths typed in the browser."""

from touchline.core.domain.progress import portion
from touchline.core.workspace.allowed import allowed_path
from touchline.core.workspace.sot_library import add_sot_dataset, attach_attributes, import_sot_results
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    paths = {kind: allowed_path(path) for kind, path in job.params["paths"].items()}
    if "dataset" in paths:
        add_sot_dataset(job.workspace, paths["dataset"], portion(job.progress, 0, 0.4), allowed_path)
    for kind in ("attributes", "scenarios"):
        if kind in paths:
            attach_attributes(job.workspace, paths[kind])
    if "results" in paths:
        import_sot_results(
            job.workspace, paths["results"], job.params["name"], portion(job.progress, 0.4, 1), allowed_path
        )
