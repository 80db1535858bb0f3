"""What the code asks of another machine is declared, or old enough to be there."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = [*(ROOT / "core").rglob("*.py"), *(ROOT / "dashboard").rglob("*.py")]
AFTER_SQLITE_3_20 = re.compile(r"\b(RETURNING|DO UPDATE|DO NOTHING|NULLS (FIRST|LAST)|OVER \(|FILTER \(|iif\()")


def package_name(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = set(map(package_name, project["dependencies"] + extras["ray"] + extras["bench"]))
    nodes = [node for file in SOURCES for node in ast.walk(ast.parse(file.read_text()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    # TrackEval cannot be declared: see pyproject.toml.
    imported = {module.partition(".")[0] for module in modules} - {*sys.stdlib_module_names, "touchline", "trackeval"}
    owners = packages_distributions()
    assert {name for name in imported if not declared & set(map(package_name, owners.get(name, [name])))} == set()


def test_the_catalogue_needs_no_recent_sqlite():
    assert [file.name for file in SOURCES if AFTER_SQLITE_3_20.search(file.read_text())] == []
