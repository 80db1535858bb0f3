"""What the workspace holds on disk, and clearing what can be made again."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from touchline.core.domain.errors import TouchlineError
from touchline.core.formats.atomic import PARTIAL_PREFIX, remove
from touchline.core.workspace.jobs import State
from touchline.core.workspace.store import Workspace

_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Usage:
    """In bytes."""

    catalogue: int
    runs: int
    uploads: int
    other: int
    caches: int


def usage(workspace: Workspace) -> Usage:
    runs = sum(_size(workspace.files(run.id)) for run in workspace.runs())
    uploads = _size(workspace.files("uploads"))
    other = _size(workspace.files("")) - runs - uploads
    return Usage(workspace.catalogue.path.stat().st_size, runs, uploads, other, _size(workspace.cache("")))


def clear_caches(workspace: Workspace) -> None:
    """Also removes what a killed process left half written."""
    if any(job.state is State.RUNNING for job in workspace.jobs.active()):
        raise TouchlineError("A job is using the caches. Clear them when it has ended, or cancel it.")
    remove(workspace.cache(""))
    for partial in list(workspace.files("").rglob(f"{PARTIAL_PREFIX}*")):
        with suppress(FileNotFoundError):
            if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                remove(partial)


def scratch_folder(workspace: Workspace) -> TemporaryDirectory[str]:
    """For an upload that is read once. Inside the workspace, since the dashboard's readers open nothing elsewhere."""
    workspace.files("").mkdir(exist_ok=True)
    return TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=workspace.files(""))


def _size(folder: Path | str) -> int:
    """A job may remove files meanwhile."""
    total = 0
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                total += _size(entry.path) if entry.is_dir(follow_symlinks=False) else entry.stat().st_size
    return total
