"""The one way to delete: whatever goes, or is replaced, waits here until the user puts it back or empties the trash."""

import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field

from touchline.core.domain.clip import LABELS, Clip, Run, new_id
from touchline.core.domain.errors import NotFoundError, TouchlineError
from touchline.core.formats.atomic import remove, size_on_disk
from touchline.core.workspace.documents import WORKSPACE

if TYPE_CHECKING:
    from touchline.core.workspace.store import Workspace

_TRASH = "trash"
_DOCUMENT_WORDS = {
    "edits": "mends",
    "names": "players' names",
    "bookmarks": "bookmarks",
    "calibration": "calibration",
    "calibration-marks": "marked landmarks",
    "action-corrections": "corrected actions",
    "activity-set": "activity windows with their predictions",
    "stress-sweeps": "stress tests",
}
"""The documents that hold a user's work, by their names up to any slash."""


class Item(BaseModel, frozen=True):
    """The elements of the list `field` of a document whose JSON has the values in `having`, such as an ID."""

    owner: str
    name: str
    field: str
    having: dict[str, Any]


class Deletion(BaseModel, frozen=True):
    """What goes in one step. Clips take their runs along, and both take their documents and folders."""

    title: str
    """Follows "Delete" in a sentence: "the run ByteTrack of Cup final"."""
    along: tuple[str, ...] = ()
    """In words, what else goes that `Trash.along` cannot know of."""
    clips: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    documents: tuple[tuple[str, str], ...] = ()
    """By owner and name."""
    items: tuple[Item, ...] = ()
    files: tuple[Path, ...] = ()
    """Inside the workspace. They move at once, so do not put these inside a transaction that may yet fail."""
    clip_fields: tuple[tuple[str, str], ...] = ()
    """By clip and name, fields that are set back on restoring, as a calibration needs its pitch."""


class Trashed(BaseModel, frozen=True):
    id: str = Field(default_factory=new_id)
    deletion: Deletion
    """With paths relative to the workspace."""
    along: list[str]
    rows: dict[str, list[tuple[int, str]]]
    """By table, each row's place and body."""
    elements: list[list[Any]]
    """For each of the deletion's items."""
    field_values: list[Any]
    deleted: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def clips(self) -> list[Clip]:
        return [Clip.model_validate_json(body) for _, body in self.rows["clips"]]

    @property
    def runs(self) -> list[Run]:
        return [Run.model_validate_json(body) for _, body in self.rows["runs"]]


class Trash:
    """Rows and documents leave in one transaction. Their owners' folders stay where they are until it is emptied."""

    def __init__(self, workspace: "Workspace") -> None:
        self._workspace, self._catalogue, self._documents = workspace, workspace.catalogue, workspace.documents

    def along(self, deletion: Deletion) -> list[str]:
        """In words, everything that would go with what the title names."""
        taken = [run for clip in deletion.clips for run in self._workspace.runs(clip)]
        counts = Counter(run.origin in LABELS for run in taken)
        owners = [*deletion.clips, *deletion.runs, *(run.id for run in taken)]
        names = {name.partition("/")[0] for owner in owners for name in self._documents.names(owner)}
        clips = [Clip.model_validate_json(body) for _, body in self._rows("clips", deletion.clips)]
        words = {
            "ground truth": counts[True],
            "1 run" if counts[False] == 1 else f"{counts[False]:,} runs": counts[False],
            **{said: name in names for name, said in _DOCUMENT_WORDS.items()},
            "uploaded video": any(map(self._upload_of, clips)),
        }
        return [*(said for said, present in words.items() if present), *deletion.along]

    def put(self, deletion: Deletion) -> Trashed | None:
        """Gives None where all of it had gone already, so that a repeated request does nothing."""
        workspace = self._workspace
        with self._catalogue.transaction():
            runs = [*deletion.runs, *(run.id for clip in deletion.clips for run in workspace.runs(clip))]
            trashed = Trashed(
                deletion=deletion.model_copy(update={"files": tuple(map(self._relative, deletion.files))}),
                along=self.along(deletion),
                rows={"clips": self._rows("clips", deletion.clips), "runs": self._rows("runs", runs)},
                elements=[self._take(item) for item in deletion.items],
                field_values=[getattr(workspace.clip(clip), field) for clip, field in deletion.clip_fields],
            )
            owned = [(owner, name) for owner in (*deletion.clips, *runs) for name in self._documents.names(owner)]
            named = [document for document in deletion.documents if self._documents.revision(*document)]
            if not (
                named or any(trashed.rows.values()) or any(trashed.elements) or any(map(Path.exists, deletion.files))
            ):
                return None
            for document in dict.fromkeys([*owned, *named]):
                self._documents.move(document, (trashed.id, json.dumps(document)))
            for table, ids in (("runs", runs), ("clips", deletion.clips)):
                for row_id in ids:
                    self._catalogue.execute(f"DELETE FROM {table} WHERE id = ?", row_id)
            self._documents.put(_TRASH, trashed.id, trashed)
        for home, kept in self._files(trashed):
            _move(home, kept)
        return trashed

    def contents(self) -> list[Trashed]:
        """The latest first."""
        found = (self._documents.read(_TRASH, name) for name in self._documents.names(_TRASH))
        trashed = [Trashed.model_validate_json(body) for body in found if body]
        return sorted(trashed, key=lambda each: each.deleted, reverse=True)

    def holds(self, trashed_id: str) -> bool:
        return bool(self._documents.revision(_TRASH, trashed_id))

    def holding(self, run_id: str) -> Trashed | None:
        return next((trashed for trashed in self.contents() if run_id in trashed.deletion.runs), None)

    def restore(self, trashed_id: str) -> Trashed | None:
        """Put a deletion back. What has taken its place goes to the trash in turn, and is returned."""
        workspace = self._workspace
        with self._catalogue.transaction():
            if not (record := self._documents.read(_TRASH, trashed_id)):
                raise NotFoundError("That is no longer in the trash.")
            trashed = Trashed.model_validate_json(record)
            self._check_owners(trashed)
            displaced = self.put(self._in_the_way(trashed))
            for (place, body), clip in zip(trashed.rows["clips"], trashed.clips, strict=True):
                self._insert("clips", place, id=clip.id, body=body)
            for (place, _), run in zip(trashed.rows["runs"], trashed.runs, strict=True):
                self._insert("runs", place, id=run.id, clip=run.clip, body=workspace.named(run).model_dump_json())
            for name in self._documents.names(trashed.id):
                self._documents.move((trashed.id, name), tuple(json.loads(name)))
            for item, elements in zip(trashed.deletion.items, trashed.elements, strict=True):
                self._give_back(item, elements)
            for (clip_id, field), value in zip(trashed.deletion.clip_fields, trashed.field_values, strict=True):
                workspace.update_clip(clip_id, **{field: value})
            for home, kept in self._files(trashed):
                _move(kept, home)
            self._documents.delete(_TRASH, trashed.id)
        remove(workspace.files(trashed.id))
        return displaced

    def erase(self, *contents: Trashed | None) -> None:
        """For good. Only files inside the workspace are removed."""
        with self._catalogue.transaction():
            held = [trashed for trashed in contents if trashed and self.holds(trashed.id)]
            for trashed in held:
                self._documents.delete(_TRASH, trashed.id)
                self._documents.delete_all(trashed.id)
            paths = self._unneeded(held, self.contents())
        for path in paths:
            remove(path)
        for batch in {path.parent for path in paths if path.parent.parent == self._workspace.files("uploads")}:
            if batch.is_dir() and not any(batch.iterdir()):
                remove(batch)

    def empty(self) -> None:
        self.erase(*self.contents())

    def size(self) -> int:
        """The bytes that emptying would free in `files/`."""
        paths = self._unneeded(self.contents(), [])
        return sum(size_on_disk(path) for path in paths if path.is_relative_to(self._workspace.files("")))

    def _unneeded(self, going: list[Trashed], staying: list[Trashed]) -> set[Path]:
        """An ID can come back into use, as when a stress test is run again, and clips can share an upload."""
        if not going:
            return set()
        clips = [*self._workspace.clips(), *(clip for trashed in staying for clip in trashed.clips)]
        runs = [*self._workspace.runs(), *(run for trashed in staying for run in trashed.runs)]
        gone_clips = [clip for trashed in going for clip in trashed.clips]
        gone_runs = [run for trashed in going for run in trashed.runs]
        own = {trashed.id for trashed in going}
        return (self._paths(gone_clips, gone_runs) - self._paths(clips, runs)) | set(map(self._workspace.files, own))

    def _paths(self, clips: list[Clip], runs: list[Run]) -> set[Path]:
        owners = [*(clip.id for clip in clips), *(run.id for run in runs)]
        uploads = filter(None, map(self._upload_of, clips))
        return {*map(self._workspace.files, owners), *map(self._workspace.cache, owners), *uploads}

    def _upload_of(self, clip: Clip) -> Path | None:
        source = self._workspace.root / clip.source if clip.source else None
        return source if source and source.is_relative_to(self._workspace.files("uploads")) else None

    def _check_owners(self, trashed: Trashed) -> None:
        deletion = trashed.deletion
        needed = {run.clip for run in trashed.runs} | {owner for owner, _ in deletion.documents + deletion.clip_fields}
        needed -= {WORKSPACE, *deletion.clips, *(run.id for run in trashed.runs)}
        there = [bool(self._rows("clips", [owner]) or self._rows("runs", [owner])) for owner in needed]
        there += [bool(self._documents.revision(item.owner, item.name)) for item in deletion.items]
        if not all(there):
            raise TouchlineError(f"To put back {deletion.title}, first put back what it belonged to.")

    def _in_the_way(self, trashed: Trashed) -> Deletion:
        labelled = {(run.clip, run.origin) for run in trashed.runs if run.origin in LABELS}
        return Deletion(
            title=f"what had replaced {trashed.deletion.title}",
            runs=tuple(run.id for clip, origin in labelled for run in self._workspace.runs(clip, [origin])),
            documents=trashed.deletion.documents,
            files=tuple(home for home, kept in self._files(trashed) if kept.exists()),
            clip_fields=trashed.deletion.clip_fields,
        )

    def _rows(self, table: str, ids: list[str] | tuple[str, ...]) -> list[tuple[int, str]]:
        select = f"SELECT rowid, body FROM {table} WHERE id = ?"
        return sorted({(row[0], row[1]) for row_id in ids for row in self._catalogue.execute(select, row_id)})

    def _insert(self, table: str, place: int, **values: str) -> None:
        """At its old place in the order, where that is still free."""
        taken = self._catalogue.execute(f"SELECT 1 FROM {table} WHERE rowid = ?", place)
        insert = f"INSERT OR IGNORE INTO {table} (rowid, {', '.join(values)}) VALUES (?{', ?' * len(values)})"
        self._catalogue.execute(insert, None if taken else place, *values.values())

    def _take(self, item: Item) -> list[Any]:
        document = json.loads(self._documents.read(item.owner, item.name) or "{}")
        taken = [element for element in document.get(item.field, []) if _matches(element, item)]
        if taken:
            document[item.field] = [element for element in document[item.field] if not _matches(element, item)]
            self._documents.write(item.owner, item.name, json.dumps(document).encode())
        return taken

    def _give_back(self, item: Item, elements: list[Any]) -> None:
        document = json.loads(self._documents.read(item.owner, item.name) or "{}")
        present = document.get(item.field, [])
        document[item.field] = present + [element for element in elements if element not in present]
        self._documents.write(item.owner, item.name, json.dumps(document).encode())

    def _files(self, trashed: Trashed) -> list[tuple[Path, Path]]:
        """Each file's home, and its place in the trash."""
        folder = self._workspace.files(trashed.id)
        return [(self._workspace.root / path, folder / str(n)) for n, path in enumerate(trashed.deletion.files)]

    def _relative(self, path: Path) -> Path:
        return path.relative_to(self._workspace.root)


def _matches(element: dict[str, Any], item: Item) -> bool:
    return all(element.get(key) == value for key, value in item.having.items())


def _move(source: Path, target: Path) -> None:
    if source.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
