"""A clip's footage under a simulated condition or an enhancement. It is made as it is read, and never stored."""

import threading
from dataclasses import fields
from functools import lru_cache

import cv2
import numpy as np

from touchline.core.domain.boxes import centres
from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import Tracks
from touchline.core.video.treatment import TreatedVideo, Treatment
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.sot_scores import labels_run
from touchline.core.workspace.store import Workspace

_PREVIEW_ROWS = 270
_PASSING = ("occlusion", "splashing water")
# A gallery asks for a dozen previews of one frame at once.
_cutting = threading.Lock()


def treated_video(workspace: Workspace, clip: Clip, treatment: Treatment) -> TreatedVideo:
    video, labels = clip_video(workspace, clip), Tracks.empty()
    if treatment.condition == "camouflage":
        if (truth := labels_run(workspace, clip)) is None:
            raise TouchlineError(f"Camouflage hides the labelled targets, and {clip.name} has no ground truth.")
        labels = workspace.stored_tracks(truth.id)
    same = {field.name: getattr(video, field.name) for field in fields(video)}
    return TreatedVideo(**same, treatment=treatment, labels=labels)


def preview(workspace: Workspace, clip: Clip, index: int, treatment: Treatment) -> np.ndarray:
    """One frame, small. A condition that comes and goes is shown at the plainest of its next few seconds."""
    truth = labels_run(workspace, clip)
    with _cutting:
        picture, boxes = _small_frame(workspace, clip, truth and truth.id, index)
    moments = index + np.arange(5 if treatment.condition in _PASSING else 1) * round(0.9 * clip.fps)
    tries = [treatment.apply(picture, int(at), clip.fps, boxes) for at in moments]
    return max(tries, key=lambda one: cv2.norm(one, picture, cv2.NORM_L1))


@lru_cache(maxsize=4)
def _small_frame(workspace: Workspace, clip: Clip, truth: str | None, index: int) -> tuple[np.ndarray, np.ndarray]:
    """With its labelled boxes. It is cut to 16:9 around them where it is wider."""
    size = max(1, round(clip.width * _PREVIEW_ROWS / clip.height)), _PREVIEW_ROWS
    frame = clip_video(workspace, clip).frame(index, size)
    boxes = workspace.stored_tracks(truth).between(index, index + 1).boxes() if truth else np.empty((0, 4))
    boxes = boxes * len(frame) / clip.height
    width = min(frame.shape[1], len(frame) * 16 // 9)
    middle = np.median(centres(boxes)[:, 0]) if len(boxes) else frame.shape[1] / 2
    left = int(np.clip(middle - width / 2, 0, frame.shape[1] - width))
    return np.ascontiguousarray(frame[:, left : left + width]), boxes - (left, 0, 0, 0)
