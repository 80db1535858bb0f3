"""Add a single-object dataset, trackers' results or an attribute file, from paths typed in the browser."""

from typing import Any

from touchline.core.domain.progress import portion
from touchline.core.workspace.allowed import allowed_path
from touchline.core.workspace.sot_library import add_sot_dataset, attach_attributes, import_sot_results
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> dict[str, Any]:
    workspace, paths = job.workspace, {kind: allowed_path(path) for kind, path in job.params["paths"].items()}
    notes: list[str] = []
    if "dataset" in paths:
        add_sot_dataset(workspace, paths["dataset"], portion(job.progress, 0, 0.4), allowed_path, notes.append)
    for kind in ("attributes", "scenarios"):
        if kind in paths:
            attach_attributes(workspace, paths[kind])
    if "results" in paths:
        progress = portion(job.progress, 0.4, 1)
        import_sot_results(workspace, paths["results"], job.params["name"], progress, allowed_path, notes.append)
    return {"notes": notes}
