"""A tracker's entry: its runs across clips, which share `Run.entry`. The name is only shown, and can be changed."""

from collections.abc import Collection, Sequence
from pathlib import Path

from pydantic import BaseModel

from touchline.core.domain.clip import Run, new_id
from touchline.core.domain.digest import digest
from touchline.core.domain.errors import NotFoundError, TouchlineError
from touchline.core.workspace.documents import WORKSPACE
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.trash import Deletion, Trashed

_SOURCES = "import-sources"


class _Sources(BaseModel):
    entries: dict[str, str] = {}
    """By the digest of a name and the place that was imported under it."""


def entry_runs(workspace: Workspace, entry: str) -> list[Run]:
    return [run for run in workspace.runs() if run.entry == entry]


def import_entry(
    workspace: Workspace, name: str, source: Path | None, clips: Collection[str], typed: bool = True
) -> str:
    """The entry that results for some clips belong to. `source` is their folder or file, and None for an upload.

    The same place under the same name is the same entry. A name that the user `typed`, unlike one taken from a folder,
    also adds to an imported entry of that name which has none of these clips. Anything else is a new entry.
    """
    place = digest(name, str(source.resolve())) if source else None
    with workspace.catalogue.transaction():
        known = workspace.documents.get(WORKSPACE, _SOURCES, _Sources).entries
        if place in known:
            return known[place]
        named = [run for run in workspace.runs() if run.imported and run.name == name]
        joins = typed and named and not any(run.clip in clips for run in named)
        entry = named[0].entry if joins else new_id()
        if place:
            workspace.documents.put(WORKSPACE, _SOURCES, _Sources(entries=known | {place: entry}))
    return entry


def replace_earlier(workspace: Workspace, imported: Sequence[Run]) -> Trashed | None:
    """Send to the trash what the same entries held for the same clips before this import."""
    new, places = {run.id for run in imported}, {(run.entry, run.clip) for run in imported}
    earlier = [run for run in workspace.runs() if (run.entry, run.clip) in places and run.id not in new]
    names = ", ".join(sorted({run.name for run in earlier}))
    return workspace.trash.put(Deletion(title=f"the earlier results of {names}", runs=tuple(r.id for r in earlier)))


def rename_entry(workspace: Workspace, entry: str, name: str) -> None:
    """Later runs of the entry take the name too."""
    if not (name := name.strip()):
        raise TouchlineError("Give the tracker a name.")
    with workspace.catalogue.transaction():
        if any(run.name == name and run.entry != entry for run in workspace.runs()):
            raise TouchlineError(f"Another tracker is called {name}. Choose another name.")
        if not (runs := entry_runs(workspace, entry)):
            raise NotFoundError("That tracker is no longer in the workspace.")
        for run in runs:
            workspace.update_run(run.id, name=name)


def entry_deletion(workspace: Workspace, entry: str) -> Deletion:
    """All of its runs, on every clip."""
    runs = entry_runs(workspace, entry)
    clips = len({run.clip for run in runs})
    title = f"the results of {runs[0].name if runs else 'the tracker'} for {clips:,} clip{'s' * (clips != 1)}"
    return Deletion(title=title, runs=tuple(run.id for run in runs))
