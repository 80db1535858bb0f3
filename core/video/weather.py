"""Simulated weather and things in the air. See `scenery` for why every effect is coherent over time."""

import cv2
import numpy as np

from touchline.core.video.scenery import Shot, blurred, grainy, lit, veiled


def fog(frame: np.ndarray, shot: Shot) -> np.ndarray:
    """Light is lost exponentially with distance, and the top of a picture is usually further away."""
    density = shot.depth * (1 + 0.16 * shot.clouds(0, size=0.9, drift=(0.04, 0.005)))
    frame = veiled(
        blurred(frame, shot.severity * shot.pixel), 1 - np.exp(-3.0 * shot.severity * density), (204, 209, 214)
    )
    return grainy(frame, shot, 2.5 * shot.severity)


def rain(frame: np.ndarray, shot: Shot) -> np.ndarray:
    severity = shot.severity
    sheets = shot.depth * (1 + 0.25 * shot.clouds(0, size=0.6, drift=(0.25, 0.5)))
    dull = cv2.convertScaleAbs(blurred(frame, severity * shot.pixel), alpha=1 - 0.25 * severity)
    frame = veiled(dull, 1 - np.exp(-0.9 * severity * sheets), (132, 141, 150))
    streaks, wind = shot.canvas(), shot.random(1).uniform(-0.3, 0.3)
    for layer, (count, speed, width, opacity) in enumerate(((2600, 1.3, 1, 70), (700, 2.2, 1, 125), (90, 3.6, 2, 130))):
        velocity = speed * np.array([wind, 1.0])
        places, sizes = shot.particles(2 + layer, count * severity, velocity)
        shot.draw_strokes(streaks, places, velocity * sizes[:, None] / 50, width, opacity)
    return veiled(frame, cv2.GaussianBlur(streaks, (0, 0), 0.7), (214, 222, 230))


def snow(frame: np.ndarray, shot: Shot) -> np.ndarray:
    severity = shot.severity
    haze = shot.depth * (1 + 0.2 * shot.clouds(0, size=0.7, drift=(0.12, 0.1)))
    frame = veiled(frame, 1 - np.exp(-1.0 * severity * haze), (214, 220, 229))
    flakes, wind = shot.canvas(), shot.random(1).uniform(-0.6, 0.6)
    for layer, (count, speed, width) in enumerate(((2400, 0.1, 1), (650, 0.2, 3), (130, 0.4, 6), (14, 0.75, 14))):
        velocity, near = speed * np.array([wind, 1.0]), shot.canvas()
        places, sizes = shot.particles(2 + layer, count * severity, velocity, sway=0.08 * speed)
        shot.draw_strokes(near, places, velocity * sizes[:, None] / 90, width, 235 - 6 * width)
        flakes = cv2.max(flakes, cv2.GaussianBlur(near, (0, 0), 0.4 + 0.25 * width))
    return veiled(frame, flakes, (246, 248, 252))


def sandstorm(frame: np.ndarray, shot: Shot) -> np.ndarray:
    severity = shot.severity
    gusts = shot.clouds(0, size=0.55, drift=(0.55, -0.03), stretch=2.5)
    tint = 1 - severity * np.array([0.05, 0.22, 0.5], np.float32)
    frame = cv2.transform(blurred(frame, severity * shot.pixel), np.diag(tint))
    sand = (1 + 0.05 * gusts)[..., None] * np.array([190, 143, 88], np.float32)
    frame = veiled(frame, 1 - np.exp(-2.4 * severity * shot.depth * np.exp(0.3 * gusts)), sand)
    grains, velocity = shot.canvas(), np.array([1.5, 0.08])
    places, sizes = shot.particles(2, 1500 * severity, velocity, sway=0.02)
    shot.draw_strokes(grains, places, velocity * sizes[:, None] / 160, 1, 80)
    return grainy(veiled(frame, cv2.GaussianBlur(grains, (0, 0), 0.6), (226, 190, 140)), shot, 4 * severity)


def smoke(frame: np.ndarray, shot: Shot) -> np.ndarray:
    """Rising billows, with clear air between them that closes as the severity grows."""
    billows = shot.clouds(0, size=1.15, drift=(0.09, -0.07), stretch=1.4)
    thickness = 0.15 + np.logaddexp(0, 1.7 * (billows + 2.0 * shot.severity - 1.4))
    # Lit from above: the side of a billow that faces up is brighter.
    relief = cv2.Sobel(cv2.GaussianBlur(billows, (0, 0), 2), cv2.CV_32F, 0, 1, scale=len(billows) / 900)
    shade = 158 + 14 * shot.clouds(2, size=0.35, drift=(0.1, -0.1)) + 16 * np.tanh(relief) - 9 * billows
    colour = shade[..., None] * np.array([1, 0.99, 1.01], np.float32)
    return grainy(veiled(frame, 1 - np.exp(-1.2 * np.sqrt(shot.severity) * thickness), colour), shot, 2 * shot.severity)


def splashing_water(frame: np.ndarray, shot: Shot) -> np.ndarray:
    """Bursts of spray that rise and fall in front of the camera, and drops that cling to the lens."""
    spray, mist = shot.canvas(), np.zeros_like(shot.depth)
    for random, age in shot.events(0, rate=2.2 * shot.severity * shot.aspect, lifetime=1.5):
        foot = np.array([random.uniform(0, shot.aspect), 1.05])
        angles = random.normal(random.normal(0, 0.15), 0.16, 900)
        speeds = random.uniform(1.7, 2.6) * np.sqrt(random.uniform(0.1, 1, len(angles)))
        velocities = speeds[:, None] * np.column_stack([np.sin(angles), -np.cos(angles)])
        places = foot + velocities * age + (0, 1.6 * age**2)
        strokes = (velocities + np.array([0, 3.2 * age])) / 110
        for width, part in ((1, slice(0, 650)), (2, slice(650, 860)), (4, slice(860, None))):
            shot.draw_strokes(spray, places[part], strokes[part], width, round(215 * (1 - (age / 1.5) ** 3)))
        cells = (places * len(mist)).astype(int)
        cells = cells[((cells >= 0) & (cells < mist.shape[::-1])).all(axis=1)]
        np.add.at(mist, (cells[:, 1], cells[:, 0]), (1 - age / 1.5) * len(mist) ** 2 / 2200)
    mist = cv2.GaussianBlur(mist, (0, 0), len(mist) / 45) * np.exp(0.3 * shot.clouds(1, size=0.2, drift=(0, 0.2)))
    frame = veiled(frame, 1 - np.exp(-mist), (222, 232, 238))
    frame = veiled(frame, cv2.GaussianBlur(spray, (0, 0), 0.8), (240, 247, 252))
    for random, age in shot.events(3, rate=5 * shot.severity * shot.aspect, lifetime=3.0):
        x, y, radius, slide = random.uniform((0, 0, 0.015, 0), (shot.aspect, 1, 0.06, 0.015))
        _lens_drop(frame, np.array([x, y + slide * age**2]) * len(frame), radius * len(frame), min(1, 8 * age, 3 - age))
    return frame


def _lens_drop(frame: np.ndarray, centre: np.ndarray, radius: float, opacity: float) -> None:
    """A drop is a small lens, out of focus: it shows its surroundings upside down."""
    left, top = np.maximum(centre - 1.3 * radius, 0).astype(int)
    right, bottom = (centre + 1.3 * radius).astype(int)
    patch = frame[top:bottom, left:right]
    if min(patch.shape[:2]) < 3:
        return
    down, across = (
        np.ogrid[top : top + patch.shape[0], left : left + patch.shape[1]][n] - centre[1 - n] for n in (0, 1)
    )
    reach = np.hypot(across, down / 1.15) / radius
    glint = 70 * np.exp(-((across / radius + 0.25) ** 2 + (down / radius - 0.55) ** 2) * 9)
    seen = (
        cv2.blur(patch[::-1, ::-1], (int(radius / 2) + 1,) * 2) * (1.06 - 0.2 * reach**4)[..., None] + glint[..., None]
    )
    cover = (opacity * np.clip((1.05 - reach) / 0.25, 0, 1))[..., None]
    patch[:] = np.clip(patch + cover * (seen - patch), 0, 255)


def sun_glare(frame: np.ndarray, shot: Shot) -> np.ndarray:
    """A low sun: a burnt-out core with rays, a wash over the whole picture, and reflections inside the lens."""
    random, rows, columns = shot.random(0), *shot.depth.shape
    y, x = (axis.astype(np.float32) / rows for axis in np.ogrid[:rows, :columns])
    sun = random.uniform((0.3 * shot.aspect, 0.05), (0.7 * shot.aspect, 0.2)) + 0.03 * np.sin(
        shot.time * np.array([0.5, 0.3])
    )
    distance, angle = np.hypot(x - sun[0], y - sun[1]), np.arctan2(y - sun[1], x - sun[0])
    rays = sum(np.cos(count * angle + random.uniform(0, 7) + 0.3 * shot.time) for count in (6, 11, 17, 29)) / 4
    glow = 0.05 / (distance**2 + 0.004) + 2.2 * np.exp(-distance / (0.35 * np.sqrt(shot.aspect))) * (1 + 0.3 * rays)
    light = (glow + 0.35)[..., None] * (1.0, 0.86, 0.62)
    towards = np.array([shot.aspect / 2, 0.55]) - sun
    for along, radius, colour in ((0.7, 0.04, (1, 0.6, 0.2)), (1.2, 0.08, (0.3, 0.9, 0.6)), (1.7, 0.13, (0.7, 0.4, 1))):
        centre = sun + along * towards
        light += 0.35 * np.clip((radius - np.hypot(x - centre[0], y - centre[1])) / 0.015, 0, 1)[..., None] * colour
    return grainy(lit(frame, 1 - np.exp(-1.5 * shot.severity * light)), shot, 2 * shot.severity)
