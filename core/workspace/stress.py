"""The stress test: one clip tracked under each of several simulated conditions and severities.

A run's ID is made from all that decides its result, so a sweep resumes where it stopped and sweeps share their runs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import BaseModel, Field, ValidationInfo, field_validator

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.digest import digest
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, portion, silent
from touchline.core.following.follow import FollowerName, frame_range
from touchline.core.metrics.mot import Matching
from touchline.core.video.treatment import CLEAR, CONDITIONS, ENHANCEMENTS, Treatment, known_name
from touchline.core.workspace.calibrations import CALIBRATION
from touchline.core.workspace.following import FollowSettings, Start, follow_targets, true_boxes
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.scores import score_run
from touchline.core.workspace.sot_scores import labels_run, run_summary
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.tracking import TrackSettings, track_clip
from touchline.core.workspace.trash import Deletion, Item
from touchline.core.workspace.treated import treated_video
from touchline.core.workspace.views import load_tracks

TASK = "stress"
_DOCUMENT = "stress-sweeps"
_COLUMNS = {
    "condition": pl.String,
    "severity": pl.Float64,
    "enhancement": pl.String,
    "AUC": pl.Float64,
    "HOTA": pl.Float64,
    "IDSW": pl.Int64,
}


class Sweep(BaseModel, frozen=True, extra="forbid"):
    conditions: tuple[str, ...] = Field(default=("fog", "rain", "low light", "occlusion"), min_length=1)
    severities: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(default=(0.4, 0.8), min_length=1)
    enhancements: tuple[str, ...] = ()
    """Every case is run without an enhancement, and once with each of these."""
    seed: int = Field(default=0, ge=0)
    start: int = Field(default=0, ge=0)
    frames: int = Field(default=100, ge=2)
    follower: FollowerName | None = "fast"
    targets: tuple[int, ...] = ()
    """Tracks of the ground truth, each followed alone. By default up to eight, spread evenly over the labels."""
    team: bool = True
    matching: Matching = Matching.IOU
    device: str | None = None

    @field_validator("conditions", "enhancements")
    @classmethod
    def _as_listed(cls, names: tuple[str, ...], field: ValidationInfo) -> tuple[str, ...]:
        kind, listed = ("condition", CONDITIONS) if field.field_name == "conditions" else ("enhancement", ENHANCEMENTS)
        return tuple(known_name(name, listed, kind) for name in names)

    @property
    def stop(self) -> int:
        return self.start + self.frames

    def treatments(self) -> Iterator[Treatment]:
        """The clear footage comes first."""
        cases = [(CLEAR, 0.0), *((name, level) for name in self.conditions for level in self.severities)]
        for condition, severity in dict.fromkeys(cases):
            for enhancement in dict.fromkeys(["", *self.enhancements]):
                yield Treatment(condition=condition, severity=severity, seed=self.seed, enhancement=enhancement)


class StoredSweep(BaseModel, frozen=True):
    sweep: Sweep
    inputs: str
    """Names the labels, frame rate, pitch and calibration that it was started with, so that no run outlives them."""

    @property
    def id(self) -> str:
        return digest(self.model_dump_json())[:12]

    @property
    def title(self) -> str:
        names = self.sweep.conditions
        conditions = ", ".join(names).capitalize() if len(names) < 5 else f"{len(names)} conditions"
        follower = f" · {self.sweep.follower}" if self.sweep.targets else ""
        return f"{conditions} · {self.sweep.frames} frames{follower}"

    def team_id(self, clip: Clip, treatment: Treatment) -> str:
        return digest(clip.id, treatment.key, self.sweep.start, self.sweep.stop, self.inputs)[:12]

    def follow_id(self, clip: Clip, treatment: Treatment, track: int) -> str:
        return digest(self.team_id(clip, treatment), self.sweep.follower, track)[:12]

    def run_ids(self, clip: Clip) -> set[str]:
        treatments = list(self.sweep.treatments())
        followed = {self.follow_id(clip, one, track) for one in treatments for track in self.sweep.targets}
        return followed | {self.team_id(clip, one) for one in treatments if self.sweep.team}


class _Sweeps(BaseModel):
    newest_first: list[StoredSweep] = []


@dataclass(frozen=True, eq=False)
class Case:
    """The runs under one treatment, as far as they exist."""

    treatment: Treatment
    team: Run | None
    followed: list[tuple[float, Run]]
    """With their AUC, the worst first."""


def planned(workspace: Workspace, clip: Clip, sweep: Sweep) -> StoredSweep:
    """The sweep as it can be run on this clip. One target's labels cannot score team tracking."""
    truth = labels_run(workspace, clip)
    if truth is None:
        raise TouchlineError(f"{clip.name} has no ground truth, so there is nothing to score a stress test against.")
    start, stop = frame_range(clip_video(workspace, clip), sweep.start, min(sweep.stop, truth.stop or sweep.stop))
    seen = true_boxes(workspace, clip, start)
    if unseen := set(sweep.targets) - seen.keys():
        raise TouchlineError(f"The ground truth of {clip.name} does not show target {min(unseen)} on frame {start}.")
    people = load_tracks(workspace, truth).between(start, start + 1).people().ids()
    people = [track for track in people if track in seen]
    targets = (sweep.targets or tuple(people[:: -(-len(people) // 8) or 1])) if sweep.follower else ()
    team = sweep.team and truth.origin is Origin.TRUTH
    if not (team or targets):
        raise TouchlineError(f"There is nothing to test: no target to follow from frame {start}, and no team to track.")
    changes = {"frames": max(2, stop - start), "targets": targets, "team": team}
    inputs = digest(truth.id, clip.fps, clip.view, clip.pitch, workspace.documents.revision(clip.id, CALIBRATION))
    return StoredSweep(sweep=sweep.model_copy(update=changes), inputs=inputs)


def submit_sweep(workspace: Workspace, clip: Clip, sweep: Sweep) -> Job:
    sweep = planned(workspace, clip, sweep).sweep
    return workspace.jobs.submit(TASK, f"Stress test of {clip.title}", sweep, clip=clip.id)


def run_sweep(workspace: Workspace, clip: Clip, sweep: Sweep, progress: Progress = silent) -> StoredSweep:
    from touchline.core.tracking.observe import Transform

    stored = planned(workspace, clip, sweep)
    sweep, treatments = stored.sweep, list(stored.sweep.treatments())
    workspace.documents.update(
        clip.id, _DOCUMENT, _Sweeps, lambda old: _Sweeps(newest_first=list(dict.fromkeys([stored, *old.newest_first])))
    )
    span: dict[str, Any] = {"start": sweep.start, "stop": sweep.stop, "device": sweep.device}
    split = 0 if not sweep.targets else 0.4 if sweep.team else 1
    for done, treatment in enumerate(treatments):
        own = _staged(portion(progress, done / len(treatments), (done + 1) / len(treatments)), treatment.label)
        if sweep.follower and sweep.targets:
            starts = {stored.follow_id(clip, treatment, track): Start(track=track) for track in sweep.targets}
            settings = FollowSettings(tracker=sweep.follower, treatment=treatment, swept=True, **span)
            follow_targets(workspace, clip, starts, settings, portion(own, 0, split))
        if sweep.team:
            treat = treated_video(workspace, clip, treatment).treat
            run = track_clip(
                workspace,
                clip,
                TrackSettings(**span),
                portion(own, split, 1),
                run_id=stored.team_id(clip, treatment),
                transform=Transform(digest(treatment.key, stored.inputs), treat) if treatment.changes_picture else None,
                condition=treatment.label,
            )
            score_run(workspace, run, sweep.matching)
    return stored


def _staged(progress: Progress, stage: str) -> Progress:
    return lambda done, _: progress(done, stage[0].upper() + stage[1:])


def sweeps(workspace: Workspace, clip: Clip) -> list[StoredSweep]:
    """The newest first, unfinished ones included."""
    return workspace.documents.get(clip.id, _DOCUMENT, _Sweeps).newest_first


def sweep_deletion(workspace: Workspace, clip: Clip, stored: StoredSweep) -> Deletion:
    """With those of its runs that no other sweep shares."""
    shared = (other.run_ids(clip) for other in sweeps(workspace, clip) if other != stored)
    runs = stored.run_ids(clip).difference(*shared) & {run.id for run in workspace.runs(clip.id)}
    return Deletion(
        title=f"the stress test “{stored.title}” of {clip.title}",
        along=(f"{len(runs):,} of its runs, which no other test shares",) if runs else (),
        runs=tuple(sorted(runs)),
        items=(Item(owner=clip.id, name=_DOCUMENT, field="newest_first", having=stored.model_dump(mode="json")),),
    )


def sweep_cases(workspace: Workspace, clip: Clip, stored: StoredSweep) -> list[Case]:
    runs, truth = {run.id: run for run in workspace.runs(clip.id)}, labels_run(workspace, clip)
    cases = []
    for treatment in stored.sweep.treatments():
        ids = [stored.follow_id(clip, treatment, track) for track in stored.sweep.targets]
        followed = []
        if truth and set(ids) <= runs.keys():
            followed = [(run_summary(workspace, runs[own], truth).curves.scores()["AUC"], runs[own]) for own in ids]
        team = runs.get(stored.team_id(clip, treatment)) if stored.sweep.team else None
        if truth and (team or followed):
            cases.append(Case(treatment, team, sorted(followed, key=lambda pair: pair[0])))
    return cases


def sweep_table(workspace: Workspace, cases: list[Case], matching: str) -> pl.DataFrame:
    """A row for each case. AUC is the mean over the followed targets."""
    rows = []
    for case in cases:
        team = score_run(workspace, case.team, matching).summary if case.team else {}
        auc = float(np.mean([auc for auc, _ in case.followed])) if case.followed else None
        treatment = case.treatment
        rows.append(
            (treatment.condition, treatment.severity, treatment.enhancement, auc, team.get("HOTA"), team.get("IDSW"))
        )
    return pl.DataFrame(rows, schema=_COLUMNS, orient="row")
