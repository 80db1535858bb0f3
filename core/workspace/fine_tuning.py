"""Fine-tuning on the library's labelled and mended clips, and the record that stays with the result."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from touchline.core.detection.finetune.labelled import Labelled, divide
from touchline.core.detection.finetune.report import REPORT_FILE, Report, TuneSettings
from touchline.core.domain.clip import Origin, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, silent
from touchline.core.formats.atomic import remove
from touchline.core.workspace.edits import history, mended_tracks
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.models import STARTER_NAME, detector_path, new_detector_path
from touchline.core.workspace.store import Workspace

TASK = "fine_tune"


class TuneRequest(BaseModel, frozen=True):
    name: str
    train: list[str] = Field(min_length=1)
    """IDs of the runs whose boxes are the labels."""
    held_out: list[str] = []
    """By default `labelled.divide` keeps part of `train` for checking."""
    base: str = STARTER_NAME
    settings: TuneSettings = TuneSettings()


def label_runs(workspace: Workspace) -> list[Run]:
    """What can be learned from, on clips with video: ground truth first, then runs that the user has mended."""
    filmed = {clip.id for clip in workspace.clips() if clip.source}
    runs = [run for run in workspace.runs() if run.clip in filmed and not run.condition]
    mended = [run for run in runs if run.origin in (Origin.TRACKED, Origin.IMPORTED) and history(workspace, run).done]
    return [run for run in reversed(runs) if run.origin is Origin.TRUTH] + mended


def labelled_run(workspace: Workspace, run: Run) -> Labelled:
    clip = workspace.clip(run.clip)
    return Labelled(
        clip.title,
        clip_video(workspace, clip),
        mended_tracks(workspace, run),
        run.labels_referees,
        clip.split,
        clip.simulated,
    )


def divided(workspace: Workspace, request: TuneRequest) -> tuple[list[Labelled], list[Labelled]]:
    train, held_out = (
        [labelled_run(workspace, workspace.run(run)) for run in runs] for runs in (request.train, request.held_out)
    )
    return divide(train, held_out)


def submit_fine_tuning(workspace: Workspace, request: TuneRequest) -> Job:
    """The job's result names the new model under "model"."""
    if not request.name.strip():
        raise TouchlineError("Give the new detector a name.")
    divided(workspace, request)
    return workspace.jobs.submit(TASK, f"Fine-tuning {request.name}", request)


def train_detector(
    workspace: Workspace,
    name: str,
    clips: tuple[Sequence[Labelled], Sequence[Labelled]],
    base: str,
    settings: TuneSettings,
    attempt: str,
    device: str | None = None,
    progress: Progress = silent,
) -> tuple[Path, Report]:
    """Fine-tune here and now on clips to train and to check on, and add the result to the model list.

    After a crash, a call with the same `attempt` goes on from the last check.
    """
    from touchline.core.detection.finetune.training import fine_tune

    folder = _attempt_folder(workspace, attempt)
    try:
        result = folder / "result.safetensors"
        report = fine_tune(detector_path(workspace, base), *clips, result, folder, settings, device, progress)
        path = new_detector_path(workspace, name)
        report.write(path.with_suffix(".json"))
        return result.replace(path), report
    finally:
        remove(folder)


def running_report(workspace: Workspace, job: Job) -> Report | None:
    return Report.read(_attempt_folder(workspace, job.id) / REPORT_FILE)


def detector_report(model: Path) -> Report | None:
    """How a model in the list was fine-tuned, if that was done here."""
    return Report.read(model.with_suffix(".json"))


def _attempt_folder(workspace: Workspace, attempt: str) -> Path:
    return workspace.files("fine-tuning") / attempt
