"""A projection from marked points: wrong ones are outvoted, and a set that cannot fix a pitch is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from touchline.core.domain.calibration import Keypoints
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.pitch import Pitch
from touchline.core.pitch.calibration_report import EXACT_METRES
from touchline.core.pitch.measured_pitch import measured_pitch
from touchline.core.pitch.projection import Freedom, Projection, Sightings
from touchline.core.video.source import Size

FEWEST_POINTS = 4
POINTS_FOR_LENS = 7
POINTS_FOR_GROUND = 8
_AGREEMENT = 12.0
"""How far a point may lie from the others' fit, in pixels at 1080p."""
_BENDS = (0.0, 0.1, -0.07, -0.15, -0.25, -0.4, -0.55, -0.7, -0.9, -1.15, -1.5, -2.0, -2.7)
_CLICK_SPREAD, _PLACE_SPREAD = 0.4, 0.001
"""How far a good point is off: in pixels at 1080p, and on the ground as a share of the pitch's length."""
_FOLDS, _FEW = 10, 12
_NO_VIEW = "These points cannot be a view of a flat pitch. Check that two have not been swapped."


class CalibrationError(TouchlineError):
    """Points or a picture from which no calibration can be made."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the file that a calibration failed on."""
    try:
        yield
    except CalibrationError as error:
        raise InputError(path, str(error)[0].lower() + str(error)[1:]) from error


@dataclass(frozen=True, eq=False)
class LandmarkFit:
    projection: Projection
    agreeing: Keypoints
    outvoted: tuple[str, ...]

    def sightings(self, least_spread: float = 0.0) -> Sightings:
        sightings = _sightings(self.projection, self.agreeing)
        return sightings._replace(spreads=np.maximum(sightings.spreads, least_spread))

    def left_out_error(self) -> float | None:
        """The median miss in metres at points that were kept out of the fit.

        None where none can be spared, or where they fit exactly, as points that were computed do whatever they show.
        """
        marks, folds, errors = self.agreeing, min(_FOLDS, len(self.agreeing)), []
        for fold in range(folds):
            out = np.arange(len(marks)) % folds == fold
            rest = marks.select(~out)
            if len(rest) >= FEWEST_POINTS and _fixes_a_plane(rest.points):
                fit = _settled(replace(self.projection, unevenness=None), rest)
                errors.append(misses_in_metres(fit, marks.select(out)))
        error = float(np.median(np.concatenate(errors))) if errors else 0.0
        return error if error >= EXACT_METRES else None


def fit_landmarks(marks: Keypoints, pitch: Pitch, size: Size) -> LandmarkFit:
    check_keypoints(marks, size)
    start, agrees = _consensus(marks, pitch, size)
    fit = _settled(start, marks.select(agrees))
    # Points that only looked wrong before the lens and the ground were known get their vote back.
    if (regained := ~agrees & (_misses(fit, marks) < _AGREEMENT * fit.pixel)).any():
        agrees = agrees | regained
        fit = _settled(fit, marks.select(agrees))
    if not np.isfinite(_misses(fit, marks)[agrees]).all():
        raise CalibrationError(_NO_VIEW)
    return LandmarkFit(fit, marks.select(agrees), marks.select(~agrees).names)


def misses_in_metres(projection: Projection, marks: Keypoints) -> np.ndarray:
    found = projection.calibration().to_pitch(marks.pixels)
    return np.nan_to_num(np.linalg.norm(found - marks.points, axis=1), nan=projection.pitch.length)


def _settled(fit: Projection, marks: Keypoints) -> Projection:
    """The tolerance narrows by stages, since a robust loss would give up on a point that starts far off."""
    freedom = Freedom.LENS if len(marks) >= POINTS_FOR_LENS else Freedom.PERSPECTIVE
    for looseness in (8, 3, 1):
        sightings = _sightings(fit, marks)
        fit = fit.refined(sightings._replace(spreads=sightings.spreads * looseness), freedom, rounds=20)
        freedom = Freedom.GROUND if len(marks) >= POINTS_FOR_GROUND else freedom
    return fit


def _sightings(projection: Projection, marks: Keypoints) -> Sightings:
    """A point is off by a slip of the hand, and by centimetres on the ground: near the camera, many pixels."""
    _, slopes = projection.with_slopes(marks.points)
    axes, densities, _ = np.linalg.svd(np.nan_to_num(slopes))
    spreads = np.hypot(_CLICK_SPREAD * max(1, projection.pixel), _PLACE_SPREAD * projection.pitch.length * densities)
    both = Sightings.of_points(marks.points, marks.pixels, 0)
    return both._replace(directions=axes.transpose(0, 2, 1).reshape(-1, 2), spreads=spreads.ravel())


def check_pitch(marks: Keypoints, pitch: Pitch) -> None:
    if len(marks) < FEWEST_POINTS or (measured := measured_pitch(marks.points, pitch)) == pitch:
        return
    theirs, ours = (f"a {each.length:g} x {each.width:g} m {each.sport} pitch" for each in (measured, pitch))
    wrong = "size" if measured.sport is pitch.sport else "sport"
    raise CalibrationError(f"The points are those of {theirs}, not of {ours}. The {wrong} must suit the points.")


def check_keypoints(marks: Keypoints, size: Size) -> None:
    if len(marks) < FEWEST_POINTS:
        raise CalibrationError(f"A calibration needs at least {FEWEST_POINTS} points, and there are {len(marks)}.")
    for values, tolerance, what in ((marks.points, 0.01, "place on the pitch"), (marks.pixels, 0.5, "pixel")):
        repeats = np.argwhere(np.triu(np.linalg.norm(values[:, None] - values, axis=-1) < tolerance, 1))
        if len(repeats):
            first, second = (marks.names[index] for index in repeats[0])
            raise CalibrationError(f"Two points are repeated: {first} and {second} are at the same {what}.")
    if not _fixes_a_plane(marks.points) or not _fixes_a_plane(marks.pixels):
        raise CalibrationError(
            "The points are collinear: all of them, or all but one, lie on one line. Add points away from that line."
        )
    if (np.abs(marks.pixels / size - 0.5) > 0.5).any(axis=1).mean() > 0.5:
        raise CalibrationError(
            f"Most points lie outside the {size[0]}x{size[1]} picture. They belong to another video."
        )


def _fixes_a_plane(points: np.ndarray) -> bool:
    """Whether four of the points have no three on a line: then only the identity maps them all to themselves."""
    centred = points - points.mean(axis=0)
    _, extents, axes = np.linalg.svd(centred, full_matrices=False)
    if extents[1] <= 0.004 * extents[0]:
        return False
    x, y = (centred @ axes.T / extents * np.sqrt(len(points))).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    rows = [[x, y, one, zero, zero, zero, -x * x, -x * y], [zero, zero, zero, x, y, one, -x * y, -y * y]]
    return bool(np.linalg.svd(np.hstack(rows).T, compute_uv=False)[-1] > 0.01)


def _consensus(marks: Keypoints, pitch: Pitch, size: Size) -> tuple[Projection, np.ndarray]:
    """The perspective and rough lens that most points agree with, and which those are."""
    fits = list(_candidates(marks, Projection(pitch, size, np.eye(3))))
    misses = [_misses(fit, marks) / (_AGREEMENT * fit.pixel) for fit in fits]
    # A bent lens has to explain more than one further point, or it would bend to fit a wrong one.
    costs = [
        np.where(own < 1, own**2, 1.6).sum() + 1.8 * bool(f.optics[2]) for f, own in zip(fits, misses, strict=True)
    ]
    needed = len(marks) if len(marks) == FEWEST_POINTS else max(FEWEST_POINTS, len(marks) // 2) + 1
    for index in np.argsort(costs, kind="stable"):
        agrees = misses[index] < 1
        if agrees.sum() >= needed and _fixes_a_plane(marks.points[agrees]):
            return fits[index], agrees
    for fit, own in zip(fits, misses, strict=True):
        if len(marks) > FEWEST_POINTS + 1 and own.max() < 2:  # all clicked roughly, and none wrongly
            return fit, own < 2
    if len(marks) == FEWEST_POINTS:
        raise CalibrationError(_NO_VIEW)
    raise CalibrationError(
        "The points disagree, and too few agree to tell which is wrong. Check them and the pitch size, or add more."
    )


def _candidates(marks: Keypoints, blank: Projection) -> Iterator[Projection]:
    """RANSAC under each rough lens, and least squares with each point left out, which few points need instead."""
    tolerance, rows = _AGREEMENT * blank.pixel, np.arange(len(marks))
    attempts = [(0.0, rows != wrong, 0) for wrong in range(-1, len(marks) if len(marks) <= _FEW else 0)]
    attempts += [(bend, rows >= 0, cv2.RANSAC) for bend in (_BENDS if len(marks) >= POINTS_FOR_LENS else _BENDS[:1])]
    for bend, used, method in attempts:
        fit = replace(blank, optics=(0.0, 0.0, bend))
        points, straight = marks.points[used], fit.lens.straighten(marks.pixels[used])
        if len(points) < FEWEST_POINTS or not np.isfinite(straight).all():
            continue
        homography, _ = cv2.findHomography(points, straight, method, tolerance * (1 + 2 * abs(bend)))
        if homography is not None and np.isfinite(homography).all():
            fit = fit.moved(homography * np.copysign(1, np.median(points @ homography[2, :2] + homography[2, 2])))
            sightings = Sightings.of_points(marks.points, marks.pixels, tolerance / 2)
            yield fit.refined(sightings, Freedom.LENS) if bend else fit


def _misses(projection: Projection, marks: Keypoints) -> np.ndarray:
    return np.nan_to_num(
        np.linalg.norm(projection.to_image(marks.points) - marks.pixels, axis=1), nan=np.inf, posinf=np.inf
    )
