"""Add clips, or import a set of results, from a path typed in the browser or from a batch of uploads."""

from pathlib import Path
from typing import Any

from touchline.core.domain.errors import InputError
from touchline.core.formats.frame_rate import NoFrameRateError
from touchline.core.workspace.allowed import allowed_path
from touchline.core.workspace.attachments import import_results
from touchline.core.workspace.library import Hints, add_path
from touchline.core.workspace.uploads import batch_folder, discard_uploads
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> dict[str, Any]:
    """Files that lack a frame rate are listed apart, and kept, so that the page can ask for it."""
    workspace, uploaded = job.workspace, "batch" in job.params
    path = batch_folder(workspace, job.params["batch"]) if uploaded else Path(job.params["path"])
    permit = Path if uploaded else allowed_path

    def shown(message: object) -> str:
        return str(message).replace(f"{path}/", "").replace(str(path), "The upload") if uploaded else str(message)

    summary, problems, notes, without_rate = "", [], [], []
    try:
        if "results" in job.params:
            imported = import_results(workspace, path, job.params["results"], job.progress, permit)
            summary, problems, notes = imported.summary(), imported.problems, imported.notes
        else:
            added = add_path(workspace, path, Hints(**job.params["hints"]), job.progress, permit, loose_files=uploaded)
            summary, notes, without_rate = added.summary(), added.notes.lines(), added.without_rate
            problems = [problem for problem in added.problems if problem not in map(str, without_rate)]
    except NoFrameRateError as error:
        without_rate = [error]
    except InputError as error:
        problems = [str(error)]
    if uploaded and not without_rate:
        discard_uploads(workspace, path)
    return {
        "summary": summary,
        "problems": [shown(problem) for problem in problems],
        "notes": [shown(note) for note in notes],
        "without_rate": [error.path.name for error in without_rate],
    }
