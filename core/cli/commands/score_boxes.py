"""`touchline score mot` and `touchline score detection`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from touchline.core.cli.app import JsonOption, score

if TYPE_CHECKING:
    from touchline.core.metrics.mot.files import Reading

_FAR = 10_000_000
Truth = Annotated[Path, typer.Argument(metavar="GT", help="Ground truth: a file, a sequence or a folder of either.")]
Prediction = Annotated[Path, typer.Argument(metavar="PRED", help="A file, or a folder of files named by sequence.")]
BallId = Annotated[int | None, typer.Option(min=0, max=2**31 - 1, help="The ball's ID in the ground truth.")]
Frames = Annotated[
    str | None,
    typer.Option(metavar="A:B", help="Score frames A to B, both included, as the ground truth numbers them."),
]
Offset = Annotated[
    int | None,
    typer.Option(
        min=-_FAR,
        max=_FAR,
        help="Add this to the prediction's frame numbers. By default, a file that counts from 0 is aligned.",
    ),
]
Missing = Annotated[
    Literal["error", "zero", "skip"],
    typer.Option(help="For a sequence with no prediction: stop, count it as all missed, or leave it out."),
]


@score.command()
def mot(
    truth: Truth,
    prediction: Prediction,
    match: Annotated[
        Literal["iou", "centre"], typer.Option(help="Compare boxes by overlap, or by the distance of their centres.")
    ] = "iou",
    ball_id: BallId = None,
    frames: Frames = None,
    offset: Offset = None,
    missing: Missing = "error",
    json: JsonOption = False,
) -> None:
    """HOTA, CLEAR and IDF1 of multi-object tracking. The headline covers people; classes are also scored apart."""
    from touchline.core.cli.output import note, print_json, print_scores, progress_bar
    from touchline.core.metrics.mot.files import score_files
    from touchline.core.metrics.mot.pairs import Matching
    from touchline.core.metrics.mot.tally import HEADLINE

    with progress_bar("Scoring") as progress:
        scores = score_files(truth, prediction, match, _reading(ball_id, frames, offset, missing), progress)
    notes = scores.notes + (["To match by centres, pass --match centre."] if scores.suggests_centre else [])
    for line in notes:
        note(line)
    sequences = {name: tally.summary() for name, tally in scores.sequences.items()}
    classes = {name: tally.summary() for name, tally in scores.classes.items()}
    combined = scores.combined.summary()
    if json:
        print_json(
            {
                "combined": combined,
                "sequences": sequences,
                "classes": classes,
                "curves": {name: curve.tolist() for name, curve in scores.combined.curves().items()},
                "matching": match,
                "referees_left_out": scores.referees_left_out,
                "missing": scores.missing,
                "notes": notes,
            }
        )
    else:
        apart = {f"  {name} apart": row for name, row in classes.items()}
        print_scores(f"{Matching(match).label}, people", sequences | {"Combined": combined} | apart, HEADLINE)


@score.command()
def detection(
    truth: Truth,
    prediction: Prediction,
    ball_id: BallId = None,
    frames: Frames = None,
    offset: Offset = None,
    missing: Missing = "error",
    json: JsonOption = False,
) -> None:
    """COCO's mAP50 and mAP50:95 of boxes. The headline covers people; classes are also scored apart."""
    from touchline.core.cli.output import note, print_json, print_scores, progress_bar
    from touchline.core.metrics.detection import score_detection_files

    with progress_bar("Scoring") as progress:
        scores, by_sequence = score_detection_files(
            truth, prediction, _reading(ball_id, frames, offset, missing), progress
        )
    for line in scores.notes:
        note(line)
    sequences = {name: each.summary for name, each in by_sequence.items()}
    if json:
        classes = {
            name: each.summary | {"precision": (100 * each.curves[0]).tolist()} for name, each in scores.classes.items()
        }
        print_json({"combined": scores.summary, "sequences": sequences, "classes": classes, "notes": scores.notes})
    else:
        apart = {f"  {name} apart": each.summary for name, each in list(scores.classes.items())[1:]}
        print_scores("IoU matching, people", sequences | {"Combined": scores.summary} | apart, scores.summary)


def _reading(
    ball_id: int | None, frames: str | None, offset: int | None, missing: Literal["error", "zero", "skip"]
) -> "Reading":
    from touchline.core.metrics.mot.files import Reading

    if frames is None:
        return Reading(ball_id, None, offset, missing)
    ends = re.fullmatch(r"([0-9]{0,7}):([0-9]{0,7})", frames.strip())
    if not ends or int(ends[1] or 0) > int(ends[2] or _FAR):
        raise typer.BadParameter("give the first and the last frame, as in 116:1628.", param_hint="--frames")
    return Reading(ball_id, (int(ends[1] or 0), int(ends[2] or _FAR)), offset, missing)
