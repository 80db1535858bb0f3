"""Calibrating a video: from marked points or with none, snapped to the lines, and followed through the clip."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from touchline.core.domain.calibration import Calibration, Keypoints
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.progress import Progress, portion, silent
from touchline.core.domain.sport import Sport
from touchline.core.formats.keypoints import read_keypoints
from touchline.core.pitch.calibration_report import Report
from touchline.core.pitch.find_pitch import find_pitch, turned_like
from touchline.core.pitch.follow_camera import Follower, camera_is_still, working_size
from touchline.core.pitch.landmark_fit import (
    FEWEST_POINTS,
    CalibrationError,
    LandmarkFit,
    blaming,
    check_pitch,
    fit_landmarks,
    misses_in_metres,
)
from touchline.core.pitch.measured_pitch import WRITTEN_GRID, measured_pitch
from touchline.core.pitch.painted_lines import Picture, agreement, holding, marking_samples, snap
from touchline.core.pitch.projection import Freedom, Projection, Sightings
from touchline.core.video.source import Size, Video

_REACHES = (0.015, 0.04)
"""How far from the marked points lines are looked for, as shares of the pitch's length: near first."""
_WELL_FOUND, _CLEARLY_BETTER = 0.7, 0.05
_SEARCHED_FRAMES = 5
_MOST_POINTS_FOR_A_LINE_VOTE = 8


@dataclass(frozen=True, eq=False)
class FrameFit:
    projection: Projection
    report: Report


class PitchNotFoundError(CalibrationError):
    def __init__(self) -> None:
        super().__init__(
            "No whole pitch was found from above in this video. Check the sport and the pitch size, or mark four or "
            "more landmarks instead."
        )


def calibrate(
    video: Video, pitch: Pitch, keypoints: Path | None = None, *, stop: int | None = None, progress: Progress = silent
) -> Calibration:
    """Calibrate the frames before `stop` from a keypoints file. Without one, find the pitch from above."""
    return calibrate_from_file(video, pitch, keypoints, stop=stop, progress=progress)[0]


def keypoints_pitch(keypoints: Path | None, sport: Sport) -> Pitch:
    """The sport's pitch where no size was given: the one that a keypoints file was measured on, else the standard."""
    standard, largest = Pitch.standard(sport), Pitch(sport=sport, length=130, width=100)
    if keypoints is None:
        return standard
    shift = np.array([largest.length - standard.length, largest.width - standard.width]) / 2
    measured = measured_pitch(read_keypoints(keypoints, largest).points + shift, standard)
    return measured if measured.sport is sport else standard


def calibrate_from_file(
    video: Video,
    pitch: Pitch,
    keypoints: Path | None,
    *,
    frame: int = 0,
    use_lines: bool = True,
    stop: int | None = None,
    progress: Progress = silent,
) -> tuple[Calibration, Report]:
    marks = {frame: read_keypoints(keypoints, pitch)} if keypoints else {}
    with blaming(keypoints or video.path):
        return calibrate_video(video, pitch, marks, use_lines=use_lines, stop=stop, progress=progress)


def calibrate_video(
    video: Video,
    pitch: Pitch,
    marks: Mapping[int, Keypoints],
    *,
    use_lines: bool = True,
    stop: int | None = None,
    progress: Progress = silent,
) -> tuple[Calibration, Report]:
    """`marks` are by frame. More than one frame helps a moving camera over cuts; with none, the pitch is looked for."""
    stop = max(min(stop or video.frame_count, video.frame_count), max(marks, default=0) + 1)
    progress(0, "Fitting the pitch")
    fits = {frame: fit_frame(video.frame(frame), pitch, points, use_lines) for frame, points in sorted(marks.items())}
    fits = fits or _found(video, pitch, stop)
    frame, best = max(fits.items(), key=lambda item: (item[1].report.lines_found, item[1].report.points))
    report = best.report.model_copy(update={"frame": frame})
    if camera_is_still(video, frame, best.projection, stop, portion(progress, 0.05, 0.3)):
        return best.projection.calibration(), report

    # One frame cannot tell uneven ground from its own perspective, so a camera that moves is given a flat pitch.
    flat = _refitted(replace(best.projection, unevenness=None), best.projection, Freedom.LENS)
    starts = {
        index: _refitted(replace(flat, homography=fit.projection.homography), fit.projection)
        for index, fit in fits.items()
    }
    follower = Follower(video, stop, _seen_from_above(flat), report.snapped, portion(progress, 0.3, 1))
    for start, end in pairwise([*starts, stop]):
        follower.follow(start, starts[start], end - 1)
    for end, start in pairwise([-1, *starts]):
        if start > end + 1 and np.isnan(follower.homographies[start - 1, 0, 0]):
            follower.follow(start, starts[start], end + 1)
    calibration = flat.calibration(follower.homographies)
    line_error = float(np.median(follower.line_errors)) if follower.line_errors else report.line_error
    changes = {"moving": True, "lost": tuple(calibration.lost()), "line_error": line_error}
    return calibration, report.model_copy(update=changes)


def fit_frame(frame_rgb: np.ndarray, pitch: Pitch, marks: Keypoints, use_lines: bool = True) -> FrameFit:
    """Fit one full-size frame to marked points, then to the painted lines where those bear the result out."""
    check_pitch(marks, pitch)
    size = frame_rgb.shape[1], frame_rgb.shape[0]
    picture = Picture.of(frame_rgb, size)
    fit = _outvoting(marks, pitch, size, picture) if use_lines else fit_landmarks(marks, pitch, size)
    projection, verdict = fit.projection, agreement(fit.projection, picture)
    report = Report(pitch=pitch, points=len(marks), outvoted=fit.outvoted, left_out_error=fit.left_out_error())
    if use_lines:
        snapped = _onto_lines(fit, picture)
        if (after := agreement(snapped, picture)).confirmed and after.share > verdict.share - 0.03:
            shift = float(np.median(misses_in_metres(snapped, fit.agreeing)))
            projection, verdict = snapped, after
            report = report.model_copy(update={"snapped": True, "snap_shift": shift})
        else:
            report = report.model_copy(update={"lines_missed": not verdict.confirmed})
    return FrameFit(projection, report.model_copy(update={"lines_found": verdict.share, "line_error": verdict.metres}))


def keypoints_of(calibration: Calibration, pitch: Pitch, size: Size, frame: int = 0) -> Keypoints:
    """A grid of places that one frame shows, from which the same calibration can be made again."""
    points = pitch.grid(*WRITTEN_GRID)
    pixels = calibration.to_image(points, frame)
    names = tuple(f"({x:g}, {y:g})" for x, y in points.round(2).tolist())
    return Keypoints(points, pixels, names).select(np.flatnonzero(((pixels >= 0) & (pixels < size)).all(axis=1)))


def _outvoting(marks: Keypoints, pitch: Pitch, size: Size, picture: Picture) -> LandmarkFit:
    """Where the points are too few to be sure of outvoting a wrong one, the painted lines get the casting vote."""
    if not FEWEST_POINTS < len(marks) <= _MOST_POINTS_FOR_A_LINE_VOTE:
        return fit_landmarks(marks, pitch, size)
    best: tuple[float, LandmarkFit] | None = None
    for wrong in range(-1, len(marks)):
        with suppress(CalibrationError):
            kept = np.arange(len(marks)) != wrong
            fit = fit_landmarks(marks.select(kept), pitch, size)
            share = agreement(snap(fit.projection, picture, fit.sightings, _REACHES[0]), picture).share
            if wrong < 0 or share > max(_WELL_FOUND, best[0] + _CLEARLY_BETTER if best else 0):
                best = share, replace(fit, outvoted=(*fit.outvoted, *marks.select(~kept).names))
        if best and best[0] >= 1 - 4 * _CLEARLY_BETTER:
            break
    return best[1] if best else fit_landmarks(marks, pitch, size)


def _onto_lines(fit: LandmarkFit, picture: Picture) -> Projection:
    """Search wider only while the lines are not well found, since a wide search can take the wrong ones."""
    start, best, best_share = fit.projection, fit.projection, -1.0
    for reach in _REACHES:
        # The points only lead to the lines. If they also shaped the ground, a shared slip would be taken for a slope.
        rough = snap(start, picture, fit.sightings, reach)
        fine = snap(rough, picture, holding(rough, 3 * rough.pixel), _REACHES[0], Freedom.GROUND)
        if (share := agreement(fine, picture).share) > best_share + _CLEARLY_BETTER:
            best, best_share = fine, share
        if best_share >= 1 - 2 * _CLEARLY_BETTER:
            break
    if best_share >= _WELL_FOUND:
        # Less their shared slip, the points say what no line can: where along it each place lies.
        marks = fit.agreeing
        slip = np.nanmedian(marks.pixels - best.to_image(marks.points), axis=0)
        settled = replace(fit, agreeing=replace(marks, pixels=marks.pixels - slip))
        both = snap(best, picture, settled.sightings, _REACHES[0] / 4, Freedom.GROUND)
        return both if agreement(both, picture).share > best_share - 0.02 else best
    # Points marked at another moment of a drone's flight can be many metres off, but still say which end is which.
    if _seen_from_above(start) and (found := find_pitch(picture, start.pitch, start.size)):
        return turned_like(found, start)
    return best


def _found(video: Video, pitch: Pitch, stop: int) -> dict[int, FrameFit]:
    """The first of a few frames that shows the whole pitch: a drone may still be climbing on the first."""
    size = video.width, video.height
    for frame in np.unique(np.arange(_SEARCHED_FRAMES) * stop // _SEARCHED_FRAMES).tolist():
        picture = Picture.of(video.frame(frame, working_size(video)), size)
        if projection := find_pitch(picture, pitch, size, measure=True):
            verdict = agreement(projection, picture)
            report = Report(pitch=projection.pitch, snapped=True, lines_found=verdict.share, line_error=verdict.metres)
            return {frame: FrameFit(projection, report)}
    raise PitchNotFoundError


def _refitted(start: Projection, like: Projection, freedom: Freedom = Freedom.PERSPECTIVE) -> Projection:
    """`start` made to show the pitch where `like` does, above all along the lines, where `like` is surest."""
    points = marking_samples(like.pitch)[0][::5]
    points = points[like.shows(like.to_image(points))]
    lines = Sightings.of_points(points, like.to_image(points), 2 * like.pixel)
    return start.refined(lines.plus(holding(like, 6 * like.pixel)(0)), freedom)


def _seen_from_above(projection: Projection) -> bool:
    """Whether a metre is about as long in the picture one way as the other, as only a top view makes it."""
    _, slopes = projection.with_slopes(np.zeros((1, 2)))
    longest, shortest = np.linalg.svd(np.nan_to_num(slopes[0]), compute_uv=False)
    return bool(shortest > 0.7 * longest)
