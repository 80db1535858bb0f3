"""A clip's footage under a simulated condition or an enhancement. It is made as it is read, and never stored."""

from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache

import cv2
import numpy as np

from touchline.core.domain.boxes import centres
from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import Tracks
from touchline.core.video.source import Video
from touchline.core.video.treatment import TreatedVideo, Treatment
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.sot_scores import labels_run
from touchline.core.workspace.store import Workspace

_PREVIEW_ROWS = 270
_PASSING = ("occlusion", "splashing water")


def treated_video(workspace: Workspace, clip: Clip, treatment: Treatment) -> TreatedVideo:
    video, labels = clip_video(workspace, clip), Tracks.empty()
    if treatment.condition == "camouflage":
        if (truth := labels_run(workspace, clip)) is None:
            raise TouchlineError(f"Camouflage hides the labelled targets, and {clip.name} has no ground truth.")
        labels = workspace.stored_tracks(truth.id)
    same = {field.name: getattr(video, field.name) for field in fields(video)}
    return TreatedVideo(**same, treatment=treatment, labels=labels)


def previews(workspace: Workspace, clip: Clip, index: int, treatments: Iterable[Treatment]) -> list[np.ndarray]:
    """One frame under each treatment, small, and cut to 16:9 around the labelled targets where it is wider."""
    truth = labels_run(workspace, clip)
    boxes = workspace.stored_tracks(truth.id).between(index, index + 1).boxes() if truth else np.empty((0, 4))
    frame = _small_frame(clip_video(workspace, clip), index)
    boxes = boxes * len(frame) / clip.height
    width = min(frame.shape[1], len(frame) * 16 // 9)
    middle = np.median(centres(boxes)[:, 0]) if len(boxes) else frame.shape[1] / 2
    left = int(np.clip(middle - width / 2, 0, frame.shape[1] - width))
    picture = np.ascontiguousarray(frame[:, left : left + width])

    def shown(treatment: Treatment) -> np.ndarray:
        """A condition that comes and goes is shown at the plainest of its next few seconds."""
        moments = index + np.arange(5 if treatment.condition in _PASSING else 1) * round(0.9 * clip.fps)
        tries = [treatment.apply(picture, int(at), clip.fps, boxes - (left, 0, 0, 0)) for at in moments]
        return max(tries, key=lambda one: cv2.norm(one, picture, cv2.NORM_L1))

    return [shown(treatment) for treatment in treatments]


@lru_cache(maxsize=4)
def _small_frame(video: Video, index: int) -> np.ndarray:
    return video.frame(index, (max(1, round(video.width * _PREVIEW_ROWS / video.height)), _PREVIEW_ROWS))
