"""Basketball and handball: the ball is carried, passed round a set defence, and shot."""

import math

import numpy as np

from touchline.core.domain.actions import Action
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.simulation.ball import Ball, Physics, towards
from touchline.core.simulation.formations import COURT_FORMATIONS
from touchline.core.simulation.world import STEPS_PER_TICK, TICK, World

_HANDS = 1.2
_RIM_HEIGHT, _RIM_DEPTH = 3.05, 1.575
_GOAL_AREA = 6.3


class CourtGame(World):
    def __init__(self, pitch: Pitch, seed: int) -> None:
        formation = COURT_FORMATIONS[pitch.sport]
        super().__init__(pitch, (formation, formation), 2, Physics(0.0, 0.6, 0.7, 0.85), seed)
        self.basketball = pitch.sport is Sport.BASKETBALL
        self.first_outfielder = int(not self.basketball)
        standard = Pitch.standard(pitch.sport)
        slots = formation.slots.real + 1j * formation.slots.imag * pitch.width / standard.width
        self.slots = [slots.copy(), slots.copy()]
        self.top_speed *= 0.78
        self.urgency, self.passes = 2.1, 0
        self.places = self.shape()
        self.holder = self.first_outfielder
        self.ball = Ball(self.place_of(self.holder), _HANDS)

    def goal(self, team: int) -> complex:
        """What the team aims at."""
        return complex(self.forwards(team) * (self.half_length - _RIM_DEPTH * self.basketball))

    def shape(self) -> np.ndarray:
        team, sign, goal = self.attacking, self.forwards(self.attacking), self.goal(self.attacking)
        attack = self.slots[team] + self.half_length
        attack.real = np.minimum(attack.real, sign * self.focus.real + 17 + self.slots[team].real)
        attack *= sign
        marked = 0.5 * (self.places + 0.5 * self.velocities)[self.members(team)] + 0.5 * attack
        to_goal = (goal - marked) / (np.abs(goal - marked) + 1e-9)
        if self.basketball:
            defence = marked + 1.1 * to_goal + 0.14 * (goal - marked) + 0.12 * (self.focus - marked)
        else:
            defence = goal - 7.4 * to_goal + 0.14 * (self.focus - marked)
        wander = self.wander()
        targets = np.empty_like(self.places)
        targets[self.members(team)] = attack + 1.1 * wander[self.members(team)]
        targets[self.members(1 - team)] = defence + 0.45 * wander[self.members(1 - team)]
        lead, trail = self.focus.real + 4 * sign, self.focus.real - 5 * sign
        targets[-2:] = complex(lead, -self.half_width), complex(trail, self.half_width)
        targets.real = targets.real.clip(0.7 - self.half_length, self.half_length - 0.7)
        targets.imag = targets.imag.clip(0.5 - self.half_width, self.half_width - 0.5)
        if not self.basketball:
            targets = np.array([self._outside_goal_areas(target) for target in targets.tolist()])
            for side in (0, 1):
                own = self.goal(1 - side)
                targets[side * self.size] = own + towards(self.focus - own) * (2.5 if side == team else 1.0)
        return targets

    def play_on(self) -> None:
        distance = abs(self.goal(self.attacking) - self.ball.place)
        in_range = distance < (9 if self.basketball else 13)
        if in_range and self.happens(0.1 * self.passes):
            self._carry(self.chance.uniform(0.5, 1.5), drive=True)
            self._shoot()
        else:
            self._cross_over()
            self._carry(self.chance.uniform(0.4, 1.5) if in_range else self.chance.uniform(1.0, 2.4), drive=False)
            self._pass()
            self.passes += in_range

    def _outside_goal_areas(self, place: complex) -> complex:
        mouth = complex(math.copysign(self.half_length, place.real), min(max(place.imag, -1.5), 1.5))
        return place if abs(place - mouth) > _GOAL_AREA else mouth + _GOAL_AREA * towards(place - mouth)

    def _cross_over(self) -> None:
        """Two neighbours change places, dragging their markers across each other."""
        if self.happens(0.6):
            slots = self.slots[self.attacking]
            one = self.chance.randrange(self.first_outfielder, self.size)
            other = int(np.abs(slots - slots[one]).argsort()[self.chance.choice((1, 2))])
            slots[[one, other]] = slots[[other, one]]

    def _carry(self, seconds: float, drive: bool) -> None:
        holder, goal = self.holder, self.goal(self.attacking)
        stand_off = (1.5 if self.basketball else 7.0) if drive else (7.0 if self.basketball else 10.0)
        aim = self.inside(goal + stand_off * towards(self.ball.place + self.scatter(2.5) - goal), 1.0)
        keeps_goal = not self.basketball and holder % self.size == 0
        pace = 0.3 if keeps_goal else self.chance.uniform(2.5, 4.8)
        ticks = round(seconds / TICK)
        bounces = round(seconds / 0.6) if self.basketball else int(seconds > 1.4 and not keeps_goal)
        for tick in range(1, ticks + 1):
            self.focus = self.ball.place
            hand = self.place_of(holder) + TICK * self.velocities.item(holder) + 0.35 * towards(goal - self.focus)
            z = _HANDS * abs(math.cos(math.pi * bounces * tick / ticks))
            self.advance(self.glide(self._within_a_tick(hand), z), {holder: self.run_to(holder, aim, 0.8, pace)})

    def _within_a_tick(self, place: complex) -> complex:
        offset = place - self.ball.place
        return self.ball.place + offset * min(1.0, 0.9 / (abs(offset) + 1e-9))

    def _pass(self) -> None:
        team = self.attacking
        mates = [team * self.size + index for index in range(self.first_outfielder, self.size)]
        mates = [mate for mate in mates if mate != self.holder]
        offsets = self.places[mates] - self.ball.place
        weights = np.exp(-np.abs(np.abs(offsets) - 6) / 2.5 + 0.12 * self.forwards(team) * offsets.real)
        receiver = self.chance.choices(mates, weights.tolist())[0]
        self.note(Action.PASS, self.holder)
        if self.happens(0.04):
            receiver = self.nearest(1 - team, self.place_of(receiver))
        seconds = max(0.4, abs(self.place_of(receiver) - self.ball.place) / self.chance.uniform(8, 13))
        self._send(self.inside(self.place_of(receiver) + seconds * self.velocities.item(receiver), 0.4), seconds, 1.3)
        self._collect(receiver)

    def _shoot(self) -> None:
        team, goal = self.attacking, self.goal(self.attacking)
        for z in (1.6, 2.0, 2.3):
            self.advance(self.glide(self.ball.place + TICK * self.velocities.item(self.holder), z), {})
        scores, distance = self.happens(0.5), abs(goal - self.ball.place)
        self.note(Action.GOAL if scores else Action.SHOT, self.holder)
        if self.basketball:
            self._send(goal + (0 if scores else self.scatter(0.15)), 0.7 + 0.09 * distance, _RIM_HEIGHT)
            rebound = -self.forwards(team) * self.chance.uniform(1, 2.5) + 1j * self.chance.uniform(-2, 2)
            self.ball = Ball(self.ball.place, self.ball.z, 0j if scores else rebound, -1.0 if scores else 2.5)
            collector = self.nearest(team if not scores and self.happens(0.3) else 1 - team, goal + rebound)
        else:
            mouth = goal + self.forwards(team) * (0.6 if scores else -0.8) + 1j * self.chance.uniform(-1.2, 1.2)
            self._send(mouth, max(0.3, distance / self.chance.uniform(18, 25)), self.chance.uniform(0.2, 1.7))
            self.ball = Ball(self.ball.place, self.ball.z, complex(-self.forwards(team) * 0.6))
            collector = (1 - team) * self.size
        self._collect(collector)

    def _send(self, target: complex, seconds: float, height: float) -> None:
        ticks = round(seconds / TICK)
        self.ball, self.focus = self.physics.thrown(self.ball, target, ticks * TICK, height), target
        for _ in range(ticks):
            self.advance(self.physics.fly(self.ball, STEPS_PER_TICK), {})

    def _collect(self, player: int) -> None:
        while abs(self.place_of(player) - self.ball.place) > 1.1 or self.ball.z > 2.2:
            self.ball = self.ball._replace(velocity=self.ball.velocity * 0.8)
            path = self.physics.fly(self.ball, STEPS_PER_TICK)
            self.advance(path, {player: self.run_to(player, path[-1].place, 0.5)})
        if self.team_of(player) != self.attacking:
            self.attacking, self.passes = self.team_of(player), 0
        self.holder = player
