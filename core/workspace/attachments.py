"""Ground truth and other trackers' output, checked against the clip that they are attached to."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from touchline.core.domain.clip import TRUTH_NAME, Clip, Origin, Run
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.limits import MAX_SHARE_OUTSIDE
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.tracks import NO_TRACK
from touchline.core.formats.naming import TEAMTRACK, sequence_name
from touchline.core.formats.paths import Permit
from touchline.core.formats.track_file import TrackFile
from touchline.core.formats.track_files import TRACK_SUFFIXES, read_tracks, read_truth, with_ball
from touchline.core.metrics.mot.files import first_frame_offset
from touchline.core.workspace.sot_library import import_sot_results
from touchline.core.workspace.store import Workspace

_SPARE_FRAMES = 2
"""Labelling tools and decoders disagree by a frame or two about where a video ends."""


@dataclass
class Imported:
    runs: list[Run] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def attach_truth(workspace: Workspace, clip: Clip, path: Path, ball: int | None = None) -> Run:
    """Make a file the clip's ground truth, in place of any earlier one. `ball` names the ball's ID."""
    file = read_truth(path, teamtrack=clip.dataset == TEAMTRACK, pitch=clip.pitch)
    if not len(file.tracks):
        raise InputError(path, "the ground truth is empty.")
    if ball is not None:
        if ball not in file.tracks.ids():
            raise InputError(path, f"there is no ID {ball} to take for the ball.")
        file = replace(file, tracks=with_ball(file.tracks, ball))
    return store_file(workspace, clip, file, path, Origin.TRUTH, TRUTH_NAME)


def attach_result(workspace: Workspace, clip: Clip, path: Path, name: str) -> Run:
    """Add another tracker's output as a run called `name`."""
    file = read_tracks(path, pitch=clip.pitch)
    tracks, notes = file.tracks.where(pl.col("track") != NO_TRACK), list(file.notes)
    if not len(tracks):
        return store_file(workspace, clip, file, path, Origin.IMPORTED, name)
    if unnamed := len(file.tracks) - len(tracks):
        notes.append(f"{unnamed:,} boxes without an ID are left out.")
    if (truth := workspace.truth(clip.id)) and tracks.has_boxes:
        labels = TrackFile(workspace.stored_tracks(truth.id), file.first_frame)
        if labels.tracks.has_boxes and first_frame_offset(labels, replace(file, tracks=tracks)):
            tracks = tracks.with_columns(pl.col("frame") + 1)
            notes.append("The result counts frames from 0, so it is aligned with the ground truth one frame later.")
    return store_file(workspace, clip, replace(file, tracks=tracks, notes=tuple(notes)), path, Origin.IMPORTED, name)


def import_results(
    workspace: Workspace, folder: Path, name: str, progress: Progress = silent, permit: Permit = Path
) -> Imported:
    """Attach each result file under a folder to the clips of its sequence name, as one named set."""
    clips, files = defaultdict(list), defaultdict(list)
    for clip in workspace.clips():
        clips[clip.sequence.lower()].append(clip)
    for file in sorted(permit(folder).rglob("*")):
        if file.suffix.lower() in TRACK_SUFFIXES and not file.name.startswith("."):
            files[sequence_name(file).lower()].append(file)
    named = {clip.id for sequence in files.keys() & clips.keys() for clip in clips[sequence]}
    if named & {run.clip for run in workspace.runs(origins=[Origin.TARGET])}:
        return Imported(import_sot_results(workspace, folder, name, progress, permit))
    if not named:
        raise InputError(folder, "no file here is named after a clip in the library. Expected <sequence name>.txt.")
    imported = Imported()
    for done, (sequence, (file, *others)) in enumerate(files.items()):
        progress(done / len(files), file.name)
        try:
            if sequence not in clips:
                raise InputError(file, "no clip in the library has this sequence name.")
            if others:
                raise InputError(file, f"{others[0]} has the same name. Import one tracker's folder at a time.")
            # Footage first: a label file of the same name may be in the library as a clip of its own.
            clip = max(clips[sequence], key=lambda clip: (clip.source is not None, clip.width > 0, clip.added))
            imported.runs.append(attach_result(workspace, clip, permit(file), name))
        except TouchlineError as error:
            imported.problems.append(str(error))
    return imported


def store_file(workspace: Workspace, clip: Clip, file: TrackFile, path: Path, origin: Origin, name: str) -> Run:
    _check_fit(clip, file, path)
    notes = file.notes
    if origin is Origin.TRUTH and file.tracks.frame_count < 0.9 * clip.frame_count:
        notes += (
            f"{path.name} ends at frame {file.tracks.frame_count:,} of the clip's {clip.frame_count:,}. "
            "If it was made at another frame rate, it does not fit this video.",
        )
    run = Run(
        clip=clip.id,
        origin=origin,
        name=name,
        labels_referees=file.labels_referees,
        roster=file.roster,
        provenance={"file": path.name},
        notes=notes,
    )
    return workspace.add_run(run, file.tracks.between(0, clip.frame_count))


def _check_fit(clip: Clip, file: TrackFile, path: Path) -> None:
    tracks = file.tracks
    if len(tracks.where(pl.col("track") == NO_TRACK)):
        raise InputError(
            path, "rows with ID -1 are detections, not tracks. Give them to `touchline track --detections`."
        )
    if tracks.frame_count > clip.frame_count + _SPARE_FRAMES:
        raise InputError(
            path,
            f"it runs to frame {tracks.frame_count - 1 + file.first_frame:,}, but {clip.name} has {clip.frame_count:,} "
            "frames. It belongs to a longer clip, or to another frame rate.",
        )
    x, y = pl.col("left") + pl.col("width") / 2, pl.col("top") + pl.col("height") / 2
    outside = len(tracks.where(~x.is_between(0, clip.width) | ~y.is_between(0, clip.height)))
    if clip.source and outside > MAX_SHARE_OUTSIDE * len(tracks):
        raise InputError(
            path,
            f"{outside / len(tracks):.0%} of its boxes lie outside the {clip.width}x{clip.height} picture of "
            f"{clip.name}. It belongs to another camera, or to another resolution.",
        )
