"""One picture for each frame of a timeline, the same after a seek as when decoding from the start."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, count, dropwhile
from pathlib import Path

import av
import numpy as np

from touchline.core.domain.errors import InputError
from touchline.core.video.container import video_stream
from touchline.core.video.timeline import Timeline

_SAME_SECONDS = 1e-4
_MOST_REPEATS = 1500

Numbered = tuple[int, av.VideoFrame]


def decode(stream: av.VideoStream, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
    """Carries on past a bad packet."""
    for packet in packets:
        with suppress(av.FFmpegError):
            yield from stream.decode(packet)


def pictures(path: Path, timeline: Timeline, start: int) -> Generator[av.VideoFrame, None, None]:
    """From frame `start` to the last. The picture before a lost one takes its place."""
    end, wanted = len(timeline.timestamps), start
    held: av.VideoFrame | None = None
    held_number = -1
    with closing(_numbered_from(path, timeline, start)) as numbered:
        for number, frame in chain(numbered, [(end, None)]):
            if number <= held_number:  # damage can make a decoder give a picture late
                continue
            for lost in range(wanted, min(number, end)):
                stand_in = held or frame
                if stand_in is None or lost - held_number > _MOST_REPEATS:
                    raise InputError(path, f"frame {lost} cannot be decoded. The file is damaged or cut short.")
                yield stand_in
            if frame is None or number >= end:
                return
            if number >= wanted:
                yield frame
            held, held_number, wanted = frame, number, max(wanted, number + 1)


def _numbered_from(path: Path, timeline: Timeline, start: int) -> Generator[Numbered, None, None]:
    """Begins with a sound picture at or before frame `start`, or else at the start of the file."""
    for target in _seek_targets(timeline, start):
        with closing(_numbered(path, timeline, target, timeline.timestamps[start])) as numbered:
            first = next(numbered, None)
            if first and first[0] <= start and not first[1].is_corrupt:
                yield first
                yield from numbered
                return
    yield from _numbered(path, timeline, None, np.inf)


def _seek_targets(timeline: Timeline, start: int) -> Iterator[float]:
    """Ever earlier times: a container may seek past its target, and a key frame may be damaged."""
    if not timeline.seekable:
        return
    for attempt in count():
        target = timeline.timestamps[start] - (4**attempt - 1) / 2
        if target <= timeline.timestamps[0]:
            return
        yield target


def _numbered(path: Path, timeline: Timeline, target: float | None, latest: float) -> Generator[Numbered, None, None]:
    """Pictures with their frame numbers, from a key frame near `target`. None if there is none by the time `latest`."""
    with video_stream(path) as (container, stream):
        if timeline.damaged:  # how threads conceal damage depends on which of them gets there first
            stream.codec_context.thread_count = 1
        else:
            stream.thread_type = "AUTO"
        tick = float(stream.time_base or 1)
        packets = _on_one_clock(container.demux(stream), timeline.restarts)
        if target is not None:
            _seek(container, stream, timeline, target)
            last_tick = (latest + _SAME_SECONDS) / tick
            packets = dropwhile(lambda packet: not packet.is_keyframe and (packet.pts or 0) <= last_tick, packets)
            key = next(packets, None)
            if key is None or key.pts is None or key.pts > last_tick or key.is_corrupt:
                return
            packets = chain([key], packets)
        number = -1
        for frame in decode(stream, packets):
            if timeline.seekable and frame.pts is not None:
                number = int(np.searchsorted(timeline.timestamps, frame.pts * tick + _SAME_SECONDS)) - 1
            else:
                number += 1
            yield number, frame


def _seek(container: av.container.InputContainer, stream: av.VideoStream, timeline: Timeline, target: float) -> None:
    if len(timeline.keyframes):
        positions, times = timeline.keyframes.T
        before = max(0, int(np.searchsorted(times, target + _SAME_SECONDS)) - 1)
        container.seek(int(positions[before]), unsupported_byte_offset=True)
    else:
        container.seek(round(target / (stream.time_base or 1)), stream=stream)


def _on_one_clock(packets: Iterable[av.Packet], restarts: np.ndarray) -> Iterator[av.Packet]:
    shift = 0
    for packet in packets:
        if len(restarts) and packet.pos is not None:
            passed = np.searchsorted(restarts[:, 0], packet.pos, "right")
            shift = int(restarts[passed - 1, 1]) if passed else 0
        if packet.pts is not None:
            packet.pts += shift
        yield packet
