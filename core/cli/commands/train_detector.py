"""`touchline train detector`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from touchline.core.cli.app import DeviceOption, JsonOption, train

if TYPE_CHECKING:
    from touchline.core.detection.finetune.labelled import Labelled
    from touchline.core.workspace.store import Workspace


@train.command()
def detector(
    data: Annotated[
        list[str], typer.Argument(help="Labelled sequence folders or datasets, or names of labelled or mended clips.")
    ],
    out: Annotated[Path, typer.Option(help="The model to write, as safetensors. It also joins the model list.")],
    val: Annotated[
        list[str] | None, typer.Option(help="What to check on, given like DATA.", show_default="part of DATA")
    ] = None,
    model: Annotated[str, typer.Option(help="The detector to start from, by name or path.")] = "starter",
    steps: Annotated[int, typer.Option(min=1, max=100_000)] = 400,
    batch: Annotated[int | None, typer.Option(min=2, max=256, show_default="8 on a CPU, 32 on a GPU")] = None,
    learning_rate: Annotated[float, typer.Option(min=1e-6, max=0.1, help="AdamW's, at its peak.")] = 0.001,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: DeviceOption = None,
    json: JsonOption = False,
) -> None:
    """Fine-tune a detector on labelled or mended clips, and give its mAP before and after."""
    import shutil

    from touchline.core.cli.output import note, print_json, print_scores, progress_bar
    from touchline.core.detection.finetune.labelled import divide
    from touchline.core.detection.finetune.report import TuneSettings
    from touchline.core.domain.clip import new_id
    from touchline.core.formats.atomic import atomic_path
    from touchline.core.formats.layouts import find_sequences
    from touchline.core.workspace.fine_tuning import train_detector
    from touchline.core.workspace.inputs import check_output
    from touchline.core.workspace.store import Workspace

    workspace = Workspace()
    settings = TuneSettings(steps=steps, batch=batch, learning_rate=learning_rate, seed=seed)
    folders = [path for path in map(Path, [*data, *(val or [])]) if path.exists()]
    read = [file for folder in folders for sequence in find_sequences(folder) for file in sequence.files()]
    check_output(out, Path(model), *read)
    clips = divide(_labelled(workspace, data), _labelled(workspace, val or []))
    with atomic_path(out) as partial, progress_bar("Fine-tuning") as progress:
        partial.touch()  # An unwritable place fails now, and not after the training.
        listed, report = train_detector(workspace, out.stem, clips, model, settings, new_id(), device, progress)
        shutil.copyfile(listed, partial)
    scores = {
        when: {"mAP50": check.map50, "mAP50_95": check.map50_95, "ball_mAP50": check.ball_map50}
        for when, check in (("before", report.checks[0]), ("after", report.checks[-1]))
    }
    for line in report.notes:
        note(line)
    if json:
        print_json({"model": listed.stem, "out": str(out), **scores, **report.model_dump(exclude={"checks"})})
    else:
        print_scores("Held-out frames", scores, scores["after"])
        note(f"Checked on {'; '.join(report.checked_on)}. Wrote {out}, which is in the model list as {listed.stem}.")


def _labelled(workspace: "Workspace", data: list[str]) -> list["Labelled"]:
    from touchline.core.cli.lookup import find_clip
    from touchline.core.detection.finetune.labelled import read_labelled
    from touchline.core.domain.errors import InputError, NotFoundError, TouchlineError
    from touchline.core.workspace.fine_tuning import label_runs, labelled_run

    found = []
    for words in data:
        if Path(words).exists():
            found += read_labelled(Path(words))
            continue
        try:
            clip = find_clip(workspace, words)
        except NotFoundError as error:
            raise InputError(words, "there is no such file or folder, nor such a clip in the library.") from error
        if not (runs := [run for run in label_runs(workspace) if run.clip == clip.id]):
            raise TouchlineError(f"{clip.name} needs a video, and ground truth or a mended run, to be trained on.")
        found.append(labelled_run(workspace, runs[0]))
    return found
