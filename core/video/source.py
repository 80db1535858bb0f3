"""A video file or a folder of frames, read as upright RGB frames numbered in display order."""

import hashlib
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import count, islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAME_SIDE, MAX_FRAMES

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".wmv")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
FOLDER_FPS = Fraction(25)
# Playlist formats are left out: they would make FFmpeg open other files, or other hosts.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,flv,mxf,ogg,h264,hevc"
_ROTATIONS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
_WORTH_A_SEEK = 150

Size = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Video:
    """Get one from `open_video`. `width` and `height` are those of the upright picture."""

    path: Path
    width: int
    height: int
    fps: Fraction
    timestamps: np.ndarray
    """Each frame's time in seconds, on the file's own clock."""
    rotation: int = 0
    seekable: bool = True

    @property
    def frame_count(self) -> int:
        return len(self.timestamps)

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
            yield self._upright(frame, converter, (width, height))

    def decoded(self, start: int, stop: int) -> Generator[av.VideoFrame, None, None]:
        """A file's frames as the decoder gives them: not converted, and not yet rotated."""
        if start >= stop:
            return
        with _opened(self.path) as (container, stream):
            stream.thread_type = "AUTO"
            frames = self._from(container, stream, start)
            for index in range(start, stop):
                frame = next(frames, None)
                if frame is None or (self.seekable and abs(frame.time - self.timestamps[index]) > 1e-4):
                    raise InputError(self.path, f"frame {index} cannot be decoded. The file is damaged or cut short.")
                yield frame

    def _upright(self, frame: av.VideoFrame, converter: VideoReformatter, size: Size) -> np.ndarray:
        stored = size[::-1] if self.rotation % 180 else size
        image = converter.reformat(frame, *stored, "rgb24", interpolation="AREA").to_ndarray()
        return cv2.rotate(image, _ROTATIONS[self.rotation]) if self.rotation else np.ascontiguousarray(image)

    def _from(
        self, container: av.container.InputContainer, stream: av.VideoStream, start: int
    ) -> Iterator[av.VideoFrame]:
        if not self.seekable or start == 0:
            yield from islice(container.decode(stream), start, None)
            return
        wanted = self.timestamps[start]
        # Some containers seek to a key frame after the target, so back off until decoding starts early enough.
        for attempt in count():
            target = wanted - (4**attempt - 1) / 2
            container.seek(round(target / (stream.time_base or 1)), stream=stream)
            frames = container.decode(stream)
            frame = next(frames, None)
            if (frame is not None and frame.time <= wanted + 1e-6) or target < self.timestamps[0]:
                break
        while frame is not None:
            if frame.time >= wanted - 1e-6:
                yield frame
            frame = next(frames, None)

    @cached_property
    def _images(self) -> list[Path]:
        return image_files(self.path)

    def _folder_frame(self, file: Path, size: Size) -> np.ndarray:
        image = _read_image(file)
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
        return video._upright(frame, self._converter, (video.width, video.height))

    def close(self) -> None:
        self._frames.close()
        self._next = None


def open_video(path: Path, fps: float | None = None) -> Video:
    """Probe a video, or a folder of frames, whose rate is `fps`. Frames are counted, not taken from the header."""
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    video = _probe_folder(path, fps) if path.is_dir() else _probe_file(path)
    if video.frame_count > MAX_FRAMES:
        raise InputError(path, f"it has more than {MAX_FRAMES:,} frames. Split it into shorter clips.")
    return video


def image_files(folder: Path) -> list[Path]:
    """A folder's frames in counting order: 2.jpg comes before 10.jpg."""
    files = [file for file in folder.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES and file.name[0] != "."]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name.lower()))


def fingerprint(path: Path) -> str:
    """Names the content, wherever it lies. It reads samples, so it is quick on a whole match."""
    digest = hashlib.blake2b(digest_size=10)
    files = image_files(path) if path.is_dir() else [path]
    digest.update(str([file.stat().st_size for file in files]).encode())
    samples = 64 // min(len(files), 64) if files else 0
    for file in files[:: len(files) // 64 + 1]:
        with file.open("rb") as stream:
            for offset in np.linspace(0, max(0, file.stat().st_size - 16_384), samples, dtype=np.int64):
                stream.seek(offset)
                digest.update(stream.read(16_384))
    return digest.hexdigest()


def _read_image(file: Path) -> np.ndarray:
    content = np.fromfile(file, np.uint8)
    image = cv2.imdecode(content, cv2.IMREAD_COLOR_RGB) if content.size else None
    if image is None:
        raise InputError(file, "this is not a readable image.")
    return image


def _check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_FRAME_SIDE:
        raise InputError(path, f"its frames are {width}x{height}; the limit is {MAX_FRAME_SIDE:,} px a side.")


def _probe_folder(path: Path, fps: float | None) -> Video:
    files = image_files(path)
    if not files:
        raise InputError(path, f"the folder holds no frames ({', '.join(IMAGE_SUFFIXES)}).")
    height, width = _read_image(files[0]).shape[:2]
    _check_size(path, width, height)
    rate = Fraction(fps).limit_denominator(1001) if fps else FOLDER_FPS
    return Video(path, width, height, rate, np.arange(len(files)) / float(rate))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(str(path.absolute()), options=options, metadata_errors="replace") as container:
            if not container.streams.video:
                raise InputError(path, "the file has no video stream.")
            yield container, container.streams.video[0]
    except av.FFmpegError as error:
        raise InputError(path, "this is not a readable video. It may be cut short, or another kind of file.") from error


def _probe_file(path: Path) -> Video:
    size = path.stat().st_size
    if size == 0:
        raise InputError(path, "the file is empty.")
    with _opened(path) as (container, stream):
        _check_size(path, stream.width, stream.height)
        if len(stream.index_entries) and (last := stream.index_entries[-1]).pos + last.size > size:
            raise InputError(path, "the video is cut short: its index points past the end of the file. Copy it again.")
        first = next(container.decode(stream), None)
        if first is None:
            raise InputError(path, "the video has no frames.")
    with _opened(path) as (container, stream):
        packets = (packet for packet in container.demux(stream) if packet.size and not packet.is_discard)
        stamps = [packet.pts for packet in islice(packets, MAX_FRAMES + 1)]
        nominal = Fraction(stream.guessed_rate or stream.average_rate or FOLDER_FPS)
        # AVI keeps no display times, so its frames can only be counted from the start.
        timed = first.pts is not None and None not in stamps and len(set(stamps)) == len(stamps)
        seekable = timed and not (container.format.name == "avi" and stream.codec_context.has_b_frames)
        if seekable:
            ticks = np.sort(np.array(stamps))
            timestamps = ticks[ticks >= first.pts] * float(stream.time_base or 1)
        else:
            timestamps = np.arange(len(stamps)) / float(nominal)
    rotation = round(first.rotation / 90) * 90 % 360
    width, height = (first.height, first.width) if rotation % 180 else (first.width, first.height)
    return Video(path, width, height, _mean_rate(timestamps, nominal), timestamps, rotation, seekable)


def _mean_rate(timestamps: np.ndarray, nominal: Fraction) -> Fraction:
    """The stated rate where the timestamps bear it out, else their mean."""
    span = float(timestamps[-1] - timestamps[0])
    if abs(span * nominal - (len(timestamps) - 1)) < 0.5:
        return nominal
    return Fraction((len(timestamps) - 1) / span).limit_denominator(1001)
