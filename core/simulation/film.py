"""A simulated match through a camera: its pictures, and the exact boxes and calibration that go with them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import polars as pl

from touchline.core.domain import palette
from touchline.core.domain.boxes import intersection
from touchline.core.domain.calibration import Calibration
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.sport import Kind, Sport, View
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.simulation.camera import Camera, focal_length, place_camera, project, usual_size
from touchline.core.simulation.capsules import draw_shadows, draw_solids
from touchline.core.simulation.figures import BALL_RADIUS, LIMBS, OUTLINE, RADII, Bodies, animate, limb_colours
from touchline.core.simulation.looks import USUAL_LOOKS, Look
from touchline.core.simulation.match import Match, simulate_match
from touchline.core.simulation.venue import draw_venue
from touchline.core.video.encode import write_video
from touchline.core.video.source import Size

_LEAST_IN_PICTURE = 0.3
_BOX_FRAMES = 200
_PANELS = np.vstack([np.eye(3), -np.eye(3)])


@dataclass(frozen=True, eq=False)
class Film:
    """Get one from `simulate_film` or `film_match`. Nothing is drawn until `frames` or `write` is called."""

    match: Match
    view: View
    camera: Camera
    look: Look
    seed: int

    @property
    def frame_count(self) -> int:
        return self.match.tracks.frame_count

    @property
    def calibration(self) -> Calibration:
        return self.camera.calibration

    @cached_property
    def truth(self) -> Tracks:
        """The match's rows that are in the picture, with boxes cut to it. Visibility counts what nearer boxes hide."""
        starts = range(0, self.frame_count, _BOX_FRAMES)
        labels = np.concatenate([self._labels(start, min(start + _BOX_FRAMES, self.frame_count)) for start in starts])
        columns = pl.from_numpy(labels, schema=[*BOX, "visibility"], orient="row")
        return self.match.tracks.with_columns(*columns).where(pl.col("visibility").is_not_null())

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        """RGB pictures."""
        stop = self.frame_count if stop is None else min(stop, self.frame_count)
        colours = self._colours()
        for frame, (projection, image) in enumerate(self._backdrops(start, stop), start):
            solids = self._solids(frame)
            draw_shadows(image, projection, self.camera.position, solids, self.look)
            draw_solids(image, projection, solids, colours, 3)
            yield image

    def write(self, path: Path, progress: Progress = silent) -> Path:
        def reported() -> Iterator[np.ndarray]:
            for frame, image in enumerate(self.frames()):
                progress(frame / self.frame_count, "Filming a simulated match")
                yield image

        write_video(path, reported(), self.match.fps, crf=19)
        return path

    @cached_property
    def _places(self) -> np.ndarray:
        return _places(self.match)

    @cached_property
    def _bodies(self) -> Bodies:
        people, ball = self._places[:, :-1, :2], self._places[:, -1]
        return animate(people, ball, self.match.fps, self.match.pitch.sport, self.seed)

    @cached_property
    def _ball(self) -> np.ndarray:
        """Its centre and radius in each frame."""
        radius = BALL_RADIUS[self.match.pitch.sport]
        return np.column_stack([self._places[:, -1] + np.array([0, 0, radius]), np.full(self.frame_count, radius)])

    def _labels(self, start: int, stop: int) -> np.ndarray:
        """Box and visibility for each of the match's rows; NaN for one that is out of the picture."""
        projections = self.camera.between(start, stop).astype(np.float32)
        focal = focal_length(projections)[:, None, None]

        def extent(points: np.ndarray, radii: np.ndarray) -> np.ndarray:
            seen = project(projections, points.reshape(stop - start, -1, 3)).reshape(points.shape)
            # Joints first and side by side in memory, which makes the reductions several times quicker.
            x, y, depth = np.ascontiguousarray(seen.transpose(3, 2, 0, 1))
            reach = radii[:, None, None] * focal[:, 0] / depth
            edges = (x - reach).min(axis=0), (y - reach).min(axis=0), (x + reach).max(axis=0), (y + reach).max(axis=0)
            return np.stack([*edges, depth.min(axis=0)], axis=-1)

        ball = self._ball[start:stop].astype(np.float32)
        people = extent(self._bodies.joints(start, stop, OUTLINE), RADII[OUTLINE])
        whole = np.concatenate([people, extent(ball[:, None, None, :3], ball[:1, 3])], axis=1)
        corners, depth = np.clip(whole[..., :4], 0, np.array(self.camera.size * 2, np.float32)), whole[..., 4]
        boxes = np.concatenate([corners[..., :2], corners[..., 2:] - corners[..., :2]], axis=-1)
        area = (whole[..., 2] - whole[..., 0]) * (whole[..., 3] - whole[..., 1])
        shown = boxes[..., 2] * boxes[..., 3]
        hidden = (intersection(boxes[:, :, None], boxes[:, None]) * (depth[:, None] < depth[..., None])).max(axis=-1)
        labels = np.concatenate([boxes, np.clip((shown - hidden) / area, 0, 1)[..., None]], axis=-1)
        labels[(shown < _LEAST_IN_PICTURE * area) | (depth < 1)] = np.nan
        return labels.reshape(-1, 5)

    def _backdrops(self, start: int, stop: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each frame's projection and empty venue. One wide picture of the venue is warped to serve many frames."""
        camera, pitch = self.camera, self.match.pitch
        if camera.is_fixed:
            venue = draw_venue(pitch, self.look, camera.projections[0], camera.position, camera.size)
            yield from ((camera.projections[0], venue.copy()) for _ in range(start, stop))
            return
        to_edges = np.array([(1, 0, 0.5), (0, 1, 0.5), (0, 0, 1)])
        while start < stop:
            projections, reference, size = self._shared_view(start, stop)
            venue = cv2.cvtColor(draw_venue(pitch, self.look, reference, camera.position, size), cv2.COLOR_RGB2RGBA)
            for projection in projections:
                warp = np.linalg.inv(to_edges) @ projection[:, :3] @ np.linalg.inv(reference[:, :3]) @ to_edges
                yield projection, cv2.cvtColor(cv2.warpPerspective(venue, warp, camera.size), cv2.COLOR_RGBA2RGB)
            start += len(projections)

    def _shared_view(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray, Size]:
        """As many frames' projections from `start` as fit in one picture, and that picture's projection and size."""
        width, height = self.camera.size
        corners = np.array([(0, 0, 1), (width, 0, 1), (0, height, 1), (width, height, 1)]).T
        while True:
            projections = self.camera.between(start, stop)
            reference = projections[len(projections) // 2]
            seen = reference[:, :3] @ np.linalg.inv(projections[:, :, :3]) @ corners
            pixels = seen[:, :2] / np.maximum(seen[:, 2:], 1e-6)
            low, high = np.floor(pixels.min(axis=(0, 2))) - 2, np.ceil(pixels.max(axis=(0, 2))) + 2
            if len(projections) == 1 or np.prod(high - low) < 3 * width * height:
                shift = np.array([(1, 0, -low[0]), (0, 1, -low[1]), (0, 0, 1)])
                return projections, shift @ reference, (int(high[0] - low[0]), int(high[1] - low[1]))
            stop = start + min(len(projections) // 2, 1000)

    def _solids(self, frame: int) -> np.ndarray:
        """Everyone, then the ball: a sphere with smaller ones set into it as panels, which turn as it travels."""
        joints = self._bodies.joints(frame, frame + 1)[0]
        radii = np.broadcast_to(RADII[:, None], (*joints.shape[:2], 1))
        people = np.concatenate([joints, radii], axis=-1)[:, LIMBS]
        x, y, _, radius = centre = self._ball[frame]
        ball = np.tile(centre * (1, 1, 1, 0), (len(LIMBS), 2, 1))
        ball[0, :, 3] = radius
        ball[1 : 1 + len(_PANELS), :, :3] += 0.5 * radius * (_PANELS @ cv2.Rodrigues(np.array([y, -x, 0]))[0])[:, None]
        ball[1 : 1 + len(_PANELS), :, 3] = 0.53 * radius
        return np.concatenate([people, ball[None]])

    def _colours(self) -> np.ndarray:
        random, look = np.random.default_rng([self.seed, 3]), self.look
        colours = []
        for kind, team in self.match.tracks.between(0, 1).people().table.select("kind", "team").iter_rows():
            kit = look.referee if team is None else (look.goalkeepers if kind == Kind.GOALKEEPER else look.teams)[team]
            colours.append(limb_colours(kit, team is None or self.match.pitch.sport is not Sport.BASKETBALL, random))
        ball = np.array([palette.rgb(look.ball[min(part, 1)]) for part in range(len(LIMBS))])
        return np.array([*colours, 1.15 * ball])


def film_match(match: Match, view: View, size: Size | None = None, look: Look | None = None, seed: int = 0) -> Film:
    """`size` is width and height. `seed` varies the drone's drift and the players' builds."""
    sport = match.pitch.sport
    camera = place_camera(match.pitch, view, size or usual_size(sport, view), _places(match)[:, -1], match.fps, seed)
    return Film(match, view, camera, look or USUAL_LOOKS[sport], seed)


def simulate_film(
    sport: Sport,
    view: View,
    seconds: float,
    seed: int = 0,
    fps: float = 25.0,
    size: Size | None = None,
    look: Look | None = None,
) -> Film:
    """Play a match and film it."""
    return film_match(simulate_match(sport, seconds, seed, fps), view, size, look, seed)


def _places(match: Match) -> np.ndarray:
    """Frames by tracks by (x, y, z). The ball is the last track."""
    return match.tracks.table.select("x", "y", "z").to_numpy(order="c").reshape(match.tracks.frame_count, -1, 3)
