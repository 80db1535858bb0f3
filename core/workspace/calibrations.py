"""Each clip's current calibration, the marks that it is made from, and how it was made."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from touchline.core.domain.calibration import Calibration, Keypoints
from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import View
from touchline.core.formats.keypoints import read_keypoints
from touchline.core.pitch.calibration_report import Report
from touchline.core.pitch.landmark_fit import FEWEST_POINTS, blaming, check_keypoints
from touchline.core.workspace.jobs import Job, Lane
from touchline.core.workspace.store import Workspace

CALIBRATION = "calibration"
_MARKS, _RECORD = "calibration-marks", "calibration-record"


class Mark(BaseModel, frozen=True):
    pixel: tuple[float, float]
    from_corner: tuple[float, float] | None = None
    """A file's point, in metres. A clicked landmark goes by its name instead, so that it follows the pitch's size."""


class Marks(BaseModel, frozen=True):
    frames: dict[int, dict[str, Mark]] = {}

    def on(self, frame: int, pitch: Pitch) -> Keypoints:
        """Landmarks of another sport are passed over."""
        marks, half = self.frames.get(frame, {}), np.array([pitch.length, pitch.width]) / 2
        places = pitch.landmarks() | {name: m.from_corner - half for name, m in marks.items() if m.from_corner}
        names = tuple(name for name in marks if name in places)
        points, pixels = [places[name] for name in names], [marks[name].pixel for name in names]
        return Keypoints(np.array(points, float).reshape(-1, 2), np.array(pixels, float).reshape(-1, 2), names)

    def keypoints(self, pitch: Pitch) -> dict[int, Keypoints]:
        """The frames that have enough marks to fit."""
        return {frame: own for frame in self.frames if len(own := self.on(frame, pitch)) >= FEWEST_POINTS}


class Request(BaseModel, frozen=True):
    marks: Marks = Marks()
    snap: bool = True
    like: str | None = None
    """The clip whose calibration is reused."""


class Record(BaseModel, frozen=True):
    report: Report
    request: Request


def load_calibration(workspace: Workspace, clip_id: str) -> Calibration | None:
    stored = workspace.documents.read(clip_id, CALIBRATION)
    return Calibration.from_bytes(stored) if stored else None


def save_calibration(workspace: Workspace, clip_id: str, calibration: Calibration) -> None:
    with workspace.catalogue.transaction():
        workspace.documents.delete(clip_id, _RECORD)
        workspace.documents.write(clip_id, CALIBRATION, calibration.to_bytes())


def submit_calibration(
    workspace: Workspace, clip: Clip, *, marked: bool = False, snap: bool = True, like: Clip | None = None
) -> Job:
    """Queue a calibration: from the clip's saved marks, from another clip's, or by default by finding the pitch."""
    request = Request(
        marks=load_marks(workspace, clip.id) if marked else Marks(), snap=snap, like=like.id if like else None
    )
    if marked and not request.marks.keypoints(clip.pitch):
        raise TouchlineError("Mark at least four landmarks on one frame first.")
    return workspace.jobs.submit("calibrate", f"Calibrating {clip.name}", request, clip=clip.id, lane=Lane.MEDIA)


def store_result(workspace: Workspace, clip: Clip, calibration: Calibration, report: Report, request: Request) -> None:
    """The clip takes the pitch that the calibration is for, and is a top view if that was found from above."""
    from_above = not (report.points or request.like)
    with workspace.catalogue.transaction():
        workspace.update_clip(clip.id, pitch=report.pitch, **({"view": View.TOP} if from_above else {}))
        save_calibration(workspace, clip.id, calibration)
        workspace.documents.put(clip.id, _RECORD, Record(report=report, request=request))


def load_record(workspace: Workspace, clip_id: str) -> Record | None:
    """None where the calibration was not fitted, as with the simulator's exact one."""
    stored = workspace.documents.read(clip_id, _RECORD)
    return Record.model_validate_json(stored) if stored else None


def remove_calibration(workspace: Workspace, clip_id: str) -> None:
    with workspace.catalogue.transaction():
        for name in (CALIBRATION, _RECORD):
            workspace.documents.delete(clip_id, name)


def resize_pitch(workspace: Workspace, clip: Clip, length: float, width: float) -> None:
    """Change the pitch's size, and make a fitted calibration again for it."""
    if width > length:
        raise TouchlineError("A pitch is longer than it is wide: its length runs from goal to goal.")
    clip = workspace.update_clip(clip.id, pitch=Pitch(sport=clip.sport, length=length, width=width))
    if record := load_record(workspace, clip.id):
        remove_calibration(workspace, clip.id)
        if not record.request.like:
            submit_calibration(workspace, clip, marked=bool(record.request.marks.frames), snap=record.request.snap)


def same_camera_candidates(workspace: Workspace, clip: Clip) -> list[Clip]:
    """The other clips that a fixed camera's calibration could serve."""
    kind = clip.width, clip.height, clip.sport, clip.simulated
    others = (other for other in workspace.clips() if other.id != clip.id and other.source)
    return [other for other in others if (other.width, other.height, other.sport, other.simulated) == kind]


def load_marks(workspace: Workspace, clip_id: str) -> Marks:
    return workspace.documents.get(clip_id, _MARKS, Marks)


def change_marks(workspace: Workspace, clip_id: str, frame: int, changes: Mapping[str, Mark | None]) -> None:
    """Set marks on a frame by name, or with None take them away."""

    def changed(marks: Marks) -> Marks:
        kept = {name: mark for name, mark in (marks.frames.get(frame, {}) | dict(changes)).items() if mark}
        return Marks(frames={index: own for index, own in (marks.frames | {frame: kept}).items() if own})

    workspace.documents.update(clip_id, _MARKS, Marks, changed)


def import_keypoints(workspace: Workspace, clip: Clip, path: Path, frame: int = 0) -> None:
    """A keypoints file takes the place of a frame's marks. One that cannot give a calibration is refused."""
    found = read_keypoints(path, clip.pitch)
    with blaming(path):
        check_keypoints(found, (clip.width, clip.height))
    places = found.points + np.array([clip.pitch.length, clip.pitch.width]) / 2
    rows = zip(found.names, found.pixels.tolist(), places.tolist(), strict=True)
    marks = {name: Mark(pixel=pixel, from_corner=place) for name, pixel, place in rows}
    change_marks(workspace, clip.id, frame, dict.fromkeys(load_marks(workspace, clip.id).frames.get(frame, {})) | marks)
