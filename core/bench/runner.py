"""Finds the benchmark suites and runs them."""

import importlib
import importlib.util
import math
import pkgutil
import platform
import re
from dataclasses import replace
from pathlib import Path

from touchline.core.bench.results import Results
from touchline.core.detection.devices import cores, visible_gpus
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress

# By name, since core may not import the dashboard, whose suites time pages.
_PACKAGES = ("touchline.core.bench.suites", "touchline.dashboard.bench")
_ONLY_BY_NAME = {"speed-quick", "whole-match"}
"""One repeats `speed`, and the other takes an hour."""


def suite_modules() -> dict[str, str]:
    """Each suite's module, by the suite's name."""
    specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
    return {
        module.name.replace("_", "-"): f"{spec.name}.{module.name}"
        for spec in specs
        for module in pkgutil.iter_modules(spec.submodule_search_locations or [])
        if not module.name.startswith("_")
    }


def choose_suites(names: list[str]) -> list[str]:
    known = suite_modules()
    if unknown := [name for name in names if name not in known]:
        raise TouchlineError(f"There is no benchmark called {unknown[0]}. Choose from {', '.join(known)}.")
    return names or sorted(known.keys() - _ONLY_BY_NAME, key=lambda name: (name != "speed", name))


def run_suite(name: str, data: Path | None, progress: Progress) -> list[Results]:
    """A figure that is not a number comes back as None."""
    tables: list[Results] = importlib.import_module(suite_modules()[name]).run(data, progress)
    return [
        replace(
            table, rows={row: {key: _plain(cell) for key, cell in cells.items()} for row, cells in table.rows.items()}
        )
        for table in tables
    ]


def machine() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    return f"{cores()} cores of {named[1] if named else platform.machine()}, with {len(visible_gpus()) or 'no'} GPU"


def _plain(cell: float | int | str | None) -> float | int | str | None:
    value = cell.item() if hasattr(cell, "item") else cell  # type: ignore[union-attr]
    return None if isinstance(value, float) and not math.isfinite(value) else value
