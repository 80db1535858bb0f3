"""The map between a clip's pixels and its pitch, frame by frame.

A place on the pitch is first shifted by `Ground`, then projected by its frame's homography, then bent by the `Lens`.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from touchline.core.domain.target import spans

_CHUNK = 2**15


@dataclass(frozen=True, eq=False)
class Keypoints:
    """Places on the pitch, in metres from the centre spot, and the pixels that show them on one frame."""

    points: np.ndarray
    pixels: np.ndarray
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.points)

    def select(self, chosen: np.ndarray) -> Self:
        rows = np.arange(len(self))[chosen]
        return type(self)(self.points[rows], self.pixels[rows], tuple(self.names[row] for row in rows))


class Lens(NamedTuple):
    """Fitzgibbon's division model about the pixel (x, y). `bend` is per square pixel, and negative for a fisheye."""

    x: float
    y: float
    bend: float

    def straighten(self, pixels: np.ndarray) -> np.ndarray:
        offsets = pixels - self[:2]
        divisor = 1 + self.bend * np.einsum("...i,...i", offsets, offsets)
        return self[:2] + offsets / np.where(divisor > 0, divisor, np.nan)[..., None]

    def distort(self, pixels: np.ndarray) -> np.ndarray:
        offsets = pixels - self[:2]
        with np.errstate(invalid="ignore"):
            root = np.sqrt(1 - 4 * self.bend * np.einsum("...i,...i", offsets, offsets))
        return self[:2] + offsets * (2 / (1 + root))[..., None]


@dataclass(frozen=True, eq=False)
class Ground:
    """Where a flat pitch would have to put each place to look as this one does: its crown, and a panorama's seams."""

    shifts: np.ndarray
    """Metres, as (rows, columns, 2), on a grid that is centred on the centre spot."""
    spacing: float

    @staticmethod
    def nodes(rows: int, columns: int, spacing: float) -> np.ndarray:
        across, along = ((np.arange(count) - (count - 1) / 2) * spacing for count in (rows, columns))
        return np.stack(np.meshgrid(along, across), axis=-1)

    def flatten(self, points: np.ndarray) -> np.ndarray:
        return points + self._sample(self.shifts, points)

    def restore(self, flat: np.ndarray) -> np.ndarray:
        return flat - self._sample(self._shifts_back, flat)

    @cached_property
    def _shifts_back(self) -> np.ndarray:
        nodes = self.nodes(self.shifts.shape[0], self.shifts.shape[1], self.spacing)
        back = self.shifts
        for _ in range(12):
            back = self._sample(self.shifts, nodes - back)
        return back

    def _sample(self, grid: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Bilinear, and constant beyond the grid. A shift is held as one complex number, to gather it in one step."""
        rows, columns = grid.shape[:2]
        values = np.ascontiguousarray(grid, float).view(complex).ravel()
        x, y = (
            np.fmin(np.fmax(points[..., axis] / self.spacing + (count - 1) / 2, 0), count - 1.000001)
            for axis, count in enumerate((columns, rows))
        )
        column, row = x.astype(np.intp), y.astype(np.intp)
        corner, x, y = row * columns + column, x - column, y - row
        upper, lower = (values[left] + (values[left + 1] - values[left]) * x for left in (corner, corner + columns))
        shift = upper + (lower - upper) * y
        return np.stack([shift.real, shift.imag], axis=-1)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Points are rows of two numbers; `frames` is one frame or one for each point.

    Results are NaN where hold was lost, beyond the horizon and behind the camera.
    """

    homographies: np.ndarray
    """Pitch metres to pixels: one matrix for a fixed camera, else one a frame, NaN where hold was lost."""
    lens: Lens | None = None
    ground: Ground | None = None

    @classmethod
    def fixed(cls, homography: np.ndarray) -> Self:
        return cls(np.asarray(homography, float)[None])

    @property
    def is_fixed(self) -> bool:
        return len(self.homographies) == 1

    def at(self, frame: int) -> Self:
        """One frame's calibration, as that of a fixed camera."""
        return self if self.is_fixed else type(self)(self.homographies[frame : frame + 1], self.lens, self.ground)

    def lost(self) -> list[tuple[int, int]]:
        """The stretches without a hold on the pitch, each from its first frame up to but excluding its last."""
        return spans(np.isnan(self._forward[8, :-1]))

    def to_image(self, points: np.ndarray, frames: np.ndarray | int = 0) -> np.ndarray:
        before, after = self.ground.flatten if self.ground else None, self.lens.distort if self.lens else None
        return self._map(points, frames, before, self._forward, after)

    def to_pitch(self, pixels: np.ndarray, frames: np.ndarray | int = 0) -> np.ndarray:
        before, after = self.lens.straighten if self.lens else None, self.ground.restore if self.ground else None
        return self._map(pixels, frames, before, self._backward, after)

    def to_bytes(self) -> bytes:
        arrays = {"homographies": self.homographies}
        if self.lens:
            arrays["lens"] = np.array(self.lens)
        if self.ground:
            arrays |= {"shifts": self.ground.shifts, "spacing": np.array(self.ground.spacing)}
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = np.load(io.BytesIO(stored))
        lens = Lens(*arrays["lens"].tolist()) if "lens" in arrays else None
        ground = Ground(arrays["shifts"], float(arrays["spacing"])) if "shifts" in arrays else None
        return cls(arrays["homographies"], lens, ground)

    @cached_property
    def _adjugates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each matrix's inverse times its determinant, and the determinant. Unlike an inverse, these always exist."""
        matrices = self.homographies
        adjugates = np.cross(matrices[:, [1, 2, 0]], matrices[:, [2, 0, 1]]).transpose(0, 2, 1)
        return adjugates, np.einsum("ni,ni->n", matrices[:, 0], adjugates[:, :, 0])

    @cached_property
    def _forward(self) -> np.ndarray:
        """Signed so that depth is positive in front of the camera.

        The determinant's sign says which side that is, once it is known whether the pitch's axes are mirrored; the
        centre spot, which is in front on most frames, settles that.
        """
        sides = np.sign(self._adjugates[1])
        handedness = -1 if np.nansum(sides * np.sign(self.homographies[:, 2, 2])) < 0 else 1
        return _by_entry(self.homographies * np.where(sides == 0, np.nan, sides * handedness)[:, None, None])

    @cached_property
    def _backward(self) -> np.ndarray:
        adjugates, determinants = self._adjugates
        flipped = np.sign(np.einsum("in,ni->n", self._forward[:, :-1], self.homographies.reshape(-1, 9)))
        return _by_entry(adjugates * (np.sign(determinants) * flipped)[:, None, None])

    def _map(
        self,
        points: np.ndarray,
        frames: np.ndarray | int,
        before: Callable[[np.ndarray], np.ndarray] | None,
        entries: np.ndarray,
        after: Callable[[np.ndarray], np.ndarray] | None,
    ) -> np.ndarray:
        points, count = np.asarray(points, float), len(self.homographies)
        frames = np.asarray(0 if self.is_fixed else frames)
        frames = np.where((frames >= 0) & (frames < count), frames, count)
        shape = np.broadcast_shapes(points.shape[:-1], frames.shape)
        rows = np.broadcast_to(points, (*shape, 2)).reshape(-1, 2)
        frames = np.broadcast_to(frames, shape).ravel() if frames.ndim else frames
        mapped = np.empty(rows.shape)
        # Chunks stay in the processor's cache, and keep a whole match from needing nine matrix entries a row.
        for start in range(0, len(rows), _CHUNK):
            part = slice(start, start + _CHUNK)
            x, y = (before(rows[part]) if before else rows[part]).T
            h = entries.take(frames[part] if frames.ndim else frames, axis=1)
            depth = h[6] * x + h[7] * y + h[8]
            depth[depth <= 0] = np.nan
            projected = np.column_stack([(h[0] * x + h[1] * y + h[2]) / depth, (h[3] * x + h[4] * y + h[5]) / depth])
            mapped[part] = after(projected) if after else projected
        return mapped.reshape(*shape, 2)


def _by_entry(matrices: np.ndarray) -> np.ndarray:
    """Nine rows with a column a frame, and a last column of NaN for frames outside the clip."""
    return np.vstack([matrices.reshape(-1, 9), np.full(9, np.nan)]).T.copy()
