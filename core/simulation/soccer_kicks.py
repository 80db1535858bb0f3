"""What a soccer player does with the ball. Lengths and speeds follow Metrica's sample matches."""

import cmath
import math

import numpy as np

from touchline.core.domain.actions import Action
from touchline.core.simulation.ball import GRAVITY, Ball, towards
from touchline.core.simulation.soccer_shape import SoccerWorld

LOFTED_APEX = 2.0


class Kicks(SoccerWorld):
    """Each kick sets the ball off, and says who it is meant for."""

    receiver: int | None = None

    def choose_receiver(self, player: int, length: float, spread: float = 0.5) -> int:
        """A team-mate about `length` away; one who is free and further forward is likelier."""
        team = self.team_of(player)
        mates, rivals = self.places[self.members(team)], self.places[self.members(1 - team)]
        offsets = mates - self.ball.place
        distances = np.abs(offsets) + 1e-6
        room = np.abs((mates - 0.4 * offsets)[:, None] - rivals).min(axis=1)
        appeal = -0.5 * (np.log(distances / length) / spread) ** 2 + 0.35 * np.minimum(room, 6)
        appeal += (0.7 + length / 40) * self.forwards(team) * offsets.real / distances
        appeal += 0.02 * np.abs(mates.imag)
        appeal[0] -= 1.0
        appeal[player % self.size] = -np.inf
        return team * self.size + int((appeal + self.noise.gumbel(size=self.size)).argmax())

    def pass_low(self, player: int) -> Action:
        self.receiver = self.choose_receiver(player, 14)
        distance = abs(self.place_of(self.receiver) - self.ball.place)
        speed = min(27, (7.5 + 0.42 * min(distance, 30)) * self.style.power * self.chance.lognormvariate(0, 0.17))
        target = self._ahead_of(self.receiver, distance / speed, 0.06 * distance)
        climb = self.chance.uniform(1.5, 5) if self.happens(0.14) else self.chance.uniform(0, 1.4)
        self.ball = Ball(self.ball.place, self.ball.z, speed * towards(target - self.ball.place), climb)
        return self._pass_by_height()

    def pass_high(self, player: int, length: float | None = None) -> Action:
        self.receiver = self.choose_receiver(player, length or self.chance.uniform(18, 45), 0.35)
        distance = min(60, abs(self.place_of(self.receiver) - self.ball.place))
        apex = min(16, max(2.1, (1 + 0.14 * distance) * self.chance.lognormvariate(0, 0.4)))
        target = self._ahead_of(self.receiver, 1.2, 0.09 * distance)
        self._loft(target, apex, self.chance.uniform(0, 2))
        return self._pass_by_height()

    def cross(self, player: int) -> Action:
        team = self.team_of(player)
        target = self.goal(team) - self.forwards(team) * self.chance.uniform(4, 13) + 1j * self.chance.gauss(0, 5)
        self.receiver = self.nearest(team, target)
        if self.happens(0.25) and self.live:
            velocity = self.chance.uniform(14, 24) * towards(target - self.ball.place)
            self.ball = Ball(self.ball.place, self.ball.z, velocity, self.chance.uniform(0, 3.5))
        else:
            self._loft(target, self.chance.uniform(2.4, 7.5), self.chance.uniform(1, 2.2))
        return Action.CROSS

    def shoot(self, player: int, headed: bool = False) -> Action:
        goal = self.goal(self.team_of(player))
        distance = abs(goal - self.ball.place)
        target = goal + 1j * (self.chance.uniform(-3.3, 3.3) + self.chance.gauss(0, 0.17 * distance))
        speed = self.chance.uniform(8, 15) if headed else min(30, self.chance.uniform(12, 22) + 0.25 * distance)
        height = abs(self.chance.gauss(0.6, 0.6 + 0.06 * distance))
        self.ball, self.receiver = self.physics.thrown(self.ball, target, max(distance, 2) / speed, height), None
        return Action.SHOT

    def head(self, player: int) -> Action:
        team = self.team_of(player)
        if abs(self.goal(team) - self.ball.place) < 15 and self.happens(0.7):
            return self.shoot(player, headed=True)
        if self.in_box(self.ball.place, 1 - team) or self.happens(0.25):
            self.receiver, direction = None, self.forwards(team) * cmath.rect(1, self.chance.gauss(0, 1.0))
        else:
            self.receiver = self.choose_receiver(player, 10)
            direction = towards(self.place_of(self.receiver) + self.scatter(3) - self.ball.place)
        speed = self.chance.uniform(3.5, 10) + 0.15 * abs(self.ball.velocity)
        self.ball = Ball(self.ball.place, self.ball.z, speed * direction, self.chance.gauss(3.5, 3))
        return Action.HEADER

    def throw(self, player: int) -> Action:
        self.receiver = self.choose_receiver(player, 12)
        offset = self.inside(self._ahead_of(self.receiver, 0.6, 1.0), 1.5) - self.ball.place
        distance = min(abs(offset), 28)
        seconds = max(0.5, distance / self.chance.uniform(6.5, 12), 0.065 * distance)
        target = self.ball.place + distance * towards(offset)
        self.ball = self.physics.thrown(self.ball, target, min(seconds, 2.0), self.chance.uniform(0, 1.9))
        return Action.THROW_IN

    def clear(self, player: int) -> None:
        """Anywhere but here."""
        direction = self.forwards(self.team_of(player)) * cmath.rect(1, self.chance.gauss(0, 0.9))
        self._loft(self.ball.place + self.chance.uniform(15, 45) * direction, self.chance.uniform(3, 13), 0)
        self.receiver = None

    def deflect(self, speed: float, direction: complex, spread: float) -> None:
        climb = self.chance.uniform(0, 0.6 * speed) if self.happens(0.35) else 0.0
        velocity = speed * towards(direction) * cmath.rect(1, self.chance.gauss(0, spread))
        self.ball, self.receiver = Ball(self.ball.place, self.ball.z, velocity, climb), None

    def _ahead_of(self, player: int, seconds: float, error: float) -> complex:
        ahead = self.inside(self.place_of(player) + min(seconds, 1.5) * self.velocities.item(player), 1.0)
        return ahead + self.scatter(error * (3 if self.happens(0.15) else 1))

    def _loft(self, target: complex, apex: float, height: float) -> None:
        offset = target - self.ball.place
        ball = self.physics.lofted(self.ball, self.ball.place + towards(offset) * min(abs(offset), 60), apex, height)
        curl = self.chance.gauss(0, 0.09)
        # The kick allows for its own curl.
        velocity = cmath.rect(min(abs(ball.velocity), 31), cmath.phase(ball.velocity) - curl * ball.climb / GRAVITY)
        self.ball = ball._replace(velocity=velocity, curl=curl)

    def _pass_by_height(self) -> Action:
        rise = max(self.ball.climb, 0) ** 2 / (2 * GRAVITY)
        drag = 1 + self.physics.drag * abs(self.ball.velocity) * math.sqrt(rise) * 0.3
        return Action.HIGH_PASS if self.ball.z + rise / drag >= LOFTED_APEX else Action.PASS
