"""One picture for each frame of a timeline, the same after a seek as when decoding from the start."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, count, dropwhile, pairwise
from pathlib import Path

import av
import numpy as np

from touchline.core.domain.errors import InputError
from touchline.core.video.container import video_stream
from touchline.core.video.timeline import Timeline

_SAME_SECONDS = 1e-4
_MOST_REPEATS = 1500
_ALL_THREADS = 0

Numbered = tuple[int, av.VideoFrame]


def decode(stream: av.VideoStream, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame | None]:
    """Carries on past a bad packet, for which it gives None."""
    for packet in packets:
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            yield None


def pictures(path: Path, timeline: Timeline, start: int) -> Generator[av.VideoFrame, None, None]:
    """From frame `start` to the last.

    How damage is concealed depends on what the decoder saw before, and on the order of its threads. So each damaged
    span gets a new decoder with one thread, which begins at the span's beginning.
    """
    damaged = dict(timeline.damage.tolist())
    for first, stop in pairwise(sorted({0, len(timeline.timestamps), *damaged, *damaged.values()})):
        if stop > start:
            entry, threads = (first, 1) if first in damaged else (max(first, start), _ALL_THREADS)
            with closing(_numbered_from(path, timeline, entry, threads)) as numbered:
                yield from _every_frame(path, numbered, max(first, start), stop)


def _every_frame(path: Path, numbered: Iterable[Numbered], wanted: int, stop: int) -> Iterator[av.VideoFrame]:
    """Frames `wanted` up to `stop`. The picture before a lost one takes its place."""
    held: av.VideoFrame | None = None
    held_number = -1
    for number, frame in chain(numbered, [(stop, None)]):
        if number <= held_number:  # damage can make a decoder give a picture late
            continue
        for lost in range(wanted, min(number, stop)):
            stand_in = held or frame
            if stand_in is None or lost - held_number > _MOST_REPEATS:
                raise InputError(path, f"frame {lost} cannot be decoded. The file is damaged or cut short.")
            yield stand_in
        if frame is None or number >= stop:
            return
        if number >= wanted:
            yield frame
        held, held_number, wanted = frame, number, max(wanted, number + 1)


def _numbered_from(path: Path, timeline: Timeline, start: int, threads: int) -> Generator[Numbered, None, None]:
    """Begins with a sound picture at or before frame `start`, or else at the start of the file."""
    for target in _seek_targets(timeline, start):
        with video_stream(path) as (container, stream):
            packets = _packets_after_seek(container, stream, timeline, target, timeline.timestamps[start])
            numbered = _numbered(stream, packets, timeline, threads)
            first = next(numbered, None)
            if first and first[0] <= start and not first[1].is_corrupt:
                yield from chain([first], numbered)
                return
    with video_stream(path) as (container, stream):
        yield from _numbered(stream, _on_one_clock(container.demux(stream), timeline.restarts), timeline, threads)


def _numbered(
    stream: av.VideoStream, packets: Iterable[av.Packet], timeline: Timeline, threads: int
) -> Iterator[Numbered]:
    stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", threads
    number, tick = -1, float(stream.time_base or 1)
    for frame in decode(stream, packets):
        if frame is None:  # where frames are counted, a lost one counts too, once they have begun
            number += number >= 0
            continue
        if timeline.seekable and frame.pts is not None:
            number = int(np.searchsorted(timeline.timestamps, frame.pts * tick + _SAME_SECONDS)) - 1
        else:
            number += 1
        yield number, frame


def _seek_targets(timeline: Timeline, start: int) -> Iterator[float]:
    """Ever earlier times: a container may seek past its target, and a key frame may be damaged."""
    if not timeline.seekable:
        return
    for attempt in count():
        target = timeline.timestamps[start] - (4**attempt - 1) / 2
        if target <= timeline.timestamps[0]:
            return
        yield target


def _packets_after_seek(
    container: av.container.InputContainer, stream: av.VideoStream, timeline: Timeline, target: float, latest: float
) -> Iterable[av.Packet]:
    """From a key frame near the time `target`. Nothing, if there is none by the time `latest`."""
    tick = float(stream.time_base or 1)
    if len(timeline.keyframes):
        positions, times = timeline.keyframes.T
        before = max(0, int(np.searchsorted(times, target + _SAME_SECONDS)) - 1)
        container.seek(int(positions[before]), unsupported_byte_offset=True)
    else:
        container.seek(round(target / tick), stream=stream)
    packets = _on_one_clock(container.demux(stream), timeline.restarts)
    if container.format.name == "mpeg":
        packets = _after_first_block(packets)
    for packet in packets:
        if packet.pts is not None and packet.pts * tick > latest + _SAME_SECONDS:
            break
        if packet.is_keyframe:
            return chain([packet], packets)
    return ()


def _after_first_block(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """A block of a program stream starts in mid-picture. After a seek, that scrap takes the next picture's time."""
    first = next(packets, None)
    return dropwhile(lambda packet: packet.pos in (None, first and first.pos), packets)


def _on_one_clock(packets: Iterable[av.Packet], restarts: np.ndarray) -> Iterator[av.Packet]:
    shift = 0
    for packet in packets:
        if len(restarts) and packet.pos is not None:
            passed = np.searchsorted(restarts[:, 0], packet.pos, "right")
            shift = int(restarts[passed - 1, 1]) if passed else 0
        if packet.pts is not None:
            packet.pts += shift
        yield packet
