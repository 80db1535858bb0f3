"""The ball's flight: gravity, drag, curl, bounce and roll. A place on the ground is a complex number, x + iy."""

import math
from dataclasses import dataclass
from typing import NamedTuple

GRAVITY = 9.81
STEP = 0.02
"""Seconds between two samples of the ball."""


class Ball(NamedTuple):
    """`z` is the height of its underside, so a rolling ball has 0."""

    place: complex
    z: float = 0.0
    velocity: complex = 0j
    climb: float = 0.0
    curl: float = 0.0
    """Radians a second by which spin turns it in the air."""


@dataclass(frozen=True)
class Physics:
    drag: float
    """Deceleration over speed squared, per metre."""
    rolling: float
    """Deceleration on the ground, m/s²."""
    bounce: float
    grip: float
    """The share of its forward speed that a hard bounce leaves."""

    def fly(self, ball: Ball, steps: int) -> list[Ball]:
        """The next `steps` states of a ball that nobody touches."""
        place, z, velocity, climb, curl = ball
        path = []
        for _ in range(steps):
            speed = abs(velocity)
            if z > 0 or climb > 0:
                slowing = 1 - self.drag * math.hypot(speed, climb) * STEP
                velocity *= complex(slowing, curl * STEP)
                z += (climb - GRAVITY * STEP / 2) * STEP
                climb = climb * slowing - GRAVITY * STEP
                if z <= 0:
                    velocity *= 1 - (1 - self.grip) * min(1.0, -climb / 6)
                    z, climb, curl = 0.0, -climb * self.bounce if climb < -0.8 else 0.0, 0.0
            elif speed:
                velocity *= max(0.0, 1 - (self.rolling / speed + self.drag * speed) * STEP)
            place += velocity * STEP
            path.append(Ball(place, z, velocity, climb, curl))
        return path

    def thrown(self, ball: Ball, target: complex, seconds: float, height: float = 0.0) -> Ball:
        """Sent through the air so as to be near `target`, at `height`, after `seconds`."""
        offset = target - ball.place
        loss = max(self.drag * abs(offset), 1e-6)
        climb = (GRAVITY * seconds / 2 + (height - ball.z) / seconds) * (1 + loss / 3)
        return Ball(ball.place, ball.z, offset / seconds * math.expm1(loss) / loss, climb)

    def lofted(self, ball: Ball, target: complex, apex: float, height: float = 0.0) -> Ball:
        """Sent over `apex` to come down to `height` near `target`."""
        apex = max(apex, ball.z + 0.05, height + 0.05)
        seconds = math.sqrt(2 * (apex - ball.z) / GRAVITY) + math.sqrt(2 * (apex - height) / GRAVITY)
        return self.thrown(ball, target, max(seconds, abs(target - ball.place) / 22), height)


def towards(offset: complex) -> complex:
    """The direction of an offset, with length 1."""
    return offset / abs(offset) if offset else 1 + 0j
