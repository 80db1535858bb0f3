"""Finding a whole pitch seen from above, with no clicks.

Long painted lines are found first. Every two pairs of them are tried as the boundary, and the quadrilateral under
which the other markings also fall on paint is snapped and checked.
"""

from itertools import combinations

import cv2
import numpy as np

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.pitch.painted_lines import Picture, agreement, holding, marking_samples, snap
from touchline.core.pitch.projection import Freedom, Projection
from touchline.core.video.source import Size

_WORKING_SIDE = 1280
_LINES_EACH_WAY = 12
_LEAST_AREA = 0.08
_TRIED = 3
_FOUND = 0.7
_CLEARLY_BETTER = 0.08
_LEGAL_SOCCER = {"length": np.arange(90, 120.1, 0.5), "width": np.arange(45, 90.1, 0.5)}


def find_pitch(picture: Picture, pitch: Pitch, size: Size, measure: bool = False) -> Projection | None:
    """The pitch's length runs to the right, or downwards where it stands upright in the picture.

    With `measure`, a soccer pitch whose markings clearly suit another size is given that size.
    """
    for contrast in (14, 5):
        paint = _paint(picture, pitch, contrast)
        scale_x, scale_y = np.divide(size, paint.shape[::-1])
        to_source = np.array([[scale_x, 0, scale_x / 2], [0, scale_y, scale_y / 2], [0, 0, 1]])
        nearness = np.exp(-cv2.distanceTransform(1 - paint, cv2.DIST_L2, 3) / 3)
        homographies = _boundaries(paint, pitch)
        for best in np.argsort(-_on_paint(homographies, nearness, pitch))[:_TRIED]:
            rough = Projection(pitch, size, to_source @ homographies[best])
            share, fit = _checked(rough, picture)
            if measure and pitch.sport is Sport.SOCCER and share < 1 - _CLEARLY_BETTER:
                other_share, other = _checked(_measured(rough, nearness), picture)
                share, fit = (other_share, other) if other_share > share + _CLEARLY_BETTER else (share, fit)
            if share >= _FOUND:
                return fit
    return None


def turned_like(found: Projection, other: Projection) -> Projection:
    """Of the four ways to lay a symmetrical pitch on the same lines, the one nearest to another projection."""
    probes = np.array([(0.2, 0.0), (0.0, 0.2), (-0.2, 0.0), (0.0, -0.2)]) * found.pitch.length
    ways = [found.moved(found.homography * (x, y, 1)) for x in (1, -1) for y in (1, -1)]
    return min(ways, key=lambda way: np.nansum(np.square(way.to_image(probes) - other.to_image(probes))))


def _checked(rough: Projection, picture: Picture) -> tuple[float, Projection]:
    fit = snap(rough, picture, holding(rough, 20 * rough.pixel), 0.015, Freedom.LENS)
    return agreement(fit, picture).share, fit


def _measured(rough: Projection, nearness: np.ndarray) -> Projection:
    """The penalty areas and the circle are the same on every legal pitch, so they give the scale of its boundary."""

    def resized(fit: Projection, **size: float) -> Projection:
        pitch = fit.pitch.model_copy(update=size)
        stretch = fit.pitch.length / pitch.length, fit.pitch.width / pitch.width, 1
        return Projection(pitch, fit.size, fit.homography * stretch)

    def on_paint(fit: Projection) -> float:
        pixels = fit.to_image(marking_samples(fit.pitch)[0]) * nearness.shape[::-1] / fit.size - 0.5
        return float(cv2.remap(nearness, pixels[None].astype(np.float32), None, cv2.INTER_LINEAR).mean())

    for side in ("width", "length", "width"):
        rough = max((resized(rough, **{side: float(metres)}) for metres in _LEGAL_SOCCER[side]), key=on_paint)
    return rough


def _paint(picture: Picture, pitch: Pitch, contrast: int) -> np.ndarray:
    scale = min(1, _WORKING_SIDE / max(picture.grey.shape))
    grey = cv2.GaussianBlur(cv2.resize(picture.grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), (3, 3), 0)
    kernel = np.ones((7, 7), np.uint8)
    thin = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, kernel)
    if pitch.sport is not Sport.SOCCER:
        thin = np.maximum(thin, cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, kernel))
    crest = thin >= 0.7 * cv2.dilate(thin, np.ones((5, 5), np.uint8))
    return ((thin > contrast) & crest).astype(np.uint8)


def _long_lines(paint: np.ndarray) -> list[np.ndarray]:
    """Two families of the strongest lines, roughly at right angles, as rows of a, b, c with ax + by + c = 0."""
    found = cv2.HoughLines(paint, 1.5, np.pi / 720, min(paint.shape) // 5)
    candidates = np.empty((0, 2)) if found is None else found.reshape(-1, 2)[:4000].astype(float)
    lines = np.column_stack([np.cos(candidates[:, 1]), np.sin(candidates[:, 1]), -candidates[:, 0]])
    spots = np.column_stack([*np.nonzero(paint)[::-1], np.ones(int(paint.sum()))]).astype(np.float32)
    families: list[list[np.ndarray]] = [[], []]
    centre, first = np.array([paint.shape[1] / 2, paint.shape[0] / 2, 1]), lines[:1, :2]
    while len(lines):
        line = lines[0]
        alignment = lines[:, :2] @ line[:2]
        repeats = (np.abs(alignment) > 0.998) & (np.abs(np.sign(alignment) * (lines @ centre) - line @ centre) < 7)
        family = families[int(abs(first[0] @ line[:2]) < 0.707)]
        if len(family) < _LINES_EACH_WAY:
            # A true line holds much more paint than its two sides, which clutter does not.
            distances = np.abs(spots @ line.astype(np.float32))
            if (distances < 2).sum() > 0.5 * (distances < 6).sum():
                family.append(line)
        lines = lines[~repeats]
    return [np.array(family).reshape(-1, 3) for family in families]


def _boundaries(paint: np.ndarray, pitch: Pitch) -> np.ndarray:
    """A homography for each quadrilateral that is in the picture and roughly of the pitch's shape."""
    corners = pitch.grid(2, 2)[[0, 1, 3, 2]].astype(np.float32)
    one, other = _long_lines(paint)
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = np.cross(one[:, None], other[None])
        crossings = (crossings[..., :2] / crossings[..., 2:]).astype(np.float32)
    inside = (np.abs(crossings / paint.shape[::-1] - 0.5) < 0.6).all(axis=-1)
    homographies = []
    for a, b in combinations(range(len(one)), 2):
        for c, d in combinations(np.flatnonzero(inside[a] & inside[b]), 2):
            quad = crossings[[a, a, b, b], [c, d, d, c]]
            area = cv2.contourArea(quad, oriented=True)
            if abs(area) < _LEAST_AREA * paint.size or not cv2.isContourConvex(quad):
                continue
            quad = quad if area > 0 else quad[::-1]
            for turned in (np.roll(quad, turn, axis=0) for turn in range(4)):
                length, width = (
                    turned[1] + turned[2] - turned[0] - turned[3],
                    turned[2] + turned[3] - turned[0] - turned[1],
                )
                stretch = np.hypot(*length) / np.hypot(*width) / (pitch.length / pitch.width)
                if length @ (1, 0.5) > 0 and 0.75 < stretch < 1.6:
                    homographies.append(cv2.getPerspectiveTransform(corners, turned))
    return np.array(homographies).reshape(-1, 3, 3)


def _on_paint(homographies: np.ndarray, nearness: np.ndarray, pitch: Pitch) -> np.ndarray:
    """How near to paint each candidate puts the markings, from 0 to 1."""
    points = marking_samples(pitch)[0][::7]
    mapped = homographies @ np.vstack([points.T, np.ones(len(points))])
    x, y = (
        np.clip(mapped[:, axis] / mapped[:, 2] + 0.5, 0, nearness.shape[1 - axis] - 1).astype(int) for axis in (0, 1)
    )
    return nearness[y, x].mean(axis=1)
