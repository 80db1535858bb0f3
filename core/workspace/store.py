"""A workspace: one folder with a catalogue of clips and runs, their tables, and caches."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.errors import InputError, NotFoundError
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.atomic import atomic_path, remove
from touchline.core.formats.paths import expand_home
from touchline.core.workspace.catalogue import Catalogue
from touchline.core.workspace.documents import Documents
from touchline.core.workspace.jobs import Jobs

_RECORDS_KEPT = 16_384


class Workspace:
    """Files are written before the rows that name them, so a crash never leaves a row without its file."""

    def __init__(self, root: Path | str | None = None) -> None:
        self.root = expand_home(root or os.environ.get("TOUCHLINE_WORKSPACE") or "~/.touchline").resolve()
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(self.root, f"the workspace cannot be made here ({error.strerror}).") from error
        self.catalogue = Catalogue(self.root / "catalogue.sqlite")
        self.documents = Documents(self.catalogue)
        self.jobs = Jobs(self.catalogue)

    def __hash__(self) -> int:
        return hash(self.root)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Workspace) and self.root == other.root

    def __reduce__(self) -> tuple[type["Workspace"], tuple[Path]]:
        return Workspace, (self.root,)

    def files(self, owner: str) -> Path:
        """Where a clip, a run or a feature keeps files that cannot be made again. Goes with its owner."""
        return self.root / "files" / owner

    def cache(self, owner: str) -> Path:
        """Where files go that can be made again. Goes with its owner, and the user may clear it at any time."""
        return self.root / "cache" / owner

    def add_clip(self, clip: Clip) -> Clip:
        self.catalogue.execute("INSERT INTO clips VALUES (?, ?)", clip.id, self._dumped(clip))
        return clip

    def clip(self, clip_id: str) -> Clip:
        rows = self.catalogue.execute("SELECT body FROM clips WHERE id = ?", clip_id)
        if not rows:
            raise NotFoundError("That clip is no longer in the library.")
        return _clip_from(rows[0]["body"], self.root)

    def clips(self) -> list[Clip]:
        """In the order in which they were added."""
        rows = self.catalogue.execute("SELECT body FROM clips ORDER BY rowid")
        return [_clip_from(row["body"], self.root) for row in rows]

    def update_clip(self, clip_id: str, **changes: Any) -> Clip:
        with self.catalogue.transaction():
            clip = Clip.model_validate(dict(self.clip(clip_id)) | changes)
            self.catalogue.execute("UPDATE clips SET body = ? WHERE id = ?", self._dumped(clip), clip_id)
        return clip

    def delete_clip(self, clip_id: str) -> None:
        """Forget a clip with its runs and jobs. Only files inside the workspace are removed."""
        self._delete("clips", clip_id, [run.id for run in self.runs(clip_id)])

    def add_run(self, run: Run, tracks: Tracks) -> Run:
        """Store a finished run. New ground truth takes the place of the clip's earlier one."""
        with atomic_path(self._table_path(run.id)) as partial:
            tracks.table.write_parquet(partial)
        try:
            with self.catalogue.transaction():
                self.clip(run.clip)
                earlier = self.truth(run.clip) if run.origin is Origin.TRUTH else None
                self.catalogue.execute("INSERT INTO runs VALUES (?, ?, ?)", run.id, run.clip, run.model_dump_json())
        except NotFoundError:
            remove(self.files(run.id))
            raise
        if earlier:
            self.delete_run(earlier.id)
        return run

    def run(self, run_id: str) -> Run:
        rows = self.catalogue.execute("SELECT body FROM runs WHERE id = ?", run_id)
        if not rows:
            raise NotFoundError("That run is no longer in the workspace.")
        return _run_from(rows[0]["body"])

    def runs(self, clip_id: str | None = None, origins: Iterable[Origin] = Origin) -> list[Run]:
        """One clip's runs or everyone's, newest first."""
        where, values = ("WHERE clip = ?", [clip_id]) if clip_id else ("", [])
        rows = self.catalogue.execute(f"SELECT body FROM runs {where} ORDER BY rowid DESC", *values)
        wanted = set(origins)
        return [run for row in rows if (run := _run_from(row["body"])).origin in wanted]

    def truth(self, clip_id: str) -> Run | None:
        return next(iter(self.runs(clip_id, [Origin.TRUTH])), None)

    def stored_tracks(self, run_id: str) -> Tracks:
        """The table as it was written. `views.load_tracks` adds the user's edits and the metres."""
        self.run(run_id)
        return Tracks(pl.read_parquet(self._table_path(run_id), glob=False))

    def delete_run(self, run_id: str) -> None:
        self._delete("runs", run_id, [])

    def _delete(self, table: str, row_id: str, dependents: list[str]) -> None:
        with self.catalogue.transaction():
            if not self.catalogue.execute(f"DELETE FROM {table} WHERE id = ? RETURNING id", row_id):
                return
            for owner in (row_id, *dependents):
                self.documents.delete_all(owner)
        for owner in (row_id, *dependents):
            remove(self.files(owner))
            remove(self.cache(owner))

    def _table_path(self, run_id: str) -> Path:
        return self.files(run_id) / "tracks.parquet"

    def _dumped(self, clip: Clip) -> str:
        """A source inside the workspace is stored relative to it, so that the folder can be moved."""
        if clip.source and clip.source.is_relative_to(self.root):
            clip = clip.model_copy(update={"source": clip.source.relative_to(self.root)})
        return clip.model_dump_json()


# A page asks for the whole library several times a click, and its records are frozen.
@lru_cache(maxsize=_RECORDS_KEPT)
def _clip_from(body: str, root: Path) -> Clip:
    clip = Clip.model_validate_json(body)
    inside = clip.source and not clip.source.is_absolute()
    return clip.model_copy(update={"source": root / clip.source}) if clip.source and inside else clip


@lru_cache(maxsize=_RECORDS_KEPT)
def _run_from(body: str) -> Run:
    return Run.model_validate_json(body)
