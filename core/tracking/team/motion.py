"""How people move, in body sizes and seconds, and how well one piece of track leads into another.

Velocity wanders about zero (an Ornstein-Uhlenbeck process), so a short gap is crossed in a straight line and a long
one by a random walk. Its spread along each image axis is measured on the clip, which accounts for the view.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings

_MEMORY = 1.5  # seconds for which a velocity lasts
_END_SECONDS = 0.8
_STRIDE_SECONDS = 0.4
_SLOWEST = np.array([1.0, 0.35])
_STEADIEST = 0.03
_TAIL = 8.0  # degrees of freedom
_SPEED_LIMIT = 5.0  # times the spread of speeds: about 10 m/s


class State(NamedTuple):
    """Place and velocity with their covariance, a column for each image axis. Places are relative to a detection."""

    place: np.ndarray
    velocity: np.ndarray
    place_variance: np.ndarray
    covariance: np.ndarray
    velocity_variance: np.ndarray

    def take(self, rows: np.ndarray) -> "State":
        return State(*(part[rows] for part in self))


@dataclass(frozen=True)
class Motion:
    speed: np.ndarray
    """The spread of velocities along x and y."""
    jitter: np.ndarray
    """The spread of a clear box's centre about the person's true path."""

    @classmethod
    def learn(cls, seen: Sightings, pieces: Pieces) -> Self:
        lag = max(1, round(_STRIDE_SECONDS / seen.interval / 2))
        entries = np.flatnonzero(pieces.owner[: -2 * lag] == pieces.owner[2 * lag :])
        if len(entries) < 20:
            return cls(np.full(2, 1.5), np.full(2, 0.06))
        before, middle, after = (pieces.rows[entries + step * lag] for step in range(3))
        behind, ahead = seen.offset(before, middle), -seen.offset(after, middle)
        velocity = (behind + ahead) / (seen.time[after] - seen.time[before])[:, None]
        # The faster half, so that spectators and false boxes do not count.
        pace = np.linalg.norm(velocity, axis=1)
        moving = (pace >= np.median(pace)) & (pace <= np.quantile(pace, 0.99))
        speed = np.sqrt((velocity[moving] ** 2).mean(axis=0))
        jitter = np.sqrt(((ahead - behind)[moving] ** 2).mean(axis=0) / 6)
        return cls(np.maximum(speed, _SLOWEST), np.maximum(jitter, _STEADIEST))

    def ends(self, seen: Sightings, pieces: Pieces, forwards: bool) -> State:
        """Each piece's state at its last detection, or with time reversed at its first, by a Kalman filter."""
        end = pieces.last if forwards else pieces.first
        zero = np.zeros((len(pieces), 2))
        vague = 1 if forwards else 9
        state = State(zero.copy(), zero.copy(), zero + 1e4, zero.copy(), zero + vague * self.speed**2)
        clock = np.full(len(pieces), np.nan)
        # Errors last for some frames, so a higher frame rate tells little more.
        noise = self.jitter**2 * max(1.0, 0.12 / seen.interval)
        for back in range(max(2, round(_END_SECONDS / seen.interval)), -1, -1):
            active = np.flatnonzero(pieces.sizes > back)
            rows = pieces.rows[pieces.bounds[active + 1] - 1 - back if forwards else pieces.bounds[active] + back]
            now = self.advance(state.take(active), np.nan_to_num(np.abs(seen.time[rows] - clock[active])))
            now = _observe(now, -seen.offset(rows, end[active]), noise / np.sqrt(seen.clarity[rows, None]))
            for whole, part in zip(state, now, strict=True):
                whole[active] = part
            clock[active] = seen.time[rows]
        return state

    def advance(self, state: State, seconds: np.ndarray) -> State:
        seconds = seconds[:, None]
        kept = np.exp(-seconds / _MEMORY)
        reach, power = _MEMORY * (1 - kept), self.speed**2
        wander = power * _MEMORY * (2 * seconds - reach * (3 - kept))
        return State(
            state.place + reach * state.velocity,
            kept * state.velocity,
            state.place_variance + 2 * reach * state.covariance + reach**2 * state.velocity_variance + wander,
            kept * (state.covariance + reach * state.velocity_variance) + power * reach * (1 - kept),
            kept**2 * state.velocity_variance + power * (1 - kept**2),
        )

    def reachable(self, offset: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """Whether a person could cover `offset` in the time."""
        return np.linalg.norm(offset, axis=1) < 1.0 + _SPEED_LIMIT * self.speed.max() * seconds

    def fit(self, end: State, start: State, offset: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """The log density of `start`, `offset` away and `seconds` later, over that of a stranger's velocity."""
        led = self.advance(end, seconds)
        miss, turn = offset + start.place - led.place, -start.velocity - led.velocity
        a = led.place_variance + start.place_variance
        b = led.covariance - start.covariance
        c = led.velocity_variance + start.velocity_variance
        volume = a * c - b**2
        distance = ((c * miss**2 - 2 * b * miss * turn + a * turn**2) / volume).sum(axis=1)
        stranger = self.speed**2 + start.velocity_variance
        same = -0.5 * np.log(volume).sum(axis=1) - (_TAIL + 4) / 2 * np.log1p(distance / _TAIL)
        unusual = (start.velocity**2 / stranger).sum(axis=1)
        other = -0.5 * np.log(stranger).sum(axis=1) - (_TAIL + 2) / 2 * np.log1p(unusual / _TAIL)
        return same - other - np.log(2 * np.pi)


def _observe(state: State, place: np.ndarray, noise: np.ndarray) -> State:
    total = state.place_variance + noise
    surprise = (place - state.place) / total
    return State(
        state.place + state.place_variance * surprise,
        state.velocity + state.covariance * surprise,
        state.place_variance * noise / total,
        state.covariance * noise / total,
        state.velocity_variance - state.covariance**2 / total,
    )
