"""Fills the Visibility page on a demo clip: a few players followed, and a small stress test."""

from touchline.core.domain.digest import digest
from touchline.core.domain.progress import portion
from touchline.core.domain.sport import View
from touchline.core.workspace.demo import demo_clips
from touchline.core.workspace.following import FollowSettings, Start, follow_targets
from touchline.core.workspace.stress import Sweep, planned, run_sweep
from touchline.core.workspace.worker import JobContext


def run(job: JobContext) -> None:
    workspace = job.workspace
    clips = demo_clips(workspace)
    if not clips:
        return
    clip = min(clips, key=lambda clip: clip.view is not View.BROADCAST)
    sweep = Sweep(conditions=("fog", "low light", "occlusion"), severities=(0.5, 0.9), frames=30)
    targets = planned(workspace, clip, sweep).sweep.targets[:2]
    starts = {digest(clip.id, "demo", track)[:12]: Start(track=track) for track in targets}
    follow_targets(workspace, clip, starts, FollowSettings(stop=100), portion(job.progress, 0, 0.15))
    run_sweep(workspace, clip, sweep.model_copy(update={"targets": targets}), portion(job.progress, 0.15, 1))
