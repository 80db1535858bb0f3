"""Following targets in a clip of the library: the settings, the job, and the runs that it stores."""

import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from touchline.core.detection.settings import model_hash
from touchline.core.domain.clip import Clip, Origin, Run, clock
from touchline.core.domain.digest import digest
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.target import followed_tracks
from touchline.core.following.follow import (
    SAM_MODEL,
    Followed,
    FollowerName,
    box_in_frame,
    follow,
    frame_range,
    load_follower,
)
from touchline.core.video.treatment import Treatment
from touchline.core.workspace.allowed import allowed_whole
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.sot_scores import labelled_as, labels_run, run_summary, visible_boxes
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.treated import treated_video

TASK = "follow"


class FollowSettings(BaseModel, frozen=True, extra="forbid"):
    tracker: FollowerName = "fast"
    model: str = SAM_MODEL
    """The accurate tracker's: a name on Hugging Face, or a folder."""
    start: int = Field(default=0, ge=0)
    stop: int | None = None
    treatment: Treatment | None = None
    device: str | None = None
    swept: bool = False
    """True for the runs of a stress test."""

    @property
    def run_name(self) -> str:
        model = Path(self.model).name if self.tracker == "accurate" and self.model != SAM_MODEL else ""
        enhancement = self.treatment.enhancement if self.treatment else ""
        return ", ".join(filter(None, [self.tracker.capitalize(), model, enhancement]))

    def entry(self) -> str:
        """Another model than the usual one is known by its weights or its full name. Empty otherwise."""
        if self.tracker == "fast" or self.model == SAM_MODEL:
            return ""
        weights = [model_hash(file) for file in sorted(Path(self.model).glob("*.safetensors"))]
        return digest(weights or self.model, self.treatment.enhancement if self.treatment else "")


class Start(BaseModel, frozen=True):
    """What to follow: a drawn box, or else a track of the ground truth."""

    box: tuple[float, float, float, float] | None = None
    track: int | None = None


def checked_model(typed: str) -> str:
    """A model as it was typed in the browser: a name on Hugging Face, or else a folder that may be read."""
    is_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", typed) and not Path(typed).exists()
    return typed if is_name else str(allowed_whole(typed))


def true_boxes(workspace: Workspace, clip: Clip, frame: int) -> dict[int, np.ndarray]:
    """`visible_boxes` of the clip's ground truth, and none where it has none."""
    truth = labels_run(workspace, clip)
    return visible_boxes(workspace, truth, frame) if truth else {}


def submit_following(workspace: Workspace, clip: Clip, start: Start, settings: FollowSettings) -> Job:
    """Queue `follow_targets`. The run gets the job's ID."""
    frame_range(clip_video(workspace, clip), settings.start, settings.stop)
    _first_box(clip, start, true_boxes(workspace, clip, settings.start))
    title = f"Follow a target in {clip.title} ({settings.run_name})"
    return workspace.jobs.submit(TASK, title, {"start": start, "settings": settings}, clip=clip.id)


def follow_targets(
    workspace: Workspace, clip: Clip, starts: Mapping[str, Start], settings: FollowSettings, progress: Progress = silent
) -> list[Run]:
    """Follow here and now, and store a run under each ID in `starts`. Those that exist are not run again."""
    stored = {run.id for run in workspace.runs(clip.id, [Origin.FOLLOWED])}
    if wanted := {run_id: start for run_id, start in starts.items() if run_id not in stored}:
        video = treated_video(workspace, clip, settings.treatment or Treatment())
        truth, labelled = labels_run(workspace, clip), true_boxes(workspace, clip, settings.start)
        boxes = {run_id: _first_box(clip, start, labelled) for run_id, start in wanted.items()}
        stop = settings.stop or (truth.stop if truth and (truth.stop or 0) > settings.start else None)
        progress(0, "Loading the model" if settings.tracker == "accurate" else "Following")
        starter = load_follower(settings.tracker, settings.model, settings.device)
        first = None
        if video.treatment.condition == "occlusion":
            # A box around a simulated passer-by would not tell the tracker what to follow.
            unblocked = Treatment(enhancement=video.treatment.enhancement)
            first = treated_video(workspace, clip, unblocked).frame(settings.start)
        results = follow(video, boxes.values(), starter, settings.start, stop, progress, first)
        for (run_id, start), result in zip(wanted.items(), results, strict=True):
            track = start.track if start.box is None else labelled_as(boxes[run_id], labelled)
            run = _run(run_id, clip, settings, start.model_copy(update={"track": track}), result)
            workspace.add_run(run, followed_tracks(result.boxes, settings.start, result.confidence))
            if truth and track is not None:
                run_summary(workspace, run, truth)
    return [workspace.run(run_id) for run_id in starts]


def _first_box(clip: Clip, start: Start, labelled: dict[int, np.ndarray]) -> np.ndarray:
    box = start.box or (None if start.track is None else labelled.get(start.track))
    if box is None:
        raise TouchlineError(f"The ground truth of {clip.name} does not show target {start.track} on the first frame.")
    return box_in_frame(box, clip.width, clip.height)


def _run(run_id: str, clip: Clip, settings: FollowSettings, start: Start, result: Followed) -> Run:
    packages = ("touchline", "transformers", "torch") if settings.tracker == "accurate" else ("touchline",)
    times = [clock((settings.start + first) / clip.fps) for first, _ in result.lost]
    lost = f"The tracker reported the target lost at {', '.join(times[:5])}{' and later' * (len(times) > 5)}."
    return Run(
        id=run_id,
        clip=clip.id,
        origin=Origin.FOLLOWED,
        name=settings.run_name,
        entry=settings.entry(),
        start=settings.start,
        stop=settings.start + len(result.boxes),
        condition=settings.treatment.label if settings.treatment else "",
        settings=settings.model_dump() | start.model_dump(),
        provenance={"video": clip.fingerprint, **{package: version(package) for package in packages}},
        notes=(lost,) if times else (),
    )
