"""Whole pictures to take away: the video with its overlays, the pitch inset and a caption."""

from collections.abc import Iterator
from itertools import repeat
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d

from touchline.core.domain import palette
from touchline.core.domain.boxes import centres
from touchline.core.domain.clip import clock
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import BOX
from touchline.core.formats.atomic import atomic_path
from touchline.core.video.encode import write_video
from touchline.core.video.overlay import Subject, TopView, draw_on_video
from touchline.core.video.pen import INK, Pen
from touchline.core.video.source import Size, Video

LARGEST = (1920, 1080)
"""Every phone decodes this size, either way up."""
_SMALLEST_SIDE = 960
_ZOOMED = (1280, 720)
_BODIES_IN_ZOOM, _SMALLEST_BODY = 5.5, 28
_PANORAMA = 2.1
_INSET_SHARE = 0.23


class Composer:
    """Lays out frames `start` up to `stop`. A panorama has the pitch below it, since an inset would cover the play."""

    def __init__(self, subject: Subject, video: Video | None, start: int, stop: int) -> None:
        self._subject, self._video, self._start, self._stop = subject, video, start, stop
        pitch, overlays = subject.clip.pitch, subject.overlays
        self._top: TopView | None = None
        if video is None:
            self.size = self._picture = _ZOOMED
            self._top = TopView(pitch, (_ZOOMED[0], _ZOOMED[1] - 44))
            return
        self._source = np.array([video.width, video.height])
        self._path = self._followed() if overlays.zoom else None
        self.size = self._picture = _fitted(self._source) if self._path is None else _ZOOMED
        width, height = self._picture
        if overlays.pitch and subject.tracks.has_positions:
            if width / height > _PANORAMA:
                self.size = width, min(LARGEST[1], height + width // 6 * 2)
                self._top = TopView(pitch, (width, self.size[1] - height - 16))
            else:
                self._top = TopView(pitch, (_INSET_SHARE * max(width, height), height / 3))

    def frames(self) -> Iterator[np.ndarray]:
        count = self._stop - self._start
        for frame, view in enumerate(self._views() if self._video else repeat(None, count), self._start):
            canvas = np.empty((self.size[1], self.size[0], 3), np.uint8)
            cv2.rectangle(canvas, (0, 0), self.size, palette.rgb(INK), cv2.FILLED)
            pen = Pen(canvas, max(self.size) / 1280)
            if view:
                image, origin, scale = view
                draw_on_video(Pen(image, self._video_unit), self._subject, frame, origin, scale)
                canvas[: len(image)] = image
            if self._top:
                self._place_pitch(canvas, self._top.draw(self._subject, frame))
            self._caption(pen, frame)
            yield canvas

    def write(self, path: Path, progress: Progress = silent) -> None:
        def reported() -> Iterator[np.ndarray]:
            for done, image in enumerate(self.frames()):
                progress(done / (self._stop - self._start), "Drawing and encoding")
                yield image

        fps = self._subject.clip.fps
        with atomic_path(path) as partial:
            write_video(partial, reported(), fps, crf=22, keyframe_every=max(1, round(2 * fps)))

    @property
    def _video_unit(self) -> float:
        if self._path is not None:
            return 1.1 if self._subject.overlays.track is None else 1.6
        # Players in a panorama are small, and would vanish under marks sized for its width.
        return max(0.9, min(max(self._picture) / 1280, min(self._picture) / 600))

    def _views(self) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
        """Each frame's picture, the source pixel at its top left, and its scale."""
        assert self._video
        if self._path is None:
            for image in self._video.frames(self._start, self._stop, size=self._picture):
                yield image, np.zeros(2), self._picture[0] / self._source[0]
            return
        scale = max((_ZOOMED / np.percentile(self._path[:, 2:], 75, axis=0)).min(), *(_ZOOMED / self._source))
        window = np.divide(_ZOOMED, scale)
        for image, middle in zip(self._video.frames(self._start, self._stop), centres(self._path), strict=True):
            origin = np.clip(middle - window / 2, 0, np.maximum(self._source - window, 0))
            matrix = np.column_stack([scale * np.eye(2), (scale - 1) / 2 - origin * scale])
            yield cv2.warpAffine(image, matrix, _ZOOMED, borderMode=cv2.BORDER_REPLICATE), origin, scale

    def _followed(self) -> np.ndarray:
        """For each frame, a box that the picture should hold: around the highlighted player, or most of the players."""
        track = self._subject.overlays.track
        rows = self._subject.tracks.between(self._start, self._stop).table.drop_nulls("left")
        rows = rows.filter(pl.col("kind") == Kind.PLAYER.value if track is None else pl.col("track") == track)
        if rows.is_empty():
            who = "No player is" if track is None else f"Track {track} is not"
            raise TouchlineError(f"{who} in the picture in this time range, so there is nothing to follow.")
        room = _BODIES_IN_ZOOM / 2 * pl.max_horizontal("width", "height", _SMALLEST_BODY).median()
        x, y = pl.col("left") + pl.col("width") / 2, pl.col("top") + pl.col("height") / 2
        low, high = ([axis.quantile(share) for axis in (x, y)] for share in (0.1, 0.9))
        held = rows.group_by("frame", maintain_order=True).agg(
            left=low[0] - room, top=low[1] - room, width=high[0] - low[0] + 2 * room, height=high[1] - low[1] + 2 * room
        )
        path = np.column_stack(
            [np.interp(np.arange(self._start, self._stop), held["frame"], held[side]) for side in BOX]
        )
        steadying = (1.0 if track is None else 0.3) * self._subject.clip.fps
        return gaussian_filter1d(path, steadying, axis=0, mode="nearest")

    def _place_pitch(self, canvas: np.ndarray, pitch: np.ndarray) -> None:
        (width, height), (tall, wide) = self.size, pitch.shape[:2]
        if self._video and self.size == self._picture:
            # At the top, where a camera beside the pitch sees stands or sky.
            gap = min(width, height) // 60
            canvas[gap : gap + tall, width - wide - gap : width - gap] = pitch
        else:
            left = (width - wide) // 2
            canvas[height - tall - 8 : height - 8, left : left + wide] = pitch

    def _caption(self, pen: Pen, frame: int) -> None:
        clip, unit = self._subject.clip, max(self.size) / 1280
        tags = [(clock(frame / clip.fps), INK)]
        if self._subject.tracks.table["team"].null_count() < len(self._subject.tracks):
            tags += [(team.name, team.colour) for team in clip.teams]
        if clip.simulated:
            tags.append(("Simulated", INK))
        below_video = self._picture[1] if self.size != self._picture else 0
        foot = np.array([10 * unit, below_video + 28 * unit])
        for place, (words, colour) in enumerate(tags):
            width = pen.tag(words, foot, colour, 14, align=0)
            # The clock gets a fixed space, or its changing digits would shake the rest.
            foot += (0, 24 * unit) if below_video else (max(width + 5 * unit, 72 * unit * (place == 0)), 0)


def _fitted(source: np.ndarray) -> Size:
    """Within `LARGEST`, and large enough for labels to be read."""
    scale = min(LARGEST[0] / source.max(), LARGEST[1] / source.min(), max(1.0, _SMALLEST_SIDE / source.max()))
    width, height = np.maximum(np.round(source * scale / 2).astype(int) * 2, 2).tolist()
    return width, height
