"""`touchline export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from touchline.core.cli.app import JsonOption, app
from touchline.core.domain.export_format import ExportFormat

_OVERLAYS = ("boxes", "labels", "trails", "pitch", "lines", "truth")


def _seconds(time: str) -> float:
    from touchline.core.domain.clip import parse_clock
    from touchline.core.domain.errors import TouchlineError

    try:
        return parse_clock(time)
    except TouchlineError:
        raise typer.BadParameter("give seconds, or a time such as 12:30.5.") from None


@app.command()
def export(
    clip: Annotated[str, typer.Argument(help="A clip of the library, by name, ID or the path of its file.")],
    out: Annotated[Path, typer.Option(help="The file to write: .mp4, .txt, .csv, .parquet or .xml.")],
    form: Annotated[ExportFormat | None, typer.Option("--format", show_default="by suffix; .csv is players")] = None,
    run: Annotated[
        str | None, typer.Option(help="By name or ID.", show_default="the newest, else the ground truth")
    ] = None,
    start: Annotated[float | None, typer.Option(parser=_seconds, metavar="TIME", help="As 75 or 1:15.")] = None,
    end: Annotated[float | None, typer.Option(parser=_seconds, metavar="TIME")] = None,
    overlays: Annotated[str, typer.Option(help=f"Any of {', '.join(_OVERLAYS)}, or none.")] = "boxes,labels,pitch",
    graph: Annotated[Literal["roles", "nearest"] | None, typer.Option(help="Formation edges on the pitch.")] = None,
    player: Annotated[int | None, typer.Option(metavar="ID", help="A track to highlight.")] = None,
    zoom: Annotated[bool, typer.Option("--zoom", help="Follow that player closely, or else the play.")] = False,
    json: JsonOption = False,
) -> None:
    """Export a time range as a video with overlays, as tracks, as the player table or as bookmarks."""
    from touchline.core.cli.lookup import find_clip, find_run
    from touchline.core.cli.output import note, print_json, progress_bar
    from touchline.core.domain.errors import InputError, TouchlineError
    from touchline.core.video.overlay import Overlays
    from touchline.core.workspace import exports
    from touchline.core.workspace.store import Workspace

    form = form or next((each for each in ExportFormat if each.suffix == out.suffix.lower()), None)
    if form is None or out.is_dir():
        raise InputError(out, "give a file name that ends in .mp4, .txt, .csv, .parquet or .xml, or add --format.")
    chosen = {word.strip() for word in overlays.split(",")} - {"none", ""}
    if unknown := chosen - set(_OVERLAYS):
        raise TouchlineError(f"There is no overlay called {min(unknown)}. Choose from {', '.join(_OVERLAYS)}.")
    drawn = Overlays(**{name: name in chosen for name in _OVERLAYS}, graph=graph, track=player, zoom=zoom)
    workspace = Workspace()
    found = find_clip(workspace, clip)
    source = find_run(workspace, found, run)
    first = round((start or 0) * found.fps)
    stop = found.frame_count if end is None else min(round(end * found.fps), found.frame_count)
    with progress_bar("Exporting") as progress:
        exports.export(workspace, source, form, out, first, stop, drawn, progress)
    if json:
        print_json({"out": str(out), "format": form, "clip": found.id, "run": source.id, "frames": [first, stop]})
    else:
        note(f"Wrote {out}: {source.name} on {found.title}, {stop - first:,} frames.")
