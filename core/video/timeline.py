"""When each frame of a file is shown and where decoding can start, found from its packets without decoding them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice, pairwise
from pathlib import Path

import av
import numpy as np

from touchline.core.domain.clip import clock
from touchline.core.domain.limits import MAX_FRAMES
from touchline.core.video.container import video_stream

_UNSTATED_FPS = Fraction(25)
RESTART_SECONDS = 1.0
"""Nothing says how long passed where a file's clock starts again. This is long enough to count as a gap."""
_PAUSE_SECONDS = 0.5
_NOTED_SECONDS = 0.15
_MOST_HOLES = 0.05
"""With holes after a larger share of its frames, a video has a variable rate, and has lost nothing."""
# FFmpeg takes a clock that goes far back for one that has wrapped round, and so reports a jump of many hours.
_LONGEST_GAP_SECONDS = 3600
_DEEPEST_REORDERING = 64
_MOST_DECODED = 100
_JOINABLE = ("mpegts", "mpeg")
_PACKET = np.dtype([("pts", float), ("dts", float), ("position", float), ("key", bool), ("bad", bool)])


def _no_pairs() -> np.ndarray:
    return np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class Timeline:
    fps: Fraction
    timestamps: np.ndarray
    """Each frame's time in seconds: on the file's own clock, carried on wherever that starts again."""
    seekable: bool = True
    """False where the file's times cannot be trusted, so that its frames are counted from the start."""
    keyframes: np.ndarray = field(default_factory=_no_pairs)
    """Rows of byte position and time, for a file that is sought by position."""
    restarts: np.ndarray = field(default_factory=_no_pairs)
    """Rows of byte position, and the ticks to add to the file's clock from there on."""
    damaged: bool = False
    notes: tuple[str, ...] = ()
    """What the user should know of gaps and damage."""

    @classmethod
    def even(cls, frame_count: int, fps: Fraction | float) -> "Timeline":
        rate = Fraction(fps).limit_denominator(1001)
        return cls(rate, np.arange(frame_count) / float(rate))


def read_timeline(path: Path, opening: Sequence[av.VideoFrame]) -> Timeline:
    """`opening` is the file's first few frames."""
    with video_stream(path) as (container, stream):
        packets = _scan(container, stream)
        tick = float(stream.time_base or 1)
        stated = Fraction(stream.guessed_rate or stream.average_rate or _UNSTATED_FPS)
        joinable = container.format.name in _JOINABLE
        # AVI keeps no display times.
        reordered_avi = container.format.name == "avi" and stream.codec_context.has_b_frames
    first_pts = np.array([frame.pts for frame in opening], float)
    restarts, resumed = _stitch(packets, tick) if joinable else (_no_pairs(), np.empty(0))
    stamps = packets["pts"]
    if frame_ticks := _field_coded_step(stamps, first_pts, opening):
        stamps = _first_fields(stamps, frame_ticks)
        if stated * frame_ticks * tick > 1.5:
            stated /= 2
    if reordered_avi or np.isnan(first_pts[0]) or not _trustworthy(stamps):
        times, bad = np.arange(len(stamps)) / float(stated), np.flatnonzero(packets["bad"])
        return Timeline(stated, times, seekable=False, damaged=bad.size > 0, notes=_damage_note(bad, stated))

    # What comes before the first key frame cannot be decoded. Where that frame is itself lost, its place is kept.
    start = np.fmin.reduce(packets["pts"][packets["key"] & packets["bad"]], initial=first_pts[0])
    times = np.sort(stamps[stamps >= start]) * tick
    fps, gaps = _rate_and_gaps(times, stated)
    keyframes = packets[packets["key"] & (packets["pts"] >= start)]

    def numbers(ticks: np.ndarray) -> np.ndarray:
        return np.unique(np.searchsorted(times, ticks[ticks >= start] * tick, "right") - 1)

    # Joining two recordings flags the last packets of the first, though they are whole.
    joins = np.intersect1d(gaps, numbers(keyframes["pts"]))
    bad = np.setdiff1d(numbers(packets["pts"][packets["bad"]]), np.subtract.outer(joins, np.arange(1, 9)))
    notes = _gap_notes(times, fps, gaps, numbers(resumed)) + _damage_note(bad, fps)
    entries = np.column_stack([keyframes["position"], keyframes["pts"] * tick]) if joinable else _no_pairs()
    return Timeline(fps, times, keyframes=entries, restarts=restarts, damaged=bad.size > 0, notes=notes)


def _scan(container: av.container.InputContainer, stream: av.VideoStream) -> np.ndarray:
    """A row for each packet. The decoder reads only their headers, which is quick and finds those that are lost."""
    stream.codec_context.skip_frame = "ALL"
    decoded = 0

    def row(packet: av.Packet) -> tuple[int | None, int | None, int | None, bool, bool]:
        nonlocal decoded
        bad = packet.is_corrupt
        if decoded < _MOST_DECODED:  # some decoders cannot skip, and would take as long as the match
            try:
                decoded += len(stream.decode(packet))
            except av.FFmpegError:
                bad = True
        return packet.pts, packet.dts, packet.pos, packet.is_keyframe, bad

    shown = (packet for packet in container.demux(stream) if packet.size and not packet.is_discard)
    packets = np.fromiter(map(row, islice(shown, 2 * MAX_FRAMES + 2)), _PACKET)
    packets["position"] = np.fmax.accumulate(np.nan_to_num(packets["position"]))
    return packets


def _stitch(packets: np.ndarray, tick: float) -> tuple[np.ndarray, np.ndarray]:
    """Carry the packets' clock on wherever it starts again. Gives `Timeline.restarts`, and the new time of each."""
    timed = np.flatnonzero(np.isfinite(packets["dts"] + packets["pts"]))
    steps = np.diff(packets["dts"][timed]) * tick
    starts = timed[1:][(steps < 0) | (steps > _LONGEST_GAP_SECONDS)]
    stretches, shifts, resumed = np.split(packets["pts"], starts), [], []
    for before, stretch in pairwise(stretches):
        resumed.append(np.nanmax(before) + round(RESTART_SECONDS / tick))
        shifts.append(resumed[-1] - np.nanmin(stretch))
        stretch[:] += shifts[-1]
    return np.column_stack([packets["position"][starts], shifts]), np.array(resumed)


def _field_coded_step(stamps: np.ndarray, first_pts: np.ndarray, opening: Sequence[av.VideoFrame]) -> float | None:
    """The ticks from frame to frame, if a frame may come as two packets: one for each field."""
    if len(opening) < 2 or np.isnan(first_pts).any() or not any(frame.interlaced_frame for frame in opening):
        return None
    step = float(np.median(np.diff(first_pts)))
    return step if step > 0 and len(_first_fields(stamps, step)) < len(stamps) else None


def _first_fields(stamps: np.ndarray, frame_ticks: float) -> np.ndarray:
    """A second field has no time, or comes half a frame after its first."""
    kept: list[float] = []
    for stamp in np.sort(stamps[np.isfinite(stamps)]).tolist():
        if not kept or stamp - kept[-1] > 0.75 * frame_ticks:
            kept.append(stamp)
    return np.array(kept)


def _trustworthy(stamps: np.ndarray) -> bool:
    """Every packet has a time of its own, which puts it near its place in the file."""
    order = np.argsort(stamps)
    moved = np.abs(order - np.arange(len(order)))
    distinct = np.isfinite(stamps).all() and (np.diff(stamps[order]) > 0).all()
    return bool(distinct and (moved <= _DEEPEST_REORDERING).all())


def _rate_and_gaps(times: np.ndarray, stated: Fraction) -> tuple[Fraction, np.ndarray]:
    """The stated rate where the times between gaps bear it out, else their mean; and the frame after each gap."""
    steps = np.diff(times)
    if not steps.size:
        return stated, np.empty(0, int)
    usual = np.quantile(steps, 0.5, method="lower")
    gap = steps > 1.75 * usual
    if gap.mean() > _MOST_HOLES:
        gap = steps > max(_PAUSE_SECONDS, 5 * usual)
    count, span = int((~gap).sum()), float(steps[~gap].sum())
    fps = stated if abs(span * stated - count) < 0.5 else Fraction(count / span).limit_denominator(1001)
    return fps, np.flatnonzero(gap) + 1


def _gap_notes(times: np.ndarray, fps: Fraction, gaps: np.ndarray, resumed: np.ndarray) -> tuple[str, ...]:
    notes = []
    gaps = np.setdiff1d(gaps, resumed)
    lost = times[gaps] - times[gaps - 1] - 1 / float(fps)
    if lost.sum() >= _NOTED_SECONDS:
        notes.append(f"About {lost.sum():,.1f} s of the video are missing, at {_places(gaps, fps)}.")
    if resumed.size:
        notes.append(f"The video's clock starts again at {_places(resumed, fps)}, as where recordings are joined.")
    return tuple(notes)


def _damage_note(frames: np.ndarray, fps: Fraction) -> tuple[str, ...]:
    if not frames.size:
        return ()
    return (f"The video is damaged at {_places(frames, fps)}. Where a picture is lost, the one before is repeated.",)


def _places(frames: np.ndarray, fps: Fraction) -> str:
    """Their times in the clip. Frames within a second of each other are one place."""
    apart = frames[np.diff(frames, prepend=-np.inf) > float(fps)]
    listed = ", ".join(clock(frame / float(fps)) for frame in apart[:3])
    return listed if len(apart) <= 3 else f"{listed} and {len(apart) - 3:,} more"
