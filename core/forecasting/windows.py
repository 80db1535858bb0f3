"""Cutting tracks into what a forecaster may see and what it must predict, at 30 steps a second."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from touchline.core.domain.clip import Period
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import NO_TRACK, Tracks

RATE = 30
OBSERVED = 96
PREDICTED = 144
STRIDE = 12
MAX_ABSENCE = 15
"""Steps for which someone may be out of sight and still be forecast."""
MAX_NODES = 64
NO_TEAM, BALL = -1, 2


@dataclass(frozen=True, eq=False)
class Observed:
    """All that a forecaster is given: moments of play on one pitch, each with the same number of node slots."""

    past: np.ndarray
    """Metres, as (windows, nodes, 96, 2), ending at the present. NaN where unseen, and throughout an empty slot."""
    sides: np.ndarray
    """(windows, nodes): team 0 or 1, `NO_TEAM` or `BALL`."""
    pitch: Pitch

    @property
    def present(self) -> np.ndarray:
        """The nodes that are forecast."""
        return np.isfinite(self.past[:, :, -MAX_ABSENCE - 1 :, 0]).any(axis=-1)


@dataclass(frozen=True, eq=False)
class Windows:
    observed: Observed
    future: np.ndarray
    """What really happened, as (windows, nodes, 144, 2). NaN where unseen."""
    frames: np.ndarray
    """Each window's present, as a frame of its clip."""
    tracks: np.ndarray
    """(windows, nodes), `NO_TRACK` in an empty slot."""

    def scored(self, throughout: bool = True) -> np.ndarray:
        """The players that count: seen throughout, as the benchmark wants, or else at the present and the end."""
        past, future = self.observed.past, self.future
        parts = (past, future) if throughout else (past[:, :, -2:], future[:, :, [0, -1]])
        whole = [np.isfinite(part[..., 0]).all(axis=-1) for part in parts]
        return whole[0] & whole[1] & (self.observed.sides != BALL)


@dataclass(frozen=True, eq=False)
class Play:
    """The positions that were really observed in a clip. Filled rows are left out: they were made from the future."""

    frames: np.ndarray
    tracks: np.ndarray
    sides: np.ndarray
    places: np.ndarray
    fps: float
    pitch: Pitch

    @classmethod
    def of(cls, tracks: Tracks, fps: float, pitch: Pitch) -> Self:
        side = pl.when(pl.col("kind") == Kind.BALL).then(BALL).otherwise(pl.col("team").fill_null(NO_TEAM))
        table = (
            tracks.table.lazy()
            .filter(~pl.col("filled"), pl.col("kind") != Kind.REFEREE, pl.col("track") != NO_TRACK)
            .filter(pl.col("x").is_finite(), pl.col("y").is_finite())
            .select("frame", "track", side.alias("side"), "x", "y")
            .collect()
        )
        frames, ids, sides = (table[name].to_numpy() for name in ("frame", "track", "side"))
        return cls(frames, ids, sides, table.select("x", "y").to_numpy(order="c"), fps, pitch)

    @property
    def step(self) -> float:
        """Frames of the clip in one step. The benchmark counts 29.97 frames a second as 30."""
        return frames_per_step(self.fps)

    def between(self, start: int, stop: int) -> Self:
        rows = self._rows(start, stop - 1)
        return type(self)(
            self.frames[rows], self.tracks[rows], self.sides[rows], self.places[rows], self.fps, self.pitch
        )

    def moments(self, periods: Sequence[Period] = ()) -> np.ndarray:
        """The benchmark's presents: one every 12 steps, wherever a whole window fits in the play or in a period."""
        if periods:
            return np.concatenate([self.between(period.start, period.stop).moments() for period in periods])
        if not len(self.frames):
            return np.empty(0, int)
        first = int(self.frames[0]) + math.ceil((OBSERVED - 1) * self.step)
        last = int(self.frames[-1]) - math.ceil(PREDICTED * self.step)
        return np.arange(first, last + 1, max(1, round(STRIDE * self.step)))

    def windows(self, frames: Sequence[int] | np.ndarray) -> Windows:
        casts = [self.cast(frame - MAX_ABSENCE * self.step, frame) for frame in frames]
        shape = len(frames), max([1, *(len(tracks) for tracks, _ in casts)])
        past, future = (np.full((*shape, steps, 2), np.nan, np.float32) for steps in (OBSERVED, PREDICTED))
        all_tracks, all_sides = np.full(shape, NO_TRACK), np.full(shape, NO_TEAM)
        before, after = np.arange(1 - OBSERVED, 1) * self.step, np.arange(1, PREDICTED + 1) * self.step
        for row, (frame, (tracks, sides)) in enumerate(zip(frames, casts, strict=True)):
            slots = row, slice(len(tracks))
            all_tracks[slots], all_sides[slots] = tracks, sides
            past[slots], future[slots] = self.resample(tracks, frame + before), self.resample(tracks, frame + after)
        return Windows(Observed(past, all_sides, self.pitch), future, np.asarray(frames), all_tracks)

    def batches(self, frames: np.ndarray, size: int = 32) -> Iterator[Windows]:
        for start in range(0, len(frames), size):
            yield self.windows(frames[start : start + size])

    def cast(self, first: float, last: float, limit: int = MAX_NODES) -> tuple[np.ndarray, np.ndarray]:
        """The tracks seen between two frames, in order, with their latest sides. Past `limit`, the most seen."""
        rows = self._rows(math.ceil(first), math.floor(last))
        tracks, latest, counts = np.unique(self.tracks[rows][::-1], return_index=True, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:limit])
        return tracks[kept], self.sides[rows][::-1][latest[kept]]

    def resample(self, tracks: np.ndarray, times: np.ndarray) -> np.ndarray:
        """(tracks, times, 2) at rising, fractional frames. No frame after the last time's ceiling is read."""
        times = times.round(6)
        earlier, later = np.floor(times).astype(int), np.ceil(times).astype(int)
        dense = np.full((len(tracks), later[-1] - earlier[0] + 1, 2), np.nan, np.float32)
        if len(tracks):
            rows = self._rows(earlier[0], later[-1])
            slots = np.minimum(np.searchsorted(tracks, self.tracks[rows]), len(tracks) - 1)
            wanted = tracks[slots] == self.tracks[rows]
            dense[slots[wanted], self.frames[rows][wanted] - earlier[0]] = self.places[rows][wanted]
        start, end = dense[:, earlier - earlier[0]], dense[:, later - earlier[0]]
        return start + (end - start) * (times - earlier).astype(np.float32)[:, None]

    def _rows(self, first: int, last: int) -> slice:
        return slice(*np.searchsorted(self.frames, np.array([first, last + 1], self.frames.dtype)))


def frames_per_step(fps: float) -> float:
    return 1.0 if abs(fps / RATE - 1) < 0.005 else fps / RATE


def bridge(past: np.ndarray) -> np.ndarray:
    """Fill gaps from the past alone: hold the first sighting, join the inner gaps, and run on after the last.

    A node that was never seen stays NaN.
    """
    seen = np.isfinite(past[..., 0])
    gappy = seen.any(axis=-1) & ~seen.all(axis=-1)
    if not gappy.any():
        return past
    paths, seen = past[gappy], seen[gappy]
    steps, rows = np.arange(OBSERVED), np.arange(len(paths))[:, None]
    before = np.maximum.accumulate(np.where(seen, steps, -1), axis=1)
    after = np.minimum.accumulate(np.where(seen, steps, OBSERVED)[:, ::-1], axis=1)[:, ::-1]
    first, last = after[:, :1], before[:, -1:]
    run_up = after[rows, np.maximum(last - 6, 0)]
    start = np.where(steps > last, run_up, np.maximum(before, first))
    end = np.minimum(after, last)
    share = ((steps - start) / np.maximum(end - start, 1)).astype(np.float32)
    bridged = past.copy()
    bridged[gappy] = paths[rows, start] + (paths[rows, end] - paths[rows, start]) * share[..., None]
    return bridged
