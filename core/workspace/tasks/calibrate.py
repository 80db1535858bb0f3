"""Calibrate a clip: from marks, from another clip of the same camera, or by finding the pitch."""

from typing import Any

from touchline.core.domain.calibration import Calibration
from touchline.core.domain.errors import TouchlineError
from touchline.core.pitch.calibrate import calibrate_video, keypoints_of
from touchline.core.pitch.calibration_report import Report
from touchline.core.workspace.calibrations import Request, load_calibration, load_record, store_result
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.worker import JobContext

_UNMOVED = 0.001
"""As a share of the pitch's length."""


def run(job: JobContext) -> dict[str, Any]:
    request, clip = Request.model_validate(job.params), job.clip
    if request.like:
        calibration, report = _reused(job, request.like)
    else:
        pitch = request.pitch if request.pitch and request.pitch.sport is clip.sport else clip.pitch
        video, marks = clip_video(job.workspace, clip), request.marks.keypoints(pitch)
        calibration, report = calibrate_video(video, pitch, marks, use_lines=request.snap, progress=job.progress)
    if job.clip.pitch != clip.pitch:  # the user changed the sport or the size meanwhile, and storing would undo that
        return run(job)
    store_result(job.workspace, clip, calibration, report, request)
    return {"error": report.error}


def _reused(job: JobContext, source_id: str) -> tuple[Calibration, Report]:
    """Checked on this clip's own lines: a camera that was nudged is corrected, and another camera is refused."""
    clip, source = job.clip, job.workspace.clip(source_id)
    known, record = load_calibration(job.workspace, source.id), load_record(job.workspace, source.id)
    if known is None or not known.is_fixed:
        raise TouchlineError(f"{source.name} has no calibration of a fixed camera to reuse.")
    if (clip.width, clip.height) != (source.width, source.height):
        raise TouchlineError(f"{clip.name} and {source.name} differ in size, so they are not from one camera.")
    if clip.sport is not source.sport:
        raise TouchlineError(f"{clip.name} shows {clip.sport} and {source.name} {source.sport}, so their lines differ.")
    if record and not record.report.snapped:
        return known, record.report
    marks = {0: keypoints_of(known, source.pitch, (clip.width, clip.height))}
    calibration, report = calibrate_video(clip_video(job.workspace, clip), source.pitch, marks, progress=job.progress)
    if not report.snapped or report.snap_shift is None:
        raise TouchlineError(f"The lines of {clip.name} are not where {source.name} has them. Calibrate it by itself.")
    unmoved = not report.moving and report.snap_shift < _UNMOVED * source.pitch.length
    not_marked = {"points": 0, "left_out_error": None, "snap_shift": None, "outvoted": ()}
    return known if unmoved else calibration, report.model_copy(update=not_marked)
