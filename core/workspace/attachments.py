"""Ground truth and other trackers' output, attached to the clips that they belong to."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from touchline.core.domain.clip import TRUTH_NAME, Clip, Origin, Run, new_id
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import NO_TRACK
from touchline.core.formats.naming import TEAMTRACK, sequence_name
from touchline.core.formats.paths import Permit, expand_home
from touchline.core.formats.result_sets import listed
from touchline.core.formats.track_file import TrackFile
from touchline.core.formats.track_files import (
    TRACK_SUFFIXES,
    ball_note,
    read_tracks,
    read_truth,
    truth_files,
    with_ball,
)
from touchline.core.metrics.mot.files import Notes, first_frame_offset
from touchline.core.workspace.entries import entry_runs, import_entry, replace_earlier
from touchline.core.workspace.fit_checks import check_fit, doubts
from touchline.core.workspace.inputs import record_inputs
from touchline.core.workspace.sot_library import import_sot_results
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.uploads import is_upload


@dataclass
class Imported:
    runs: list[Run] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> str:
        names = listed(sorted({run.name for run in self.runs}))
        return f"Imported {names} for {len({run.clip for run in self.runs})} of the clips." if self.runs else ""


def attach_truth(workspace: Workspace, clip: Clip, path: Path, ball: int | None = None) -> Run:
    """Make a file the clip's ground truth, and send any earlier one to the trash. `ball` names the ball's ID."""
    file = read_truth(path, teamtrack=clip.dataset == TEAMTRACK, pitch=clip.pitch)
    truth = store_truth(workspace, clip, checked_truth(file, path, ball), path)
    record_inputs(workspace, clip.id, truth_files(path))
    return truth


def checked_truth(file: TrackFile, path: Path, ball: int | None) -> TrackFile:
    if not len(file.tracks):
        raise InputError(path, "the file holds no boxes or positions, so the ground truth would be empty.")
    if ball is None:
        return file
    if ball not in file.tracks.ids():
        raise InputError(path, f"there is no ID {ball} to take for the ball.")
    return replace(file, tracks=with_ball(file.tracks, ball))


def store_truth(workspace: Workspace, clip: Clip, file: TrackFile, path: Path) -> Run:
    name = TRUTH_NAME if file.tracks.has_boxes else "Tracking data"
    return _store(workspace, clip, file, path, origin=Origin.TRUTH, name=name)


def ball_ids(workspace: Workspace, truth: Run) -> list[int]:
    return workspace.stored_tracks(truth.id).of_kinds([Kind.BALL]).ids()


def name_ball(workspace: Workspace, truth: Run, ball: int | None) -> Run:
    """The same labels with this ID, or none, as the ball. The earlier ones go to the trash."""
    stored = workspace.stored_tracks(truth.id)
    if ball is not None and ball not in stored.ids():
        raise TouchlineError(f"The labels of {workspace.clip(truth.clip).name} have no ID {ball} to take for the ball.")
    tracks = stored.with_columns(pl.col("kind").cast(pl.String).replace(Kind.BALL.value, Kind.PLAYER.value))
    notes = tuple(note for note in truth.notes if note != ball_note(stored))
    named = truth.model_copy(update={"id": new_id(), "notes": notes})
    return workspace.add_run(named, tracks if ball is None else with_ball(tracks, ball))


def attach_result(workspace: Workspace, clip: Clip, path: Path, name: str = "", uploaded: bool = False) -> Run:
    """Add another tracker's output as a run, by default called after the file."""
    shown = name or sequence_name(path)
    entry = import_entry(workspace, shown, None if uploaded else path, [clip.id], typed=bool(name))
    run = _store_result(workspace, clip, path, shown, entry)
    replace_earlier(workspace, [run])
    return run


def import_results(
    workspace: Workspace, folder: Path, name: str = "", progress: Progress = silent, permit: Permit = Path
) -> Imported:
    """Attach a result file, or each one under a folder, to the clip of its sequence name, as one tracker's entry."""
    folder = permit(expand_home(folder))
    files, imported = _result_files(folder), Imported()
    # Footage last, so that it wins: a label file of the same name may be in the library as a clip of its own.
    ranked = sorted(workspace.clips(), key=lambda clip: (_richness(clip), clip.added))
    clips = {clip.sequence.lower(): clip for clip in ranked}
    named = {clips[sequence].id for sequence in files.keys() & clips.keys()}
    if named & {run.clip for run in workspace.runs(origins=[Origin.TARGET])}:
        imported.runs = import_sot_results(workspace, folder, name, progress, permit, tell=imported.problems.append)
        return imported
    if not named:
        raise InputError(
            folder,
            "no file here is named after a clip in the library. Expected <sequence name>.txt. "
            "A file of any name can be attached under Edit in the Library.",
        )
    source = None if is_upload(workspace, folder) else folder
    shown = name or (_tracker_name(source) if source else "Imported")
    entry, notes = import_entry(workspace, shown, source, named, typed=bool(name)), Notes()
    try:
        for done, (sequence, (file, *others)) in enumerate(files.items()):
            progress(done / len(files), file.name)
            try:
                if sequence not in clips:
                    raise InputError(file, "no clip in the library has this sequence name.")
                if others:
                    raise InputError(file, f"{others[0]} has the same name. Import one tracker's folder at a time.")
                imported.runs.append(_store_result(workspace, clips[sequence], permit(file), shown, entry))
                notes.add(clips[sequence].name, *imported.runs[-1].notes, _namesake_note(clips[sequence], ranked))
            except TouchlineError as error:
                imported.problems.append(str(error))
    finally:
        replaced = replace_earlier(workspace, imported.runs)
    imported.notes = notes.lines()
    if replaced:
        imported.notes.append(f"Moved {replaced.deletion.title} to the trash.")
    if imported.runs and (missing := _without_results(workspace, list(clips.values()), named, entry)):
        imported.problems.append(f"{imported.runs[0].name} has no result file for {listed(missing)}.")
    return imported


def _richness(clip: Clip) -> tuple[bool, bool]:
    return clip.source is not None, clip.width > 0


def _namesake_note(chosen: Clip, clips: list[Clip]) -> str | None:
    if sum((c.sequence.lower(), _richness(c)) == (chosen.sequence.lower(), _richness(chosen)) for c in clips) == 1:
        return None
    return (
        "Several clips have this sequence name, and the results went to the one added last. "
        "For another, attach the file under Edit in the Library."
    )


def _result_files(path: Path) -> dict[str, list[Path]]:
    """By sequence name in lower case."""
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    files = defaultdict(list)
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.suffix.lower() in TRACK_SUFFIXES and not file.name.startswith("."):
            files[sequence_name(file).lower()].append(file)
    return files


def _tracker_name(path: Path) -> str:
    """Its folder's. TrackEval keeps each tracker's files in a subfolder called data."""
    folder = path.resolve() if path.is_dir() else path.resolve().parent
    return (folder.parent if folder.name == "data" else folder).name or "Imported"


def _without_results(workspace: Workspace, clips: list[Clip], named: set[str], entry: str) -> list[str]:
    """The labelled clips of the same datasets for which an entry has nothing."""
    datasets = {clip.dataset for clip in clips if clip.id in named}
    labelled = {run.clip for run in workspace.runs(origins=[Origin.TRUTH])}
    lacking = labelled - named - {run.clip for run in entry_runs(workspace, entry)}
    return sorted(clip.name for clip in clips if clip.id in lacking and clip.dataset in datasets and clip.width)


def _store_result(workspace: Workspace, clip: Clip, path: Path, name: str, entry: str) -> Run:
    file = read_tracks(path, pitch=clip.pitch)
    tracks, notes = file.tracks.where(pl.col("track") != NO_TRACK), list(file.notes)
    if len(tracks):
        if unnamed := len(file.tracks) - len(tracks):
            notes.append(f"{unnamed:,} boxes without an ID are left out.")
        if (truth := workspace.truth(clip.id)) and tracks.has_boxes:
            labels = TrackFile(workspace.stored_tracks(truth.id), file.first_frame)
            if labels.tracks.has_boxes and first_frame_offset(labels, replace(file, tracks=tracks)):
                tracks = tracks.with_columns(pl.col("frame") + 1)
                notes.append("The result counts frames from 0, so it is aligned with the ground truth one frame later.")
        file = replace(file, tracks=tracks, notes=tuple(notes))
    run = _store(workspace, clip, file, path, origin=Origin.IMPORTED, name=name, entry=entry)
    record_inputs(workspace, run.id, [path])
    return run


def _store(workspace: Workspace, clip: Clip, file: TrackFile, path: Path, origin: Origin, **naming: Any) -> Run:
    check_fit(clip, file, path)
    run = Run(
        clip=clip.id,
        origin=origin,
        labels_referees=file.labels_referees,
        roster=file.roster,
        corner_pitch=file.pitch if file.from_corner else None,
        provenance={"file": path.name},
        notes=(*file.notes, *doubts(workspace, clip, file.tracks, path, is_truth=origin is Origin.TRUTH)),
        **naming,
    )
    return workspace.add_run(run, file.tracks.between(0, clip.frame_count))
