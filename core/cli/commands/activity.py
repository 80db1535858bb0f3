"""`touchline recognize`, `windows`, `score activity` and `train activity`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from touchline.core.cli.app import DeviceOption, JsonOption, app, score, train
from touchline.core.domain.actions import Architecture, Definitions

SIMULATED = "simulated"


class SplitName(StrEnum):
    TRAIN = "train"
    VALID = "valid"
    TEST = "test"


EventsOption = Annotated[
    Path | None,
    typer.Option(
        help="A provider's events, or a CSV with label and seconds (or frame, from 0). Else any beside the tracks."
    ),
]
VideoOption = Annotated[Path | None, typer.Option(help="The footage of the tracks, for pixels.")]
FpsOption = Annotated[float | None, typer.Option(min=1, max=1000, help="For tracks that state no frame rate.")]


@app.command()
def recognize(
    source: Annotated[
        Path, typer.Argument(metavar="TRACKS_OR_DATASET", help="Tracks in metres, or a dataset's folder.")
    ],
    out: Annotated[Path, typer.Option(help="SoccerNet-GAR's JSON, or a .csv.")],
    model: Annotated[str, typer.Option(help="positions, reference, pixels or a model file.")] = "positions",
    split: Annotated[SplitName | None, typer.Option(help="Of a dataset. By default test.")] = None,
    events: Annotated[Path | None, typer.Option(help="Name the actions at these events, and look for none.")] = None,
    video: VideoOption = None,
    fps: FpsOption = None,
    device: DeviceOption = None,
    json: JsonOption = False,
) -> None:
    """Name the action in each window of a dataset, or find and name the actions in a soccer clip's tracks."""
    from touchline.core.activity import sources
    from touchline.core.activity.models import model_path, read_card
    from touchline.core.activity.predicting import predict, propose
    from touchline.core.activity.recognizer import Recognizer
    from touchline.core.cli.output import note, print_json, progress_bar
    from touchline.core.domain.progress import portion
    from touchline.core.formats.activity_labels import write_predictions

    _check_out(out, source, events, video, model_path(model))
    card = read_card(model_path(model))
    with progress_bar(source.name) as progress:
        if sources.is_dataset(source):
            windows = sources.open_dataset(source, split)
        else:
            play, listed = sources.open_play(source, events, fps, note, beside=False)
            moments = propose(play, device, portion(progress, 0, 0.9)) if listed is None else listed
            windows = sources.cut_set(source.name, play, moments, sources.footage(video))
            progress = portion(progress, 0.9, 1)
        answers = predict(Recognizer.load(model_path(model), device), windows, progress)
    write_predictions(out, answers)
    note(card.provenance)
    counts = dict(answers.table["label"].value_counts(sort=True).rows())
    if json:
        print_json({"out": str(out), "windows": len(answers.table), "actions": counts})
    else:
        print(f"Wrote {len(answers.table):,} predictions to {out}.")


@app.command()
def windows(
    matches: Annotated[
        list[Path], typer.Argument(metavar="TRACKS...", help=f"One path a match, or the word {SIMULATED}.")
    ],
    out: Annotated[Path, typer.Option(help="The dataset's folder.")],
    split: Annotated[SplitName, typer.Option()] = SplitName.TRAIN,
    events: EventsOption = None,
    align: Annotated[float, typer.Option(min=0, max=5, help="Move events by up to so many seconds, to a touch.")] = 0,
    video: VideoOption = None,
    fps: FpsOption = None,
    count: Annotated[int, typer.Option("--matches", min=1, max=10_000, help="Simulated matches.")] = 10,
    per_action: Annotated[int, typer.Option(min=1, help="The most windows of an action from a simulated match.")] = 5,
    film: Annotated[bool, typer.Option(help="Also draw the simulated windows' video: 2.4 MB each.")] = False,
) -> None:
    """Cut labelled windows from tracks and events, as a dataset in SoccerNet-GAR's layout."""
    from touchline.core.activity import sources
    from touchline.core.activity.datasets import simulated_sets, write_dataset
    from touchline.core.activity.sets import WindowSet
    from touchline.core.cli.output import note, progress_bar
    from touchline.core.domain.errors import TouchlineError
    from touchline.core.domain.progress import Progress
    from touchline.core.workspace.inputs import check_output

    if len(matches) > 1 and (events or video):
        raise TouchlineError(
            "--events and --video belong to one match. Give each match a folder with its events in it."
        )

    def cut(progress: Progress) -> Iterator[WindowSet]:
        for number, path in enumerate(matches):
            progress(number / len(matches), path.name)
            play, listed = sources.labelled_play(path, events, fps, note)
            if align:
                from touchline.core.activity.predicting import aligned

                listed = aligned(listed, play, align)
            yield sources.cut_set(path.resolve().name, play, listed, sources.footage(video))

    inputs = [events, video, *(file for path in matches for file in sources.input_files(path))]
    with progress_bar("Cutting windows") as progress:
        simulated = matches == [Path(SIMULATED)]
        sets = simulated_sets(split, count, per_action, film, progress=progress) if simulated else cut(progress)
        written = write_dataset(out, split, sets, lambda clip: check_output(clip, *inputs))
    print(f"Wrote {written:,} windows to {out}.")


@score.command("activity")
def score_activity(
    labels: Annotated[Path, typer.Argument(help="SoccerNet-GAR's JSON or its folder, or a CSV with id and label.")],
    predictions: Annotated[Path, typer.Argument(help="SoccerNet-GAR's JSON, or a CSV with id and label.")],
    definitions: Annotated[
        Definitions | None, typer.Option(help="What the labels mean, if their file does not say.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Balanced accuracy, scores by class and the confusion matrix."""
    from touchline.core.activity.judging import SIMULATED_NOTE, absence_note, judge
    from touchline.core.cli.output import note, print_json, print_scores
    from touchline.core.domain.actions import ACTIONS
    from touchline.core.domain.errors import InputError, TouchlineError
    from touchline.core.formats.activity_labels import read_answers
    from touchline.core.formats.gar import annotation_files

    notes: list[str] = []
    truth = read_answers(next(iter(annotation_files(labels).values()), [labels])[0], notes.append)
    answers = read_answers(predictions)
    try:
        verdict = judge(truth.table.select("id", "label"), definitions or truth.definitions, answers)
    except TouchlineError as error:
        raise InputError(labels, str(error)) from error
    scores = verdict.scores
    notes += [
        *verdict.notes,
        *filter(None, [absence_note(scores), SIMULATED_NOTE * (truth.simulated or answers.simulated)]),
    ]
    combined, classes = scores.combined(), scores.by_class().rows_by_key("action", named=True, unique=True)
    confusion = {
        true: dict(zip(ACTIONS, row, strict=True)) for true, row in zip(ACTIONS, scores.confusion.tolist(), strict=True)
    }
    if json:
        print_json({"combined": combined, "classes": classes, "confusion": confusion, "notes": notes})
    else:
        low, high = combined["balanced_accuracy_interval"]
        print(
            f"Balanced accuracy {scores.balanced_accuracy:.1f}% ({low:.1f} to {high:.1f}) "
            f"on {combined['windows']:,} windows\n"
        )
        print_scores("class", classes, classes[ACTIONS[0]])
        print()
        print_scores("true \\ predicted", confusion, ACTIONS)
    for line in notes:
        note(line)


@train.command("activity")
def train_activity(
    data: Annotated[Path, typer.Argument(help=f"A dataset's folder, one match's tracks, or the word {SIMULATED}.")],
    out: Annotated[Path, typer.Option(help="The model file, .safetensors.")],
    model: Annotated[Architecture, typer.Option(case_sensitive=False)] = Architecture.POSITIONS,
    backbone: Annotated[
        str, typer.Option(help="For pixels: a name on Hugging Face, such as MCG-NJU/videomae-base, or a folder.")
    ] = "timm/resnet18.a1_in1k",
    fine_tune: Annotated[bool, typer.Option(help="For pixels: train the backbone too. Meant for a GPU.")] = False,
    draws: Annotated[
        int | None, typer.Option(min=1, max=10**8, help="Windows to draw, every class equally often.")
    ] = None,
    matches: Annotated[int, typer.Option(min=1, max=5000, help="Simulated matches of 15 minutes.")] = 300,
    events: EventsOption = None,
    video: VideoOption = None,
    fps: FpsOption = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    device: DeviceOption = None,
    json: JsonOption = False,
) -> None:
    """Train a model of positions or of pixels, with class-balanced sampling."""
    from touchline.core.activity.sources import training_sets
    from touchline.core.activity.training import Course, train_on_sets, train_on_simulated
    from touchline.core.cli.output import note, print_json, progress_bar

    _check_out(out, data, events, video, Path(backbone))
    out.parent.mkdir(parents=True, exist_ok=True)
    course = Course(model, backbone, fine_tune, draws, seed, device)
    with progress_bar("Training") as progress:
        if data == Path(SIMULATED):
            trained = train_on_simulated(course, matches, progress)
        else:
            trained = train_on_sets(course, *training_sets(data, events, video, fps, note), progress)
    trained.save(out)
    if json:
        print_json({"out": str(out)} | trained.card.model_dump())
    else:
        print(f"Wrote {out}. Mean recall on the validation windows: {trained.card.validation:.1f}%.")
        print(trained.card.provenance)


def _check_out(out: Path, source: Path, *others: Path | None) -> None:
    from touchline.core.activity.sources import input_files
    from touchline.core.workspace.inputs import check_output

    # Listing a dataset's files means reading its annotations, and only a file that is there can be one of them.
    check_output(out, *others, *(input_files(source) if out.resolve().exists() else []))
