"""Each clip's current calibration, the marks that it is made from, and how it was made."""

from collections.abc import Iterable, Mapping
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
from touchline.core.pitch.landmark_fit import FEWEST_POINTS, blaming, check_keypoints, check_pitch
from touchline.core.workspace.inputs import record_inputs
from touchline.core.workspace.jobs import Job, Lane
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.trash import Deletion, Trashed

CALIBRATION = "calibration"
_MARKS, _RECORD, _HISTORY = "calibration-marks", "calibration-record", "calibration-history"
_MOST_UNDOS = 100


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
    pitch: Pitch | None = None
    """A new size, which the clip takes together with the calibration for it."""


class Record(BaseModel, frozen=True):
    report: Report
    request: Request
    replaced: str | None = None
    """The ID in the trash of the calibration before this one."""


class _History(BaseModel, frozen=True):
    before: list[tuple[int, dict[str, Mark]]] = []
    """For each change to the marks, the latest last: its frame, and that frame's marks before it."""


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
    return _submit(workspace, clip, request)


def store_result(workspace: Workspace, clip: Clip, calibration: Calibration, report: Report, request: Request) -> None:
    """The clip takes the pitch that the calibration is for, and is a top view if that was found from above.

    The calibration that it had goes to the trash.
    """
    changes = {"pitch": report.pitch} | ({} if report.points or request.like else {"view": View.TOP})
    with workspace.catalogue.transaction():
        replaced = workspace.trash.put(_deletion(clip, "the earlier calibration", changes))
        workspace.update_clip(clip.id, **changes)
        save_calibration(workspace, clip.id, calibration)
        record = Record(report=report, request=request, replaced=replaced.id if replaced else None)
        workspace.documents.put(clip.id, _RECORD, record)


def load_record(workspace: Workspace, clip_id: str) -> Record | None:
    """None where the calibration was not fitted, as with the simulator's exact one."""
    stored = workspace.documents.read(clip_id, _RECORD)
    return Record.model_validate_json(stored) if stored else None


def calibration_deletion(clip: Clip) -> Deletion:
    """The marks stay. Putting it back also gives the clip the pitch that it was made for."""
    return _deletion(clip, "the calibration", ["pitch"])


def remove_calibration(workspace: Workspace, clip_id: str) -> Trashed | None:
    return workspace.trash.put(calibration_deletion(workspace.clip(clip_id)))


def resize_pitch(workspace: Workspace, clip: Clip, length: float, width: float) -> Job | None:
    """Change the pitch's size. A fitted calibration is made again, and it and the old size stay until that job ends."""
    if width > length:
        raise TouchlineError("A pitch is longer than it is wide: its length runs from goal to goal.")
    pitch, record = Pitch(sport=clip.sport, length=length, width=width), load_record(workspace, clip.id)
    if record is None or pitch == clip.pitch:
        workspace.update_clip(clip.id, pitch=pitch)
        return None
    if record.request.like:
        raise TouchlineError(
            "This calibration is another clip's. Change the size on that clip and take its calibration again, or "
            "delete this one first."
        )
    marks, current = record.request.marks, load_marks(workspace, clip.id)
    if marks.frames and current.keypoints(pitch):
        marks = current
    return _submit(workspace, clip, Request(marks=marks, snap=record.request.snap, pitch=pitch))


def same_camera_candidates(workspace: Workspace, clip: Clip) -> list[Clip]:
    """The other clips that a fixed camera's calibration could serve."""
    kind = clip.width, clip.height, clip.sport, clip.simulated
    others = (other for other in workspace.clips() if other.id != clip.id and other.source)
    return [other for other in others if (other.width, other.height, other.sport, other.simulated) == kind]


def load_marks(workspace: Workspace, clip_id: str) -> Marks:
    return workspace.documents.get(clip_id, _MARKS, Marks)


def change_marks(workspace: Workspace, clip_id: str, frame: int, changes: Mapping[str, Mark | None]) -> None:
    """Set marks on a frame by name, or with None take them away."""
    with workspace.catalogue.transaction():
        before = load_marks(workspace, clip_id).frames.get(frame, {})
        after = {name: mark for name, mark in (before | dict(changes)).items() if mark}
        if after != before:
            _set_marks(workspace, clip_id, frame, after)
            steps = [*_steps(workspace, clip_id), (frame, before)]
            workspace.documents.put(clip_id, _HISTORY, _History(before=steps[-_MOST_UNDOS:]))


def can_undo_marks(workspace: Workspace, clip_id: str) -> bool:
    return bool(_steps(workspace, clip_id))


def undo_marks(workspace: Workspace, clip_id: str) -> int | None:
    """Take back the latest change to the marks. Gives its frame, or None where there is none to take back."""
    with workspace.catalogue.transaction():
        if not (steps := _steps(workspace, clip_id)):
            return None
        frame, before = steps.pop()
        _set_marks(workspace, clip_id, frame, before)
        workspace.documents.put(clip_id, _HISTORY, _History(before=steps))
    return frame


def import_keypoints(workspace: Workspace, clip: Clip, path: Path, frame: int = 0) -> None:
    """A keypoints file takes the place of a frame's marks. One that cannot give a calibration is refused."""
    found = read_keypoints(path, clip.pitch)
    with blaming(path):
        check_keypoints(found, (clip.width, clip.height))
        check_pitch(found, clip.pitch)
    places = found.points + np.array([clip.pitch.length, clip.pitch.width]) / 2
    rows = zip(found.names, found.pixels.tolist(), places.tolist(), strict=True)
    marks = {name: Mark(pixel=pixel, from_corner=place) for name, pixel, place in rows}
    change_marks(workspace, clip.id, frame, dict.fromkeys(load_marks(workspace, clip.id).frames.get(frame, {})) | marks)
    record_inputs(workspace, clip.id, [path])


def _submit(workspace: Workspace, clip: Clip, request: Request) -> Job:
    pitch = request.pitch or clip.pitch
    for points in request.marks.keypoints(pitch).values():
        check_pitch(points, pitch)
    return workspace.jobs.submit("calibrate", f"Calibrating {clip.name}", request, clip=clip.id, lane=Lane.MEDIA)


def _deletion(clip: Clip, what: str, fields: Iterable[str]) -> Deletion:
    return Deletion(
        title=f"{what} of {clip.title}",
        along=("its tracks' positions in metres",),
        documents=((clip.id, CALIBRATION), (clip.id, _RECORD)),
        clip_fields=tuple((clip.id, field) for field in fields),
    )


def _steps(workspace: Workspace, clip_id: str) -> list[tuple[int, dict[str, Mark]]]:
    return workspace.documents.get(clip_id, _HISTORY, _History).before


def _set_marks(workspace: Workspace, clip_id: str, frame: int, marks: dict[str, Mark]) -> None:
    frames = load_marks(workspace, clip_id).frames | {frame: marks}
    workspace.documents.put(clip_id, _MARKS, Marks(frames={index: own for index, own in frames.items() if own}))
