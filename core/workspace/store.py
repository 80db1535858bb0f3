"""A workspace: one folder with a catalogue of clips and runs, their tables, and caches."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from touchline.core.domain.clip import LABELS, Clip, Origin, Run
from touchline.core.domain.errors import InputError, NotFoundError
from touchline.core.domain.names import free_name
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.atomic import atomic_path, remove
from touchline.core.formats.paths import expand_home
from touchline.core.workspace.catalogue import Catalogue
from touchline.core.workspace.documents import Documents
from touchline.core.workspace.jobs import Jobs
from touchline.core.workspace.trash import Deletion, Trash

_CATALOGUE = "catalogue.sqlite"
_RECORDS_KEPT = 16_384


class Workspace:
    """Files are written before the rows that name them, so a crash never leaves a row without its file."""

    def __init__(self, root: Path | str | None = None) -> None:
        self.root = _chosen_root(root)
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(self.root, f"the workspace cannot be made here ({error.strerror}).") from error
        self.catalogue = Catalogue(self.root / _CATALOGUE)
        self.documents = Documents(self.catalogue)
        self.jobs = Jobs(self.catalogue)
        self.trash = Trash(self)

    @staticmethod
    def exists(root: Path | str | None = None) -> bool:
        """Whether there is a workspace already, since opening one makes it."""
        return (_chosen_root(root) / _CATALOGUE).exists()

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
        """Send a clip to the trash, with its runs."""
        self.trash.put(clip_deletion([self.clip(clip_id)]))

    def add_run(self, run: Run, tracks: Tracks) -> Run:
        """Store a finished run under its entry's name. New ground truth sends the clip's earlier one to the trash."""
        with atomic_path(self._table_path(run.id)) as partial:
            tracks.table.write_parquet(partial)
        try:
            with self.catalogue.transaction():
                clip, run = self.clip(run.clip), self.named(run)
                if run.origin is Origin.TRUTH and (earlier := self.truth(clip.id)):
                    self.trash.put(Deletion(title=f"the earlier ground truth of {clip.title}", runs=(earlier.id,)))
                self.catalogue.execute("INSERT INTO runs VALUES (?, ?, ?)", run.id, run.clip, run.model_dump_json())
        except NotFoundError:
            remove(self.files(run.id))
            raise
        return run

    def named(self, run: Run) -> Run:
        """With the name that its entry has here; for a new entry, with a name that no other has."""
        if run.origin in LABELS:
            return run
        # An import stores thousands of runs, and the last of its entry is found without reading them all.
        latest = self.catalogue.execute(
            "SELECT body FROM runs WHERE instr(body, ?) ORDER BY rowid DESC LIMIT 1", f'"entry":"{run.entry}"'
        )
        others = [_run_from(row["body"]) for row in latest] or self.runs()
        names = {other.entry: other.name for other in others}
        return run.model_copy(update={"name": names.get(run.entry) or free_name(run.name, names.values())})

    def update_run(self, run_id: str, **changes: Any) -> Run:
        """Change what is said of a run, such as its name or notes. Its table never changes."""
        with self.catalogue.transaction():
            run = Run.model_validate(dict(self.run(run_id)) | changes)
            self.catalogue.execute("UPDATE runs SET body = ? WHERE id = ?", run.model_dump_json(), run_id)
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
        """Send a run to the trash."""
        run = self.run(run_id)
        self.trash.put(run_deletion(self.clip(run.clip), run))

    def _table_path(self, run_id: str) -> Path:
        return self.files(run_id) / "tracks.parquet"

    def _dumped(self, clip: Clip) -> str:
        """A source inside the workspace is stored relative to it, so that the folder can be moved."""
        if clip.source and clip.source.is_relative_to(self.root):
            clip = clip.model_copy(update={"source": clip.source.relative_to(self.root)})
        return clip.model_dump_json()


def clip_deletion(clips: Sequence[Clip]) -> Deletion:
    title = f"the clip {clips[0].title}" if len(clips) == 1 else f"{len(clips):,} clips"
    return Deletion(title=title, clips=tuple(clip.id for clip in clips))


def run_deletion(clip: Clip, run: Run) -> Deletion:
    what = "the ground truth" if run.origin in LABELS else f"the run {run.name}"
    return Deletion(title=f"{what} of {clip.title}", runs=(run.id,))


def _chosen_root(root: Path | str | None) -> Path:
    return expand_home(root or os.environ.get("TOUCHLINE_WORKSPACE") or "~/.touchline").resolve()


# A page asks for the whole library several times a click, and its records are frozen.
@lru_cache(maxsize=_RECORDS_KEPT)
def _clip_from(body: str, root: Path) -> Clip:
    clip = Clip.model_validate_json(body)
    inside = clip.source and not clip.source.is_absolute()
    return clip.model_copy(update={"source": root / clip.source}) if clip.source and inside else clip


@lru_cache(maxsize=_RECORDS_KEPT)
def _run_from(body: str) -> Run:
    return Run.model_validate_json(body)
