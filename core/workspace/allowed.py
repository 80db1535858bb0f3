"""The folders that the operator lets the browser reach."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from touchline.core.domain.errors import InputError
from touchline.core.formats.paths import expand_home, reading_only

_VARIABLE = "TOUCHLINE_ALLOW"


def allow_folders(folders: Iterable[Path]) -> None:
    """Kept in the environment, so that the workers hold to the same rule."""
    os.environ[_VARIABLE] = os.pathsep.join(str(expand_home(folder).resolve()) for folder in folders)


def allowed_folders() -> list[Path]:
    return [Path(folder).resolve() for folder in os.environ.get(_VARIABLE, "").split(os.pathsep) if folder]


def allowed_path(typed: str | Path) -> Path:
    """The path, if it lies under an allowed folder once links are followed. It may be relative to the first."""
    folders = allowed_folders()
    text = typed.strip().strip("\"'") if isinstance(typed, str) else str(typed)
    if not folders:
        raise InputError(text, "no folder of the host is open to the browser. Start Touchline with --allow FOLDER.")
    path = folders[0] / expand_home(text)
    if "\0" in text or not any(_lies_under(path, folder) for folder in folders):
        where = ", ".join(map(str, folders))
        raise InputError(text, f"this is outside the folders open to the browser ({where}). Add it with --allow.")
    return path


def allowed_whole(typed: str | Path) -> Path:
    """As `allowed_path`, for a folder that a library reads by itself, such as a model's: no link in it may leave."""
    path = allowed_path(typed)
    seen = set()
    for folder, subfolders, files in os.walk(path, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        for name in (*subfolders, *files):
            allowed_path(Path(folder, name))
    return path


def reading_only_allowed(workspace_root: Path) -> AbstractContextManager[None]:
    """For all work that a browser asks for: the readers open only what is allowed, and the workspace's own files."""
    return reading_only(lambda path: path if _lies_under(path, workspace_root) else allowed_path(path.absolute()))


def _lies_under(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder)
