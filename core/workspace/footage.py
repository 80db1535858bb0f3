"""A clip's video: registering it, opening it, and noticing when the file has moved or changed."""

import io
import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.formats.atomic import atomic_path, remove
from touchline.core.video.rendering import UNTAGGED, Rendering
from touchline.core.video.source import Video, fingerprint, open_video
from touchline.core.video.timeline import Timeline
from touchline.core.workspace.store import Workspace

THUMBNAIL_SIZE = (480, 270)
_INDEX = "frame-index"
_SLOWEST_FPS = 0.001
_RELINK = "Point the clip to its video again in the Library."


def add_video(workspace: Workspace, video: Video, **details: Any) -> Clip:
    """Register footage where it lies. `details` are fields of `Clip`, `name` among them."""
    clip = Clip(
        source=video.path.resolve(),
        fingerprint=fingerprint(video.path),
        width=video.width,
        height=video.height,
        fps=float(video.fps),
        frame_count=video.frame_count,
        **details,
    )
    with workspace.catalogue.transaction():
        workspace.documents.write(clip.id, _INDEX, _frame_index(video.timeline, video.rendering))
        return workspace.add_clip(clip)


def clip_video(workspace: Workspace, clip: Clip) -> Video:
    """The footage, without probing it again. Refuses a file that is no longer the one that was added."""
    if clip.source is None:
        raise TouchlineError(f"{clip.name} has no video.")
    if not clip.source.exists():
        raise InputError(clip.source, f"the video of {clip.name} was moved or deleted. {_RELINK}")
    status = clip.source.stat()
    version = status.st_size, status.st_mtime_ns, workspace.documents.revision(clip.id, _INDEX)
    return _checked_video(workspace, clip.id, clip.source, version)


def frame_times(workspace: Workspace, clip: Clip) -> np.ndarray:
    """Seconds from the first frame. They are uneven where a video has gaps or a variable rate."""
    if index := _stored_index(workspace, clip.id):
        return index["timestamps"] - index["timestamps"][0]
    return np.arange(clip.frame_count) / clip.fps


def video_notes(workspace: Workspace, clip: Clip) -> tuple[str, ...]:
    """What was found missing or damaged when the clip was added."""
    return tuple(map(str, _stored_index(workspace, clip.id).get("notes", ())))


def outdated_reading_note(workspace: Workspace, clip: Clip) -> str | None:
    """For a clip from before tags and gaps were heeded, where heeding them would give other frames or times."""
    if not clip.source or clip.source.is_dir() or "rendering" in _stored_index(workspace, clip.id):
        return None
    stored, fresh = clip_video(workspace, clip), open_video(clip.source)
    same_frames = (stored.fps, stored.frame_count) == (fresh.fps, fresh.frame_count) and not fresh.notes
    if same_frames and stored.rendering == fresh.rendering.model_copy(update={"assumed_matrix": UNTAGGED}):
        return None
    return (
        "An earlier version misread this video, and the clip keeps that reading so that its runs line up. "
        "To read it correctly, delete the clip and add it again."
    )


def set_frame_rate(workspace: Workspace, clip: Clip, fps: float) -> Clip:
    """Correct the rate of a folder of frames, or of a clip without video. Frames keep their numbers."""
    if clip.source and not clip_video(workspace, clip).path.is_dir():
        raise TouchlineError(f"The video of {clip.name} states its own rate, {clip.fps:.4g} frames a second.")
    if not (math.isfinite(fps) and fps >= _SLOWEST_FPS):
        raise TouchlineError(f"{fps:g} is not a frame rate. Give frames a second, such as 25.")
    timeline = Timeline.even(clip.frame_count, fps)
    with workspace.catalogue.transaction():
        if clip.source:
            workspace.documents.write(clip.id, _INDEX, _frame_index(timeline, Rendering()))
        clip = workspace.update_clip(clip.id, fps=float(timeline.fps))
    for owner in (clip.id, *(run.id for run in workspace.runs(clip.id))):
        remove(workspace.cache(owner))
    return clip


def source_problem(workspace: Workspace, clip: Clip) -> str | None:
    """Why the clip's video cannot be used, if it cannot."""
    try:
        if clip.source:
            clip_video(workspace, clip)
    except InputError as error:
        return str(error)
    return None


def relink(workspace: Workspace, clip: Clip, path: Path) -> Clip:
    """Point a clip to its moved video. Other footage is refused, since the clip's runs would not belong to it."""
    video = open_video(path, clip.fps)
    if fingerprint(video.path) != clip.fingerprint:
        raise InputError(path, f"this is not the footage that {clip.name} was made from. Add it as a new clip.")
    return workspace.update_clip(clip.id, source=video.path.resolve())


def thumbnail(workspace: Workspace, clip: Clip) -> Path:
    """A JPEG of the middle of an early frame."""
    path = workspace.cache(clip.id) / "thumbnail.jpg"
    if not path.exists():
        width, height = THUMBNAIL_SIZE
        scale = max(width / clip.width, height / clip.height)
        size = max(width, round(clip.width * scale)), max(height, round(clip.height * scale))
        image = clip_video(workspace, clip).frame(min(5, clip.frame_count - 1), size)
        left, top = (size[0] - width) // 2, (size[1] - height) // 2
        with atomic_path(path) as partial:
            partial.write_bytes(cv2.imencode(".jpg", image[top : top + height, left : left + width, ::-1])[1].tobytes())
    return path


def _frame_index(timeline: Timeline, rendering: Rendering) -> bytes:
    buffer = io.BytesIO()
    arrays: dict[str, Any] = {"fps": timeline.fps.as_integer_ratio(), "rendering": rendering.model_dump_json()}
    np.savez_compressed(buffer, **vars(timeline) | arrays)
    return buffer.getvalue()


def _stored_index(workspace: Workspace, clip_id: str) -> Mapping[str, np.ndarray]:
    stored = workspace.documents.read(clip_id, _INDEX)
    return np.load(io.BytesIO(stored)) if stored else {}


@lru_cache(maxsize=64)
def _checked_video(workspace: Workspace, clip_id: str, source: Path, version: tuple[int, int, str]) -> Video:
    clip = workspace.clip(clip_id)
    if fingerprint(source) != clip.fingerprint:
        raise InputError(source, f"the video of {clip.name} has changed since it was added. {_RELINK}")
    index = _stored_index(workspace, clip.id)
    timeline = Timeline(Fraction(*index["fps"].tolist()), index["timestamps"], bool(index["seekable"]))
    if "rendering" not in index:  # an older clip: its runs were made on pictures that were only rotated
        return Video(source, clip.width, clip.height, timeline, Rendering(rotation=int(index["rotation"])))
    timeline = replace(
        timeline,
        keyframes=index["keyframes"],
        restarts=index["restarts"],
        damage=index["damage"],
        notes=video_notes(workspace, clip),
    )
    return Video(source, clip.width, clip.height, timeline, Rendering.model_validate_json(str(index["rendering"])))
