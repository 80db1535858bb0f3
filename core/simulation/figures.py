"""Bodies made of tapered capsules, and their gait.

A pose is a set of joints in a body's own axes (forward, sideways, up), for someone 1.8 m tall. The pictures and the
true boxes both come from these joints, which is what makes the boxes exact.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from touchline.core.domain import palette
from touchline.core.domain.sport import Sport
from touchline.core.simulation.looks import Kit

_SIDE_RADII = {
    "hip": 0.108, "hem": 0.092, "thigh": 0.08, "knee": 0.062, "calf": 0.064, "ankle": 0.042, "heel": 0.046,
    "toe": 0.036, "waist": 0.108, "chest": 0.122, "shoulder": 0.07, "cuff": 0.056, "arm": 0.05, "elbow": 0.044,
    "hand": 0.038,
}  # fmt: skip
_RADII = {"neck": 0.055, "chin": 0.074, "brow": 0.094, "nape": 0.084, "crown": 0.095, "belly": 0.125, "back": 0.135} | {
    f"{joint}{side}": radius for side in (0, 1) for joint, radius in _SIDE_RADII.items()
}
_JOINT = {name: index for index, name in enumerate(_RADII)}
_SIDE_LIMBS = [
    ("hip", "hem", "shorts"), ("thigh", "knee", "skin"), ("knee", "calf", "skin"), ("calf", "ankle", "socks"),
    ("heel", "toe", "boots"), ("waist", "chest", "shirt"), ("shoulder", "cuff", "sleeve"), ("arm", "elbow", "skin"),
    ("elbow", "hand", "skin"),
]  # fmt: skip
_LIMBS = [
    ("neck", "chin", "skin"), ("chin", "brow", "skin"), ("nape", "crown", "hair"),
    ("shoulder0", "shoulder1", "shirt"), ("belly", "back", "shirt"),
    *((f"{a}{side}", f"{b}{side}", material) for side in (0, 1) for a, b, material in _SIDE_LIMBS),
]  # fmt: skip

RADII = np.array(list(_RADII.values()), np.float32)
LIMBS = np.array([(_JOINT[a], _JOINT[b]) for a, b, _ in _LIMBS])
OUTLINE = np.array(
    [index for name, index in _JOINT.items() if not name.startswith(("neck", "chin", "thigh", "arm", "ankle", "cuff"))]
)
"""The joints that can touch a body's box."""
BALL_RADIUS = {Sport.SOCCER: 0.13, Sport.BASKETBALL: 0.145, Sport.HANDBALL: 0.125}
"""A little over life size, in place of the blur that widens a real ball on video."""

_SKINS = ("#E8B796", "#D9A07A", "#B97C55", "#8A5636", "#5E3A26")
_HAIRS = ("#17120F", "#241812", "#3D2817", "#17120F", "#7A5A2C")
_BOOTS = ("#15161A", "#F0F0F0", "#15161A", "#2F6FD6", "#2A2C33")
_SPEEDS, _PHASES, _TOP_SPEED = 80, 64, 8.0


@dataclass(frozen=True, eq=False)
class Bodies:
    """Everyone's place and pose. Arrays are frames by people."""

    positions: np.ndarray
    facing: np.ndarray
    poses: np.ndarray
    statures: np.ndarray
    """Each person's height, as a multiple of 1.8 m."""

    def joints(self, start: int, stop: int, which: np.ndarray | slice = slice(None)) -> np.ndarray:
        """In pitch metres: frames by people by joints by 3."""
        forward, sideways, up = (axis[:, which][self.poses[start:stop]] for axis in _pose_table())
        scale = self.statures[:, None]
        cos, sin = (self.facing[start:stop, :, axis, None] * scale for axis in (0, 1))
        x, y = (self.positions[start:stop, :, axis, None] for axis in (0, 1))
        return np.stack([x + cos * forward - sin * sideways, y + sin * forward + cos * sideways, up * scale], axis=-1)


def animate(positions: np.ndarray, ball: np.ndarray, fps: float, sport: Sport, seed: int) -> Bodies:
    """People face the way they run, or the ball when they are slow, and their stride follows their speed."""
    random = np.random.default_rng([seed, 2])
    people = positions.shape[1]
    velocity = np.diff(positions, axis=0, append=positions[-1:]) * np.float32(fps)
    velocity[-1] = velocity[max(-2, -len(velocity))]
    speed = np.hypot(velocity[..., 0], velocity[..., 1])
    to_ball = ball[:, None, :2] - positions
    to_ball /= np.hypot(to_ball[..., :1], to_ball[..., 1:]) + 1
    facing = gaussian_filter1d(velocity + 0.8 * to_ball, 0.15 * fps, axis=0, mode="nearest") + np.float32(1e-6)
    facing /= np.hypot(facing[..., :1], facing[..., 1:])
    strides = np.cumsum((0.75 + 0.17 * speed) / fps, axis=0, dtype=float) + random.random(people)
    pace = np.minimum(speed / _TOP_SPEED * _SPEEDS, _SPEEDS - 1).astype(np.int16)
    statures = np.array(random.normal(1.08 if sport is Sport.BASKETBALL else 1.01, 0.03, people), np.float32)
    return Bodies(positions, facing, pace * _PHASES + (strides % 1 * _PHASES).astype(np.int16), statures)


def limb_colours(kit: Kit, sleeves: bool, random: np.random.Generator) -> np.ndarray:
    """One person's colour for each of `LIMBS`."""
    skin, hair, boots = (str(random.choice(options)) for options in (_SKINS, _HAIRS, _BOOTS))
    materials = vars(kit) | {"skin": skin, "hair": hair, "boots": boots, "sleeve": kit.shirt if sleeves else skin}
    return np.array([palette.rgb(materials[material]) for _, _, material in _LIMBS], np.float32)


@cache
def _pose_table() -> np.ndarray:
    """3 by poses by joints, a pose being one of `_SPEEDS` at one of `_PHASES` of the stride."""
    speed = np.repeat(np.linspace(0, _TOP_SPEED, _SPEEDS), _PHASES)
    phase = np.tile(np.arange(_PHASES) / _PHASES * 2 * np.pi, _SPEEDS)
    swing, run = 0.85 * np.tanh(speed / 3.6), np.tanh((speed / 3) ** 2)

    def limb(length: float, angle: np.ndarray, outward: float = 0.0) -> np.ndarray:
        """Hangs down at angle 0, and swings forward with the angle."""
        return np.stack([length * np.sin(angle), np.full_like(angle, outward), -length * np.cos(angle)], axis=-1)

    spine = -limb(1, -(0.04 + 0.03 * speed))
    at = {"belly": 0.13 * spine, "back": 0.4 * spine, "neck": 0.53 * spine}
    at["chin"] = at["neck"] + (0.035, 0, 0.11)
    at["brow"] = at["neck"] + (0.03, 0, 0.19)
    at["nape"] = at["neck"] + (-0.005, 0, 0.17)
    at["crown"] = at["neck"] + (0.015, 0, 0.215)
    for side, out in enumerate((-1, 1)):
        beat = phase + side * np.pi
        thigh = 0.08 + 0.12 * run + 0.8 * swing * np.sin(beat)
        shin = thigh - 0.14 - 0.25 * run - swing * (0.8 + run) * np.maximum(np.cos(beat + 0.5), 0) ** 1.5
        upper_arm = -0.12 * run - 0.85 * swing * np.sin(beat)
        hip = np.zeros_like(spine) + np.array([0, 0.075 * out, 0])
        knee = hip + limb(0.45, thigh, 0.035 * out)
        ankle = knee + limb(0.44, shin, 0.015 * out)
        shoulder = 0.475 * spine + (0, 0.18 * out, 0)
        elbow = shoulder + limb(0.29, upper_arm, 0.085 * out)
        joints = {
            "hip": hip,
            "hem": hip + 0.58 * (knee - hip),
            "thigh": hip + 0.5 * (knee - hip),
            "knee": knee,
            "calf": knee + 0.25 * (ankle - knee),
            "ankle": ankle,
            "heel": ankle + limb(0.02, shin),
            "toe": ankle + limb(0.16, 0.7 * shin + 1.4, 0.02 * out),
            "waist": 0.12 * spine + (0, 0.062 * out, 0),
            "chest": 0.41 * spine + (0, 0.07 * out, 0),
            "shoulder": shoulder,
            "cuff": shoulder + 0.5 * (elbow - shoulder),
            "arm": shoulder + 0.4 * (elbow - shoulder),
            "elbow": elbow,
            "hand": elbow + limb(0.3, upper_arm + 0.35 + 1.15 * run, -0.02 * out),
        }
        at |= {f"{name}{side}": place for name, place in joints.items()}
    table = np.stack([at[name] for name in _RADII], axis=1)
    table[..., 2] -= (table[..., 2] - RADII).min(axis=1, keepdims=True)
    # The feet straddle the person's position, on average over a stride.
    feet = table[:, [_JOINT["heel0"], _JOINT["toe0"]], 0].reshape(_SPEEDS, -1).mean(axis=1)
    table[..., 0] -= np.repeat(feet, _PHASES)[:, None] / 2
    return np.ascontiguousarray(table.transpose(2, 0, 1), np.float32)
