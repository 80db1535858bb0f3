"""Training examples: random moments of play, varied and damaged the ways that real tracks are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from touchline.core.domain.errors import TouchlineError
from touchline.core.forecasting.networks import KNOTS
from touchline.core.forecasting.windows import BALL, MAX_ABSENCE, NO_TEAM, OBSERVED, PREDICTED, RATE, Observed, Play

_STRETCH = 1_000
_MAX_NODES = 28
_TEMPO = 0.2
_MARGIN = int(PREDICTED * np.exp(_TEMPO)) + 2
_LEAST_PAST, _LEAST_FUTURE = 45, 90
_TOP_SPEED = 11.0
_SEAMLESS_METRES = 0.5
_STEPS = np.concatenate([np.arange(1 - OBSERVED, 1), KNOTS])


class Examples:
    """All the plays on one timeline, in stretches that are short enough to have a fixed cast."""

    def __init__(self, plays: Sequence[Play], seed: int = 0) -> None:
        self._random, self._pitch = np.random.default_rng(seed), plays[0].pitch
        stretches = [stretch for play in _joined(plays) for stretch in _stretches(play)]
        nodes = max((len(sides) for _, sides in stretches), default=0)
        starts = np.cumsum([_MARGIN, *(paths.shape[1] + _MARGIN for paths, _ in stretches)])
        self._timeline = np.full((starts[-1], nodes, 2), np.nan, np.float32)
        self._sides = np.full((len(stretches), nodes), NO_TEAM)
        self._starts = starts[:-1]
        usable = np.zeros(starts[-1], bool)
        for index, (start, (paths, sides)) in enumerate(zip(self._starts, stretches, strict=True)):
            stop = start + paths.shape[1]
            self._timeline[start:stop, : len(sides)] = paths.transpose(1, 0, 2)
            self._sides[index, : len(sides)] = sides
            usable[start + _LEAST_PAST : stop - _LEAST_FUTURE] = True
        self._presents = np.flatnonzero(usable & np.isfinite(self._timeline[..., 0]).any(axis=1))
        if not len(self._presents):
            raise TouchlineError("These clips are too short to learn from: a forecaster needs 8 s of positions.")

    def __len__(self) -> int:
        """How many different presents there are."""
        return len(self._presents)

    def draw(self, count: int) -> tuple[Observed, np.ndarray]:
        """What was observed, and the true positions at the knots: NaN where unknown or after an impossible jump."""
        random = self._random
        presents = random.choice(self._presents, count)
        tempo = np.exp(random.uniform(-_TEMPO, _TEMPO, count) * self._some(count, 0.6))
        times = presents[:, None] + tempo[:, None] * _STEPS
        start, end = (self._timeline[rounded(times).astype(int)] for rounded in (np.floor, np.ceil))
        # As complex numbers, a turn and a stretch are one product.
        paths = (start + (end - start) * (times % 1).astype(np.float32)[..., None, None]).view(np.complex64)[..., 0]
        paths = (
            paths
            * np.exp(random.normal(0, 0.06, count) + 1j * random.normal(0, 0.07, count)).astype(np.complex64)[
                :, None, None
            ]
        )
        paths += (random.normal(0, 0.025 * self._pitch.length, (count, 2)) * (1, 0.5) @ (1, 1j)).astype(np.complex64)[
            :, None, None
        ]
        paths = np.where(self._some(count, 0.5)[:, None, None], paths.conj(), paths)
        paths *= random.choice(np.array([-1, 1], np.float32), count)[:, None, None]
        paths = np.ascontiguousarray(paths.transpose(0, 2, 1))[..., None].view(np.float32)

        sides = self._sides[np.searchsorted(self._starts, presents, side="right") - 1]
        past, future = paths[:, :, :OBSERVED].copy(), paths[:, :, OBSERVED:]
        strides = np.linalg.norm(np.diff(paths[:, :, OBSERVED - 1 :], axis=2), axis=-1)
        jumps = (strides > 0.3 + _TOP_SPEED * np.diff(KNOTS, prepend=0) / RATE) & (sides != BALL)[..., None]
        future[np.logical_or.accumulate(jumps, axis=-1)] = np.nan
        self._damage(past, sides)
        return Observed(past, sides, self._pitch), future

    def _damage(self, past: np.ndarray, sides: np.ndarray) -> None:
        random, (count, nodes) = self._random, sides.shape
        steps = np.arange(OBSERVED)
        for window in np.flatnonzero(self._some(count, 0.12)):
            past[window] += random.uniform(0.01, 0.12) * random.standard_normal(past.shape[1:], np.float32)
        past[self._some(count, 0.15)[:, None] & (sides == BALL)] = np.nan
        past[random.random((count, nodes)) < (random.uniform(0, 0.7, count) * self._some(count, 0.25))[:, None]] = (
            np.nan
        )
        for window in np.flatnonzero(self._some(count, 0.15)):
            ends = random.integers(0, OBSERVED + MAX_ABSENCE, (nodes, 1))
            lengths = random.exponential(20, (nodes, 1)) * self._some(nodes, 0.6)[:, None]
            born = random.integers(0, OBSERVED - 2, (nodes, 1)) * self._some(nodes, 0.2)[:, None]
            past[window][((steps < ends) & (steps >= ends - lengths)) | (steps < born)] = np.nan
        sides[self._some(count, 0.06)[:, None] & (sides != BALL)] = NO_TEAM

    def _some(self, count: int, share: float) -> np.ndarray:
        return self._random.random(count) < share


def _joined(plays: Sequence[Play]) -> list[Play]:
    """Clips that were cut from one recording are put together again, which adds the windows across the cuts."""
    runs = [[plays[0]]]
    for play in plays[1:]:
        before = runs[-1][-1]
        end, start = (
            each.between(frame, frame + 1) for each, frame in ((before, before.frames[-1]), (play, play.frames[0]))
        )
        same_cast = before.fps == play.fps and np.array_equal(end.tracks, start.tracks)
        if same_cast and np.median(np.linalg.norm(end.places - start.places, axis=1)) < _SEAMLESS_METRES:
            runs[-1].append(replace(play, frames=play.frames - play.frames[0] + before.frames[-1] + 1))
        else:
            runs.append([play])
    joined = []
    for run in runs:
        columns = zip(*((play.frames, play.tracks, play.sides, play.places) for play in run), strict=True)
        frames, tracks, sides, places = map(np.concatenate, columns)
        joined.append(Play(frames, tracks, sides, places, run[0].fps, run[0].pitch))
    return joined


def _stretches(play: Play) -> list[tuple[np.ndarray, np.ndarray]]:
    if not len(play.frames):
        return []
    times = np.arange(play.frames[0], play.frames[-1] + 1e-6, play.step)
    stretches = []
    for start in range(0, max(1, len(times) - _LEAST_PAST - _LEAST_FUTURE), _STRETCH - OBSERVED - PREDICTED):
        part = times[start : start + _STRETCH]
        tracks, sides = play.cast(part[0], part[-1], _MAX_NODES)
        if len(tracks):
            stretches.append((play.resample(tracks, part), sides))
    return stretches
