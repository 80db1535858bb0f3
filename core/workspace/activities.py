"""Adding and reading sets of activity windows, and each model's predictions for them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import polars as pl

from touchline.core.activity import sources
from touchline.core.activity.cutting import Play
from touchline.core.activity.judging import Verdict, judge
from touchline.core.activity.sets import WindowSet
from touchline.core.domain.actions import Definitions
from touchline.core.domain.clip import Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.names import free_name
from touchline.core.formats.activity_labels import Answers
from touchline.core.formats.atomic import atomic_path
from touchline.core.formats.gar import ITEM_SCHEMA, MODALITIES, annotation_files, clip_files
from touchline.core.workspace.activity_store import (
    ActivitySet,
    Entry,
    activity_set,
    change_set,
    entry_path,
    set_files,
    store_set,
)
from touchline.core.workspace.allowed import allowed_path
from touchline.core.workspace.documents import WORKSPACE
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.inputs import record_inputs
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.roster import roster
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks, revision

PREDICT_TASK = "activity_predict"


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
    clips = {file if file.suffix == ".zip" else file.parent for file in clip_files(root, windows.items)}
    record_inputs(workspace, WORKSPACE, [*annotation_files(path).get(split or "", [path]), *clips])
    return add_dataset(workspace, root, windows)


def add_labels(
    workspace: Workspace, name: str, labels: Answers, definitions: Definitions, notes: Sequence[str] = ()
) -> ActivitySet:
    items = labels.table.with_columns(match=None, seconds=None, has_positions=False, has_frames=False)
    definitions = labels.definitions or definitions
    stored = ActivitySet(name=name, definitions=definitions, simulated=labels.simulated, notes=tuple(notes))
    return _add(workspace, stored, items.select(ITEM_SCHEMA.names()).cast(ITEM_SCHEMA))


def add_events(
    workspace: Workspace, run: Run, events: pl.DataFrame, definitions: Definitions, notes: Sequence[str] = ()
) -> ActivitySet:
    """A window at each of a run's events, given as `frame` and `label`."""
    clip = workspace.clip(run.clip)
    items = sources.cut_set(clip.name, run_play(workspace, run), events.filter(pl.col("frame") >= run.start)).items
    if outside := len(events) - len(items):
        notes = [*notes, f"Left out {outside:,} of {len(events):,} events, which lie outside the tracked frames."]
    details = {"owner": run.id, "run": run.id, "simulated": clip.simulated, "notes": notes}
    stored = ActivitySet.model_validate({"name": clip.name, "definitions": definitions} | details)
    return _add(workspace, stored, items.with_columns(has_frames=clip.source is not None))


def run_play(workspace: Workspace, run: Run) -> Play:
    clip = workspace.clip(run.clip)
    play = Play(load_tracks(workspace, run), clip.known_fps(), clip.pitch)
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
    """A new entry, under a name that is free, unless it is there already. Those for other windows are refused."""
    items = set_items(workspace, stored)
    judge(items.with_columns(pl.col("label").fill_null("")), None, answers)
    with workspace.catalogue.transaction():
        entries = activity_set(workspace, stored.id).entries
        for entry in entries:
            alike = name in (entry.name, entry.name.rpartition(" (")[0]) and entry.reads_pixels == reads_pixels
            if alike and predictions(workspace, stored, entry).table.equals(answers.table):
                return entry
        name = free_name(name, (entry.name for entry in entries))
        new = Entry(
            name=name, reads_pixels=reads_pixels, definitions=answers.definitions, provenance=answers.provenance
        )
        with atomic_path(entry_path(workspace, stored, new)) as partial:
            answers.table.write_parquet(partial)
        change_set(workspace, stored, entries=(*entries, new))
    return new


def predictions(workspace: Workspace, stored: ActivitySet, entry: Entry) -> Answers:
    return Answers(_table(entry_path(workspace, stored, entry)), entry.definitions, stored.simulated, entry.provenance)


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
    return store_set(workspace, stored)


@lru_cache(maxsize=32)
def _table(path: Path) -> pl.DataFrame:
    """These files never change."""
    return pl.read_parquet(path, glob=False)
