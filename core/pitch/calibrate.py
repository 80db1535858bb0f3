"""Calibrating a video in one call."""

from pathlib import Path

import cv2

from touchline.core.domain.calibration import Calibration
from touchline.core.domain.errors import InputError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.progress import Progress, silent
from touchline.core.formats.keypoints import read_keypoints
from touchline.core.video.source import Video


def calibrate(
    video: Video, pitch: Pitch, keypoints: Path, *, stop: int | None = None, progress: Progress = silent
) -> Calibration:
    """Calibrate from a keypoints file, for the frames before `stop`."""
    marked = read_keypoints(keypoints, pitch)
    homography, _ = cv2.findHomography(marked.points, marked.pixels, cv2.RANSAC, video.width / 200)
    if homography is None:
        raise InputError(keypoints, "its points lie on one line.")
    return Calibration.fixed(homography)
