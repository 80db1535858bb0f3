"""Keeps `cache/` within its limit, and clears it."""

import json
import math
import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from touchline.core.domain.errors import TouchlineError
from touchline.core.formats.atomic import remove
from touchline.core.workspace.documents import WORKSPACE
from touchline.core.workspace.jobs import State
from touchline.core.workspace.store import Workspace

GB = 10**9
IN_USE_SECONDS = 60
"""What was used this recently is never trimmed. Whoever needs it for longer marks it again."""
_SETTINGS = "cache-settings"
_TOOLS = ("detectors", "numba", "ultralytics")
"""Folders that any job may be using."""


class _Settings(BaseModel):
    limit_gb: float = 20


@dataclass(frozen=True)
class _Entry:
    """What goes as one: a folder in an owner's cache, or all of its loose files, which may depend on each other."""

    owner: str
    paths: list[Path]
    size: int
    used: float

    def remove(self) -> None:
        for path in self.paths:
            remove(path)


def cache_limit_gb(workspace: Workspace) -> float:
    return workspace.documents.get(WORKSPACE, _SETTINGS, _Settings).limit_gb


def set_cache_limit(workspace: Workspace, gigabytes: float) -> None:
    """Kept in the workspace, so that the server and the commands hold to the same."""
    if not 0 <= gigabytes < math.inf:
        raise TouchlineError(f"The caches' limit is a number of gigabytes, not {gigabytes}.")
    workspace.documents.put(WORKSPACE, _SETTINGS, _Settings(limit_gb=gigabytes))


def mark_used(path: Path) -> None:
    """Sets the time of access, which most disks note only once a day. Folders take it from their files."""
    with suppress(OSError):  # it may have gone, or belong to another account
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))


def keep_caches(workspace: Workspace, owners: Collection[str]) -> None:
    """Mark everything of these clips and runs as used now. Other names are passed over."""
    for owner in _listing(workspace.cache("")):
        if owner.name in owners:
            for path in _listing(owner):
                mark_used(next(_files(path), path))


def trim_caches(workspace: Workspace) -> None:
    """Remove what has lain unused for longest, until the rest is within the limit or in use."""
    entries = _entries(workspace)
    excess = sum(entry.size for entry in entries) - cache_limit_gb(workspace) * GB
    for entry in sorted(_spare(workspace, entries), key=lambda entry: entry.used):
        if excess <= 0 or time.time() - entry.used < IN_USE_SECONDS:
            return
        entry.remove()
        excess -= entry.size


def remove_caches(workspace: Workspace) -> int:
    """All but those of running jobs. Gives the bytes that stay."""
    entries = _entries(workspace)
    spare = _spare(workspace, entries)
    for entry in spare:
        entry.remove()
    return sum(entry.size for entry in entries) - sum(entry.size for entry in spare)


def _spare(workspace: Workspace, entries: list[_Entry]) -> list[_Entry]:
    """A running job needs the caches of its clip, of whatever its parameters name, and those that it has used."""
    running = [job for job in workspace.jobs.active() if job.state is State.RUNNING]
    if not running:
        return entries
    clips = [job.clip for job in running if job.clip]
    needed = {*_TOOLS, *clips, *(run.id for clip in clips for run in workspace.runs(clip))}
    named = json.dumps([job.params for job in running])
    since = min((job.created for job in running if not job.clip), default=math.inf)
    return [entry for entry in entries if entry.owner not in needed and entry.owner not in named and entry.used < since]


def _entries(workspace: Workspace) -> list[_Entry]:
    entries = []
    for owner in _listing(workspace.cache("")):
        paths = _listing(owner)
        folders = [[path] for path in paths if path.is_dir()]
        loose = [path for path in paths if not path.is_dir()]
        entries += [_measured(owner.name, group) for group in [*folders, loose] if group]
    return entries


def _measured(owner: str, paths: list[Path]) -> _Entry:
    size, used = 0, 0.0
    for path in paths:
        with suppress(FileNotFoundError):  # a job may remove files meanwhile
            used = max(used, path.stat().st_mtime)
        for file in _files(path):
            with suppress(FileNotFoundError):
                status = file.stat()
                size, used = size + status.st_size, max(used, status.st_atime, status.st_mtime)
    return _Entry(owner, paths, size, used)


def _files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, _, names in os.walk(path):
        yield from (Path(folder, name) for name in names)


def _listing(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
