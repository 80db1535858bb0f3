"""Which pitch a set of keypoints was measured on. Any plane's points fit a perspective, so the fit cannot tell."""

import numpy as np

from touchline.core.domain.pitch import STANDARD_SIZES, Pitch
from touchline.core.domain.sport import Sport

WRITTEN_GRID = (11, 7)
"""The places, along and across, of the keypoints that Touchline writes."""
_ON_A_LINE, _SAME_SIZE, _SAME_SPORT = 0.003, 0.015, 0.1
"""As shares of a pitch's sides."""
_NEARLY_ALL = 0.9
_LEAST_ASPECT = 1.1


def measured_pitch(points: np.ndarray, pitch: Pitch) -> Pitch:
    """`pitch`, unless these points on it lie clearly better on the lines of a pitch of another size."""
    places = points + _sides(pitch) / 2
    others = [*map(Pitch.standard, Sport), *_spanned(places, pitch.sport)]
    unlike = [other for other in others if not np.allclose(_sides(other), _sides(pitch), rtol=_SAME_SIZE)]
    likely = [other for other in unlike if _suits(places, other)]
    return max([pitch, *likely], key=lambda each: _share_on_lines(places, each))


def _spanned(places: np.ndarray, sport: Sport) -> list[Pitch]:
    """The pitch that ends where the places do, if a pitch can have that shape."""
    length, width = places.max(axis=0).round(2).tolist()
    if not (10 <= length <= 130 and 8 <= width <= 100 and length > _LEAST_ASPECT * width):
        return []
    usual = (other for other, sides in STANDARD_SIZES.items() if np.allclose((length, width), sides, rtol=_SAME_SPORT))
    return [Pitch(sport=next(usual, sport), length=length, width=width)]


def _suits(places: np.ndarray, pitch: Pitch) -> bool:
    """Four corners are enough, since small and foreign pitches are marked in many ways."""
    points, reach = places - _sides(pitch) / 2, _ON_A_LINE * pitch.length
    if not pitch.contains(points, reach).all():
        return False
    has_corners = (_gaps(pitch.grid(2, 2), points) < reach).all()
    return bool(has_corners or _share_on_lines(places, pitch) >= _NEARLY_ALL)


def _share_on_lines(places: np.ndarray, pitch: Pitch) -> float:
    points, reach = places - _sides(pitch) / 2, _ON_A_LINE * pitch.length
    starts = np.concatenate([line[:-1] for line in pitch.markings()])
    steps = np.concatenate([np.diff(line, axis=0) for line in pitch.markings()])
    offsets = points[:, None] - starts
    along = np.clip((offsets * steps).sum(axis=-1) / np.maximum((steps**2).sum(axis=-1), 1e-9), 0, 1)
    to_lines = np.linalg.norm(offsets - along[..., None] * steps, axis=-1).min(axis=1)
    return float((np.minimum(to_lines, _gaps(points, pitch.grid(*WRITTEN_GRID))) < reach).mean())


def _gaps(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each point to the nearest of the others."""
    return np.linalg.norm(points[:, None] - others, axis=-1).min(axis=1)


def _sides(pitch: Pitch) -> np.ndarray:
    return np.array([pitch.length, pitch.width])
