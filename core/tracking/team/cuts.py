"""Cuts that only the people show: a fixed camera's recording that skips ahead, or a flash that was taken for a cut."""

import numpy as np

from touchline.core.tracking.team.sightings import Sightings, nearest

_FEWEST_PEOPLE = 5
_NEAR, _PACE = 0.3, 3.0  # body sizes, and body sizes a second


def corrected_steps(seen: Sightings, steps: np.ndarray) -> np.ndarray:
    """The camera's steps, NaN where nearly everyone jumps and only there. `seen.camera` is built on `steps`."""
    frames, cut = np.unique(seen.frame), np.isnan(steps[:, 0, 0])
    rows = seen.sure[(seen.score[seen.sure] > 0.8) & (seen.look[seen.sure] < len(frames) - 1)]
    look, then = seen.look[rows], frames[seen.look[rows] + 1]
    across_cut = seen.camera.shot[then] != seen.shot[rows]
    place = np.where(across_cut[:, None], seen.centre[rows], seen.camera.show(seen.ray[rows], then))
    others = nearest(place, then, seen.centre, seen.frame, 1)[:, 0]
    stayed = np.linalg.norm(seen.centre[others] - place, axis=1) < (_NEAR + _PACE * seen.interval) * seen.body[rows]
    people = np.bincount(look, minlength=len(frames) - 1)
    share = np.bincount(look, stayed, len(frames) - 1) / np.maximum(people, 1)
    judged = (people >= _FEWEST_PEOPLE) & (np.diff(frames) < 2.5 * seen.interval * seen.scene.fps)
    # A detector that loses everyone for a moment has not seen a cut: there must be a crowd on both sides.
    judged &= np.append(people[1:], _FEWEST_PEOPLE) >= people / 2

    corrected = steps.copy()
    steady = frames[1:][judged & (share > 0.85)]
    corrected[steady[cut[steady]]] = np.eye(3)
    if judged.any():
        corrected[frames[1:][judged & (share < 0.45 * np.median(share[judged]))]] = np.nan
    return corrected
