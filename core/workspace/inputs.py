"""The user's files that the workspace was read from, so that no output ever lands on one."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.errors import InputError
from touchline.core.formats.databallpy import TRACKING, is_databallpy, saved_files
from touchline.core.formats.providers import find_provider_files
from touchline.core.workspace.store import Workspace

_INPUTS = "inputs"


class _Inputs(BaseModel):
    stamps: dict[Path, tuple[int, int, int]] = {}
    """By real path. The stamp still tells the file once it has been moved or renamed."""


def record_inputs(workspace: Workspace, owner: str, paths: Iterable[Path | None]) -> None:
    """Remember files that a clip or run was read from. A folder stands for all that lies directly in it."""
    stamps = {path.resolve(): _stamp(path) for path in paths if path and path.exists()}
    workspace.documents.update(owner, _INPUTS, _Inputs, lambda old: _Inputs(stamps=old.stamps | stamps))


def clips_read_from(workspace: Workspace, path: Path) -> list[Clip]:
    """Those made from this file, or from files directly in this folder."""
    place = path.resolve()

    def files(clip: Clip) -> list[Path]:
        return [*filter(None, [clip.source]), *workspace.documents.get(clip.id, _INPUTS, _Inputs).stamps]

    return [clip for clip in workspace.clips() if any(place in (file, file.parent) for file in files(clip))]


def check_output(path: Path, *inputs: Path | None, workspace: Workspace | None = None) -> None:
    """Refuse, before the work is done, to write over a folder, one of the work's `inputs`, or one of a workspace's.

    The workspace is by default the chosen one, where it exists.
    """
    # Writing makes missing folders, after which new/../a.csv is a.csv.
    target = path if path.exists() else Path(os.path.realpath(path))
    if target.is_dir():
        raise InputError(path, "this is a folder. Give a file name.")
    if not target.exists():
        return
    if any(_is_or_holds(given, target) for given in inputs if given):
        raise InputError(path, "this is one of the inputs, and would be overwritten. Choose another file.")
    if workspace is None and not Workspace.exists():
        return
    if use := next(_uses(workspace or Workspace(), target), None):
        raise InputError(path, f"this is one of the inputs of {use}, and would be overwritten. Choose another file.")


def _uses(workspace: Workspace, path: Path) -> Iterator[str]:
    """What was read from a file, in words."""
    if path.samefile(workspace.catalogue.path) or path.resolve().is_relative_to(workspace.files("")):
        yield "the workspace"
    clips, runs = {clip.id: clip for clip in workspace.clips()}, workspace.runs()
    titles = {clip.id: clip.title for clip in clips.values()} | {run.id: clips[run.clip].title for run in runs}
    yield from (clip.title for clip in clips.values() if clip.source and _is_or_holds(clip.source, path))
    owners = workspace.documents.revisions(_INPUTS)
    recorded = {owner: workspace.documents.get(owner, _INPUTS, _Inputs).stamps for owner in owners}
    for owner, stamps in recorded.items():
        if _stamp(path) in stamps.values() or any(_is_or_holds(given, path) for given in stamps):
            yield titles.get(owner, "the workspace")
    unrecorded = [
        run
        for run in runs
        if (name := run.provenance.get("file"))
        and not any(given.name == name for owner in (run.id, run.clip) for given in recorded.get(owner, {}))
    ]
    names = _main_names(path) if unrecorded else set()
    yield from (titles[run.id] for run in unrecorded if _may_be_source(path, names, run))


def _main_names(path: Path) -> set[str]:
    """A file's own, and that of the tracking data which is read with it."""
    real = path.resolve()
    names = {path.name, real.name, *(files.data.name for files in find_provider_files(real.parent, including=real))}
    return names | {TRACKING} if is_databallpy(real.parent) and real in saved_files(real.parent) else names


def _may_be_source(path: Path, names: set[str], run: Run) -> bool:
    """For a run that kept only its file's name. Labels are corrected in place, so theirs may be the newer."""
    named = run.provenance["file"] in names
    return named and (run.origin is Origin.TRUTH or path.stat().st_mtime <= run.created.timestamp())


def _is_or_holds(given: Path, path: Path) -> bool:
    if not os.access(given, os.F_OK):
        return False
    if not given.is_dir():
        return given.samefile(path)
    with os.scandir(given) as entries:
        return any(entry.is_file() and path.samefile(entry) for entry in entries)


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
