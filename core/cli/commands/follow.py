"""`touchline follow`, `touchline score sot` and `touchline stress`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from touchline.core.cli.app import DeviceOption, JsonOption, app, score

ClipArgument = Annotated[Path, typer.Argument(help="A video, a folder of frames or a sequence folder.")]


@app.command()
def follow(
    clip: ClipArgument,
    box: Annotated[str, typer.Option(metavar="X,Y,W,H", help="The target on the first frame, in pixels.")],
    out: Annotated[Path, typer.Option(help="Gets an x,y,w,h line for each frame from --start; 0,0,0,0 while lost.")],
    tracker: Annotated[
        Literal["accurate", "fast"] | None, typer.Option(show_default="accurate on a GPU, else fast")
    ] = None,
    start: Annotated[int, typer.Option(min=0, metavar="FRAME", help="The frame that the box is on, from 0.")] = 0,
    stop: Annotated[int | None, typer.Option(min=1, metavar="FRAME", help="Stop before this frame.")] = None,
    model: Annotated[
        str | None, typer.Option(help="For accurate: a SAM 2.1 model's name or folder.", show_default="hiera-tiny")
    ] = None,
    device: DeviceOption = None,
    json: JsonOption = False,
) -> None:
    """Follow one target from a box around it."""
    import time

    from touchline.core.cli.output import note, print_json, progress_bar
    from touchline.core.detection.devices import choose_device
    from touchline.core.domain.errors import TouchlineError
    from touchline.core.following import follow as following
    from touchline.core.formats.layouts import find_sequence
    from touchline.core.formats.sot_boxes import write_result
    from touchline.core.workspace.inputs import check_output

    numbers = _numbers(box, "--box")
    if len(numbers) != 4:
        raise TouchlineError(f"--box needs four numbers, as in 120,80,30,60 (left, top, width, height), not {box}.")
    tracker = tracker or ("accurate" if model else following.default_follower(choose_device(device)))
    if model and tracker == "fast":
        raise TouchlineError("--model is for the accurate tracker: the fast one has no model.")
    sequence = find_sequence(clip)
    video = sequence.video()
    check_output(out, *sequence.files())
    for remark in video.notes:
        note(remark)
    following.frame_range(video, start, stop)
    following.box_in_frame(numbers, video.width, video.height)
    out.parent.mkdir(parents=True, exist_ok=True)
    with progress_bar(sequence.name) as progress:
        starter = following.load_follower(tracker, model or following.SAM_MODEL, device and choose_device(device))
        began = time.perf_counter()
        (result,) = following.follow(video, [numbers], starter, start, stop, progress)
    frames, lost = len(result.boxes), [(start + first, start + end - 1) for first, end in result.lost]
    rate = frames / (time.perf_counter() - began)
    write_result(out, result.boxes)
    if json:
        print_json({"tracker": tracker, "frames": frames, "frames_per_second": rate, "lost": lost, "out": str(out)})
    else:
        note(f"Followed {frames} frames with the {tracker} tracker at {rate:.1f} frames/s, into {out}.")
        if lost:
            note(f"The target was lost on frames {', '.join(f'{first} to {last}' for first, last in lost)}.")


@score.command()
def sot(
    dataset: Annotated[Path, typer.Argument(help="A folder in AVisT's, OTB's or LaSOT's layout. Needs no frames.")],
    results: Annotated[Path, typer.Argument(help="One tracker's folder of <sequence>.txt files, or one of them.")],
    attributes: Annotated[
        list[Path] | None, typer.Option(metavar="JSON", help="One of pytracking's attribute or scenario files.")
    ] = None,
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Leave out the sequences that have no result.")
    ] = False,
    exclude_invalid: Annotated[
        bool, typer.Option("--exclude-invalid", help="Divide by the frames with a valid true box, not by all.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Score single-object results by one-pass evaluation: AUC, OP50, OP75, precision and normalised precision."""
    from touchline.core.cli.output import note, print_json, print_scores, progress_bar
    from touchline.core.following.benchmark import score_folder
    from touchline.core.metrics.sot import METRICS

    with progress_bar("Scoring") as progress:
        scores = score_folder(
            dataset,
            results,
            attributes or (),
            skip_missing=skip_missing,
            exclude_invalid=exclude_invalid,
            progress=progress,
        )
    for message in scores.notes:
        note(message)
    if json:
        print_json(vars(scores))
        return
    print_scores("sequence", scores.sequences | {"COMBINED": scores.combined}, METRICS)
    for heading, groups in (("attribute", scores.attributes), ("scenario", scores.scenarios)):
        if groups:
            print()
            print_scores(heading, {row["name"]: row for row in groups.values()}, ["sequences", *METRICS])


@app.command()
def stress(
    clip: Annotated[Path, typer.Argument(help="A labelled sequence. It is added to the workspace, with its runs.")],
    conditions: Annotated[
        str,
        typer.Option(
            help="Any of fog, rain, snow, sandstorm, smoke, splashing-water, sun-glare, low-light, archival, "
            "occlusion and camouflage, or all."
        ),
    ] = "fog,rain,low-light,occlusion",
    severities: Annotated[str, typer.Option(help="Each above 0 and at most 1.")] = "0.4,0.8",
    enhancements: Annotated[
        str,
        typer.Option(
            help="Also try each of: clahe, histogram-equalisation, gamma, brightness-and-contrast, white-balance."
        ),
    ] = "",
    start: Annotated[int, typer.Option(min=0, metavar="FRAME")] = 0,
    frames: Annotated[int, typer.Option(min=2)] = 100,
    follower: Annotated[Literal["accurate", "fast", "none"], typer.Option(help="Follows single targets.")] = "fast",
    targets: Annotated[str, typer.Option(help="True IDs to follow.", show_default="up to eight")] = "",
    team: Annotated[bool, typer.Option(help="Run the team tracker, where everyone is labelled.")] = True,
    match: Annotated[Literal["iou", "centre"], typer.Option(help="How team tracks are matched to labels.")] = "iou",
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: DeviceOption = None,
    json: JsonOption = False,
) -> None:
    """Track a labelled clip under simulated fog, rain, darkness and more, and score each severity."""
    from touchline.core.cli.output import note, print_json, print_scores, progress_bar
    from touchline.core.domain.errors import InputError, TouchlineError
    from touchline.core.metrics.mot import Matching
    from touchline.core.video.treatment import CONDITIONS
    from touchline.core.workspace.library import add_path
    from touchline.core.workspace.store import Workspace
    from touchline.core.workspace.stress import Sweep, run_sweep, sweep_cases, sweep_table

    levels, tracks = _numbers(severities, "--severities"), _numbers(targets, "--targets")
    if not (levels and _listed(conditions)) or not all(0 < level <= 1 for level in levels):
        raise TouchlineError("Give at least one condition, and severities above 0 and at most 1, as in 0.4,0.8.")
    if not all(track.is_integer() for track in tracks):
        raise TouchlineError(f"--targets takes whole IDs, not {targets}.")
    sweep = Sweep(
        conditions=tuple(CONDITIONS) if conditions == "all" else _listed(conditions),
        severities=tuple(levels),
        enhancements=_listed(enhancements),
        seed=seed,
        start=start,
        frames=frames,
        follower=None if follower == "none" else follower,
        targets=tuple(map(int, tracks)),
        team=team,
        matching=Matching(match),
        device=device,
    )
    workspace = Workspace()
    added = add_path(workspace, clip)
    if len(clips := added.clips + added.known) != 1:
        raise InputError(clip, f"a stress test takes one clip, and this folder holds {len(clips)}.")
    for remark in added.notes.lines():
        note(remark)
    with progress_bar("Stress test") as progress:
        cases = sweep_cases(workspace, clips[0], run_sweep(workspace, clips[0], sweep, progress))
    rows = dict(
        zip((case.treatment.label for case in cases), sweep_table(workspace, cases, match).to_dicts(), strict=True)
    )
    if json:
        print_json({"simulated": True, "cases": rows})
    else:
        print_scores("simulated condition", rows, ["AUC", "HOTA", "IDSW"])


def _listed(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(",") if part.strip())


def _numbers(text: str, option: str) -> list[float]:
    try:
        return [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise typer.BadParameter(f"expected numbers with commas between them, not {text}.", param_hint=option) from None
