"""`touchline bench`."""

from pathlib import Path
from typing import Annotated

import typer

from touchline.core.cli.app import JsonOption, app


@app.command()
def bench(
    suites: Annotated[
        list[str] | None, typer.Argument(metavar="[SUITE]...", help="By default all but whole-match and speed-quick.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="Real clips and labels: see docs/performance.md.")] = None,
    json: JsonOption = False,
) -> None:
    """Measure quality and speed, beside the peer where there is one."""
    from dataclasses import asdict

    from touchline.core.bench.runner import choose_suites, machine, run_suite
    from touchline.core.cli.output import print_json, print_scores, progress_bar
    from touchline.core.domain.errors import InputError

    if data and not data.is_dir():
        raise InputError(data, "there is no such folder.")
    measured = {}
    for name in choose_suites(suites or []):
        with progress_bar(name) as progress:
            tables = run_suite(name, data, progress)
        measured[name] = [asdict(table) for table in tables]
        for table in [] if json else tables:
            print(f"\n{table.title}")
            if table.rows:
                print_scores(name, table.rows, dict.fromkeys(key for row in table.rows.values() for key in row), 2)
            for line in table.notes:
                print(line)
    if json:
        print_json({"machine": machine(), "suites": measured})
    else:
        print(f"\nMeasured on {machine()}.")
