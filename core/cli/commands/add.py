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
    results: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The paths are folders of a tracker's results: import them under this name."),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Add clips to the library, recognising the layout. Files are read where they lie."""
    from touchline.core.cli.output import note, print_json, progress_bar
    from touchline.core.domain.errors import TouchlineError
    from touchline.core.workspace.attachments import import_results
    from touchline.core.workspace.library import Hints, add_path
    from touchline.core.workspace.store import Workspace

    workspace = Workspace()
    clips, problems = [], []
    for path in paths:
        with progress_bar(path.name) as progress:
            try:
                if results:
                    imported = import_results(workspace, path, results, progress)
                    clips += [workspace.clip(run.clip) for run in imported.runs]
                    problems += imported.problems
                else:
                    added = add_path(workspace, path, Hints(sport=sport, view=view, fps=fps), progress)
                    clips += added.clips + added.known
                    problems += added.problems
            except TouchlineError as error:
                problems.append(str(error))
    if not clips:
        raise TouchlineError("\n".join(problems))
    for problem in problems:
        note(problem)
    if json:
        shown = {"id", "name", "view", "dataset", "split", "frame_count", "fps"}
        listed = [clip.model_dump(include=shown) | {"sport": clip.sport} for clip in clips]
        print_json({"clips": listed, "problems": problems})
    else:
        for clip in clips:
            print(f"{clip.name}: {clip.sport}, {clip.view} view, {clip.frame_count:,} frames")
