"""Add clips, or import a set of results, from a path typed in the browser or from a batch of uploads."""

from pathlib import Path
from typing import Any

from touchline.core.domain.errors import InputError
from touchline.core.workspace.allowed import allowed_path
from touchline.core.workspace.attachments import import_results
from touchline.core.workspace.library import Hints, add_path, discard_uploads
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> dict[str, Any]:
    workspace, uploaded = job.workspace, "batch" in job.params
    path = workspace.files("uploads") / job.params["batch"] if uploaded else Path(job.params["path"])
    permit = Path if uploaded else allowed_path

    def shown(message: object) -> str:
        return str(message).replace(f"{path}/", "").replace(str(path), "The upload") if uploaded else str(message)

    summary, problems = "", []
    try:
        if name := job.params.get("results"):
            imported = import_results(workspace, path, name, job.progress, permit)
            summary, problems = f"Imported results for {len(imported.runs)} of the clips.", imported.problems
        else:
            added = add_path(workspace, path, Hints(**job.params["hints"]), job.progress, permit, loose_files=uploaded)
            summary, problems = added.summary(), added.problems
    except InputError as error:
        problems = [str(error)]
    if uploaded:
        discard_uploads(workspace, path)
    return {"summary": summary, "problems": [shown(problem) for problem in problems]}
