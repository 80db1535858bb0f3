"""What the workspace holds on disk, and clearing what can be made again."""

import time
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory

from touchline.core.formats.atomic import PARTIAL_PREFIX, remove, size_on_disk
from touchline.core.workspace.caches import remove_caches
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
    trash: int


def usage(workspace: Workspace) -> Usage:
    runs = sum(size_on_disk(workspace.files(run.id)) for run in workspace.runs())
    sources = {clip.source for clip in workspace.clips() if clip.source}
    uploads = sum(size_on_disk(source) for source in sources if source.is_relative_to(workspace.files("uploads")))
    trash = workspace.trash.size()
    other = max(0, size_on_disk(workspace.files("")) - runs - uploads - trash)
    caches = size_on_disk(workspace.cache(""))
    return Usage(workspace.catalogue.path.stat().st_size, runs, uploads, other, caches, trash)


def clear_caches(workspace: Workspace) -> int:
    """Also removes what a killed process left half written. Gives the bytes that stay, for running jobs."""
    for partial in list(workspace.files("").rglob(f"{PARTIAL_PREFIX}*")):
        with suppress(FileNotFoundError):
            if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                remove(partial)
    return remove_caches(workspace)


def scratch_folder(workspace: Workspace) -> TemporaryDirectory[str]:
    """For an upload that is read once. Inside the workspace, since the dashboard's readers open nothing elsewhere."""
    workspace.files("").mkdir(exist_ok=True)
    return TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=workspace.files(""))
