"""A clip's video: registering it, opening it, and noticing when the file has moved or changed."""

import io
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.formats.atomic import atomic_path
from touchline.core.video.source import Video, fingerprint, open_video
from touchline.core.workspace.store import Workspace

THUMBNAIL_SIZE = (480, 270)
_INDEX = "frame-index"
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
        workspace.documents.write(clip.id, _INDEX, _frame_index(video))
        return workspace.add_clip(clip)


def clip_video(workspace: Workspace, clip: Clip) -> Video:
    """The footage, without probing it again. Refuses a file that is no longer the one that was added."""
    if clip.source is None:
        raise TouchlineError(f"{clip.name} has no video.")
    if not clip.source.exists():
        raise InputError(clip.source, f"the video of {clip.name} was moved or deleted. {_RELINK}")
    status = clip.source.stat()
    return _checked_video(workspace, clip.id, clip.source, (status.st_size, status.st_mtime_ns))


def frame_times(workspace: Workspace, clip: Clip) -> np.ndarray:
    """Seconds from the first frame. A variable-rate video's are not evenly spaced."""
    if stored := workspace.documents.read(clip.id, _INDEX):
        timestamps = np.load(io.BytesIO(stored))["timestamps"]
        return timestamps - timestamps[0]
    return np.arange(clip.frame_count) / clip.fps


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


def _frame_index(video: Video) -> bytes:
    buffer = io.BytesIO()
    rate = video.fps.as_integer_ratio()
    np.savez_compressed(buffer, timestamps=video.timestamps, fps=rate, rotation=video.rotation, seekable=video.seekable)
    return buffer.getvalue()


@lru_cache(maxsize=64)
def _checked_video(workspace: Workspace, clip_id: str, source: Path, size_and_time: tuple[int, int]) -> Video:
    clip = workspace.clip(clip_id)
    if fingerprint(source) != clip.fingerprint:
        raise InputError(source, f"the video of {clip.name} has changed since it was added. {_RELINK}")
    index = np.load(io.BytesIO(workspace.documents.read(clip.id, _INDEX) or b""))
    fps = Fraction(*index["fps"].tolist())
    return Video(
        source, clip.width, clip.height, fps, index["timestamps"], int(index["rotation"]), bool(index["seekable"])
    )
