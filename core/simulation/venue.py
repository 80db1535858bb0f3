"""Everything that stands still: the ground and its lines, boards, stands with their crowd, goals and baskets."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from touchline.core.domain import palette
from touchline.core.domain.pitch import GOAL_WIDTHS, Pitch
from touchline.core.domain.sport import Sport
from touchline.core.simulation.camera import focal_length, project
from touchline.core.simulation.capsules import draw_line, draw_shadows, draw_solids
from touchline.core.simulation.looks import Look
from touchline.core.simulation.surfaces import board_texture, ground_texture, run_off
from touchline.core.video.source import Size

_OVERSAMPLING = 2
_SHIFT = 4
_STAND_BLUR = 0.06
_ROW_DEPTH, _ROW_RISE, _SEAT_WIDTH, _ROWS = 0.8, 0.42, 0.56, 34
_CLOTHES = ("#C9CCD2", "#A8323A", "#27344F", "#22252B", "#5B6470", "#22252B", "#3F6486", "#8F8570", "#394034")
_FACES = ("#C99F83", "#B08260", "#7C5138", "#2A201A", "#3A2A1E")
_WHITE = (245, 245, 245)


def draw_venue(pitch: Pitch, look: Look, projection: np.ndarray, eye: np.ndarray, size: Size) -> np.ndarray:
    """The empty venue, as a camera at `eye` sees it."""
    canvas = _Canvas(projection, size)
    x, y = pitch.length / 2 + run_off(pitch), pitch.width / 2 + run_off(pitch)
    canvas.polygon(_level([(-x - 2, -y), (x + 2, -y), (x + 2, 400), (-x - 2, 400)]), _dimmed(look.surround, 0.92))
    sides = [np.array(ends) for ends in pairwise([(-x, y), (-x, -y), (x, -y), (x, y)])]
    for seed in (1, 0, 2):
        _draw_stand(canvas, sides[seed], look, np.random.default_rng(seed))
    # The stands are out of focus, which keeps the eye, and the detector, on the play.
    pixels_a_metre = focal_length(canvas.projection) / np.linalg.norm(eye - (0, -y, 0))
    cv2.GaussianBlur(canvas.image, (0, 0), _STAND_BLUR * float(pixels_a_metre), canvas.image)
    canvas.textured(_level([(-x, -y), (x, -y), (x, y), (-x, y)]), ground_texture(pitch, look))
    for pieces in _line_pieces(pitch):
        draw_line(canvas.image, canvas.projection, pieces, 0.13 if pitch.sport is Sport.SOCCER else 0.06, look.lines)
    for start, stop in sides:
        board = np.array([(*start, 0.9), (*stop, 0.9), (*stop, 0), (*start, 0)])
        canvas.textured(board, board_texture(float(np.linalg.norm(stop - start)), 0.9))
    for end in (-1, 1):
        (_draw_basket if pitch.sport is Sport.BASKETBALL else _draw_goal)(canvas, pitch, look, eye, end)
    return cv2.resize(canvas.image, size, interpolation=cv2.INTER_AREA)


class _Canvas:
    """An oversampled picture that is drawn on in metres."""

    def __init__(self, projection: np.ndarray, size: Size) -> None:
        self.projection = projection * [[_OVERSAMPLING], [_OVERSAMPLING], [1]]
        self.image = np.full((size[1] * _OVERSAMPLING, size[0] * _OVERSAMPLING, 3), 22, np.uint8)

    def polygon(self, corners: np.ndarray, colour: tuple[float, ...], opacity: float = 1.0) -> None:
        if len(outline := self._outline(corners)) < 3:
            return
        if opacity == 1:
            cv2.fillConvexPoly(self.image, outline, colour, cv2.LINE_8, _SHIFT)
        elif (window := self._window(outline)).size:
            before = window.copy()
            cv2.fillConvexPoly(self.image, outline, colour, cv2.LINE_8, _SHIFT)
            window[:] = cv2.addWeighted(window, opacity, before, 1 - opacity, 0)

    def textured(self, corners: np.ndarray, texture: np.ndarray) -> None:
        """A rectangle, whose corners go clockwise from the texture's top left."""
        if len(outline := self._outline(corners)) < 3 or not (window := self._window(outline)).size:
            return
        origin = np.maximum(outline.min(axis=0) >> _SHIFT, 0)
        along, down = (corners[1] - corners[0]) / texture.shape[1], (corners[3] - corners[0]) / texture.shape[0]
        plane = np.vstack([np.column_stack([along, down, corners[0] + (along + down) / 2]), (0, 0, 1)])
        to_window = np.array([(1, 0, -origin[0] - 0.5), (0, 1, -origin[1] - 0.5), (0, 0, 1)]) @ self.projection @ plane
        warped = cv2.warpPerspective(texture, to_window, window.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        mask = np.zeros(window.shape[:2], np.uint8)
        cv2.fillConvexPoly(mask, outline - (origin << _SHIFT), (1,), cv2.LINE_8, _SHIFT)
        window[:] = cv2.copyTo(warped, mask, window.copy())

    def bars(self, ends: np.ndarray, radius: float, colour: tuple[float, ...]) -> np.ndarray:
        """Draws bars given as pairs of points, and returns them as solids."""
        solids = np.concatenate([ends, np.full((len(ends), 2, 1), radius)], axis=2)[:, None]
        # Thin bars need more samples, or they break into dots.
        thin = radius * focal_length(self.projection) < abs(project(self.projection, ends[0])[0, 2])
        draw_solids(self.image, self.projection, solids, np.full((len(ends), 1, 3), colour), 2 if thin else 1)
        return solids

    def _outline(self, corners: np.ndarray) -> np.ndarray:
        """A convex polygon cut to the part in view, in OpenCV's fixed-point pixels."""
        height, width = self.image.shape[:2]
        points = corners @ self.projection[:, :3].T + self.projection[:, 3]
        for edge in ((1, 0, 4), (-1, 0, width + 4), (0, 1, 4), (0, -1, height + 4)):
            inside = points @ edge
            if (inside >= 0).all():
                continue
            kept = []
            for here, there in pairwise([*range(len(points)), 0]):
                if inside[here] >= 0:
                    kept.append(points[here])
                if inside[here] * inside[there] < 0:
                    share = inside[here] / (inside[here] - inside[there])
                    kept.append(points[here] + share * (points[there] - points[here]))
            points = np.reshape(kept, (-1, 3))
        return np.round((points[:, :2] / points[:, 2:] - 0.5) * 2**_SHIFT).astype(np.int32)

    def _window(self, outline: np.ndarray) -> np.ndarray:
        left, top = np.maximum(outline.min(axis=0) >> _SHIFT, 0)
        right, bottom = np.maximum((outline.max(axis=0) >> _SHIFT) + 2, 0)
        return self.image[top:bottom, left:right]


def _line_pieces(pitch: Pitch) -> Iterator[np.ndarray]:
    for index, line in enumerate(pitch.markings()):
        reach = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
        # Handball's 9 m lines are broken into dashes of 15 cm.
        dashed = pitch.sport is Sport.HANDBALL and index in (4, 5)
        cuts = (
            np.arange(0, reach[-1], 0.15) if dashed else np.union1d(reach.round(4), np.arange(0, reach[-1] - 1e-3, 0.5))
        )
        points = np.column_stack([np.interp(cuts, reach, axis) for axis in line.T])
        yield np.stack([points[:-1], points[1:]], axis=1)[:: 2 if dashed else 1]


def _level(points: list) -> np.ndarray:
    return np.column_stack([points, np.zeros(len(points))])


def _dimmed(colour: str, light: float) -> tuple[float, ...]:
    return tuple(light * channel for channel in palette.rgb(colour))


def _draw_stand(canvas: _Canvas, side: np.ndarray, look: Look, random: np.random.Generator) -> None:
    """Tiers that rise behind one side's boards, and widen to meet their neighbours in the corners."""
    length = float(np.linalg.norm(side[1] - side[0]))
    along = np.append(side[1] - side[0], 0) / length
    axes = np.array([along, (along[1], -along[0], 0), (0, 0, 1)])
    middle = np.append(side.mean(axis=0), 0)

    def edge(back: float, up: float) -> np.ndarray:
        return middle + np.array([(-length / 2 - back, back, up), (length / 2 + back, back, up)]) @ axes

    seats = []
    for row in reversed(range(_ROWS)):
        back, up = 1.6 + row * _ROW_DEPTH, 0.5 + row * _ROW_RISE
        light = 0.72 - 0.58 * row / _ROWS
        riser, tread = edge(back, up - _ROW_RISE if row else 0), edge(back + _ROW_DEPTH, up)
        canvas.polygon(np.vstack([edge(back, up), tread[::-1]]), _dimmed("#6B7078", light))
        canvas.polygon(np.vstack([edge(back, up), riser[::-1]]), _dimmed("#3E434B", light))
        reach = int((length / 2 + back) / _SEAT_WIDTH)
        seats += [(n * _SEAT_WIDTH, back + 0.4, up, light) for n in range(-reach, reach + 1) if (n + 11) % 22 > 1]
    places, lights = np.hsplit(np.array(seats), [3])
    # A seat, and its spectator's body and head.
    shape = np.array([
        [(-0.07, 0.22, 0.3, 0.19), (0.07, 0.22, 0.3, 0.19)],
        [(0, -0.06, 0.22, 0.21), (0, 0.02, 0.48, 0.2)],
        [(0, -0.02, 0.75, 0.095), (0, -0.02, 0.79, 0.1)],
    ])  # fmt: skip
    solids = np.tile(shape, (len(places), 1, 1, 1))
    solids[:, 1:, :, :3] += random.normal(0, 0.04, (len(places), 1, 1, 3))
    solids[random.random(len(places)) > 0.72, 1:, :, 3] = 0
    solids[..., :3] = middle + (solids[..., :3] + places[:, None, None]) @ axes
    choices = ([look.seats], _CLOTHES, _FACES)
    colours = np.stack([random.choice([palette.rgb(c) for c in options], len(places)) for options in choices], axis=1)
    draw_solids(canvas.image, canvas.projection, solids, colours * lights[:, None], 1)


def _draw_goal(canvas: _Canvas, pitch: Pitch, look: Look, eye: np.ndarray, end: int) -> None:
    half = GOAL_WIDTHS[pitch.sport] / 2
    height, depth, post, mesh = (2.44, 2.0, 0.07, 0.3) if pitch.sport is Sport.SOCCER else (2.0, 1.0, 0.045, 0.16)
    front, back = end * pitch.length / 2, end * (pitch.length / 2 + depth)
    mouth = np.array([(front, -half, 0), (front, -half, height), (front, half, height), (front, half, 0)])
    rear = np.array([(back, -half, 0), (back, -half, 0.85 * height), (back, half, 0.85 * height), (back, half, 0)])
    frame = np.array(list(pairwise(mouth)))
    shadows = np.concatenate([frame, np.full((3, 2, 1), post)], axis=2)[:, None]
    draw_shadows(canvas.image, canvas.projection, eye, shadows, look)
    for a, b, c, d in np.array([rear, *((mouth[n], mouth[n + 1], rear[n + 1], rear[n]) for n in range(3))]):
        canvas.polygon(np.array([a, b, c, d]), _WHITE, opacity=0.1)
        for first, last in (((a, b), (d, c)), ((a, d), (b, c))):
            canvas.bars(np.linspace(first, last, 1 + round(np.linalg.norm(last[0] - first[0]) / mesh)), 0.008, _WHITE)
    canvas.bars(frame, post, (285, 285, 285))
    if pitch.sport is Sport.HANDBALL:
        bands = [np.linspace(a, b, 1 + round(np.linalg.norm(b - a) / 0.25)) for a, b in frame]
        canvas.bars(np.array([pair for band in bands for pair in list(pairwise(band))[::2]]), post, (215, 40, 45))


def _draw_basket(canvas: _Canvas, pitch: Pitch, look: Look, eye: np.ndarray, end: int) -> None:
    def at(points: list | np.ndarray) -> np.ndarray:
        """From (metres into the court, across, up)."""
        return np.array(points) * (-end, 1, 1) + (end * pitch.length / 2, 0, 0)

    def loop(points: np.ndarray) -> np.ndarray:
        return np.stack([points, np.roll(points, 1, axis=0)], axis=1)

    base = canvas.bars(at([[(-2.3, 0, 0.35), (-1.6, 0, 0.35)]]), 0.42, _dimmed(look.painted, 0.9))
    arm = at(list(pairwise([(-1.7, 0, 0.5), (-1.2, 0, 2.9), (1.1, 0, 3.35)])))
    draw_shadows(canvas.image, canvas.projection, eye, np.vstack([base, canvas.bars(arm, 0.09, (215, 220, 228))]), look)
    board = at([(1.2, -0.9, 2.9), (1.2, -0.9, 3.95), (1.2, 0.9, 3.95), (1.2, 0.9, 2.9)])
    canvas.polygon(board, (225, 238, 245), opacity=0.35)
    canvas.bars(loop(board), 0.025, _WHITE)
    canvas.bars(loop(at([(1.2, -0.3, 3.05), (1.2, -0.3, 3.5), (1.2, 0.3, 3.5), (1.2, 0.3, 3.05)])), 0.018, _WHITE)
    angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(angles))])
    ring, hem = at(0.225 * circle + (1.575, 0, 3.05)), at(0.12 * circle + (1.575, 0, 2.62))
    for twist in (-2, 2):
        canvas.bars(np.stack([ring, np.roll(hem, twist, axis=0)], axis=1), 0.007, _WHITE)
    canvas.bars(loop(ring), 0.018, (240, 90, 30))
