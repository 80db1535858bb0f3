"""The people detected in one stretch of a clip, as arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from touchline.core.domain.boxes import centres, feet, intersection, iou
from touchline.core.tracking.base import Scene
from touchline.core.tracking.team.camera_path import CameraPath

_SURE_SHARE = 0.3  # of the score of a good detection
_REPEAT_IOU, _REPEAT_INSIDE = 0.45, 0.75
_NEIGHBOURS = 6
_APART = 1e7  # pixels between frames, in a search over all frames at once


@dataclass(frozen=True, eq=False)
class Sightings:
    """A row for each detection, in order of time. Frames count from the start of the stretch."""

    frame: np.ndarray
    box: np.ndarray
    raw_score: np.ndarray
    appearance: np.ndarray
    camera: CameraPath
    scene: Scene
    start: int
    """The clip's number for the stretch's frame 0."""

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def score(self) -> np.ndarray:
        """1 for a good detection, whatever the detector's scale."""
        good = np.quantile(np.maximum.reduceat(self.raw_score, np.flatnonzero(np.diff(self.look, prepend=-1))), 0.5)
        good = np.quantile(self.raw_score[self.raw_score >= good / 2], 0.85)
        return np.clip(self.raw_score / good, 0.01, 1) if good > 0 else np.ones(len(self))

    @cached_property
    def time(self) -> np.ndarray:
        return self.frame / self.scene.fps

    @cached_property
    def look(self) -> np.ndarray:
        """Counts only the frames that have detections, since a detector may skip frames."""
        return np.cumsum(np.diff(self.frame, prepend=self.frame[0]) > 0)

    @cached_property
    def interval(self) -> float:
        """The usual seconds from one look to the next."""
        steps = np.diff(np.unique(self.frame))
        return (float(np.median(steps)) if len(steps) else 1.0) / self.scene.fps

    @cached_property
    def shot(self) -> np.ndarray:
        return self.camera.shot[self.frame]

    @cached_property
    def shot_bounds(self) -> np.ndarray:
        """The first and the last look of each detection's shot, as two rows."""
        first, stop = np.searchsorted(self.shot, self.shot), np.searchsorted(self.shot, self.shot, "right")
        return self.look[np.array([first, stop - 1])]

    @cached_property
    def centre(self) -> np.ndarray:
        return centres(self.box)

    @cached_property
    def from_above(self) -> bool:
        """Judged by the shape of the people, which is right even when the clip's stated view is not."""
        width, height = self.box[self.score >= np.median(self.score), 2:].T
        return bool(np.median(height / width) < 1.4)

    @cached_property
    def standing(self) -> np.ndarray:
        """The pixel at which each person meets the ground."""
        return self.centre if self.from_above else feet(self.box)

    @property
    def body(self) -> np.ndarray:
        """The pixels in one body size, the unit of distance."""
        return self.box[:, 3]

    @cached_property
    def ray(self) -> np.ndarray:
        return self.camera.pin(self.centre, self.frame)

    @cached_property
    def at_edge(self) -> np.ndarray:
        """Whether the person may be entering or leaving the picture."""
        room = np.minimum(self.box[:, :2], (self.scene.width, self.scene.height) - self.box[:, :2] - self.box[:, 2:])
        return room.min(axis=1) < 0.3 * self.body

    @cached_property
    def repeated(self) -> np.ndarray:
        """Whether a better box covers much the same pixels."""
        rows, others = self.touching(np.arange(len(self)))
        a, b = self.box[rows], self.box[others]
        inside = intersection(a, b) / np.minimum(a[:, 2:].prod(axis=1), b[:, 2:].prod(axis=1))
        better = (self.score[others] > self.score[rows]) | ((self.score[others] == self.score[rows]) & (others < rows))
        return np.isin(np.arange(len(self)), rows[better & ((iou(a, b) > _REPEAT_IOU) | (inside > _REPEAT_INSIDE))])

    @cached_property
    def sure(self) -> np.ndarray:
        """The rows that may start a track."""
        return np.flatnonzero((self.score >= _SURE_SHARE) & ~self.repeated)

    @cached_property
    def shared(self) -> np.ndarray:
        """The share of each box that lies in someone else's."""
        rows, others = self.touching(np.flatnonzero(self.score >= _SURE_SHARE))
        shared = np.zeros(len(self))
        np.maximum.at(shared, rows, intersection(self.box[rows], self.box[others]) / self.box[rows, 2:].prod(axis=1))
        return shared

    @cached_property
    def clarity(self) -> np.ndarray:
        """Near 1 where the box shows one upright person; near 0 where it is weak, shared, or of someone fallen."""
        shape = np.log(self.box[:, 2] / self.box[:, 3])
        sprawl = np.maximum(shape - np.median(shape[self.sure]) - 0.5, 0)
        return np.maximum(self.score**2 * np.exp(-4 * (self.shared + sprawl)), 0.01)

    def offset(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """From each of `rows` to its entry in `others`, in body sizes, with the camera's motion taken out."""
        return (self.centre[others] - self.camera.show(self.ray[rows], self.frame[others])) / self.body[others, None]

    def touching(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of `rows` whose boxes overlap in one frame, both ways round."""
        found = nearest(self.centre[rows], self.frame[rows], self.centre[rows], self.frame[rows], _NEIGHBOURS)
        which, rank = np.nonzero(found >= 0)
        a, b = rows[which], rows[found[which, rank]]
        overlap = (a != b) & (intersection(self.box[a], self.box[b]) > 0)
        return a[overlap], b[overlap]


def nearest(
    points: np.ndarray, frames: np.ndarray, among: np.ndarray, among_frames: np.ndarray, count: int
) -> np.ndarray:
    """For each point, the `count` nearest of `among` in the same frame; -1 where there are fewer."""
    tree = KDTree(np.column_stack([among, among_frames * _APART]), balanced_tree=False, compact_nodes=False)
    wanted = np.column_stack([points, frames * _APART])
    found = tree.query(wanted, np.arange(1, count + 1), distance_upper_bound=_APART / 2)[1]
    return np.where(found < len(among), found, -1)
