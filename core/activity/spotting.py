"""Finds the moments of action in a whole clip, and names them."""

import numpy as np
from scipy.signal import find_peaks

from touchline.core.activity.cutting import Play
from touchline.core.activity.recognizer import Recognizer
from touchline.core.domain.progress import Progress, silent

THRESHOLD = 0.4
_STEP_SECONDS, _APART_SECONDS = 0.12, 0.5
_CHUNK = 500


def spot(play: Play, spotter: Recognizer, progress: Progress = silent) -> np.ndarray:
    """The frames at which the spotter's belief peaks. Where the ball was not seen within a second, there are none."""
    step = max(1, round(_STEP_SECONDS * play.fps))
    frames = np.arange(0, play.tracks.frame_count, step)
    belief = np.zeros(len(frames))
    for start in range(0, len(frames), _CHUNK):
        progress(start / len(frames), "Looking for actions")
        windows = play.windows(frames[start : start + _CHUNK])
        if len(rows := np.flatnonzero(windows.present[:, 5:12, 0].sum(axis=1) >= 2)):
            belief[start + rows] = spotter.probabilities(windows[rows])[:, 1]
    smooth = np.convolve(np.pad(belief, 2), [0.25, 0.5, 0.25], "valid")
    peaks, _ = find_peaks(smooth, THRESHOLD, distance=max(1, round(_APART_SECONDS * play.fps / step)))
    return frames[np.clip(peaks - 1, 0, len(frames) - 1)]
