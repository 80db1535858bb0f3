"""The `touchline` command: core's commands, plus those that need the dashboard."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from touchline.core.cli.app import DeviceOption, app, run


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501,
    allow: Annotated[
        list[Path] | None,
        typer.Option(
            envvar="TOUCHLINE_ALLOW",
            exists=True,
            file_okay=False,
            help="A folder whose files the browser may add. Repeat it for more.",
            show_default="the current folder on loopback, else none",
        ),
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="TOUCHLINE_TOKEN",
            help="What browsers must present. Prefer the variable: other accounts can read a command line.",
            show_default="the workspace's own",
        ),
    ] = None,
    host_name: Annotated[
        list[str] | None,
        typer.Option(envvar="TOUCHLINE_HOST_NAME", help="A name under which browsers reach this server. Repeatable."),
    ] = None,
    demo: Annotated[bool, typer.Option(help="Fill an empty workspace with simulated matches.")] = True,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run tracking on this Ray cluster.")] = None,
    device: DeviceOption = None,
    cache_limit: Annotated[
        float | None,
        typer.Option(
            envvar="TOUCHLINE_CACHE_LIMIT",
            metavar="GB",
            min=0,
            help="The most that the caches may hold. The workspace remembers it.",
            show_default="20",
        ),
    ] = None,
) -> None:
    """Start the dashboard."""
    from touchline.dashboard import patient_polars  # noqa: F401, I001
    from touchline.core.detection.devices import keep_to_device
    from touchline.core.domain.errors import TouchlineError
    from touchline.core.workspace.allowed import allow_folders
    from touchline.core.workspace.caches import set_cache_limit
    from touchline.dashboard import server, sign_in
    from touchline.dashboard.context import workspace

    if device and ray:
        raise TouchlineError("--device is for this machine, but with --ray the cluster's devices do the work.")
    if device:
        keep_to_device(device)
    if cache_limit is not None:
        set_cache_limit(workspace(), cache_limit)
    sign_in.close_to_others(workspace().root)
    access = server.access_rules(host, token or sign_in.stored_token(workspace().root), host_name or [])
    allow_folders(allow or ([Path.cwd()] if access.loopback_only else []))
    server.serve(host, port, access, demo, ray)


@app.command()
def report(
    out: Annotated[Path, typer.Option(help="The HTML file to write.")],
    clips: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CLIP]...", help="Names or IDs in the library. By default every labelled clip."),
    ] = None,
    kind: Annotated[
        Literal["match", "evaluation"] | None,
        typer.Option(help="By default a match report for one clip with positions, else an evaluation."),
    ] = None,
    run: Annotated[str | None, typer.Option(help="A match report's run, by name or ID. By default the newest.")] = None,
    match: Annotated[Literal["iou", "centre"], typer.Option(help="How an evaluation matches boxes.")] = "iou",
    link: Annotated[
        str | None, typer.Option(metavar="URL", help="The dashboard's address, to link each moment to.")
    ] = None,
) -> None:
    """Write a match report or an evaluation report as one HTML file."""
    from touchline.core.cli.lookup import find_clip, find_run
    from touchline.core.cli.output import progress_bar
    from touchline.core.domain.errors import TouchlineError
    from touchline.core.formats.atomic import atomic_path
    from touchline.core.metrics.mot import Matching
    from touchline.core.workspace.inputs import check_output
    from touchline.core.workspace.leaderboard import labelled_clips
    from touchline.core.workspace.match import match_runs
    from touchline.core.workspace.store import Workspace
    from touchline.core.workspace.views import load_tracks
    from touchline.dashboard.report.evaluation import evaluation_report
    from touchline.dashboard.report.match import match_report

    workspace = Workspace()
    if out.suffix.lower() not in (".html", ".htm"):
        raise TouchlineError(f"A report is HTML, so {out} should end in .html.")
    check_output(out)
    chosen = [find_clip(workspace, name) for name in clips or []]
    with progress_bar("Writing the report"):
        if kind is None and len(chosen) == 1 and match_runs(workspace, chosen[0]):
            kind = "match" if load_tracks(workspace, find_run(workspace, chosen[0], run)).has_positions else None
        if kind == "match":
            if len(chosen) != 1:
                raise TouchlineError("A match report is about one clip: name it.")
            html = match_report(workspace, find_run(workspace, chosen[0], run), link)
        else:
            labelled = [clip for clip in labelled_clips(workspace) if clip.width]
            chosen = chosen or [clip for clip in labelled if not clip.simulated] or labelled
            html = evaluation_report(workspace, chosen, Matching(match), link)
    with atomic_path(out) as partial:
        partial.write_text(html, encoding="utf-8")
    print(out)


def main() -> None:
    run(sys.argv[1:], default_command="serve")
