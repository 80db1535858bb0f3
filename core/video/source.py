"""A video file or a folder of frames, read as upright RGB frames numbered in display order."""

import hashlib
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from touchline.core.domain.digest import digest
from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES
from touchline.core.video.container import video_stream
from touchline.core.video.decoding import decode, pictures
from touchline.core.video.images import IMAGE_SUFFIXES, check_size, image_files, read_image
from touchline.core.video.rendering import UNTAGGED, Rendering, Size, deinterlaced
from touchline.core.video.timeline import Timeline, read_timeline

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".mxf", ".dv"),
    *(".mts", ".m2ts", ".m2t", ".ts", ".mpg", ".mpeg", ".vob"),
)
FOLDER_FPS = Fraction(25)
_WORTH_A_SEEK = 150
_OPENING_FRAMES = 6


@dataclass(frozen=True, eq=False)
class Video:
    """Get one from `open_video`. `width` and `height` are those of the upright picture, in square pixels."""

    path: Path
    width: int
    height: int
    timeline: Timeline
    rendering: Rendering = field(default_factory=Rendering)

    @property
    def fps(self) -> Fraction:
        return self.timeline.fps

    @property
    def timestamps(self) -> np.ndarray:
        return self.timeline.timestamps

    @property
    def seekable(self) -> bool:
        return self.timeline.seekable

    @property
    def notes(self) -> tuple[str, ...]:
        return self.timeline.notes

    @property
    def frame_count(self) -> int:
        return len(self.timestamps)

    @property
    def identity(self) -> str:
        """Names the pictures, for cache keys: the content's fingerprint, and anything special in how it is decoded."""
        special = self.rendering.model_dump(exclude_defaults=True)
        if special or len(self.timeline.damage):
            return digest(fingerprint(self.path), special, self.timeline.damage.tolist())
        return fingerprint(self.path)

    def frame(self, index: int, size: Size | None = None) -> np.ndarray:
        if not 0 <= index < self.frame_count:
            raise InputError(self.path, f"there is no frame {index}; its frames are 0 to {self.frame_count - 1}.")
        return next(self.frames(index, index + 1, size=size))

    def frames(
        self, start: int = 0, stop: int | None = None, step: int = 1, size: Size | None = None
    ) -> Iterator[np.ndarray]:
        """Stream frames, resized to `size` (width, height) if given."""
        stop = self.frame_count if stop is None else min(stop, self.frame_count)
        width, height = size or (self.width, self.height)
        if self.path.is_dir():
            for file in self._images[start:stop:step]:
                yield self._folder_frame(file, (width, height))
            return
        converter = VideoReformatter()
        for frame in islice(self.decoded(start, stop), 0, None, step):
            yield self.rendering.rgb(frame, converter, (width, height))

    def decoded(self, start: int, stop: int) -> Generator[av.VideoFrame, None, None]:
        """A file's frames, deinterlaced, but in the size and colours that it stores and not yet upright."""
        if start >= stop:
            return
        first = max(0, start - 1) if self.rendering.interlaced else start
        with closing(pictures(self.path, self.timeline, first)) as stored:
            frames = deinterlaced(stored) if self.rendering.interlaced else stored
            for frame in islice(frames, start - first, stop - first):
                if frame.colorspace == UNTAGGED:
                    frame.colorspace = self.rendering.assumed_matrix
                yield frame

    @cached_property
    def _images(self) -> list[Path]:
        return image_files(self.path)

    def _folder_frame(self, file: Path, size: Size) -> np.ndarray:
        image = read_image(file)
        if image.shape[:2] != (self.height, self.width):
            found = f"{image.shape[1]}x{image.shape[0]}"
            raise InputError(file, f"this frame is {found}, but the folder's first is {self.width}x{self.height}.")
        return image if size == (self.width, self.height) else cv2.resize(image, size, interpolation=cv2.INTER_AREA)


class Reader:
    """Frames by number, for a caller that mostly moves forwards: it decodes on where a seek would cost more."""

    def __init__(self, video: Video) -> None:
        self._video = video
        self._converter = VideoReformatter()
        self._frames = video.decoded(0, 0)
        self._next: int | None = None

    def frame(self, index: int) -> np.ndarray:
        video = self._video
        if video.path.is_dir():
            return video.frame(index)
        if self._next is None or index < self._next or (video.seekable and index - self._next > _WORTH_A_SEEK):
            self.close()
            self._frames, self._next = video.decoded(index, video.frame_count), index
        frame = next(islice(self._frames, index - self._next, None))
        self._next = index + 1
        return video.rendering.rgb(frame, self._converter, (video.width, video.height))

    def close(self) -> None:
        self._frames.close()
        self._next = None


def open_video(path: Path, fps: float | None = None) -> Video:
    """Probe a video or a folder of frames. `fps` is for a folder: a video keeps its own rate."""
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    video = _probe_folder(path, fps) if path.is_dir() else _probe_file(path)
    if video.frame_count > MAX_FRAMES:
        raise InputError(path, f"it has more than {MAX_FRAMES:,} frames. Split it into shorter clips.")
    return video


def fingerprint(path: Path) -> str:
    """Names the content, wherever it lies. It reads samples, so it is quick on a whole match."""
    content = hashlib.blake2b(digest_size=10)
    files = image_files(path) if path.is_dir() else [path]
    content.update(str([file.stat().st_size for file in files]).encode())
    samples = 64 // min(len(files), 64) if files else 0
    for file in files[:: len(files) // 64 + 1]:
        with file.open("rb") as stream:
            for offset in np.linspace(0, max(0, file.stat().st_size - 16_384), samples, dtype=np.int64):
                stream.seek(offset)
                content.update(stream.read(16_384))
    return content.hexdigest()


def _probe_folder(path: Path, fps: float | None) -> Video:
    files = image_files(path)
    if not files:
        raise InputError(path, f"the folder holds no frames ({', '.join(IMAGE_SUFFIXES)}).")
    height, width = read_image(files[0]).shape[:2]
    return Video(path, width, height, Timeline.even(len(files), fps or FOLDER_FPS))


def _probe_file(path: Path) -> Video:
    size = path.stat().st_size
    if size == 0:
        raise InputError(path, "the file is empty.")
    with video_stream(path) as (container, stream):
        check_size(path, stream.codec_context.width, stream.codec_context.height)
        if len(stream.index_entries) and (last := stream.index_entries[-1]).pos + last.size > size:
            raise InputError(path, "the video is cut short: its index points past the end of the file. Copy it again.")
        opening = list(islice(filter(None, decode(stream, container.demux(stream))), _OPENING_FRAMES))
        if not opening:
            raise InputError(path, "the video has no frames that can be decoded.")
        rendering = Rendering.of(stream, opening)
    width, height = rendering.size(opening[0])
    check_size(path, width, height)
    return Video(path, width, height, read_timeline(path, opening), rendering)
