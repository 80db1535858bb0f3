"""Who takes part in the game: the evidence for each track against being a spectator, a bench or a false box."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from touchline.core.domain.boxes import feet
from touchline.core.tracking.appearance import CLUTTER, GROUND
from touchline.core.tracking.team.pieces import Pieces, weighted_median
from touchline.core.tracking.team.sightings import Sightings

_STEP_SECONDS = 1.5  # long enough that jitter is not taken for movement
_LASTING_SECONDS = 2.0
_MOMENT_SECONDS = 2.0
_GROUNDS = 128  # samples of where the game is played
_LINE_METRES, _RUN_OFF_METRES = 0.5, 3.0


def belonging(seen: Sightings, pieces: Pieces) -> np.ndarray:
    """For each piece, roughly the log odds that it is a player or an official.

    The well-detected people who move show what playing looks like in this clip: its pace, its ground, its perspective
    and where it happens. No one sign is decisive, so a still goalkeeper or a thrower off the pitch stays in.
    """
    score = pieces.mean(seen.score[pieces.rows])
    shot_looks = np.diff(seen.shot_bounds[:, pieces.first], axis=0)[0] + 1
    lasting = np.minimum(pieces.sizes / np.minimum(_LASTING_SECONDS / seen.interval, shot_looks), 1)
    pace, outside = _pace(seen, pieces), _metres_outside(seen, pieces.rows)
    detected = 3.0 + np.clip(10 * (score - 0.8), -5, 1.5) + np.maximum(np.log2(lasting), -3)
    playing = score**6 * np.minimum(pace / np.quantile(pace[pieces.owner], 0.6), 1) ** 2 * lasting
    # Spectators who walk about pass for players at first, so the picture of play is drawn twice.
    first = detected + _like_play(seen, pieces, pace, outside, playing)
    return detected + _like_play(seen, pieces, pace, outside, playing * expit(2 * (first - first.max() + 2)))


def _like_play(
    seen: Sightings, pieces: Pieces, pace: np.ndarray, outside: np.ndarray, playing: np.ndarray
) -> np.ndarray:
    playing = (playing + 1e-9)[pieces.owner]
    activity = np.log2(pace / weighted_median(pace[pieces.owner], playing))

    off_ground = _off_ground(seen, pieces, playing)
    misfit, aside = _placing(seen, pieces, playing)
    evidence = np.clip(activity + 1, -3, 1) - 1.2 * off_ground - np.clip(8 * (misfit - 0.35), 0, 5)
    estimated = -np.clip(1.5 * (aside - 2), 0, 3)
    known = np.isfinite(outside)
    # A calibration that puts the game itself off the pitch is wrong, and is not believed.
    if playing[known & (outside < _RUN_OFF_METRES)].sum() <= 0.5 * playing[known].sum():
        return evidence + estimated
    measured = np.select([outside < _LINE_METRES, outside < _RUN_OFF_METRES], [1.5, -1.5], -9.0)
    return evidence + pieces.mean(np.where(known, measured, estimated[pieces.owner]))


def _pace(seen: Sightings, pieces: Pieces) -> np.ndarray:
    """Body sizes a second, and never quite 0."""
    entries = np.arange(len(pieces.rows))
    ahead = np.minimum(entries + round(_STEP_SECONDS / seen.interval), pieces.bounds[1:][pieces.owner] - 1)
    here, there = pieces.rows, pieces.rows[ahead]
    distance = np.maximum(np.linalg.norm(seen.offset(here, there), axis=1) - 0.05, 0)
    return 0.01 + pieces.total(distance) / (pieces.total(seen.time[there] - seen.time[here]) + 1e-9)


def _off_ground(seen: Sightings, pieces: Pieces, playing: np.ndarray) -> np.ndarray:
    """From 0 on ground that is played on, to 2 on any other. A court has several colours, and a pitch has shade."""
    ground = seen.appearance[pieces.rows, GROUND] * (0.3, 1, 1)
    trodden = ground[np.searchsorted(np.cumsum(playing), (np.arange(_GROUNDS) + 0.5) / _GROUNDS * playing.sum())]
    colours, colour = np.unique(seen.appearance[pieces.rows, GROUND] @ (65536, 256, 1), return_inverse=True)
    palette = np.empty((len(colours), 3))
    palette[colour] = ground
    unfamiliar = KDTree(trodden).query(palette, [_GROUNDS // 16])[0][colour, 0]
    strange = unfamiliar + seen.appearance[pieces.rows, CLUTTER] / 3
    return pieces.mean(np.clip(strange / (weighted_median(strange, playing) + 2.5) - 1, 0, 2))


def _placing(seen: Sightings, pieces: Pieces, playing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each piece's size is from a person's at that depth, and how many spreads it stands across from play."""
    rows = pieces.rows
    moment = np.unique(seen.time[rows] // _MOMENT_SECONDS + 1e6 * seen.shot[rows], return_inverse=True)[1]

    def usual(values: np.ndarray) -> np.ndarray:
        return (np.bincount(moment, values * playing) / np.bincount(moment, playing))[moment]

    depth, body = feet(seen.box[rows])[:, 1], seen.body[rows]
    depth, typical = depth - usual(depth), usual(body)
    # On flat ground, height grows in step with the row of the feet, at a rate that panning and zooming leave alone.
    slope = (playing * depth * (body - typical)).sum() / (playing * (depth**2 + 0.01 * typical**2)).sum()
    expected = np.maximum(typical + slope * depth, 0.3 * typical)
    misfit = np.where(seen.at_edge[rows] & (body < expected), 0, np.abs(np.log(body / expected)))
    # Nearer than the play, a metre covers more rows; the ratio of sizes evens that out.
    across = depth / np.maximum(expected, typical)
    spread = np.sqrt(usual(np.minimum(across**2, 9 * weighted_median(across**2, playing) + 0.05)) + 0.01)
    return pieces.mean(misfit), pieces.mean(np.abs(across) / spread)


def _metres_outside(seen: Sightings, rows: np.ndarray) -> np.ndarray:
    """NaN where there is no calibration. Far away a pixel is metres, so a box is given the benefit of its error."""
    calibration, pitch = seen.scene.calibration, seen.scene.pitch
    if calibration is None:
        return np.full(len(rows), np.nan)
    frames, points = seen.start + seen.frame[rows], seen.standing[rows]
    error = seen.box[rows, 2:] * (0, 0.12)
    places = np.stack([calibration.to_pitch(points + side * error, frames) for side in (-1, 0, 1)])
    outside = np.fmin.reduce((np.abs(places) - (pitch.length / 2, pitch.width / 2)).max(axis=2))
    held = np.isfinite(calibration.homographies[:, 0, 0])[0 if calibration.is_fixed else frames]
    return np.where(held & np.isnan(outside), 1e3, outside)  # beyond the horizon
