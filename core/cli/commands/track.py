"""`touchline track`."""

from pathlib import Path
from typing import Annotated

import typer

from touchline.core.cli.app import DeviceOption, JsonOption, app
from touchline.core.domain.sport import Sport, View


@app.command()
def track(
    clips: Annotated[
        list[Path], typer.Argument(metavar="CLIP...", help="Videos, folders of frames or sequence folders.")
    ],
    out: Annotated[
        Path, typer.Option(help="MOTChallenge text, or .parquet for the whole table. A folder for several.")
    ],
    tracker: Annotated[str, typer.Option(help="team, bytetrack or botsort.")] = "team",
    sport: Annotated[Sport | None, typer.Option(help="By default from the names, else soccer.")] = None,
    view: Annotated[View | None, typer.Option(help="By default from the names, else from the picture.")] = None,
    model: Annotated[str, typer.Option(help="A model of the workspace, a file, or an official YOLO name.")] = "starter",
    keypoints: Annotated[Path | None, typer.Option(help="Pitch points as JSON, to calibrate with.")] = None,
    detections: Annotated[
        Path | None, typer.Option(help="Boxes to track instead of detecting. For several clips, a folder of them.")
    ] = None,
    kinds: Annotated[
        str | None, typer.Option(help="Any of player,goalkeeper,referee,ball.", show_default="all but the ball in text")
    ] = None,
    fps: Annotated[float | None, typer.Option(min=0.1, max=1000, help="For frames that state no rate.")] = None,
    scale: Annotated[
        float | None, typer.Option(min=0.05, max=4, help="Detect at this one scale.", show_default="by players' size")
    ] = None,
    every_frame: Annotated[bool, typer.Option("--every-frame", help="Scan all of every frame. Slower.")] = False,
    augment: Annotated[bool, typer.Option("--augment", help="Also detect in the mirror image. Slower.")] = False,
    device: DeviceOption = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Detect on this Ray cluster.")] = None,
    json: JsonOption = False,
) -> None:
    """Detect and track the players in clips, and write the tracks to files."""
    from touchline.core.cli.output import note, print_json, progress_bar
    from touchline.core.detection.settings import DetectSettings
    from touchline.core.workspace.batch import Batch, parse_kinds
    from touchline.core.workspace.store import Workspace
    from touchline.core.workspace.tracking import TrackSettings

    detection = DetectSettings(scale=scale, every_frame=every_frame, augment=augment)
    settings = TrackSettings(tracker=tracker, model=model, detection=detection, device=device)
    batch = Batch(Workspace(), settings, sport, view, keypoints, detections, parse_kinds(kinds), ray, fps)
    with progress_bar("Tracking") as progress:
        written = batch.run(clips, out, progress)
    for name, result in written.items():
        for remark in result.notes:
            note(f"{name}: {remark}")
    if json:
        print_json({"sequences": {name: result.model_dump(mode="json") for name, result in written.items()}})
    else:
        for name, result in written.items():
            note(f"{name}: {result.tracks} tracks over {result.frames} frames in {result.seconds} s, in {result.out}")
