"""Labelled footage, and its division into a part to learn from and a part to check on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from touchline.core.domain.boxes import centres
from touchline.core.domain.clip import clock
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.limits import MAX_SHARE_OUTSIDE
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.layouts import find_sequences
from touchline.core.formats.track_files import read_truth
from touchline.core.video.source import Video, fingerprint

HELD_OUT = 0.25
GAP_SECONDS = 1.0
_SEEK_BEYOND = 60
"""Frames further apart than this are quicker to seek to than to decode through."""


@dataclass(frozen=True, eq=False)
class Labelled:
    """Only frames that have a person labelled are used, so labels may cover any part of the video."""

    name: str
    video: Video
    labels: Tracks
    labels_referees: bool = True
    split: str = ""
    """The dataset's own word for it, such as "val"."""
    simulated: bool = False

    @property
    def frames(self) -> np.ndarray:
        people = self.labels.between(0, self.video.frame_count).people()
        return people.table.filter(~pl.col("ignore"), pl.col("width") > 0)["frame"].unique().sort().to_numpy()

    @property
    def labels_ball(self) -> bool:
        return len(self.labels.of_kinds([Kind.BALL])) > 0

    def part(self, start: int, stop: int) -> "Labelled":
        span = f"{clock(start / float(self.video.fps))} to {clock(stop / float(self.video.fps))}"
        return replace(self, name=f"{self.name}, {span}", labels=self.labels.between(start, stop))

    def spread(self, count: int) -> Iterator[tuple[np.ndarray, Tracks]]:
        """Up to `count` frames, evenly apart, each with its labels."""
        frames = self.frames
        chosen = frames[np.unique(((np.arange(count) + 0.5) * len(frames) / count).astype(int))]
        for run in np.split(chosen, np.flatnonzero(np.diff(chosen) > _SEEK_BEYOND) + 1):
            wanted = set(run.tolist())
            for frame, image in enumerate(self.video.frames(min(wanted), max(wanted) + 1), min(wanted)):
                if frame in wanted:
                    yield image, self.labels.between(frame, frame + 1).where(pl.col("width") > 0, pl.col("height") > 0)


def read_labelled(path: Path) -> list[Labelled]:
    """The sequences under a path that have both footage and labels."""
    found = []
    for sequence in find_sequences(path):
        if sequence.footage and sequence.labels:
            truth, video = read_truth(sequence.labels), sequence.video()
            found.append(Labelled(sequence.name, video, truth.tracks, truth.labels_referees, sequence.naming.split))
    if not found:
        raise InputError(path, "found no footage with labels. Expected sequence folders that hold gt/gt.txt.")
    return found


def divide(clips: Sequence[Labelled], held_out: Sequence[Labelled] = ()) -> tuple[list[Labelled], list[Labelled]]:
    """What to train on and what to check on: whole clips, or the end of the only one.

    Never frames at random: neighbouring frames are near copies, so the check would reward memorising.
    """
    for clip in [*clips, *held_out]:
        if not len(clip.frames):
            raise TouchlineError(f"{clip.name} has no boxes around people to learn from.")
        outside = (centres(clip.labels.boxes()) > (clip.video.width, clip.video.height)).any(axis=1)
        if outside.mean() > MAX_SHARE_OUTSIDE:
            size = f"{clip.video.width}x{clip.video.height}"
            raise TouchlineError(f"Many labels of {clip.name} lie outside its {size} picture. Are they of this video?")
    if not held_out:
        own = [clip for clip in clips if clip.split not in ("val", "valid", "validation", "test")]
        rest = [clip for clip in clips if clip not in own]
        if own and rest:
            clips, held_out = own, [clip for clip in rest if clip.split != "test"] or rest
        elif len(clips) > 1:
            kept = len(clips) - max(1, round(HELD_OUT * len(clips)))
            clips = sorted(clips, key=lambda clip: not clip.simulated)
            clips, held_out = clips[:kept], clips[kept:]
        else:
            return _divide_in_time(clips[0])
    if len({clip.simulated for clip in held_out}) > 1:
        raise TouchlineError("Simulated and real clips cannot share a score. Choose one sort to check on.")
    checked = {fingerprint(clip.video.path) for clip in held_out}
    if twice := next((clip for clip in clips if fingerprint(clip.video.path) in checked), None):
        raise TouchlineError(f"The footage of {twice.name} would be both trained and checked on. Choose it only once.")
    return list(clips), list(held_out)


def shares(clips: Sequence[Labelled], frames: int) -> list[tuple[Labelled, int]]:
    """About `frames` frames, shared equally. With more clips than that, evenly spaced clips get one each."""
    return [(clip, max(1, frames // len(clips))) for clip in clips[:: -(-len(clips) // frames)]]


def _divide_in_time(clip: Labelled) -> tuple[list[Labelled], list[Labelled]]:
    frames = clip.frames
    boundary = int(frames[int((1 - HELD_OUT) * len(frames))])
    gap = min(round(GAP_SECONDS * float(clip.video.fps)), (boundary - int(frames[0])) // 4)
    if gap < 1:
        raise TouchlineError(f"{clip.name} has too few labelled frames to keep some apart for checking.")
    return [clip.part(int(frames[0]), boundary - gap)], [clip.part(boundary, int(frames[-1]) + 1)]
