"""The `touchline` command: core's commands, plus those that need the dashboard."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from touchline.core.cli.app import app, run


@app.command()
def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback requires a token.")
    ] = "127.0.0.1",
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
        str | None, typer.Option(envvar="TOUCHLINE_TOKEN", help="Generated where one is required and none is given.")
    ] = None,
    host_name: Annotated[
        list[str] | None,
        typer.Option(envvar="TOUCHLINE_HOST_NAME", help="A name under which browsers reach this server. Repeatable."),
    ] = None,
    demo: Annotated[bool, typer.Option(help="Fill an empty workspace with simulated matches.")] = True,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run tracking on this Ray cluster.")] = None,
) -> None:
    """Start the dashboard."""
    from touchline.core.workspace.allowed import allow_folders
    from touchline.dashboard import server

    access = server.access_rules(host, token, host_name or [])
    allow_folders(allow or ([Path.cwd()] if access.loopback_only else []))
    server.serve(host, port, access, demo, ray)


def main() -> None:
    run(sys.argv[1:], default_command="serve")
