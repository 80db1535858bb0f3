"""`touchline add`."""

from pathlib import Path
from typing import Annotated

import typer

from touchline.core.cli.app import JsonOption, app
from touchline.core.domain.sport import Sport, View


@app.command()
def add(
    paths: Annotated[list[Path], typer.Argument(help="Videos, folders of frames, tracking files or whole datasets.")],
    sport: Annotated[Sport | None, typer.Option(case_sensitive=False, help="By default read from the names.")] = None,
    view: Annotated[View | None, typer.Option(case_sensitive=False, help="By default read from the names.")] = None,
    fps: Annotated[float | None, typer.Option(min=0.1, max=1000, help="For files that state no frame rate.")] = None,
    ball_id: Annotated[int | None, typer.Option(min=0, help="The ball's ID, where the labels do not say.")] = None,
    results: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The paths are a tracker's results: import them under this name."),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Add clips to the library, recognising the layout. Files are read where they lie.

    Adding a clip again takes its changed labels, and applies the options given.
    """
    from touchline.core.cli.output import note, print_json, progress_bar
    from touchline.core.domain.errors import TouchlineError
    from touchline.core.workspace.attachments import import_results
    from touchline.core.workspace.library import Hints, add_path
    from touchline.core.workspace.store import Workspace

    workspace = Workspace()
    hints = Hints(sport=sport, view=view, fps=fps, ball=ball_id)
    clips, problems, notes = [], [], []
    if results is not None and hints != Hints():
        notes.append("--sport, --view, --fps and --ball-id describe clips, so they are not used with --results.")
    for path in paths:
        with progress_bar(path.name) as progress:
            try:
                if results is not None:
                    imported = import_results(workspace, path, results, progress)
                    clips += [workspace.clip(run.clip) for run in imported.runs]
                    problems += imported.problems
                    notes += filter(None, [imported.summary(), *imported.notes])
                else:
                    added = add_path(workspace, path, hints, progress)
                    clips += added.clips + added.known
                    problems += added.problems
                    notes += added.notes.lines()
            except TouchlineError as error:
                problems.append(str(error))
    if not clips:
        raise TouchlineError("\n".join(problems))
    for message in notes + problems:
        note(message)
    if json:
        shown = {"id", "name", "view", "dataset", "split", "frame_count", "fps", "fps_assumed"}
        listed = [clip.model_dump(include=shown) | {"sport": clip.sport} for clip in clips]
        print_json({"clips": listed, "problems": problems, "notes": notes})
    else:
        for clip in clips:
            rate = "" if clip.fps_assumed else f" at {clip.fps:.5g} a second"
            print(f"{clip.name}: {clip.sport}, {clip.view} view, {clip.frame_count:,} frames{rate}")
