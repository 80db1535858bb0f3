"""The playback copy of a clip. A segment is made when it is first asked for, or ahead of time by a job."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import av
import numpy as np

from touchline.core.domain.clip import Clip
from touchline.core.domain.digest import digest
from touchline.core.domain.errors import NotFoundError
from touchline.core.formats.atomic import atomic_path
from touchline.core.video.encode import write_video
from touchline.core.video.proxy import SEGMENT_FRAMES, VERSION, encode_segment, proxy_frames, segment_count
from touchline.core.video.source import Video, open_video
from touchline.core.video.treatment import Treatment
from touchline.core.workspace.footage import clip_video, source_problem
from touchline.core.workspace.jobs import Job, Lane
from touchline.core.workspace.sot_scores import labels_run
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.treated import treated_video

Substitute = Treatment | Path | Callable[[], np.ndarray]
"""Played in place of a clip's video: the same under a treatment, another file, or a function that gives RGB frames."""

TASK = "playback"
_SHORT_FRAMES = 3_000
_LOOSE_FOOTAGE = "loose-footage"


@dataclass(frozen=True, eq=False)
class _Decoder:
    """Left open after a segment, since seeking to the next can cost ten times as much as reading on."""

    folder: Path
    segment: int
    frames: Iterator[av.VideoFrame]


_idle_decoders: deque[_Decoder] = deque(maxlen=2)
# Encoding already uses every core, and one at a time means that no segment is made twice.
_encoding = threading.Lock()
# A list of crops asks for dozens of frames at once, and each open decoder of a large video takes hundreds of megabytes.
_seeking = threading.Lock()
_filming = threading.Lock()


@dataclass(frozen=True)
class Playback:
    video: Video
    folder: Path

    @property
    def segments(self) -> int:
        return segment_count(self.video.frame_count)

    def missing(self) -> list[int]:
        present = {int(path.stem) for path in self.folder.glob("[0-9]*.mp4")}
        return [index for index in range(self.segments) if index not in present]

    def segment(self, index: int) -> Path:
        if not 0 <= index < self.segments:
            raise NotFoundError("That part of the video does not exist.")
        path = self._path(index)
        if not path.exists():
            with _encoding:
                if not path.exists():
                    self._encode(index)
        return path

    def still(self, frame: int) -> np.ndarray:
        """A frame of the source, at full resolution."""
        if not 0 <= frame < self.video.frame_count:
            raise NotFoundError("That frame does not exist.")
        with _seeking:
            return _frame(self.video, frame)

    def _encode(self, index: int) -> None:
        frames = self._frames_from(index)
        content = encode_segment(islice(frames, SEGMENT_FRAMES), self.video.fps)
        with atomic_path(self._path(index)) as partial:
            partial.write_bytes(content)
        if index + 1 < self.segments:
            _idle_decoders.append(_Decoder(self.folder, index + 1, frames))

    def _frames_from(self, index: int) -> Iterator[av.VideoFrame]:
        for decoder in _idle_decoders:
            if decoder.folder == self.folder and 0 <= index - decoder.segment <= 2:
                _idle_decoders.remove(decoder)
                deque(islice(decoder.frames, (index - decoder.segment) * SEGMENT_FRAMES), maxlen=0)
                return decoder.frames
        return proxy_frames(self.video, index)

    def _path(self, index: int) -> Path:
        return self.folder / f"{index:06}.mp4"


def clip_playback(workspace: Workspace, clip: Clip) -> Playback:
    video = clip_video(workspace, clip)
    # A folder's rate can be corrected, even while a job is making its copy.
    return Playback(video, _folder(workspace, clip.id, video.fps))


def substitute_playback(workspace: Workspace, clip: Clip, footage: Substitute) -> Playback:
    if isinstance(footage, Treatment):
        labels = labels_run(workspace, clip)
        folder = _folder(workspace, clip.id, footage.key, labels and labels.id, clip.fps)
        return Playback(treated_video(workspace, clip, footage), folder)
    if callable(footage):
        path = workspace.cache(_LOOSE_FOOTAGE) / f"{digest(clip.id)}.mp4"
        with _filming:
            if not path.exists():
                with atomic_path(path) as partial:
                    write_video(partial, footage(), clip.fps, crf=14)
    else:
        path = footage
    version = path.stat().st_mtime_ns if path.exists() else 0
    owner = clip.id if clip.source else _LOOSE_FOOTAGE
    video = _probed(path, clip.fps, version)
    return Playback(video, _folder(workspace, owner, path, version, video.fps, video.rendering))


def queue_playback(workspace: Workspace, clip: Clip, *, background: bool) -> Job:
    """Have the whole copy made, so that no seek waits for the encoder."""
    title = f"Prepare {clip.title} for playback"
    return workspace.jobs.submit(TASK, title, clip=clip.id, lane=Lane.MEDIA, background=background)


def prepare_if_short(workspace: Workspace, clip: Clip) -> None:
    """A whole match is left to be encoded as it is watched: all of it would take the cores that tracking needs."""
    if SEGMENT_FRAMES < clip.frame_count <= _SHORT_FRAMES and _incomplete(workspace, clip):
        queue_playback(workspace, clip, background=True)


def worth_preparing(workspace: Workspace, clip: Clip) -> bool:
    """Whether to offer what `prepare_if_short` leaves undone."""
    return clip.frame_count > _SHORT_FRAMES and _incomplete(workspace, clip)


def _folder(workspace: Workspace, owner: str, *inputs: object) -> Path:
    return workspace.cache(owner) / f"playback-{digest(VERSION, *inputs)}"


def _incomplete(workspace: Workspace, clip: Clip) -> bool:
    return bool(clip.source and not source_problem(workspace, clip) and clip_playback(workspace, clip).missing())


@lru_cache(maxsize=16)
def _probed(path: Path, fps: float, version: int) -> Video:
    return open_video(path, fps)


@lru_cache(maxsize=3)
def _frame(video: Video, frame: int) -> np.ndarray:
    return video.frame(frame)
