"""How two soccer teams and the officials stand, given the ball."""

import random
from dataclasses import dataclass
from typing import Self

import numpy as np

from touchline.core.domain.pitch import Pitch
from touchline.core.simulation.ball import Ball, Physics, towards
from touchline.core.simulation.formations import SOCCER_FORMATIONS, soccer_formation
from touchline.core.simulation.world import World


@dataclass(frozen=True)
class Style:
    """What differs from match to match, so that a model trained on many does not learn one way of playing."""

    formations: tuple[str, str]
    physics: Physics
    block_length: float
    block_width: float
    pressing: float
    directness: float
    """The appetite for long and lofted balls."""
    patience: float
    """Scales the time on the ball."""
    power: float

    @classmethod
    def drawn(cls, seed: int) -> Self:
        chance = random.Random(f"style {seed}")
        between = chance.uniform
        return cls(
            formations=(chance.choice(SOCCER_FORMATIONS), chance.choice(SOCCER_FORMATIONS)),
            physics=Physics(between(0.012, 0.028), between(0.7, 1.6), between(0.5, 0.7), between(0.62, 0.85)),
            block_length=between(0.115, 0.165),
            block_width=between(0.35, 0.44),
            pressing=between(0.6, 1.3),
            directness=between(0.6, 1.6),
            patience=between(0.7, 1.3),
            power=between(0.85, 1.12),
        )


class SoccerWorld(World):
    """Each team is a block that slides with the ball: stretched when it attacks, compact when it defends."""

    def __init__(self, pitch: Pitch, seed: int) -> None:
        self.style = Style.drawn(seed)
        formations = [soccer_formation(name) for name in self.style.formations]
        super().__init__(pitch, formations, 3, self.style.physics, seed)
        self.keep_clear = 0.0
        """How far from the ball the defenders must stand at a restart."""
        self.kicking_off = False
        self.places = self.shape()
        self.ball = Ball(self.place_of(6))

    def goal(self, team: int) -> complex:
        """The middle of the goal that the team attacks."""
        return complex(self.forwards(team) * self.half_length)

    def keeper(self, team: int) -> int:
        return team * self.size

    def in_box(self, place: complex, team: int) -> bool:
        """In the penalty area that the team attacks."""
        return self.forwards(team) * place.real > self.half_length - 16.5 and abs(place.imag) < 20.16

    def shape(self) -> np.ndarray:
        focus = self.inside(self.focus, 0)
        targets = np.concatenate([self._block(0, focus), self._block(1, focus), np.zeros(3)])
        targets += self.wander() * (3.0 if self.live else 4.5)
        if not self.kicking_off:
            self._mark(targets[self.members(1 - self.attacking)][1:])
            to_ball = focus - targets
            targets += to_ball * (0.25 * np.exp(-np.abs(to_ball) / 20))
        if self.keep_clear:
            defenders = targets[self.members(1 - self.attacking)]
            away = defenders - focus
            defenders += away * np.maximum(0, self.keep_clear / (np.abs(away) + 1e-9) - 1)
        targets.real = targets.real.clip(2 - self.half_length, self.half_length - 2)
        targets.imag = targets.imag.clip(1 - self.half_width, self.half_width - 1)
        for team in (0, 1):
            own = self.goal(1 - team)
            targets[self.keeper(team)] = own + towards(focus - own) * min(22, 0.8 + 0.004 * abs(focus - own) ** 2)
        last_lines = self.places[1:11].real.min(), self.places[12:22].real.max()
        targets[-3] = 0.8 * focus - 7 * self.forwards(self.attacking) - 9j * np.tanh(focus.imag / 4 + 1)
        targets[-2] = complex(min(0, last_lines[0]), self.half_width + 1)
        targets[-1] = complex(max(0, last_lines[1]), -self.half_width - 1)
        return targets

    def _block(self, team: int, focus: complex) -> np.ndarray:
        sign, slots, attacks = self.forwards(team), self.formations[team].slots, team == self.attacking
        ball = sign * focus
        depth = self.style.block_length * self.pitch.length * (1.1 if attacks else 0.85)
        width = self.style.block_width * self.pitch.width * (1.1 if attacks else 0.8)
        centre = 0.7 * ball.real + (5 if attacks else -5) - (21 if self.kicking_off else 0)
        x = centre + depth * slots.real
        # Near either goal, attackers and defenders alike close in on it.
        funnel = 1 - (0.35 if attacks else 0.55) * np.clip((np.abs(x) / self.half_length - 0.5) * 3, 0, 1)
        return sign * (x + 1j * funnel * (width * slots.imag + ball.imag * (0.22 if attacks else 0.33)))

    def _mark(self, defenders: np.ndarray) -> None:
        """Draw each defender to the goal side of the attacker nearest to their zone."""
        attackers = (self.places + self.velocities)[self.members(self.attacking)][1:]
        offsets = attackers + 1.2 * self.forwards(self.attacking) - defenders[:, None]
        nearest = offsets[np.arange(len(defenders)), np.abs(offsets).argmin(axis=1)]
        defenders += nearest * (0.5 * np.exp(-np.abs(nearest) / 14))
