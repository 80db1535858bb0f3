"""Bringing clips into the workspace. Users' files are read where they lie, and never changed."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import BaseModel, Field

from touchline.core.domain import palette
from touchline.core.domain.clip import TRUTH_NAME, Clip, Origin, Team, new_id
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.sport import Sport, View
from touchline.core.formats import sportslabkit
from touchline.core.formats.atomic import atomic_path, remove
from touchline.core.formats.layouts import Sequence, find_picked, find_sequences
from touchline.core.formats.paths import Permit
from touchline.core.formats.sot_datasets import is_sot_dataset
from touchline.core.formats.track_files import read_truth
from touchline.core.video.source import fingerprint
from touchline.core.workspace.attachments import attach_truth, store_file
from touchline.core.workspace.failures import explain
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.sot_library import add_sot_dataset
from touchline.core.workspace.store import Workspace


class Hints(BaseModel):
    """What the user says of the clips. It goes before what their names suggest."""

    sport: Sport | None = None
    view: View | None = None
    fps: float | None = Field(default=None, gt=0)
    """For frames and tracking files, which state no rate."""


@dataclass
class Added:
    clips: list[Clip] = field(default_factory=list)
    known: list[Clip] = field(default_factory=list)
    """Already in the library, and left as they were."""
    problems: list[str] = field(default_factory=list)

    def summary(self) -> str:
        new = f"Added {len(self.clips)} clip{'s' * (len(self.clips) != 1)}." if self.clips else ""
        return f"{new} {len(self.known)} already in the library.".strip() if self.known else new


def add_path(
    workspace: Workspace,
    path: Path,
    hints: Hints | None = None,
    progress: Progress = silent,
    permit: Permit = Path,
    loose_files: bool = False,
) -> Added:
    """Add a video, frames, tracking data or a whole dataset. A sequence that fails is named, and the rest load.

    `loose_files` says that the folder holds files which the user picked one by one, so none is passed over.
    """
    if not loose_files and is_sot_dataset(permit(path)):
        before = {clip.id for clip in workspace.clips()}
        clips = add_sot_dataset(workspace, path, progress, permit)
        return Added([clip for clip in clips if clip.id not in before], [clip for clip in clips if clip.id in before])
    sequences = find_picked(path) if loose_files else find_sequences(permit(path))
    added = Added()
    known = {(clip.sequence, clip.fingerprint): clip for clip in workspace.clips()}
    for done, sequence in enumerate(sequences):
        progress(done / len(sequences), sequence.name)
        try:
            for file in sequence.files():
                permit(file)
            _add_sequence(workspace, sequence, hints or Hints(), known, added)
        except (TouchlineError, PermissionError) as error:
            if len(sequences) == 1 and not (added.clips or added.known):
                raise
            added.problems.append(explain(error) or str(error))
    return added


def upload_name(name: str) -> str:
    """The name that a browser sent, as a bare file name."""
    return (
        Path(name.replace("\\", "/").replace("\0", "")).name.encode()[-200:].decode(errors="ignore").lstrip(".")
        or "upload"
    )


def keep_uploads(workspace: Workspace, files: Mapping[str, BinaryIO]) -> Path:
    """Store uploaded files, by name, in a folder of their own."""
    folder = _uploads(workspace) / new_id()
    with atomic_path(folder) as unfinished:
        unfinished.mkdir()
        for name, content in files.items():
            with (unfinished / upload_name(name)).open("wb") as stored:
                shutil.copyfileobj(content, stored)
    return folder


def discard_uploads(workspace: Workspace, folder: Path) -> None:
    """Remove from a batch of uploads the files that no clip plays from."""
    if folder.parent != _uploads(workspace) or not folder.is_dir():
        return
    used = {clip.source for clip in workspace.clips()}
    for file in [] if folder in used else list(folder.iterdir()):
        if file not in used:
            remove(file)
    if not any(folder.iterdir()):
        remove(folder)


def delete_clip(workspace: Workspace, clip: Clip) -> None:
    """Forget a clip. Its video is removed only if it is the workspace's own copy of an upload."""
    workspace.delete_clip(clip.id)
    if clip.source:
        discard_uploads(workspace, clip.source if clip.source.is_dir() else clip.source.parent)


def _uploads(workspace: Workspace) -> Path:
    return workspace.files("uploads")


def _add_sequence(
    workspace: Workspace, sequence: Sequence, hints: Hints, known: dict[tuple[str, str], Clip], added: Added
) -> None:
    key = sequence.name, fingerprint(sequence.footage or sequence.labels or sequence.path)
    if clip := known.get(key):
        if clip.source and sequence.footage and not clip.source.exists():
            clip = workspace.update_clip(clip.id, source=sequence.footage.resolve())
        added.known.append(clip)
    else:
        naming = sequence.naming
        details = {"name": sequence.name, "sequence": sequence.name, "dataset": naming.dataset, "split": naming.split}
        details["view"] = hints.view or naming.view or View.SIDE
        if sequence.footage:
            pitch = Pitch.standard(hints.sport or naming.sport or Sport.SOCCER)
            clip = add_video(workspace, sequence.video(hints.fps), pitch=pitch, **details)
        else:
            clip = _add_tracks(workspace, sequence, hints, details | {"fingerprint": key[1]})
        added.clips.append(known.setdefault(key, clip))
        if sequence.labels_expected and not (sequence.footage and sequence.labels):
            lacking = "ground truth" if sequence.footage else "video"
            added.problems.append(f"{sequence.name} has no {lacking}, and was added without it.")
        elif not sequence.footage and clip.width:
            added.problems.append(f"{sequence.name} has no video, and was added without it.")
    if sequence.footage and sequence.labels and not workspace.truth(clip.id):
        attach_truth(workspace, clip, sequence.labels)


def _add_tracks(workspace: Workspace, sequence: Sequence, hints: Hints, details: dict[str, Any]) -> Clip:
    """A clip without video, from positions or from boxes."""
    sport = hints.sport or sequence.naming.sport
    file = sequence.tracks(partial(read_truth, pitch=Pitch.standard(sport) if sport else None))
    if not len(file.tracks):
        raise InputError(sequence.labels or sequence.path, "the file holds no boxes or positions.")
    info = sequence.info()
    if file.tracks.has_boxes:
        boxes = file.tracks.boxes()
        extent = (boxes[:, :2] + boxes[:, 2:]).max(axis=0).astype(int).tolist()
        details["width"], details["height"] = info.size or extent
    if file.team_names:
        details["teams"] = [Team(name=n, colour=c) for n, c in zip(file.team_names, palette.TEAMS, strict=True)]
    fps = hints.fps or file.fps or info.fps
    if fps is None:
        fps = sportslabkit.FPS
        file = replace(file, notes=(*file.notes, f"The file states no frame rate, so {fps:g} a second is assumed."))
    clip = Clip(
        fps=fps,
        frame_count=max(file.tracks.frame_count, info.frame_count or 0),
        pitch=file.pitch or Pitch.standard(sport or Sport.SOCCER),
        periods=file.periods,
        **details,
    )
    name = TRUTH_NAME if file.tracks.has_boxes else "Tracking data"
    with workspace.catalogue.transaction():
        workspace.add_clip(clip)
        store_file(workspace, clip, file, sequence.labels or sequence.path, Origin.TRUTH, name)
    return clip
