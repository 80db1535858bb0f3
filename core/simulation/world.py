"""The bodies on the pitch and the record of where they were. What they decide to do is the game's business."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from touchline.core.domain.actions import Action
from touchline.core.domain.pitch import Pitch
from touchline.core.simulation.ball import STEP, Ball, Physics
from touchline.core.simulation.formations import Formation

STEPS_PER_TICK = 5
TICK = STEP * STEPS_PER_TICK
"""Seconds between two moves of the people."""
_TICKS_PER_LOOK = 4
_ELBOW_ROOM = 1.1
_MAX_ACCELERATION = 5.5


@dataclass
class Event:
    tick: int
    action: Action
    player: int | None
    place: complex


class World:
    """People are indexed team 0, team 1, then referees. A subclass gives the shape and plays the game."""

    def __init__(
        self, pitch: Pitch, formations: Sequence[Formation], referees: int, physics: Physics, seed: int
    ) -> None:
        self.pitch, self.formations, self.physics = pitch, formations, physics
        self.chance, self.noise = random.Random(seed), np.random.default_rng(seed)
        self.size = pitch.sport.team_size
        self.half_length, self.half_width = pitch.length / 2, pitch.width / 2
        count = 2 * self.size + referees
        self.places, self.velocities = np.zeros(count, complex), np.zeros(count, complex)
        self.top_speed = self.noise.uniform(7.0, 8.6, count)
        self.urgency = 1.0
        """Scales the pace at which people make for their place in the shape."""
        self.ball, self.attacking, self.live = Ball(0j), 0, True
        self.focus = 0j
        """Where everybody expects the ball to be played next."""
        self.events: list[Event] = []
        self.people_record: list[np.ndarray] = []
        self.ball_record: list[tuple[complex, float]] = []
        self.live_record: list[bool] = []
        self._drift, self._wander = np.zeros(count, complex), np.zeros(count, complex)
        self._pace = np.zeros(count, complex)

    def shape(self) -> np.ndarray:
        """Where everybody would like to be."""
        raise NotImplementedError

    def play_on(self) -> None:
        """Play until the ball next changes hands or feet."""
        raise NotImplementedError

    @property
    def tick(self) -> int:
        return len(self.people_record)

    def team_of(self, player: int) -> int:
        return player // self.size

    def members(self, team: int) -> slice:
        return slice(team * self.size, (team + 1) * self.size)

    def forwards(self, team: int) -> int:
        """The sign of x at the goal that the team attacks."""
        return 1 - 2 * team

    def place_of(self, player: int) -> complex:
        return self.places.item(player)

    def nearest(self, team: int, place: complex) -> int:
        """The team's nearest player, its goalkeeper aside."""
        first = team * self.size + self.pitch.sport.has_goalkeepers
        return first + int(np.abs(self.places[first : (team + 1) * self.size] - place).argmin())

    def inside(self, place: complex, margin: float) -> complex:
        """The nearest place that is at least `margin` inside the lines."""
        x, y = self.half_length - margin, self.half_width - margin
        return complex(min(max(place.real, -x), x), min(max(place.imag, -y), y))

    def scatter(self, spread: float) -> complex:
        return complex(self.chance.gauss(0, spread), self.chance.gauss(0, spread))

    def happens(self, probability: float) -> bool:
        return self.chance.random() < probability

    def note(self, action: Action, player: int | None) -> Event:
        self.events.append(Event(self.tick - 1, action, player, self.ball.place))
        return self.events[-1]

    def wander(self) -> np.ndarray:
        """Each person's own smooth departure from the shape, with a spread of about 1."""
        self._drift += 0.35 * (self.noise.standard_normal(2 * len(self.places)).view(complex) * 4.6 - self._drift)
        self._wander += 0.1 * (self._drift - self._wander)
        return self._wander

    def run_to(self, player: int, place: complex, seconds: float, limit: float = 9.0) -> complex:
        """The velocity that brings a player to a place on time."""
        needed = (place - self.place_of(player)) / max(seconds, TICK)
        return needed * min(1.0, min(limit, self.top_speed.item(player)) / (abs(needed) + 1e-9))

    def advance(self, ball_path: Sequence[Ball], runs: dict[int, complex]) -> None:
        """One tick: the ball follows its path, those in `runs` strive for a velocity, and the rest keep the shape."""
        if self.tick % _TICKS_PER_LOOK == 0:
            self._pace = self._pace_towards(self.shape())
        push = (self._pace - self.velocities) * (TICK / 0.7)
        for player, velocity in runs.items():
            push[player] = (velocity - self.velocities.item(player)) * (TICK / 0.16)
        self.velocities = self.velocities + push / np.maximum(1.0, np.abs(push) / (_MAX_ACCELERATION * TICK))
        self.places = self.places + self.velocities * TICK
        self.ball = ball_path[-1]
        self.people_record.append(self.places)
        self.ball_record += [state[:2] for state in ball_path]
        self.live_record.append(self.live)

    def glide(self, place: complex, z: float) -> list[Ball]:
        """A tick's path for a ball that is carried or placed."""
        start, step, rise = self.ball, place - self.ball.place, z - self.ball.z
        shares = [(index + 1) / STEPS_PER_TICK for index in range(STEPS_PER_TICK)]
        return [Ball(start.place + step * share, start.z + rise * share, step / TICK) for share in shares]

    def _pace_towards(self, targets: np.ndarray) -> np.ndarray:
        """People stroll to a place that is near and run to one that is far, and keep out of each other's way."""
        offsets = targets - self.places
        distances = np.abs(offsets) + 1e-9
        speeds = np.minimum(distances * self.urgency * 0.35, self.top_speed * min(0.85, 0.8 * self.urgency))
        ahead = self.places + 0.4 * self.velocities
        gaps = ahead[:, None] - ahead
        apart = np.abs(gaps) + 1e-9
        return offsets * (speeds / distances) + 2.5 * (gaps * np.maximum(0, _ELBOW_ROOM / apart - 1)).sum(axis=1)
