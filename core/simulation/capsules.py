"""Draws shaded solids made of tapered capsules, their shadows, and painted lines.

An array of solids is solids by capsules by 2 ends by (x, y, z, radius), in metres. A capsule of radius 0 is padding.
"""

import numpy as np
from numba import njit

from touchline.core.domain import palette
from touchline.core.simulation.camera import focal_length, project
from touchline.core.simulation.looks import Look

_NEAREST = 1.0
_SKYLIT_SHADE = np.array([0.0, 4.0, 18.0])


def draw_solids(
    image: np.ndarray, projection: np.ndarray, solids: np.ndarray, colours: np.ndarray, samples: int
) -> None:
    """Far solids first. `colours` is solids by capsules by 3, and a pixel is the mean of `samples` squared."""
    seen, scale, order = _in_pixels(projection, solids)
    # Depth becomes pixels from the solid's first point, to be comparable with its radii.
    seen[..., 2] = (seen[..., 2] - seen[:, :1, :1, 2]) * scale[:, None, None]
    _shade(image, seen[order], colours[order].astype(np.float32), samples)


def draw_shadows(image: np.ndarray, projection: np.ndarray, eye: np.ndarray, solids: np.ndarray, look: Look) -> None:
    flat = solids.copy()
    flat[..., :2] += flat[..., 2:3] * look.shadow
    flat[..., 2] = 0
    seen, scale, order = _in_pixels(projection, flat)
    seen[..., 2] = (look.shadow_blur * (0.3 + 0.5 * solids[..., 2])) * scale[:, None, None]
    foreshortening = eye[2] / np.linalg.norm(flat[:, 0, 0, :3] - eye, axis=1)
    _tint(image, seen[order], foreshortening[order].astype(float), _SKYLIT_SHADE, look.shadow_depth)


def draw_line(image: np.ndarray, projection: np.ndarray, pieces: np.ndarray, width: float, colour: str) -> None:
    """Paint on the ground. `pieces` are short, as pairs of points (x, y), so that their width changes little."""
    along = pieces[:, 1] - pieces[:, 0]
    across = along[:, ::-1] * (-1, 1) / np.linalg.norm(along, axis=1, keepdims=True) * width / 2
    points = np.stack([pieces[:, 0], pieces[:, 1], pieces[:, 0] + across])
    start, stop, edge = project(projection, np.pad(points, ((0, 0), (0, 0), (0, 1))))
    (dx, dy), (ex, ey) = (stop - start).T[:2], (edge - start).T[:2]
    line = np.zeros((len(pieces), 2, 4), np.float32)
    line[:, 0, :2], line[:, 1, :2] = start[:, :2], stop[:, :2]
    line[..., 3] = (np.abs(dx * ey - dy * ex) / np.hypot(dx, dy))[:, None]
    in_front = np.minimum(start[:, 2], stop[:, 2]) > _NEAREST
    _tint(image, line[in_front][None], np.ones(1), np.array(palette.rgb(colour), float), 1.0)


def _in_pixels(projection: np.ndarray, solids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The solids with depth in metres and the rest in pixels; their pixels a metre; those in front, farthest first."""
    seen = np.empty(solids.shape, np.float32)
    seen[..., :3] = project(projection, solids[..., :3].reshape(-1, 3)).reshape(*solids.shape[:-1], 3)
    focal, depth = focal_length(projection), seen[:, 0, 0, 2].copy()
    seen[..., 3] = solids[..., 3] * focal / seen[..., 2]
    order = np.argsort(-depth)
    return seen, focal / depth, order[seen[order, :, :, 2].min(axis=(1, 2)) > _NEAREST]


@njit(cache=True, fastmath=True, error_model="numpy")
def _bounds(capsules: np.ndarray, margin: float, width: int, height: int) -> tuple[int, int, int, int]:
    left, top, right, bottom = 1e9, 1e9, -1e9, -1e9
    for capsule in range(len(capsules)):
        for end in range(2):
            x, y, reach = capsules[capsule, end, 0], capsules[capsule, end, 1], capsules[capsule, end, 3] + margin
            left, right = min(left, x - reach), max(right, x + reach)
            top, bottom = min(top, y - reach), max(bottom, y + reach)
    return max(int(left), 0), max(int(top), 0), min(int(right) + 1, width), min(int(bottom) + 1, height)


@njit(cache=True, fastmath=True, error_model="numpy")
def _nearest(capsule: np.ndarray, x: float, y: float, stretch: float) -> tuple[float, float, float, float]:
    """From the nearest point of the capsule's axis: the offset to (x, y), and that point's third value and radius."""
    along_x, along_y = capsule[1, 0] - capsule[0, 0], (capsule[1, 1] - capsule[0, 1]) * stretch
    x, y = x - capsule[0, 0], (y - capsule[0, 1]) * stretch
    share = min(max((x * along_x + y * along_y) / (along_x * along_x + along_y * along_y + 1e-6), 0.0), 1.0)
    third = capsule[0, 2] + share * (capsule[1, 2] - capsule[0, 2])
    return x - share * along_x, y - share * along_y, third, capsule[0, 3] + share * (capsule[1, 3] - capsule[0, 3])


@njit(cache=True, fastmath=True, error_model="numpy")
def _shade(image: np.ndarray, solids: np.ndarray, colours: np.ndarray, samples: int) -> None:
    for solid in range(len(solids)):
        left, top, right, bottom = _bounds(solids[solid], 0.0, image.shape[1], image.shape[0])
        if left >= right or top >= bottom:
            continue
        # For each sample: how far its surface stands out towards the camera, its light, and its capsule plus one.
        front = np.zeros(((bottom - top) * samples, (right - left) * samples, 3), np.float32)
        for part in range(solids.shape[1]):
            capsule = solids[solid, part]
            x0, y0, x1, y1 = _bounds(solids[solid, part : part + 1], 0.0, right, bottom)
            for row in range((y0 - top) * samples, (y1 - top) * samples):
                for column in range((x0 - left) * samples, (x1 - left) * samples):
                    across, down = left + (column + 0.5) / samples, top + (row + 0.5) / samples
                    dx, dy, depth, radius = _nearest(capsule, across, down, 1.0)
                    inside = radius * radius - dx * dx - dy * dy
                    if inside > 0 and (front[row, column, 2] == 0 or inside**0.5 - depth > front[row, column, 0]):
                        lit = (0.66 * inside**0.5 - 0.48 * dx - 0.58 * dy) / radius
                        front[row, column, 0] = inside**0.5 - depth
                        front[row, column, 1] = 0.6 + 0.46 * max(lit, -0.25)
                        front[row, column, 2] = part + 1
        for y in range(top, bottom):
            for x in range(left, right):
                red, green, blue, covered = 0.0, 0.0, 0.0, 0
                for row in range((y - top) * samples, (y - top + 1) * samples):
                    for column in range((x - left) * samples, (x - left + 1) * samples):
                        light, owner = front[row, column, 1], int(front[row, column, 2])
                        if owner:
                            red += light * colours[solid, owner - 1, 0]
                            green += light * colours[solid, owner - 1, 1]
                            blue += light * colours[solid, owner - 1, 2]
                            covered += 1
                if covered:
                    bare = samples * samples - covered
                    image[y, x, 0] = min((red + bare * image[y, x, 0]) / (samples * samples), 255.0)
                    image[y, x, 1] = min((green + bare * image[y, x, 1]) / (samples * samples), 255.0)
                    image[y, x, 2] = min((blue + bare * image[y, x, 2]) / (samples * samples), 255.0)


@njit(cache=True, fastmath=True, error_model="numpy")
def _tint(
    image: np.ndarray, shapes: np.ndarray, foreshortening: np.ndarray, colour: np.ndarray, opacity: float
) -> None:
    """Flat shapes, whose third value is the width of their blurred edge."""
    for shape in range(len(shapes)):
        margin = 1.0
        for part in range(shapes.shape[1]):
            margin = max(margin, shapes[shape, part, 1, 2] + 1.0)
        left, top, right, bottom = _bounds(shapes[shape], margin, image.shape[1], image.shape[0])
        if left >= right or top >= bottom:
            continue
        cover = np.zeros((bottom - top, right - left), np.float32)
        for part in range(shapes.shape[1]):
            capsule = shapes[shape, part]
            x0, y0, x1, y1 = _bounds(shapes[shape, part : part + 1], margin, right, bottom)
            for y in range(y0, y1):
                for x in range(x0, x1):
                    dx, dy, blur, radius = _nearest(capsule, x + 0.5, y + 0.5, 1.0 / foreshortening[shape])
                    share = min(radius + blur + 0.5 - (dx * dx + dy * dy) ** 0.5, 2 * radius) / (2 * blur + 1)
                    cover[y - top, x - left] = max(cover[y - top, x - left], min(share, 1.0))
        for y in range(top, bottom):
            for x in range(left, right):
                if cover[y - top, x - left] > 0:
                    for channel in range(3):
                        change = colour[channel] - image[y, x, channel]
                        image[y, x, channel] += opacity * cover[y - top, x - left] * change + 0.5
