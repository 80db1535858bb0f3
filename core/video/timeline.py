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
_FLAG_REACH = 8
"""Frames by which the packet that a demuxer flags may lie before the damage."""
_BROADCAST = ("mpegts", "mpeg")
"""Containers without an index, which can be cut and joined at any byte."""
_PACKET = np.dtype([("pts", float), ("dts", float), ("position", float), ("key", bool), ("bad", bool)])


def _no_pairs() -> np.ndarray:
    return np.empty((0, 2), int)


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
    damage: np.ndarray = field(default_factory=_no_pairs)
    """Rows of first frame and stop: the spans between sound key frames in which something is lost."""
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
        rate = stream.guessed_rate or stream.average_rate or _UNSTATED_FPS
        stated = Fraction(rate.numerator, rate.denominator)
        broadcast = container.format.name in _BROADCAST
        # A broadcast's length is only estimated.
        stated_seconds = 0 if broadcast else (container.duration or 0) / av.time_base
        # AVI keeps no display times.
        reordered_avi = container.format.name == "avi" and stream.codec_context.has_b_frames
    restarts, resumed = _stitch(packets, tick) if broadcast else (_no_pairs(), np.empty(0))
    stamps, first_pts = packets["pts"], opening[0].pts
    if frame_ticks := _field_coded_step(stamps, opening):
        stamps = _first_fields(stamps, frame_ticks)
        if stated * frame_ticks * tick > 1.5:  # the file states its fields' rate
            stated /= 2
    if reordered_avi or first_pts is None or not _trustworthy(stamps):
        return _counted(len(stamps), stated, np.flatnonzero(packets["bad"]))

    # A broadcast may begin before its first key frame. A key frame that was there, but is lost, keeps its place.
    lost = packets["bad"] & packets["key"] if broadcast else packets["bad"]
    start = np.fmin.reduce(packets["pts"][lost], initial=first_pts)
    times = np.sort(stamps[stamps >= start]) * tick
    fps, gaps = _rate_and_gaps(times, stated)
    if broadcast:
        times = _with_lost_frames(times, fps, gaps, packets["pts"][packets["bad"] & np.isfinite(packets["pts"])] * tick)
        gaps = _rate_and_gaps(times, stated)[1]
    keyframes = packets[packets["key"] & (packets["pts"] >= start)]

    def numbers(ticks: np.ndarray) -> np.ndarray:
        return np.unique(np.searchsorted(times, ticks[ticks >= start] * tick, "right") - 1)

    keys = numbers(keyframes["pts"])
    # Joining two recordings flags the last packets of the first, though they are whole.
    before_joins = np.subtract.outer(np.intersect1d(gaps, keys), np.arange(1, _FLAG_REACH + 1))
    bad = np.setdiff1d(numbers(packets["pts"][packets["bad"]]), before_joins)
    trouble = np.union1d(bad, np.setdiff1d(gaps, keys)) if broadcast else bad
    return Timeline(
        fps,
        times,
        keyframes=np.column_stack([keyframes["position"], keyframes["pts"] * tick]) if broadcast else _no_pairs(),
        restarts=restarts,
        damage=_damaged_spans(trouble, keys, len(times)),
        notes=_gap_notes(times, fps, gaps, numbers(resumed))
        + _damage_note(bad, fps)
        + _short_note(times, stated_seconds),
    )


def _counted(frame_count: int, fps: Fraction, bad: np.ndarray) -> Timeline:
    damage = _damaged_spans(bad.clip(max=frame_count - 1), np.empty(0, int), frame_count)
    times = np.arange(frame_count) / float(fps)
    return Timeline(fps, times, seekable=False, damage=damage, notes=_damage_note(bad, fps))


def _damaged_spans(trouble: np.ndarray, keys: np.ndarray, frame_count: int) -> np.ndarray:
    sound = np.setdiff1d(keys, np.add.outer(trouble, np.arange(_FLAG_REACH + 1)))
    edges = np.union1d(sound, [0, frame_count])
    after = np.unique(np.searchsorted(edges, trouble, "right"))
    return np.column_stack([edges[after - 1], edges[after]])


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


def _field_coded_step(stamps: np.ndarray, opening: Sequence[av.VideoFrame]) -> float | None:
    """The ticks from frame to frame, if a frame may come as two packets: one for each field."""
    first_pts = np.array([frame.pts for frame in opening], float)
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


def _with_lost_frames(times: np.ndarray, fps: Fraction, gaps: np.ndarray, bad_times: np.ndarray) -> np.ndarray:
    """A broadcast loses a picture's time with the picture. So fill short holes beside damage, unless a gap is too."""
    step, lost = 1 / float(fps), []
    holes = np.column_stack([times[gaps - 1], times[gaps]])
    short = holes[:, 1] - holes[:, 0] - step < _NOTED_SECONDS
    for before, after in holes[short]:
        damage, gap = (
            np.abs(others - before).min(initial=np.inf) <= _FLAG_REACH * step for others in (bad_times, holes[~short])
        )
        if damage and not gap:
            lost.append(np.linspace(before, after, round((after - before) / step) + 1)[1:-1])
    return np.sort(np.concatenate([times, *lost]))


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


def _short_note(times: np.ndarray, stated_seconds: float) -> tuple[str, ...]:
    """Sound often runs a little past the last picture."""
    last_frame_seconds = np.diff(times[-2:]).sum()
    if times[-1] + last_frame_seconds > 0.95 * stated_seconds - _PAUSE_SECONDS:
        return ()
    return (f"The file is said to last {clock(stated_seconds)}, but its pictures end at {clock(times[-1])}.",)


def _places(frames: np.ndarray, fps: Fraction) -> str:
    """Their times in the clip. Frames within a second of each other are one place."""
    apart = frames[np.diff(frames, prepend=-np.inf) > float(fps)]
    listed = ", ".join(clock(frame / float(fps)) for frame in apart[:3])
    return listed if len(apart) <= 3 else f"{listed} and {len(apart) - 3:,} more"
