"""The folders that the operator lets the browser reach."""

import os
from collections.abc import Iterable
from pathlib import Path

from touchline.core.domain.errors import InputError
from touchline.core.formats.paths import expand_home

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
    if "\0" in text or not any(Path(os.path.realpath(path)).is_relative_to(folder) for folder in folders):
        where = ", ".join(map(str, folders))
        raise InputError(text, f"this is outside the folders open to the browser ({where}). Add it with --allow.")
    return path
