"""Draws tracks on a frame and on a top view of the pitch. It is handed everything, and computes nothing of the play."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel

from touchline.core.domain import palette
from touchline.core.domain.boxes import centres, feet
from touchline.core.domain.calibration import Calibration
from touchline.core.domain.clip import Clip
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, View
from touchline.core.domain.tracks import Tracks
from touchline.core.video.pen import Pen

TRAIL_SECONDS = 1.5
_TRAIL_POINTS = 8
_MARGIN = 0.035

Edges = Callable[[int], list[tuple[np.ndarray, int]]]
"""A frame's formation edges: two ends in metres, and the team."""


class Overlays(BaseModel, frozen=True, extra="forbid"):
    boxes: bool = True
    labels: bool = True
    trails: bool = False
    pitch: bool = True
    """The top view, as an inset. A clip without video shows it in any case."""
    graph: Literal["roles", "nearest"] | None = None
    lines: bool = False
    """The calibration's pitch lines, on the video."""
    truth: bool = False
    track: int | None = None
    """A player to highlight."""
    zoom: bool = False
    """Follow that player closely, or without one the play."""


@dataclass(frozen=True, eq=False)
class Subject:
    """What there is to draw."""

    clip: Clip
    tracks: Tracks
    overlays: Overlays
    labels: Mapping[int, str] = field(default_factory=dict)
    """By track. Without one, its ID shows."""
    truth: Tracks = field(default_factory=Tracks.empty)
    calibration: Calibration | None = None
    edges: Edges | None = None


def draw_on_video(pen: Pen, subject: Subject, frame: int, origin: np.ndarray, scale: float) -> None:
    """The pen's picture shows the source from `origin` on, `scale` times as large."""
    overlays, calibration = subject.overlays, subject.calibration

    def shown(boxes: np.ndarray) -> np.ndarray:
        return (boxes - np.append(origin, (0, 0))) * scale

    if overlays.lines and calibration:
        pen.line((calibration.to_image(_markings(subject.clip.pitch), frame) - origin) * scale, palette.FORECAST, 1)
    if overlays.trails:
        for trail, colour in _video_trails(subject, frame):
            pen.line((trail - origin) * scale, colour)
    for box in shown(subject.truth.between(frame, frame + 1).boxes()):
        if np.isfinite(box).all():
            pen.box(box, palette.TRUTH, 1, dashed=True)
    now = subject.tracks.between(frame, frame + 1)
    seen = [(box, row) for box, row in zip(shown(now.boxes()), _who(now), strict=True) if np.isfinite(box).all()]
    for box, (track, kind, team) in seen:
        if track == overlays.track:
            pen.box(box + np.array([-2, -2, 4, 4]), palette.FORECAST, 2.2)
        elif overlays.boxes and kind == Kind.BALL:
            pen.ring(centres(box), 7 * max(1.0, scale**0.5), palette.BALL, 1.2)
        elif overlays.boxes:
            pen.box(box, _colour(subject.clip, kind, team), 1.2)
    for box, (track, kind, team) in sorted(seen, key=lambda each: each[1][0] == overlays.track):
        if overlays.labels and kind != Kind.BALL:
            colour = palette.FORECAST if track == overlays.track else _colour(subject.clip, kind, team)
            pen.tag(_label(subject, track, kind), box[:2] + np.array([box[2] / 2, -3]), colour, 10)


class TopView:
    """The pitch from above, as large as fits in `size`: x to the right and y down, as the main camera sees it."""

    def __init__(self, pitch: Pitch, size: tuple[float, float]) -> None:
        extent = np.array([pitch.length, pitch.width]) + 2 * _MARGIN * pitch.length
        self._scale = float((size / extent).min())
        self.size = np.round(extent * self._scale).astype(int)
        self._roomy = self.size[0] > 700
        self._unit = max(0.8, self.size[0] / 800) if self._roomy else self.size[0] / 500
        self._empty = np.full((self.size[1], self.size[0], 3), palette.rgb(palette.PITCH_SURFACE), np.uint8)
        Pen(self._empty, self._unit).line(self.pixels(_markings(pitch)), palette.PITCH_LINES, 1)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        return points * self._scale + self.size / 2

    def draw(self, subject: Subject, frame: int) -> np.ndarray:
        pen, overlays, clip = Pen(self._empty.copy(), self._unit), subject.overlays, subject.clip
        for ends, side in subject.edges(frame) if subject.edges else ():
            pen.line(self.pixels(ends), _faded(clip.teams[side].colour), 1)
        if overlays.trails:
            for trail, colour in _trails(subject, frame, _places):
                pen.line(self.pixels(trail), colour)
        for place in self.pixels(_places(subject.truth.between(frame, frame + 1))):
            pen.ring(place, 8, palette.TRUTH, 1)
        now = subject.tracks.between(frame, frame + 1)
        dots = sorted(zip(self.pixels(_places(now)), _who(now), strict=True), key=lambda dot: dot[1][1] == Kind.BALL)
        for place, (track, kind, team) in dots:
            pen.disc(place, 3.2 if kind == Kind.BALL else 5.5, _colour(clip, kind, team))
            if track == overlays.track:
                pen.ring(place, 10, palette.FORECAST, 2)
        for place, (track, kind, _) in dots if overlays.labels and self._roomy else ():
            if kind in (Kind.PLAYER, Kind.GOALKEEPER):
                pen.tag(_label(subject, track, kind), place - (0, 8 * self._unit), palette.PITCH_SURFACE, 9)
        return pen.image


def _who(tracks: Tracks) -> list[tuple[int, str, int | None]]:
    return tracks.table.select("track", "kind", "team").rows()


def _places(tracks: Tracks) -> np.ndarray:
    return tracks.table.select("x", "y").to_numpy()


def _colour(clip: Clip, kind: str, team: int | None) -> str:
    if kind in (Kind.BALL, Kind.REFEREE):
        return palette.BALL if kind == Kind.BALL else palette.REFEREE
    return clip.teams[team].colour if team in (0, 1) else palette.NO_TEAM


def _faded(colour: str) -> str:
    mixed = (np.add(palette.rgb(colour), palette.rgb(palette.PITCH_SURFACE)) // 2).tolist()
    return f"#{bytes(mixed).hex()}"


def _label(subject: Subject, track: int, kind: str) -> str:
    return subject.labels.get(track) or ("Ref" if kind == Kind.REFEREE else str(track))


@lru_cache(maxsize=4)
def _markings(pitch: Pitch) -> np.ndarray:
    """All lines as one, parted by NaN, in steps of at most a metre so that they follow a lens's bend."""
    parts = []
    for line in pitch.markings():
        parts += [np.linspace(a, b, 2 + int(np.linalg.norm(b - a))) for a, b in pairwise(line)]
        parts.append(np.full((1, 2), np.nan))
    return np.vstack(parts)


def _video_trails(subject: Subject, frame: int) -> list[tuple[np.ndarray, str]]:
    """On the ground where it is known, so that they stay put while the camera turns."""
    if calibration := subject.calibration:
        return _trails(subject, frame, lambda tracks: calibration.to_image(_places(tracks), frame))
    if subject.clip.view is View.BROADCAST:
        return []
    anchor = centres if subject.clip.view is View.TOP else feet
    return _trails(subject, frame, lambda tracks: anchor(tracks.boxes()))


def _trails(subject: Subject, frame: int, points: Callable[[Tracks], np.ndarray]) -> list[tuple[np.ndarray, str]]:
    """Of everyone now present, or of the highlighted player alone. Each point is a mean, which calms the jitter."""
    reach = max(1, round(TRAIL_SECONDS * subject.clip.fps))
    chosen = subject.overlays.track
    recent = subject.tracks.between(frame - reach, frame + 1).people()
    recent = recent if chosen is None else recent.where(pl.col("track") == chosen)
    places, owners = points(recent), recent.table["track"].to_numpy()
    trails = []
    for track, kind, team in _who(recent.between(frame, frame + 1)):
        own = places[owners == track]
        starts = np.arange(0, len(own), max(1, reach // _TRAIL_POINTS))
        means = np.add.reduceat(own, starts) / np.diff(starts, append=len(own))[:, None]
        trails.append((np.vstack([means, own[-1]]), _colour(subject.clip, kind, team)))
    return trails
