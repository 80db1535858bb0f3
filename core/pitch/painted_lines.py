"""Finding the painted lines near where a projection expects them, and snapping the projection onto them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.pitch.projection import Freedom, Projection, Sightings

CONFIRMED = 0.45
"""The share of the expected lines that must be found for them to bear a projection out."""
_LINE_WIDTHS = {Sport.SOCCER: 0.12, Sport.BASKETBALL: 0.05, Sport.HANDBALL: 0.05}
_FEWEST_SAMPLES = 30
_PROFILE = 24
_LEAST_CONTRAST = 3.0


@dataclass(frozen=True, eq=False)
class Picture:
    """A frame in grey, perhaps smaller than the video."""

    grey: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, frame_rgb: np.ndarray, size: tuple[int, int]) -> "Picture":
        return cls(cv2.cvtColor(frame_rgb, cv2.COLOR_RGB2GRAY), np.array(frame_rgb.shape[1::-1]) / size)

    def sample(self, pixels: np.ndarray) -> np.ndarray:
        """Brightness at a grid of the video's pixels, whose origin is the corner of the first."""
        places = (pixels * self.scale - 0.5).astype(np.float32)
        return cv2.remap(self.grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)


@dataclass(frozen=True)
class Agreement:
    """How well a projection's lines lie on painted ones."""

    share: float = 0.0
    metres: float | None = None
    """The median distance between the two, where a line was found."""
    testable: bool = False
    """Whether enough of the markings are in the picture to tell."""

    @property
    def confirmed(self) -> bool:
        return self.share >= CONFIRMED


@dataclass(frozen=True, eq=False)
class _Search:
    """Where the markings are expected: each sample with its normal in the image, and its pixels per metre that way."""

    points: np.ndarray
    pixels: np.ndarray
    normals: np.ndarray
    density: np.ndarray

    @classmethod
    def of(cls, projection: Projection, most: int) -> "_Search":
        points, tangents = marking_samples(projection.pitch)
        shown = np.flatnonzero(projection.shows(projection.to_image(points)))
        shown = shown[:: len(shown) // most + 1]
        pixels, slopes = projection.with_slopes(points[shown])
        along = np.einsum("nij,nj->ni", slopes, tangents[shown])
        normals = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
        density = np.abs(np.einsum("ni,nij,nj->n", normals, slopes, tangents[shown, ::-1] * (1, -1)))
        usable = np.isfinite(density) & (density > 0)
        return cls(points[shown][usable], pixels[usable], normals[usable], density[usable])

    def offsets(self, picture: Picture, pitch: Pitch, radii: np.ndarray) -> np.ndarray:
        """Pixels along each normal to the clearest line within its radius. NaN where there is none."""
        grain = 1 / picture.scale.mean()
        half_width = np.maximum(0.75 * _LINE_WIDTHS[pitch.sport] * self.density + 1.2 * grain, 2 * grain)
        stride = np.maximum(radii / (_PROFILE - 1), half_width / 4)
        steps = np.arange(-_PROFILE - 4, _PROFILE + 5)
        across = self.pixels[:, None] + (stride[:, None] * steps)[..., None] * self.normals[:, None]
        along = (self.normals[:, ::-1] * (1, -1) * 1.5 * grain)[:, None]
        profiles = cv2.blur(np.mean([picture.sample(across + shift * along) for shift in (-1, 0, 1)], axis=0), (3, 1))
        # A line stands out from both its sides, which an edge between two surfaces does not.
        rows, centre = np.arange(len(profiles))[:, None], np.arange(4, 2 * _PROFILE + 5)
        flank = np.clip(np.round(half_width / stride), 2, 4).astype(int)[:, None]
        left, right = (profiles[:, centre] - profiles[rows, centre + side * flank] for side in (-1, 1))
        contrast = np.minimum(left, right)
        if pitch.sport is not Sport.SOCCER:  # court lines may be darker than the floor
            contrast = np.maximum(contrast, np.minimum(-left, -right))
        reach = np.abs(stride[:, None] * steps[centre]) / radii[:, None]
        best = np.argmax(np.where(reach <= 1, contrast * (1 - 0.5 * reach**2), -np.inf), axis=1)[:, None]
        noise = np.median(np.abs(left + right), axis=1) / 2
        clear = contrast[rows, best][:, 0] > np.maximum(_LEAST_CONTRAST, 2 * noise)
        around = np.clip(best + np.arange(-3, 4), 0, 2 * _PROFILE)
        mass = np.maximum(contrast[rows, around] - 0.3 * contrast[rows, best], 0) + 1e-9
        return np.where(clear, ((around * mass).sum(axis=1) / mass.sum(axis=1) - _PROFILE) * stride, np.nan)


def snap(
    projection: Projection,
    picture: Picture,
    anchors: Callable[[float], Sightings],
    reach: float,
    freedom: Freedom = Freedom.PERSPECTIVE,
    samples: int = 900,
) -> Projection:
    """Move a projection onto the painted lines within `reach`, a share of the pitch's length.

    `anchors` hold what the lines leave open. They are asked for with the spread, in pixels, that suits each stage.
    """
    pitch, grain = projection.pitch, max(projection.pixel, 1 / picture.scale.mean())
    stages = [reach / 2**halving for halving in range(6) if halving == 0 or reach / 2**halving > 0.002]
    for stage, share in enumerate([*stages, stages[-1]]):
        search = _Search.of(projection, samples)
        if len(search.points) < _FEWEST_SAMPLES:
            break
        radii = np.clip(share * pitch.length * search.density, 2 * grain, 2_500 * share * grain + 2 * grain)
        offsets = search.offsets(picture, pitch, radii)
        found, last = np.isfinite(offsets), stage == len(stages)
        spreads = np.maximum(radii / (8 if last else 3), 0.6 * grain)
        pixels = search.pixels + offsets[:, None] * search.normals
        lines = Sightings(search.points[found], pixels[found], search.normals[found], spreads[found])
        # A loose stage's matches are too doubtful to bend the lens or the ground to.
        allowed = freedom if stage >= len(stages) - 2 else Freedom.PERSPECTIVE
        projection = projection.refined(lines.plus(anchors(float(np.median(spreads)))), allowed, rounds=4)
    return projection


def agreement(projection: Projection, picture: Picture, samples: int = 900) -> Agreement:
    search = _Search.of(projection, samples)
    if len(search.points) < _FEWEST_SAMPLES:
        return Agreement()
    grain = max(projection.pixel, 1 / picture.scale.mean())
    tolerance = np.maximum(1.5 * grain, 0.6 * _LINE_WIDTHS[projection.pitch.sport] * search.density)
    offsets = np.abs(search.offsets(picture, projection.pitch, 4 * tolerance))
    found = np.isfinite(offsets)
    metres = float(np.median((offsets / search.density)[found])) if found.any() else None
    return Agreement(float((offsets <= tolerance).mean()), metres, testable=True)


def holding(projection: Projection, least_spread: float) -> Callable[[float], Sightings]:
    """Anchors that keep a projection near where it is, at a few places across the visible pitch."""
    points = visible_places(projection)
    pixels = projection.to_image(points)
    return lambda spread: Sightings.of_points(points, pixels, max(least_spread, 2 * spread))


def visible_places(projection: Projection, most: int = 16) -> np.ndarray:
    points = projection.pitch.grid(23, 17)
    points = points[projection.shows(projection.to_image(points))]
    return points[np.random.default_rng(0).permutation(len(points))[:most]]


@lru_cache(maxsize=8)
def marking_samples(pitch: Pitch) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced points on the markings, and the line's direction at each. Spots and corner arcs are left out."""
    spacing, points, tangents = pitch.length / 350, [], []
    for line in pitch.markings():
        lengths = np.linalg.norm(np.diff(line, axis=0), axis=1)
        distances = np.concatenate([[0], lengths.cumsum()])
        if distances[-1] > 8 * spacing:
            wanted = np.arange(spacing / 2, distances[-1], spacing)
            segment = np.searchsorted(distances, wanted) - 1
            tangents.append(np.diff(line, axis=0)[segment] / lengths[segment, None])
            points.append(line[segment] + tangents[-1] * (wanted - distances[segment])[:, None])
    return np.concatenate(points), np.concatenate(tangents)
