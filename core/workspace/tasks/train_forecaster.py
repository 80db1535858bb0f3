"""Fine-tune the team model on the library's runs of one sport, and keep it as the workspace's own."""

from typing import Any

from touchline.core.detection.devices import choose_device
from touchline.core.forecasting.training import train_forecaster
from touchline.core.forecasting.windows import Play
from touchline.core.workspace.forecasts import keep_model
from touchline.core.workspace.views import load_tracks
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> dict[str, Any]:
    runs = [job.workspace.run(run_id) for run_id in job.params["runs"]]
    clips = [job.workspace.clip(each.clip) for each in runs]
    plays = []
    for clip, each in zip(clips, runs, strict=True):
        whole = Play.of(load_tracks(job.workspace, each), clip.fps, clip.pitch)
        parts = [whole.between(period.start, period.stop) for period in clip.periods] or [whole]
        plays += [(clip.sequence or clip.name, part) for part in parts]
    simulated = "simulated " * any(clip.simulated for clip in clips)
    about = f"{len(clips)} {simulated}{clips[0].sport} clip{'s' * (len(clips) != 1)} of this workspace"
    model = train_forecaster(
        plays, "team", about, fine_tune=True, steps=job.params["steps"], device=choose_device(), progress=job.progress
    )
    keep_model(job.workspace, clips[0].sport, model.save)
    return model.card.held_out
