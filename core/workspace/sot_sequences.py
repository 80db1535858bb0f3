"""One sequence of a single-object dataset as a clip: new, with corrected labels, or with frames that came later."""

import hashlib
from typing import Any

import polars as pl

from touchline.core.domain.clip import LABELS, TRUTH_NAME, Clip, Origin, Run, new_id
from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAME_SIDE
from touchline.core.domain.sport import View
from touchline.core.domain.target import Target
from touchline.core.formats.sot_datasets import SotSequence
from touchline.core.video.source import fingerprint, open_video
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.store import Workspace, clip_deletion
from touchline.core.workspace.trash import Deletion

_PLAYBACK_FPS = 30
"""The benchmarks state no frame rate. Most of their videos have this one, and no score depends on it."""

Known = tuple[Clip, Run]
"""A clip of the library with its target's labels."""


def find_known(sequence: SotSequence, dataset: str, namesakes: list[Known]) -> Known | None:
    """The same footage; or where either has none, the same boxes or else the same dataset."""
    footage = fingerprint(sequence.frames) if sequence.frames and namesakes else ""
    unopposed = [(clip, truth) for clip, truth in namesakes if not (footage and clip.source)]
    matches = [
        *((clip, truth) for clip, truth in namesakes if footage and clip.fingerprint == footage),
        *((clip, truth) for clip, truth in unopposed if truth.provenance.get("labels") == _digest(sequence)),
        *((clip, truth) for clip, truth in unopposed if truth.provenance.get("dataset", clip.dataset) == dataset),
    ]
    return next(iter(matches), None)


def has_other_labels(workspace: Workspace, sequence: SotSequence, truth: Run) -> bool:
    return not workspace.stored_tracks(truth.id).table.equals(sequence.target.tracks(truth.start).table)


def add_sequence(workspace: Workspace, sequence: SotSequence, dataset: str, /, **given: Any) -> Clip:
    """`given` are fields of `Clip`."""
    details: dict[str, Any] = {"name": sequence.name, "sequence": sequence.name, "dataset": dataset}
    details |= {"view": View.BROADCAST, "fps_assumed": True} | given
    fps = details.pop("fps", _PLAYBACK_FPS)
    video = open_video(sequence.frames, fps) if sequence.frames else None
    if video:
        _check_length(sequence, sequence.start, video.frame_count)
    with workspace.catalogue.transaction():
        if video:
            clip = add_video(workspace, video, **details)
        else:
            clip = workspace.add_clip(Clip(fps=fps, **_extent(sequence.target), **details))
        _add_labels(workspace, clip, sequence, dataset, sequence.start)
    return clip


def correct_labels(workspace: Workspace, sequence: SotSequence, dataset: str, known: Known) -> None:
    """The earlier labels go to the trash."""
    clip, earlier = known
    start = sequence.start if sequence.frames else earlier.start
    with workspace.catalogue.transaction():
        if clip.source:
            _check_length(sequence, start, clip.frame_count)
        else:
            # It never shrinks, since its results and the earlier labels must still fit.
            extent = {field: max(size, getattr(clip, field)) for field, size in _extent(sequence.target).items()}
            workspace.update_clip(clip.id, **extent)
        workspace.trash.put(Deletion(title=f"the earlier ground truth of {clip.title}", runs=(earlier.id,)))
        _add_labels(workspace, clip, sequence, dataset, start)


def add_frames(workspace: Workspace, sequence: SotSequence, dataset: str, known: Known) -> Clip:
    """A clip with the frames takes the place of the one without, and all that was said of it or run on it."""
    frameless, truth = known
    kept = {field: getattr(frameless, field) for field in ("name", "dataset", "tags", "fps", "fps_assumed")}
    same_labels = not has_other_labels(workspace, sequence, truth)
    with workspace.catalogue.transaction():
        clip, start = add_sequence(workspace, sequence, dataset, **kept), sequence.start
        _copy_documents(workspace, frameless.id, clip.id)
        for run in reversed(workspace.runs(frameless.id, set(Origin) - set(LABELS))):
            span = {"start": run.start + start, "stop": run.stop and run.stop + start}
            moved = run.model_copy(update={"id": new_id(), "clip": clip.id, **span})
            workspace.add_run(moved, workspace.stored_tracks(run.id).with_columns(pl.col("frame") + start))
            _copy_documents(workspace, run.id, moved.id)
        trashed = workspace.trash.put(clip_deletion([frameless]))
    if same_labels:
        workspace.trash.erase(trashed)
    return clip


def _add_labels(workspace: Workspace, clip: Clip, sequence: SotSequence, dataset: str, start: int) -> None:
    truth = Run(
        clip=clip.id,
        origin=Origin.TARGET,
        name=TRUTH_NAME,
        start=start,
        stop=start + len(sequence.target),
        settings={"rules": sequence.target.rules},
        provenance={"labels": _digest(sequence), "dataset": dataset},
    )
    workspace.add_run(truth, sequence.target.tracks(start))


def _digest(sequence: SotSequence) -> str:
    return hashlib.blake2b(sequence.name.encode() + sequence.target.boxes.tobytes(), digest_size=10).hexdigest()


def _extent(target: Target) -> dict[str, Any]:
    """The length and a picture size for a clip that has only these boxes."""
    corners = target.boxes[:, :2] + 1.5 * target.boxes[:, 2:]
    width, height = corners.max(axis=0).clip(16, MAX_FRAME_SIDE).astype(int).tolist()
    return {"frame_count": len(target), "width": width, "height": height}


def _check_length(sequence: SotSequence, start: int, frame_count: int) -> None:
    if frame_count < start + len(sequence.target):
        cause = f"it has {frame_count} frames, but its annotation has {len(sequence.target)} boxes."
        raise InputError(sequence.frames or sequence.name, cause)


def _copy_documents(workspace: Workspace, source: str, target: str) -> None:
    for name in workspace.documents.names(source):
        workspace.documents.write(target, name, workspace.documents.read(source, name) or b"")
