"""Carrying a projection through a video: by the picture's own motion, corrected on the painted lines."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from touchline.core.domain.progress import Progress
from touchline.core.pitch.find_pitch import find_pitch, turned_like
from touchline.core.pitch.painted_lines import CONFIRMED, Agreement, Picture, agreement, holding, snap, visible_places
from touchline.core.pitch.projection import Projection
from touchline.core.tracking.camera import CameraMotion
from touchline.core.video.source import Size, Video

_WORKING_PIXELS = 1920 * 1080
_LOOKS_A_SECOND = 12
_LOOKS_BACKWARDS = 24
_SAMPLES = 360
_BLIND_SECONDS = 3.0
"""How long motion alone is trusted, where no lines can bear it out."""
_DOUBT_SECONDS = 0.5
"""How long lines may be missing from where they should be, as in a blurred pan."""
_SEARCH_SECONDS = 0.4
_NEAR, _WIDE = 0.004, 0.015
_REGAINED, _SLIPPED = 0.6, 0.06
_REMEMBERED_VIEWS = 10
_STILL_PIXELS = 1.5
_NO_BOXES = np.empty((0, 4))


def working_size(video: Video) -> Size:
    scale = min(1.0, math.sqrt(_WORKING_PIXELS / (video.width * video.height)))
    return round(video.width * scale), round(video.height * scale)


def camera_is_still(video: Video, frame: int, projection: Projection, stop: int, progress: Progress) -> bool:
    """Whether the pitch is where it is on `frame` on a sample of the others: two a second, and at most 60."""
    size, places = working_size(video), visible_places(projection)
    reference, pixels = video.frame(frame, size), projection.to_image(places)
    usual = agreement(projection, Picture.of(reference, projection.size), _SAMPLES)
    step = max(1, min(round(video.fps / 2), stop // 5), math.ceil(stop / 60))
    # Seeking decodes from the last key frame, so it only pays over long steps.
    sparse = (video.frame(index, size) for index in range(0, stop, step))
    for count, image in enumerate(sparse if step > 150 else video.frames(0, stop, step, size)):
        progress(count * step / stop, "Checking whether the camera moves")
        picture = Picture.of(image, projection.size)
        moved, verdict = _held(projection, picture, usual.share) if usual.confirmed else (projection, Agreement())
        if not verdict.confirmed or verdict.share < usual.share - _SLIPPED:
            motion = CameraMotion()
            motion.step(reference, _NO_BOXES)
            moved = _carried(projection, motion.step(image, _NO_BOXES), picture)
        shifts = np.linalg.norm(moved.to_image(places) - pixels, axis=1)
        if len(shifts) and not np.median(shifts) < _STILL_PIXELS * projection.pixel:
            return False
    return True


class Follower:
    """Fills `homographies`, one a frame, outwards from frames whose projection is known."""

    def __init__(self, video: Video, stop: int, from_above: bool, use_lines: bool, progress: Progress) -> None:
        """From above, a lost pitch is looked for anew in the whole picture."""
        self.video, self.from_above, self.use_lines = video, from_above, use_lines
        self.homographies = np.full((stop, 3, 3), np.nan)
        self.line_errors: list[float] = []
        self._progress, self._done = progress, 0
        self._step = max(1, round(video.fps / _LOOKS_A_SECOND))
        self._views: list[tuple[Projection, np.ndarray, np.ndarray]] = []

    def follow(self, frame: int, projection: Projection, end: int) -> None:
        """From `frame` to `end`, either way. Going backwards it ends early, at a frame that is already held."""
        fps, motion, usual = float(self.video.fps), CameraMotion(), 1.0
        self.homographies[frame] = projection.homography
        # Looks that wait for the lines to bear them out, after the last that was.
        chain, held, doubts, searched = [(frame, projection)], True, 0, frame
        for index, image in self._looks(frame, end):
            self._done += self._step
            self._progress(min(1.0, self._done / len(self.homographies)), "Following the camera")
            picture, step = Picture.of(image, projection.size), motion.step(image, _NO_BOXES)
            if index == frame:
                self._remember(projection, picture)
                continue
            if end < frame and np.isfinite(self.homographies[index, 0, 0]):
                break
            if held and not np.isfinite(step).all():
                self._store(chain, blind_end=not doubts)
                held = False
            if held:
                projection = _carried(projection, step, picture)
                snapped, verdict = _held(projection, picture, usual) if self.use_lines else (projection, Agreement())
                if verdict.confirmed:
                    self._store([*chain, (index, snapped)])
                    self._remember(snapped, picture)
                    usual += (verdict.share - usual) / 4
                    self.line_errors.append(verdict.metres or 0.0)
                    projection, chain, doubts = snapped, [(index, snapped)], 0
                    continue
                chain.append((index, projection))
                doubts += abs(index - chain[-2][0]) * verdict.testable
                if doubts > _DOUBT_SECONDS * fps or (
                    self.use_lines and abs(index - chain[0][0]) > _BLIND_SECONDS * fps
                ):
                    self._store(chain, blind_end=not doubts)
                    held = False
            elif self.use_lines and abs(index - searched) >= _SEARCH_SECONDS * fps:
                searched = index
                if regained := self._search(chain[0][1], picture):
                    projection, chain, held, doubts = regained, [(index, regained)], True, 0
        if held:
            self._store(chain, blind_end=not doubts)

    def _store(self, chain: list[tuple[int, Projection]], blind_end: bool = True) -> None:
        """Write the looks and the frames between them. An end that the lines contradict is left lost."""
        frames, projections = zip(*sorted(chain if blind_end else chain[:1], key=lambda look: look[0]), strict=True)
        entries = np.array([look.homography / np.cbrt(abs(np.linalg.det(look.homography))) for look in projections])
        between = np.arange(frames[0], frames[-1] + 1)
        filled = [np.interp(between, frames, entry) for entry in entries.reshape(-1, 9).T]
        self.homographies[between] = np.column_stack(filled).reshape(-1, 3, 3)

    def _looks(self, frame: int, end: int) -> Iterator[tuple[int, np.ndarray]]:
        """About twelve frames a second from `frame` to `end`, both included."""
        step, size = self._step, working_size(self.video)
        if end >= frame:
            yield from zip(range(frame, end, step), self.video.frames(frame, end, step, size), strict=True)
        else:
            for last in range(frame, end, -step * _LOOKS_BACKWARDS):
                chunk = range(last, end, -step)[:_LOOKS_BACKWARDS]
                yield from zip(chunk, reversed(list(self.video.frames(chunk[-1], last + 1, step, size))), strict=True)
        yield end, self.video.frame(end, size)

    def _remember(self, projection: Projection, picture: Picture) -> None:
        """Keep a view that differs from those kept, so that it can be recognised after a cut."""
        places = visible_places(projection)
        if self.from_above or not self.use_lines or not len(places):
            return
        pixels = projection.to_image(places)
        for view, _, _ in self._views:
            if np.median(np.linalg.norm(view.to_image(places) - pixels, axis=1)) < projection.size[0] / 4:
                return
        self._views = [*self._views[1 - _REMEMBERED_VIEWS :], (projection, *_features(picture))]

    def _search(self, last: Projection, picture: Picture) -> Projection | None:
        """A projection is only taken up again where the lines bear it out well."""
        for guess in self._guesses(last, picture):
            snapped, verdict = _snapped(guess, picture, _WIDE)
            if verdict.share >= _REGAINED:
                return snapped
        return None

    def _guesses(self, last: Projection, picture: Picture) -> Iterator[Projection]:
        if self.from_above and (found := find_pitch(picture, last.pitch, last.size)):
            yield last.moved(turned_like(found, last).homography)
        if self._views:
            places, descriptors = _features(picture)
            for view, known_places, known in reversed(self._views):
                if min(len(known), len(descriptors)) < 20:
                    continue
                pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(known, descriptors, k=2)
                good = np.array([(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < 0.8 * b.distance])
                if len(good) >= 15:
                    step, inliers = cv2.findHomography(known_places[good[:, 0]], places[good[:, 1]], cv2.RANSAC, 4.0)
                    if step is not None and inliers.sum() >= 15:
                        yield _carried(view, step, picture)
        yield last


def _carried(projection: Projection, step: np.ndarray, picture: Picture) -> Projection:
    """`step` maps one working picture onto another."""
    scale = np.diag([*picture.scale, 1])
    return projection.moved(np.linalg.inv(scale) @ step @ scale @ projection.homography)


def _held(projection: Projection, picture: Picture, usual: float) -> tuple[Projection, Agreement]:
    """Snap to the nearest lines. Long lines still fit after a slide, so look wider if fewer than usual do."""
    near = _snapped(projection, picture, _NEAR)
    if not near[1].testable or near[1].share >= max(CONFIRMED, usual - _SLIPPED):
        return near
    return max(near, _snapped(projection, picture, _WIDE), key=lambda result: result[1].share)


def _snapped(projection: Projection, picture: Picture, reach: float) -> tuple[Projection, Agreement]:
    snapped = snap(projection, picture, holding(projection, projection.pixel), reach, samples=_SAMPLES)
    return snapped, agreement(snapped, picture, _SAMPLES)


def _features(picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    corners, descriptors = cv2.ORB.create(1_000, nlevels=5, fastThreshold=8).detectAndCompute(picture.grey, None)
    return np.array([corner.pt for corner in corners]), np.empty(
        (0, 32), np.uint8
    ) if descriptors is None else descriptors
