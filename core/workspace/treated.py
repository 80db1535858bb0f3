"""A clip's footage under a simulated condition or an enhancement. It is made as it is read, and never stored."""

from dataclasses import fields

from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import Tracks
from touchline.core.video.treatment import TreatedVideo, Treatment
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.sot_scores import labels_run
from touchline.core.workspace.store import Workspace


def treated_video(workspace: Workspace, clip: Clip, treatment: Treatment) -> TreatedVideo:
    video, labels = clip_video(workspace, clip), Tracks.empty()
    if treatment.condition == "camouflage":
        if (truth := labels_run(workspace, clip)) is None:
            raise TouchlineError(f"Camouflage hides the labelled targets, and {clip.name} has no ground truth.")
        labels = workspace.stored_tracks(truth.id)
    same = {field.name: getattr(video, field.name) for field in fields(video)}
    return TreatedVideo(**same, treatment=treatment, labels=labels)
