"""What commands print. Results go to standard output; progress and notes go to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar
from rich.table import Table

from touchline.core.domain.progress import Progress


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Bar(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(title, total=1)
        yield lambda done, stage: bar.update(task, completed=done, description=f"{title}: {stage}" if stage else title)


def note(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def print_scores(
    heading: str, rows: Mapping[str, Mapping[str, Any]], columns: Iterable[str], decimals: int = 1
) -> None:
    """A table with a row for each name. Off a terminal it is never squeezed to fit."""
    columns = list(columns)
    table = Table(heading, box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, justify="right")
    for name, row in rows.items():
        cells = (row.get(column) for column in columns)
        table.add_row(
            name, *("-" if c is None else f"{c:.{decimals}f}" if isinstance(c, float) else str(c) for c in cells)
        )
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 400).print(table)
