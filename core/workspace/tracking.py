"""Tracking a clip of the library: the settings, the job, and the run that it stores."""

import time
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import polars as pl
from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from touchline.core.detection.settings import DetectSettings, model_hash
from touchline.core.domain.clip import Clip, Origin, Run, new_id
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.progress import Progress, portion, silent
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.atomic import atomic_path
from touchline.core.tracking.base import Doubt, Scene
from touchline.core.tracking.pipeline import track_chunks
from touchline.core.tracking.registry import DEFAULT_TRACKER, load_tracker, tracker_title
from touchline.core.workspace.calibrations import CALIBRATION, load_calibration
from touchline.core.workspace.carrying import carry_by_default
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.models import STARTER_NAME, detector_path, model_cache
from touchline.core.workspace.store import Workspace

if TYPE_CHECKING:
    from touchline.core.tracking.observe import Meter, Transform

TASK = "track"
_DOUBTS = TypeAdapter(tuple[Doubt, ...])
_PACKAGES = ("touchline", "ultralytics-opencv-headless", "torch", "openvino", "av")


def _known_tracker(name: str) -> str:
    tracker_title(name)
    return name


class TrackSettings(BaseModel, frozen=True, extra="forbid"):
    tracker: Annotated[str, AfterValidator(_known_tracker)] = DEFAULT_TRACKER
    model: str = STARTER_NAME
    """A name from `models.detectors`, an official Ultralytics name, or a path."""
    detection: DetectSettings = DetectSettings()
    start: int = Field(default=0, ge=0)
    stop: int | None = None
    """Frames `start` up to but excluding `stop`; to the end by default."""
    device: str | None = None

    @property
    def run_name(self) -> str:
        """What a new entry is called at first. It tells every choice that changes the result."""
        detection = self.detection
        choices = {
            Path(self.model).stem: self.model != STARTER_NAME,
            f"scale {detection.scale or 0:g}": detection.scale,
            "full scans": detection.every_frame,
            "mirrored": detection.augment,
            f"score {detection.min_score:g}": detection.min_score != DetectSettings().min_score,
        }
        return ", ".join([tracker_title(self.tracker), *(words for words, chosen in choices.items() if chosen)])

    def span(self, clip: Clip) -> tuple[int, int]:
        stop = clip.frame_count if self.stop is None else min(self.stop, clip.frame_count)
        if self.start >= stop:
            raise TouchlineError(f"The time range holds no frame of {clip.name}, which lasts {clip.seconds:.1f} s.")
        return self.start, stop


def submit_tracking(
    workspace: Workspace, clip: Clip, settings: TrackSettings | None = None, background: bool = False
) -> Job:
    """Queue `track_clip`. The run gets the job's ID, which is also in the job's result under "run"."""
    settings = settings or TrackSettings()
    clip_video(workspace, clip)
    settings.span(clip)
    title = f"{settings.run_name} on {clip.title}"
    return workspace.jobs.submit(TASK, title, settings, clip=clip.id, background=background)


def track_clip(
    workspace: Workspace,
    clip: Clip,
    settings: TrackSettings | None = None,
    progress: Progress = silent,
    *,
    run_id: str | None = None,
    transform: "Transform | None" = None,
    condition: str = "",
    preview: bool = False,
    ray_address: str | None = None,
    meter: "Meter | None" = None,
) -> Run:
    """Track here and now, and store the run. Called again with the same `run_id`, it does only what is left.

    With a `transform`, say in `condition` what it does to the picture. `preview` keeps `partial_tracks` up to date.
    """
    from touchline.core.tracking.observe import Meter, Survey, observe_chunks, runner_for

    settings, run_id = settings or TrackSettings(), run_id or new_id()
    if done := next((run for run in workspace.runs(clip.id) if run.id == run_id), None):
        return done
    began, meter = time.perf_counter(), meter or Meter()
    start, stop = settings.span(clip)
    progress(0, "Loading the model")
    model = detector_path(workspace, settings.model)
    video = clip_video(workspace, clip)
    survey = Survey(video, model, settings.detection, settings.device, transform, model_cache=model_cache(workspace))
    scene = Scene(clip.width, clip.height, clip.fps, clip.pitch, load_calibration(workspace, clip.id))
    calibration = workspace.documents.revision(clip.id, CALIBRATION)
    cache, partial = workspace.cache(clip.id) / "observations", _partial_path(workspace, clip.id, run_id)

    def show(tracks: Tracks) -> None:
        with atomic_path(partial) as path:
            tracks.table.write_parquet(path)

    chunks = observe_chunks(survey, start, stop, cache, portion(progress, 0, 0.97), runner_for(ray_address), meter)
    try:
        tracker = meter.stage("track")(load_tracker(settings.tracker))
        tracking = track_chunks(chunks, stop, scene, tracker, preview=show if preview else None)
        run = Run(
            id=run_id,
            clip=clip.id,
            origin=Origin.TRACKED,
            name=settings.run_name,
            start=start,
            stop=stop if (start, stop) != (0, clip.frame_count) else None,
            condition=condition,
            settings=settings.model_dump() | {"sport": clip.sport.value, "view": clip.view.value},
            provenance={
                "video": clip.fingerprint,
                "model": model_hash(model),
                "calibration": calibration or "none",
                "seconds": f"{time.perf_counter() - began:.1f}",
                **{package: version(package) for package in _PACKAGES},
            },
            notes=() if len(tracking.tracks) else ("Nobody was found in these frames.",),
        )
        with atomic_path(_doubts_path(workspace, run)) as path:
            path.write_bytes(_DOUBTS.dump_json(tracking.doubts))
        with meter.stage("store"):
            carry_by_default(workspace, run, tracking.tracks)
            return workspace.add_run(run, tracking.tracks)
    finally:
        partial.unlink(missing_ok=True)


def load_doubts(workspace: Workspace, run: Run) -> tuple[Doubt, ...]:
    """Most doubtful first, in the IDs of the stored run. Only the team tracker has any."""
    path = _doubts_path(workspace, run)
    return _DOUBTS.validate_json(path.read_bytes()) if path.exists() else ()


def partial_tracks(workspace: Workspace, job: Job) -> Tracks | None:
    """The tracks of the frames that a running job has been through. Their IDs may still change."""
    try:
        return Tracks(pl.read_parquet(_partial_path(workspace, job.clip or "", job.id).read_bytes()))
    except FileNotFoundError:
        return None


def _partial_path(workspace: Workspace, clip_id: str, run_id: str) -> Path:
    return workspace.cache(clip_id) / f"so-far-{run_id}.parquet"


def _doubts_path(workspace: Workspace, run: Run) -> Path:
    return workspace.files(run.id) / "doubts.json"
