"""The flow of a soccer match. Nothing is scripted: who gets the ball, and whether it goes out or in, is physics."""

import cmath
import math

import numpy as np

from touchline.core.domain.actions import Action
from touchline.core.domain.pitch import GOAL_WIDTHS, Pitch
from touchline.core.domain.sport import Sport
from touchline.core.simulation.ball import Ball, towards
from touchline.core.simulation.soccer_kicks import Kicks
from touchline.core.simulation.world import STEPS_PER_TICK, TICK, Event

_LOOK_AHEAD = 36
_SECONDS_AHEAD = TICK * np.arange(1, _LOOK_AHEAD + 1)[:, None]
_HEAD_LOW, _HEAD_HIGH, _CROSSBAR = 1.55, 2.55, 2.44
_REACH = 1.15
_RUN_OFF = 4.0


class SoccerGame(Kicks):
    """`eventful` shortens the stoppages and favours the rare actions, for training sets."""

    def __init__(self, pitch: Pitch, seed: int, eventful: bool = False) -> None:
        super().__init__(pitch, seed)
        self.eventful = eventful
        self.last_touch = self.receiver = 6
        self.shot: Event | None = None

    def play_on(self) -> None:
        player = self._chase()
        if player is None:
            self._ball_out()
        else:
            self._touch(player)

    def _release(self, player: int, action: Action | None, named: Action | None = None) -> None:
        self.last_touch, self.attacking, self.live = player, self.team_of(player), True
        event = self.note(named or action, player) if action else None
        self.shot = event if action is Action.SHOT else None

    def _is_out(self) -> bool:
        return abs(self.ball.place.real) > self.half_length + 0.11 or abs(self.ball.place.imag) > self.half_width + 0.11

    def _chase(self) -> int | None:
        """Let the ball run until somebody reaches it, or it leaves the pitch."""
        kicked = self.tick
        while True:
            path = self.physics.fly(self.ball, _LOOK_AHEAD * STEPS_PER_TICK)
            meetings = self._meetings(path[STEPS_PER_TICK - 1 :: STEPS_PER_TICK], fresh=self.tick == kicked)
            ticks, first = min((ticks, player) for player, ticks in meetings.items())
            if ticks == max(meetings.values()):
                first = self.chance.choice(list(meetings))
            spots = {player: path[due * STEPS_PER_TICK - 1].place for player, due in meetings.items()}
            self.focus = spots[first]
            for tick in range(ticks):
                runs = {
                    player: self.run_to(player, self.inside(spots[player], -1), (due - tick) * TICK)
                    for player, due in meetings.items()
                    if due < ticks + 12
                }
                was_out = self._is_out()
                self.advance(path[tick * STEPS_PER_TICK : (tick + 1) * STEPS_PER_TICK], runs)
                # A throw starts outside the line.
                if self._is_out() and (not was_out or self.tick - kicked > 8):
                    return None
            if abs(self.place_of(first) - self.ball.place) < _REACH + 0.9 * self._has_hands(first) and (
                self.ball.z < _HEAD_HIGH and not self._is_out()
            ):
                return first

    def _meetings(self, path: list[Ball], fresh: bool) -> dict[int, int]:
        """For the player of each team who can reach the ball first, the ticks until then."""
        players = 2 * self.size
        places, heights = np.array([ball.place for ball in path]), np.array([ball.z for ball in path])
        reaction = self.noise.uniform(0.25, 0.8, players) if fresh else np.zeros(players)
        effort = self.top_speed[:players] * 0.8
        if fresh and self.receiver is not None:
            reaction[self.members(self.attacking)] += 1.0
            reaction[self.receiver], effort[self.receiver] = 0.1, effort[self.receiver] * 0.7
        running = np.maximum(_SECONDS_AHEAD - reaction, 0)
        reach = 0.6 + effort * running**2 / (running + 1.1)
        reach[:, :: self.size] += 1.0
        coasting = self.places[:players] + self.velocities[:players] * (_SECONDS_AHEAD / (1 + _SECONDS_AHEAD))
        shortfall = np.abs(places[:, None] - coasting) - reach
        shortfall[heights > _HEAD_HIGH] = 99
        if fresh:
            shortfall[:12, self.last_touch] = 99
        # A dropping ball is either attacked with the head or left to come down.
        shortfall[heights > _HEAD_LOW] += -0.3 if self.happens(0.7 if abs(self.focus.real) > 36 else 0.4) else 9
        ticks = np.where((shortfall < 0).any(axis=0), (shortfall < 0).argmax(axis=0) + 1, _LOOK_AHEAD)
        order = ticks + 1e-3 * shortfall[-1]
        best = [team * self.size + int(order[self.members(team)].argmin()) for team in (0, 1)]
        return {player: int(ticks[player]) for player in best}

    def _has_hands(self, player: int) -> bool:
        team = self.team_of(player)
        return player == self.keeper(team) and team != self.attacking and self.in_box(self.ball.place, 1 - team)

    def _touch(self, player: int) -> None:
        team, speed = self.team_of(player), abs(self.ball.velocity)
        intercepts = team != self.attacking
        pressed = abs(self.place_of(self.nearest(1 - team, self.ball.place)) - self.ball.place) < 3
        if self._has_hands(player):
            self._save(player)
        elif self.ball.z > _HEAD_LOW and (self.ball.z > 1.8 or pressed):
            self._release(player, self.head(player))
        elif intercepts and self.happens((speed - 7) / 16):
            self.deflect(speed * self.chance.uniform(0.3, 0.8), self.ball.velocity + 0.5j * self.ball.place.imag, 1.0)
            self.last_touch = player
        elif intercepts and self.happens(0.6 if self.in_box(self.ball.place, 1 - team) else 0.2 * pressed):
            self.clear(player)
            self._release(player, None)
        elif self.ball.z < 1.1 and self.happens(0.35 if pressed or self.in_box(self.ball.place, team) else 0.12):
            self._release(player, self._kick(player))
        else:
            self._carry(player)

    def _save(self, keeper: int) -> None:
        if self.shot and self.happens(0.3 if self.eventful else 0.05):  # Beaten: the ball runs on.
            self.last_touch = keeper
            return
        if self.shot and self.happens(0.45):
            self.deflect(abs(self.ball.velocity) * 0.4, 1j * self.ball.place.imag, 0.8)
            self.last_touch = keeper
            return
        self.attacking = self.team_of(keeper)
        self.focus = self.ball.place + 22 * self.forwards(self.attacking)
        for _ in range(round(self.chance.uniform(2, 5) / TICK)):
            hands = self.place_of(keeper) + 0.4 * self.forwards(self.attacking)
            path = self.glide(self.inside((hands + self.ball.place) / 2, 0.2), (0.9 + self.ball.z) / 2)
            self.advance(path, {keeper: complex(self.forwards(self.attacking))})
        self._release(keeper, self.pass_high(keeper, 50) if self.happens(0.4) else self.pass_low(keeper))

    def _chance_of_shot(self, team: int) -> float:
        offset = self.goal(team) - self.ball.place
        if abs(offset.imag) > 6 + 1.3 * abs(offset.real):
            return 0.0
        return 1 / (1 + math.exp(min(50, (abs(offset) - (24 if self.eventful else 19)) / 3.5)))

    def _kick(self, player: int) -> Action:
        team = self.team_of(player)
        offset = self.goal(team) - self.ball.place
        if self.happens(self._chance_of_shot(team)):
            return self.shoot(player)
        if abs(offset.real) < 30 and abs(offset.imag) > 14 and self.happens(0.7 if self.eventful else 0.45):
            return self.cross(player)
        lofts = self.style.directness * (0.35 if player == self.keeper(team) else 0.16 if self.eventful else 0.12)
        return self.pass_high(player) if abs(offset.real) > 25 and self.happens(lofts) else self.pass_low(player)

    def _carry(self, player: int) -> None:
        """Control the ball and run with it in small touches, until it is played or lost."""
        team = self.attacking = self.team_of(player)
        self.last_touch, self.shot = player, None
        start = next_touch = self.tick
        until = start + min(7, 0.4 + self.style.patience * self.chance.lognormvariate(0.1, 0.7)) / TICK
        pace, gap = self.chance.uniform(1.5, 6), self.chance.uniform(-0.3, 5) / self.style.pressing
        heading = towards(self.goal(team) - self.ball.place) * cmath.rect(1, self.chance.gauss(0, 0.8))
        if player == self.keeper(team):
            pace = 1.5
        while not self._is_out():
            rival = self.nearest(1 - team, self.ball.place)
            if abs(self.place_of(player) - self.ball.place) < 0.9 or self.tick == start:
                if self.tick >= until and self.ball.z < 0.8:
                    return self._release(player, self._kick(player))
                if self.tick >= next_touch:
                    aim = self.inside(self.ball.place + 6 * heading + self.scatter(1.5), 0.0)
                    velocity = 0.55 * self.velocities.item(player) + (0.5 * pace + 0.7) * towards(aim - self.ball.place)
                    self.ball = Ball(self.ball.place, self.ball.z, velocity, min(0.0, self.ball.climb * 0.2))
                    next_touch = self.tick + self.chance.randint(4, 10)
            if self.tick > start + 2 and abs(self.place_of(rival) - self.ball.place) < 1.0 and self.happens(0.1):
                return self._challenge(rival, player)
            self.focus = self.ball.place + self.ball.velocity
            block = self.ball.place + 0.6 * self.ball.velocity + gap * towards(self.goal(team) - self.ball.place)
            runs = {
                player: self.run_to(player, self.ball.place + 0.45 * self.ball.velocity, 0.5),
                rival: self.run_to(rival, block, 0.7, 4.8 * self.style.pressing),
            }
            self.advance(self.physics.fly(self.ball, STEPS_PER_TICK), runs)
        return self._ball_out()

    def _challenge(self, rival: int, player: int) -> None:
        team = self.team_of(player)
        if self.happens(0.3 if self.eventful else 0.22) and not self.in_box(self.ball.place, team):
            return self._free_kick(team)
        to_touch = 1j * self.ball.place.imag / 10
        self.deflect(self.chance.uniform(1.5, 11), self.velocities.item(rival) / 2 + to_touch, 0.9)
        return self._release(rival, Action.TACKLE)

    def _free_kick(self, team: int) -> None:
        spot = self.inside(self.ball.place, 1.0)
        taker = self._stoppage(team, spot, self.chance.uniform(7, 30), keep_clear=9.15)
        distance = abs(self.goal(team) - spot)
        if distance < 30 and abs(spot.imag) < 16 and self.happens(0.7):
            action = self.shoot(taker)
        elif distance < 45 and self.happens(0.6):
            action = self.cross(taker)
        else:
            action = self.pass_high(taker) if self.happens(0.3) else self.pass_low(taker)
        self._release(taker, action, named=Action.FREE_KICK)

    def _ball_out(self) -> None:
        place, team = self.ball.place, 1 - self.team_of(self.last_touch)
        end, side = math.copysign(1, place.real), math.copysign(1, place.imag)
        defending = int(end > 0)
        if abs(place.imag) < GOAL_WIDTHS[Sport.SOCCER] / 2 and self.ball.z < _CROSSBAR:
            return self._goal(defending)
        self.note(Action.OUT, None)
        if abs(place.real) < self.half_length:
            spot = complex(place.real + self.chance.gauss(0, 2), side * (self.half_width + self.chance.uniform(0, 0.7)))
            spot = complex(self.inside(spot, 1).real, spot.imag)
            taker = self._stoppage(team, spot, self.chance.uniform(3, 14), keep_clear=3, in_hands=True)
            return self._release(taker, self.throw(taker))
        if team == defending:
            spot = complex(end * (self.half_length - 5.5), self.chance.uniform(-9, 9))
            taker = self._stoppage(team, spot, self.chance.uniform(10, 22), 18, taker=self.keeper(team))
            return self._release(taker, self.pass_high(taker, 55) if self.happens(0.55) else self.pass_low(taker))
        spot = complex(end * (self.half_length - 0.4), side * (self.half_width - 0.4))
        taker = self._stoppage(team, spot, self.chance.uniform(14, 25), keep_clear=9.15)
        return self._release(taker, self.cross(taker) if self.happens(0.85) else self.pass_low(taker))

    def _goal(self, conceding: int) -> None:
        if self.shot:
            self.shot.action = Action.GOAL
        self.ball = self.ball._replace(velocity=towards(self.ball.velocity) * 1.2, climb=0.0)  # The net.
        taker = self._stoppage(conceding, 0j, 30, keep_clear=9.15, taker=self.keeper(conceding) + self.size - 1)
        self._release(taker, self.pass_low(taker))

    def _stoppage(
        self, team: int, spot: complex, seconds: float, keep_clear: float, in_hands: bool = False, taker: int = -1
    ) -> int:
        """The ball runs dead and is brought to the spot, while the teams walk to their places. Returns the taker."""
        self.live, self.attacking, self.shot = False, team, None
        self.urgency, self.keep_clear, self.kicking_off = self.chance.uniform(0.3, 0.55), keep_clear, spot == 0
        goal_kick = taker == self.keeper(team)
        self.focus = spot + self.forwards(team) * self.chance.uniform(0, 35) if goal_kick else spot
        taker = self.nearest(team, spot) if taker < 0 else taker
        for _ in range(self.chance.randint(15, 28)):
            if self.inside(self.ball.place, -_RUN_OFF) != self.ball.place:  # The advertising boards.
                self.ball = self.ball._replace(velocity=0j)
            self.advance(self.physics.fly(self.ball, STEPS_PER_TICK), {})
        run_up = 0.0 if in_hands else self.chance.uniform(0.8, 4)
        stance = spot - run_up * towards(self.goal(team) * 0.8 - spot)
        ready = self.tick + (min(seconds, 7) if self.eventful else seconds) / TICK - 30
        while self.tick < ready or abs(self.place_of(taker) - stance) > 0.5 or abs(self.ball.place - spot) > 0.01:
            offset = spot - self.ball.place
            held = in_hands and abs(self.place_of(taker) - self.ball.place) < 1
            z = self.ball.z + min(max(1.1 * held - self.ball.z, -0.3), 0.15)
            path = self.glide(self.ball.place + towards(offset) * min(abs(offset), 0.7), z)
            self.advance(path, {taker: self.run_to(taker, stance, 1.0, 3.5)})
        ticks, height = self.chance.randint(7, 13), self.chance.uniform(1.9, 2.3) * in_hands
        for left in range(ticks, 0, -1):
            path = self.glide(spot, self.ball.z + (height - self.ball.z) / max(1, left - 3))
            self.advance(path, {taker: self.run_to(taker, spot, (left + 1) * TICK)})
        self.urgency, self.keep_clear, self.kicking_off = 1.0, 0.0, False
        return taker
