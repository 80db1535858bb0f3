"""Simulated conditions that are not in the air: poor imaging, things in the way, and camouflage."""

import cv2
import numpy as np

from touchline.core.video.scenery import Shot, blurred, grainy, veiled


def low_light(frame: np.ndarray, shot: Shot) -> np.ndarray:
    """Up to six stops under, with the noise, softness and faded colour of a sensor at its limit."""
    severity = shot.severity
    fade = 0.55 * severity
    mixing = (1 - fade) * np.eye(3) + fade * np.outer((0.88, 0.97, 1.2), (0.3, 0.59, 0.11))
    dark = cv2.transform(blurred(frame, 0.9 * severity * shot.pixel), mixing * 2 ** (-6 * severity / 2.2))
    return grainy(dark, shot, 7 * severity)


def archival(frame: np.ndarray, shot: Shot) -> np.ndarray:
    """Old monochrome film: soft, flickering, grainy, scratched and dusty. It does not shake, so labels stay true."""
    severity, random = shot.severity, shot.random(0, shot.index)
    grey = blurred(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), (0.3 + 1.7 * severity) * shot.pixel)
    flicker = 1 + severity * (0.06 * np.sin(9 * shot.time) + random.normal(0, 0.02))
    grey = cv2.convertScaleAbs(grey, alpha=(1 - 0.3 * severity) * flicker, beta=40 * severity)
    frame = cv2.cvtColor(grainy(grey, shot, 13 * severity), cv2.COLOR_GRAY2RGB)
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in shot.depth.shape)
    shade = 0.3 * (x**2 + y[:, None] ** 2) + 0.05 * shot.clouds(1, size=0.6, drift=(0, 3))
    marks = shot.canvas()
    for scratch, age in shot.events(3, rate=4 * severity * shot.aspect, lifetime=0.7):
        across = scratch.uniform(0, shot.aspect) + scratch.normal(0, 0.01) * age
        shot.draw_strokes(marks, np.array([[across, 0]]), np.array([[0.004, 1]]), 1, int(scratch.uniform(50, 170)))
    for width, count in ((1, 14), (3, 12), (7, 2)):
        specks = random.random((random.poisson(count * severity * shot.aspect), 2)) * (shot.aspect, 1)
        shot.draw_strokes(marks, specks, random.normal(0, 0.012 / width, specks.shape), width, 210)
    frame = veiled(frame, np.clip(severity * shade, 0, 1), (14, 14, 14))
    return veiled(frame, cv2.GaussianBlur(marks, (0, 0), 0.7), (24, 24, 24))


def occlusion(frame: np.ndarray, shot: Shot) -> np.ndarray:
    """People who walk past close to the camera, out of focus. At full severity they hide about a third of the view."""
    rows, columns = shot.depth.shape
    cover, colours = np.zeros((2 * rows, 2 * columns), np.uint8), np.full((2 * rows, 2 * columns, 3), 30, np.uint8)
    crossing = (shot.aspect + 1) / 0.5
    for random, age in shot.events(0, rate=0.85 * shot.severity, lifetime=crossing):
        walked = age * random.uniform(0.5, 0.8) - 0.5
        size, top, stride = random.uniform((0.8, 0.0, 0), (1.15, 0.22, 7))
        head = np.array(
            [walked if random.random() < 0.5 else shot.aspect - walked, top + 0.012 * np.sin(9 * age + stride)]
        )
        coat, hair = random.uniform(14, 30, 3), random.uniform(0.6, 1.2) * np.array([26, 21, 18])
        parts = (
            ((0, 0.24), (0.045, 0.07), (38, 30, 26)),
            ((0, 0.72), (0.17, 0.42), coat),
            ((0, 0.39), (0.17, 0.11), 1.12 * coat),
            ((0, 1.1), (0.15, 0.4), coat),
            ((-0.15, 0.64), (0.055, 0.3), 0.85 * coat),
            ((0.15, 0.64), (0.055, 0.3), 0.85 * coat),
            ((0, 0.12), (0.08, 0.11), hair),
        )
        for offset, radii, colour in parts:
            centre = tuple((head + size * np.array(offset)) * len(cover))
            outline = centre, tuple(2 * size * np.array(radii) * len(cover)), 0.0
            cv2.ellipse(cover, outline, 255, cv2.FILLED, cv2.LINE_AA)
            cv2.ellipse(colours, outline, [float(value) for value in colour], cv2.FILLED, cv2.LINE_AA)
    return veiled(frame, blurred(cover, 2.6) / np.float32(255), blurred(colours, 3))


def camouflage(frame: np.ndarray, shot: Shot) -> np.ndarray:
    """Each labelled target takes on the colour of its surroundings, and keeps a trace of its own shading."""
    result = frame.copy()
    for box in shot.boxes:
        left, top = np.maximum(box[:2] - 0.3 * box[2:] - 2, 0).astype(int)
        right, bottom = np.maximum(box[:2] + 1.3 * box[2:] + 3, 0).astype(int)
        patch = frame[top:bottom, left:right].astype(np.float32)
        if not patch.size:
            continue
        down, across = np.ogrid[top : top + patch.shape[0], left : left + patch.shape[1]]
        reach = np.maximum(np.abs((across + 0.5 - box[0]) / box[2] - 0.5), np.abs((down + 0.5 - box[1]) / box[3] - 0.5))
        if not (outside := reach > 0.6).any():
            continue
        surroundings = np.median(patch[outside], axis=0)
        difference = patch - surroundings
        # What already looks like the surroundings is left alone, so that no rectangle shows.
        distinct = np.clip(np.linalg.norm(difference, axis=2) / 14 - 0.6, 0, 1)
        weight = shot.severity * distinct * np.clip((0.72 - reach) / 0.17, 0, 1)
        disguise = surroundings * (1 + 0.16 * np.tanh(difference.mean(axis=2, keepdims=True) / 70))
        shown = result[top:bottom, left:right]
        shown[:] = np.clip(shown + weight[..., None] * (disguise - shown) + 0.5, 0, 255)
    return result
