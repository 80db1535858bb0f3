"""One sequence's way into the library: as a new clip, or as a correction of the clip that was made from it."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import isclose
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Run, Team
from touchline.core.domain.digest import digest
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport, View
from touchline.core.formats.frame_rate import frame_rate, unused_rate_note
from touchline.core.formats.layouts import Sequence
from touchline.core.formats.naming import TEAMTRACK
from touchline.core.formats.track_file import TrackFile
from touchline.core.formats.track_files import likely_ball, read_truth
from touchline.core.pitch.play import clipped
from touchline.core.video.source import FOLDER_FPS, fingerprint
from touchline.core.workspace.attachments import ball_ids, checked_truth, name_ball, store_truth
from touchline.core.workspace.clip_details import ASSUMED_NOTE, change_rate, change_sport, rate_is_fixed
from touchline.core.workspace.fit_checks import off_pitch_note
from touchline.core.workspace.footage import add_video, outdated_reading_note
from touchline.core.workspace.inputs import record_inputs
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.trash import Deletion
from touchline.core.workspace.views import load_tracks

_ADDED_TRACKS = "added-tracks"
_STATED_RATE = "stated-rate"
_NO_RATE = (
    f"No frame rate is stated, so it plays at {FOLDER_FPS} a second and gives no speeds. "
    "Give the rate with --fps, or under Edit in the Library."
)


class Hints(BaseModel):
    """What the user says of the clips. It goes before what their names suggest."""

    sport: Sport | None = None
    view: View | None = None
    fps: float | None = Field(default=None, gt=0)
    """For frames and tracking files that state no rate."""
    ball: int | None = None
    """The ball's ID in the labels."""


class _AddedTracks(BaseModel):
    """A clip's labels or tracking data as they were when last added."""

    path: Path | None = None
    content: str = ""
    run: str = ""


class _StatedRate(BaseModel):
    """What a clip's files said of its rate when they were last read."""

    fps: float | None = None


def apply_hints(workspace: Workspace, clip: Clip, hints: Hints) -> list[str]:
    """Give a stored clip the user's sport, view and rate, and say what changed."""
    changes = []
    if hints.sport and hints.sport != clip.sport:
        trashed = change_sport(workspace, clip, hints.sport)
        changes.append(f"The sport is now {hints.sport}, not {clip.sport}.")
        changes += ["Its calibration is in the trash."] if trashed else []
    if hints.view not in (None, clip.view):
        workspace.update_clip(clip.id, view=hints.view)
        changes.append(f"The view is now {hints.view}, not {clip.view}.")
    if hints.fps and not rate_is_fixed(clip) and (clip.fps_assumed or not isclose(hints.fps, clip.fps, rel_tol=1e-4)):
        change_rate(workspace, clip, hints.fps)
        changes.append(f"The frame rate is now {hints.fps:.5g} a second.")
    return changes


@dataclass
class Addition:
    """`changes` say what became of a known clip, and `notes` what the user should know of what was read."""

    workspace: Workspace
    sequence: Sequence
    hints: Hints
    changes: list[str] = field(default_factory=list)
    notes: list[str | None] = field(default_factory=list)

    def known_clip(self) -> Clip | None:
        """The clip of this name and content. Tracking data is also known by its place, since it gets corrected."""
        named = [clip for clip in self.workspace.clips() if clip.sequence == self.sequence.name]
        same = [clip for clip in named if clip.fingerprint == self._fingerprint]
        if not self.sequence.footage:
            same = [c for c in named if not c.source and self._last_added(c).path == self._path.resolve()] or same
        return next(iter(same), None)

    def create(self) -> Clip:
        """A video's labels are left to `update`, so that bad ones do not keep it out."""
        naming, name = self.sequence.naming, self.sequence.name
        sport = self.hints.sport or naming.sport
        details: dict[str, Any] = {"name": name, "sequence": name, "dataset": naming.dataset, "split": naming.split}
        details["view"] = self.hints.view or naming.view or View.SIDE
        if not self.sequence.footage:
            return self._create_unfilmed(Pitch.standard(sport) if sport else None, details)
        video = self.sequence.video(self.hints.fps)
        details["fps_assumed"] = self.sequence.lacks_rate(self.hints.fps)
        self.notes += video.notes
        return add_video(self.workspace, video, pitch=Pitch.standard(sport or Sport.SOCCER), **details)

    def update(self, clip: Clip) -> None:
        """Bring the clip into line with its files and the hints."""
        workspace, sequence = self.workspace, self.sequence
        record_inputs(workspace, clip.id, sequence.files())
        if clip.source and sequence.footage and not clip.source.exists():
            clip = workspace.update_clip(clip.id, source=sequence.footage.resolve())
        if sequence.footage and clip.source == sequence.footage.resolve():
            self.notes.append(outdated_reading_note(workspace, clip))
        changed = bool(sequence.track_files()) and self._tracks_may_differ(clip)
        asks_another_rate = self.hints.fps not in (None, clip.fps) and not sequence.footage
        file = self._read(clip.pitch, clip.dataset) if changed or asks_another_rate else None
        rate = self._rate_to_apply(clip, sequence.info().fps or (file.fps if file else None))
        self.changes += apply_hints(workspace, clip, self.hints.model_copy(update={"fps": rate}))
        clip = workspace.clip(clip.id)
        self.notes.append(unused_rate_note(self._rate_source(clip), clip.fps, self.hints.fps))
        self.notes.append(_NO_RATE if clip.fps_assumed else None)
        if file and changed:
            self._take_tracks(clip, file)
        self._follow_up_labels(workspace.clip(clip.id))

    def _create_unfilmed(self, pitch: Pitch | None, details: dict[str, Any]) -> Clip:
        file = checked_truth(self._read(pitch), self._path, self.hints.ball)
        # Boxes alone are scored without a rate, while positions serve only for speeds and distances.
        assumed = not file.tracks.has_positions and not file.fps and self.sequence.lacks_rate(self.hints.fps)
        if file.from_corner and file.pitch and not pitch:
            self.notes.append(
                f"No sport is named, so it is taken as {file.pitch.sport} on {file.pitch.length:g} × "
                f"{file.pitch.width:g} m. Change that with --sport, or under Edit in the Library."
            )
        clip = Clip(
            fps=float(FOLDER_FPS) if assumed else frame_rate(self.sequence.path, file, self.hints.fps),
            fps_assumed=assumed,
            pitch=file.pitch or pitch or Pitch.standard(Sport.SOCCER),
            periods=file.periods,
            **self._extent(file) | details,
        )
        with self.workspace.catalogue.transaction():
            self._store(self.workspace.add_clip(clip), file)
            self.workspace.documents.put(clip.id, _STATED_RATE, _StatedRate(fps=file.fps))
        return clip

    def _rate_to_apply(self, clip: Clip, stated: float | None) -> float | None:
        """A rate that was corrected under Edit stays, until the file states another or the user gives one."""
        if stated is None:
            return self.hints.fps
        before = self.workspace.documents.get(clip.id, _STATED_RATE, _StatedRate).fps
        self.workspace.documents.put(clip.id, _STATED_RATE, _StatedRate(fps=stated))
        return stated if self.hints.fps or stated != before else None

    def _take_tracks(self, clip: Clip, file: TrackFile) -> None:
        workspace, truth = self.workspace, self.workspace.truth(clip.id)
        file = checked_truth(file, self._path, self.hints.ball if truth is None else self._ball(truth, file))
        if truth is None:
            self.changes.append(f"Took its labels from {self._path.name}.")
        elif self._same_tracks(truth, clip, file):
            self._remember(clip, truth)
            return
        else:
            self.changes.append(f"Took the changed {self._path.name}. What it replaces is in the trash.")
        if clip.source:
            self._store(clip, file)
            return
        fields = self._extent(file)
        if any(run != truth for run in workspace.runs(clip.id)):
            fields["frame_count"] = max(fields["frame_count"], clip.frame_count)
        fields["periods"] = file.periods or clipped(clip.periods, 0, fields["frame_count"])
        if file.pitch and file.tracks.has_positions and not file.from_corner and not self.hints.sport:
            fields["pitch"] = file.pitch
        with workspace.catalogue.transaction():
            if truth:
                title, own = f"the earlier tracks of {clip.title}", tuple((clip.id, name) for name in fields)
                workspace.trash.put(Deletion(title=title, runs=(truth.id,), clip_fields=own))
            self._store(workspace.update_clip(clip.id, **fields), file)

    def _follow_up_labels(self, clip: Clip) -> None:
        """Name the ball in labels that stay, and say where they are no longer the file's."""
        if not (truth := self.workspace.truth(clip.id)) or not self.sequence.track_files():
            return
        if not clip.width:
            self.notes.append(off_pitch_note(load_tracks(self.workspace, truth), clip.pitch))
        if ASSUMED_NOTE in truth.notes and not self.hints.fps:
            self.notes.append(f"{ASSUMED_NOTE} Give the rate with --fps, or under Edit in the Library.")
        is_the_files = truth.id == self._last_added(clip).run
        if not is_the_files:
            self.notes.append(f"It keeps the ground truth that was set in the Library, not {self._path.name}.")
        if self.hints.ball is not None and self.hints.ball not in ball_ids(self.workspace, truth):
            truth = name_ball(self.workspace, truth, self.hints.ball)
            self.changes.append(f"ID {self.hints.ball} is now the ball.")
            if is_the_files:
                self._remember(clip, truth)

    def _store(self, clip: Clip, file: TrackFile) -> None:
        if file.team_names and clip.teams == Clip.model_fields["teams"].default:
            teams = [Team(name=n, colour=c) for n, c in zip(file.team_names, palette.TEAMS, strict=True)]
            self.workspace.update_clip(clip.id, teams=teams)
        truth = store_truth(self.workspace, clip, file, self._path)
        self.notes += truth.notes
        self._remember(clip, truth)

    def _ball(self, truth: Run, file: TrackFile) -> int | None:
        """The ball that was named stays the ball in corrected labels, unless another ID now looks like it."""
        if self.hints.ball is not None or len(file.tracks.people()) < len(file.tracks):
            return self.hints.ball
        earlier = [ball for ball in ball_ids(self.workspace, truth) if ball in file.tracks.ids()]
        return earlier[0] if len(earlier) == 1 and likely_ball(file.tracks) in (None, earlier[0]) else None

    def _tracks_may_differ(self, clip: Clip) -> bool:
        if not (truth := self.workspace.truth(clip.id)):
            return True
        if content := self._last_added(clip).content:
            return content != self._content
        return truth.provenance.get("file") == self._path.name

    def _same_tracks(self, truth: Run, clip: Clip, file: TrackFile) -> bool:
        stored = self.workspace.stored_tracks(truth.id).table
        read = file.on(truth.corner_pitch) if truth.corner_pitch else file
        fits = bool(clip.source) or file.tracks.frame_count <= clip.frame_count
        return fits and truth.roster == file.roster and stored.equals(read.tracks.between(0, clip.frame_count).table)

    def _extent(self, file: TrackFile) -> dict[str, Any]:
        """The fields that a clip without video takes from its tracks."""
        info = self.sequence.info()
        fields = {"fingerprint": self._fingerprint, "frame_count": max(file.tracks.frame_count, info.frame_count or 0)}
        if file.tracks.has_boxes:
            boxes = file.tracks.table.drop_nulls("left").select("left", "top", "width", "height").to_numpy()
            extent = (boxes[:, :2] + boxes[:, 2:]).max(axis=0).astype(int).tolist()
            fields["width"], fields["height"] = info.size or extent
        return fields

    def _read(self, pitch: Pitch | None, dataset: str = "") -> TrackFile:
        return self.sequence.tracks(partial(read_truth, teamtrack=dataset == TEAMTRACK, pitch=pitch), pitch)

    def _rate_source(self, clip: Clip) -> Path:
        return clip.source if clip.source and rate_is_fixed(clip) else self.sequence.info_file or self._path

    def _last_added(self, clip: Clip) -> _AddedTracks:
        return self.workspace.documents.get(clip.id, _ADDED_TRACKS, _AddedTracks)

    def _remember(self, clip: Clip, truth: Run) -> None:
        added = _AddedTracks(path=self._path.resolve(), content=self._content, run=truth.id)
        self.workspace.documents.put(clip.id, _ADDED_TRACKS, added)

    @property
    def _path(self) -> Path:
        return self.sequence.labels or self.sequence.path

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self.sequence.footage or self._path)

    @cached_property
    def _content(self) -> str:
        """Of every byte, since a correction may change one digit."""
        hashes = []
        for path in self.sequence.track_files():
            with path.open("rb") as stream:
                hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())
        return digest(*hashes)
