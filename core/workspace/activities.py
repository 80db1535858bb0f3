"""Sets of activity windows, and each model's predictions for them."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import polars as pl
from pydantic import BaseModel, Field

from touchline.core.activity import sources
from touchline.core.activity.cutting import Play
from touchline.core.activity.judging import Verdict, judge
from touchline.core.activity.sets import WindowSet
from touchline.core.domain.actions import Definitions
from touchline.core.domain.clip import Run, new_id
from touchline.core.domain.errors import NotFoundError, TouchlineError
from touchline.core.formats.activity_labels import Answers
from touchline.core.formats.atomic import atomic_path, remove
from touchline.core.formats.gar import ITEM_SCHEMA, MODALITIES, annotation_files
from touchline.core.workspace.allowed import allowed_path
from touchline.core.workspace.documents import WORKSPACE
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.roster import roster
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks, revision

PREDICT_TASK = "activity_predict"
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

    @property
    def title(self) -> str:
        return f"{self.name} (simulated)" if self.simulated else self.name


def activity_sets(workspace: Workspace) -> list[ActivitySet]:
    """Real ones first, then by name."""
    rows = workspace.catalogue.execute("SELECT body FROM documents WHERE name LIKE ?", f"{_PREFIX}%")
    return sorted(
        (ActivitySet.model_validate_json(row["body"]) for row in rows), key=lambda s: (s.simulated, s.name, s.id)
    )


def activity_set(workspace: Workspace, set_id: str) -> ActivitySet:
    for stored in activity_sets(workspace):
        if stored.id == set_id:
            return stored
    raise NotFoundError("That set of windows is no longer in the workspace.")


def set_files(workspace: Workspace, owner: str, set_id: str) -> Path:
    return workspace.files(owner) / "activities" / set_id


def add_dataset(workspace: Workspace, folder: Path, windows: WindowSet, **details: object) -> ActivitySet:
    """`windows` is the dataset in `folder`, opened. Its clips are read where they lie."""
    inside = folder.is_relative_to(workspace.root)
    stored = ActivitySet.model_validate(
        {"name": windows.name, "definitions": windows.definitions, "simulated": windows.simulated}
        | {"folder": folder.relative_to(workspace.root) if inside else folder}
        | details
    )
    return _add(workspace, stored, windows.items)


def add_allowed_dataset(workspace: Workspace, path: Path, split: str | None) -> ActivitySet:
    """For a path typed in the browser: no link in the dataset may lead out of the allowed folders."""
    for file in annotation_files(path).get(split or "", []):
        allowed_path(file)
    windows, root = sources.open_dataset(allowed_path(path), split), sources.dataset_root(path)
    names = pl.concat(windows.items[modality] for modality in MODALITIES).drop_nulls()
    for folder in (allowed_path(root / name) for name in names.str.replace("/[^/]*$", "").unique()):
        links = [entry for entry in folder.iterdir() if entry.is_symlink()] if folder.is_dir() else []
        for file in filter(Path.exists, [*links, folder.with_name(f"{folder.name}.zip")]):
            allowed_path(file)
    return add_dataset(workspace, root, windows)


def add_labels(workspace: Workspace, name: str, labels: Answers, definitions: Definitions) -> ActivitySet:
    items = labels.table.with_columns(match=None, seconds=None, has_positions=False, has_frames=False)
    stored = ActivitySet(name=name, definitions=labels.definitions or definitions, simulated=labels.simulated)
    return _add(workspace, stored, items.select(ITEM_SCHEMA.names()).cast(ITEM_SCHEMA))


def add_events(workspace: Workspace, run: Run, events: pl.DataFrame, definitions: Definitions) -> ActivitySet:
    """A window at each of a run's events, given as `frame` and `label`."""
    clip = workspace.clip(run.clip)
    items = sources.cut_set(clip.name, run_play(workspace, run), events).items
    stored = ActivitySet(owner=run.id, name=clip.name, definitions=definitions, simulated=clip.simulated, run=run.id)
    return _add(workspace, stored, items.with_columns(has_frames=clip.source is not None))


def delete_set(workspace: Workspace, stored: ActivitySet) -> None:
    workspace.documents.delete(stored.owner, _PREFIX + stored.id)
    remove(set_files(workspace, stored.owner, stored.id))


def run_play(workspace: Workspace, run: Run) -> Play:
    clip = workspace.clip(run.clip)
    play = Play(load_tracks(workspace, run), clip.fps, clip.pitch)
    if cause := sources.unfit(play):
        raise TouchlineError(f"No actions can be found in {clip.name}: {cause}")
    return replace(play, roster=roster(workspace, run))


def set_items(workspace: Workspace, stored: ActivitySet) -> pl.DataFrame:
    return _table(set_files(workspace, stored.owner, stored.id) / "items.parquet")


def set_revision(workspace: Workspace, stored: ActivitySet) -> str:
    """Changes when a run's windows do. Key caches on it."""
    return revision(workspace, workspace.run(stored.run)) if stored.run else ""


def set_windows(workspace: Workspace, stored: ActivitySet, video: bool = False) -> WindowSet:
    """A run's video is opened only with `video`."""
    if stored.run:
        run = workspace.run(stored.run)
        pictures = sources.video_pictures(clip_video(workspace, workspace.clip(run.clip))) if video else None
        readers = sources.cut_readers(run_play(workspace, run), pictures)
    else:
        readers = sources.dataset_readers(workspace.root / (stored.folder or ""))
    if stored.filmed:
        from touchline.core.activity.datasets import filmed_frames

        readers = readers[0], filmed_frames
    return WindowSet(stored.name, stored.definitions, stored.simulated, set_items(workspace, stored), *readers)


def add_predictions(
    workspace: Workspace, stored: ActivitySet, name: str, answers: Answers, reads_pixels: bool
) -> Entry:
    """They take the place of any earlier ones of that name. Predictions for other windows are refused."""
    items = set_items(workspace, stored)
    judge(items.with_columns(pl.col("label").fill_null("")), None, answers)
    entry = Entry(name=name, reads_pixels=reads_pixels, definitions=answers.definitions, provenance=answers.provenance)
    with atomic_path(_entry_path(workspace, stored, entry)) as partial:
        answers.table.write_parquet(partial)
    _change_entries(workspace, stored, name, entry)
    return entry


def delete_predictions(workspace: Workspace, stored: ActivitySet, entry: Entry) -> None:
    _change_entries(workspace, stored, entry.name, None)


def predictions(workspace: Workspace, stored: ActivitySet, entry: Entry) -> Answers:
    return Answers(_table(_entry_path(workspace, stored, entry)), entry.definitions, stored.simulated, entry.provenance)


@lru_cache(maxsize=32)
def verdict(workspace: Workspace, stored: ActivitySet, entry: Entry) -> Verdict:
    return judge(set_items(workspace, stored), stored.definitions, predictions(workspace, stored, entry))


def submit_predictions(workspace: Workspace, stored: ActivitySet, model: str, name: str) -> Job:
    """`model` is a shipped model's name or a path."""
    return workspace.jobs.submit(
        PREDICT_TASK, f"{name} on {stored.name}", {"set": stored.id, "model": model, "name": name}
    )


def _add(workspace: Workspace, stored: ActivitySet, items: pl.DataFrame) -> ActivitySet:
    if not len(items):
        raise TouchlineError("None of the events lies within the clip.")
    with atomic_path(set_files(workspace, stored.owner, stored.id) / "items.parquet") as partial:
        items.write_parquet(partial)
    workspace.documents.put(stored.owner, _PREFIX + stored.id, stored)
    return stored


def _change_entries(workspace: Workspace, stored: ActivitySet, name: str, new: Entry | None) -> None:
    with workspace.catalogue.transaction():
        current = activity_set(workspace, stored.id)
        entries = {entry.name: entry for entry in current.entries}
        kept = tuple(filter(None, (entries | {name: new}).values()))
        workspace.documents.put(stored.owner, _PREFIX + stored.id, current.model_copy(update={"entries": kept}))
    if name in entries:
        remove(_entry_path(workspace, stored, entries[name]))


def _entry_path(workspace: Workspace, stored: ActivitySet, entry: Entry) -> Path:
    return set_files(workspace, stored.owner, stored.id) / f"{entry.id}.parquet"


@lru_cache(maxsize=32)
def _table(path: Path) -> pl.DataFrame:
    """These files never change."""
    return pl.read_parquet(path, glob=False)
