"""The records of sets of activity windows and of their predictions. Both go by ID, and names are only shown."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from touchline.core.domain.actions import Definitions
from touchline.core.domain.clip import new_id
from touchline.core.domain.errors import NotFoundError, TouchlineError
from touchline.core.domain.names import free_name
from touchline.core.workspace.documents import WORKSPACE
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.trash import Deletion, Item

_PREFIX = "activity-set/"


class Entry(BaseModel, frozen=True):
    """One model's predictions for a set."""

    id: str = Field(default_factory=new_id)
    name: str
    reads_pixels: bool = False
    definitions: Definitions | None = None
    provenance: str = ""


class ActivitySet(BaseModel, frozen=True):
    """Its windows lie in a dataset's `folder` or in a `run`. With neither, it is labels alone."""

    id: str = Field(default_factory=new_id)
    owner: str = WORKSPACE
    name: str
    definitions: Definitions
    simulated: bool = False
    folder: Path | None = None
    """Relative to the workspace where it lies inside."""
    run: str | None = None
    filmed: bool = False
    """Its video is drawn on demand by the simulator, and takes no disk."""
    entries: tuple[Entry, ...] = ()
    notes: tuple[str, ...] = ()
    """What was left out when it was read."""

    @property
    def title(self) -> str:
        return f"{self.name} (simulated)" if self.simulated else self.name

    @property
    def document(self) -> tuple[str, str]:
        return self.owner, _PREFIX + self.id


Named = TypeVar("Named", Entry, ActivitySet)


def activity_sets(workspace: Workspace) -> list[ActivitySet]:
    """Real ones first, then by name. No two share a title, nor any two of a set's entries a name."""
    if (sets := _stored_sets(workspace)) == _told_apart(sets):
        return sets
    # Namesakes come from an earlier version or out of the trash. Their numbers are stored, so that they never move.
    with workspace.catalogue.transaction():
        for stored in _told_apart(_stored_sets(workspace)):
            workspace.documents.put(*stored.document, stored)
    return _stored_sets(workspace)


def activity_set(workspace: Workspace, set_id: str) -> ActivitySet:
    for stored in activity_sets(workspace):
        if stored.id == set_id:
            return stored
    raise NotFoundError("That set of windows is no longer in the workspace.")


def set_files(workspace: Workspace, owner: str, set_id: str) -> Path:
    return workspace.files(owner) / "activities" / set_id


def entry_path(workspace: Workspace, stored: ActivitySet, entry: Entry) -> Path:
    return set_files(workspace, stored.owner, stored.id) / f"{entry.id}.parquet"


def store_set(workspace: Workspace, new: ActivitySet) -> ActivitySet:
    """Gives it as it was stored, under a name that is free."""
    with workspace.catalogue.transaction():
        stored = _named(new, free_name(new.name, _other_names(activity_sets(workspace), new)))
        workspace.documents.put(*stored.document, stored)
    return stored


def change_set(workspace: Workspace, stored: ActivitySet, **changes: Any) -> None:
    workspace.documents.put(*stored.document, activity_set(workspace, stored.id).model_copy(update=changes))


def rename_set(workspace: Workspace, stored: ActivitySet, name: str) -> None:
    with workspace.catalogue.transaction():
        change_set(workspace, stored, name=_own_name(name, _other_names(activity_sets(workspace), stored)))


def set_deletion(workspace: Workspace, stored: ActivitySet) -> Deletion:
    return Deletion(
        title=f"the windows of {stored.title}",
        along=tuple(f"the predictions of {entry.name}" for entry in stored.entries),
        documents=(stored.document,),
        files=(set_files(workspace, stored.owner, stored.id),),
    )


def rename_predictions(workspace: Workspace, stored: ActivitySet, entry: Entry, name: str) -> None:
    with workspace.catalogue.transaction():
        entries = activity_set(workspace, stored.id).entries
        name = _own_name(name, _other_names(entries, entry))
        renamed = tuple(_named(each, name) if each.id == entry.id else each for each in entries)
        change_set(workspace, stored, entries=renamed)


def predictions_deletion(workspace: Workspace, stored: ActivitySet, entry: Entry) -> Deletion:
    owner, name = stored.document
    return Deletion(
        title=f"the predictions of {entry.name} for {stored.title}",
        items=(Item(owner=owner, name=name, field="entries", having={"id": entry.id}),),
        files=(entry_path(workspace, stored, entry),),
    )


def _stored_sets(workspace: Workspace) -> list[ActivitySet]:
    rows = workspace.catalogue.execute("SELECT body FROM documents WHERE name LIKE ?", f"{_PREFIX}%")
    sets = (ActivitySet.model_validate_json(row["body"]) for row in rows)
    return sorted(sets, key=lambda stored: (stored.simulated, stored.name, stored.id))


def _told_apart(sets: list[ActivitySet]) -> list[ActivitySet]:
    return [stored.model_copy(update={"entries": tuple(_numbered(stored.entries))}) for stored in _numbered(sets)]


def _numbered(things: Sequence[Named]) -> list[Named]:
    """The first of any namesakes keeps the name."""
    numbered: list[Named] = []
    for thing in things:
        repeated = any(earlier.name == thing.name for earlier in numbered)
        taken = (other.name for other in (*things, *numbered))
        numbered.append(_named(thing, free_name(thing.name, taken)) if repeated else thing)
    return numbered


def _named(thing: Named, name: str) -> Named:
    return thing.model_copy(update={"name": name})


def _other_names(things: Sequence[Named], own: Named) -> list[str]:
    return [thing.name for thing in things if thing.id != own.id]


def _own_name(typed: str, taken: list[str]) -> str:
    if not (name := typed.strip()):
        raise TouchlineError("Give it a name.")
    if name in taken:
        raise TouchlineError(f"The name {name} is taken. Choose another.")
    return name
