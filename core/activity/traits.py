"""What a window looks like in plain measures, and which of them tell two actions apart."""

import warnings

import numpy as np
import polars as pl

from touchline.core.domain.clip import Player
from touchline.core.domain.pitch import STANDARD_SIZES
from touchline.core.domain.sport import Kind, Role, Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.domain.windows import EVENT_SAMPLE, NODE_TEAMS, SAMPLE_SECONDS, TEAM_SIZE, UNKNOWN, Windows

_GOAL_LINE, _TOUCHLINE = (side / 2 for side in STANDARD_SIZES[Sport.SOCCER])
_ROLES = list(Role)


def ball_speeds(windows: Windows) -> np.ndarray:
    """By window and sample: over the ground, on the way to the next sample. NaN for the last."""
    steps = np.diff(windows.positions[:, :, 0, :2], axis=1, append=np.nan)
    return np.linalg.norm(steps, axis=-1) / SAMPLE_SECONDS


def ball_heights(windows: Windows) -> np.ndarray:
    return windows.positions[:, :, 0, 2]


def traits(windows: Windows) -> pl.DataFrame:
    """A column for each measure, named with its unit. Null where the window does not show it."""
    ball, players = windows.positions[:, :, 0], windows.positions[:, :, 1:, :2]
    speeds, after = ball_speeds(windows), slice(EVENT_SAMPLE, EVENT_SAMPLE + 5)
    x, y = np.abs(ball[:, EVENT_SAMPLE, :2]).T
    distances = np.linalg.norm(players[:, EVENT_SAMPLE] - ball[:, EVENT_SAMPLE, None, :2], axis=-1)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A measure of nothing is NaN.
        columns = {
            "Highest the ball rises in the next 1.2 s (m)": np.nanmax(ball[:, after, 2], axis=1),
            "Ball's height at the touch (m)": ball[:, EVENT_SAMPLE, 2],
            "Ball's speed after the touch (m/s)": speeds[:, EVENT_SAMPLE],
            "Ball's speed before the touch (m/s)": np.nanmean(speeds[:, EVENT_SAMPLE - 3 : EVENT_SAMPLE], axis=1),
            "Ball's travel in the next 2.1 s (m)": np.linalg.norm(ball[:, -1, :2] - ball[:, EVENT_SAMPLE, :2], axis=1),
            "Distance inside the touchline (m)": _TOUCHLINE - y,
            "Distance from the nearer goal (m)": np.hypot(_GOAL_LINE - x, y),
            "Nearest opponent's distance from the ball (m)": np.nanmin(distances.reshape(-1, 2, TEAM_SIZE), axis=2).max(
                1
            ),
            "Players' mean speed before the touch (m/s)": np.nanmean(
                np.linalg.norm(players[:, EVENT_SAMPLE] - players[:, 0], axis=-1), axis=1
            )
            / (EVENT_SAMPLE * SAMPLE_SECONDS),
        }
    return pl.DataFrame(columns).cast(pl.Float64).fill_nan(None)


def separation(measures: pl.DataFrame, first: np.ndarray) -> dict[str, float]:
    """For each measure, best first: how often it puts a window of each class in the usual order, from 50 to 100.

    `first` marks the windows of one class. This is the area under the ROC curve.
    """
    shares = {}
    for column in measures:
        known = column.is_not_null().to_numpy()
        ranks, own = column.drop_nulls().rank().to_numpy(), first[known]
        if pairs := own.sum() * (~own).sum():
            share = (ranks[own].sum() - own.sum() * (own.sum() + 1) / 2) / pairs
            shares[column.name] = 100 * float(max(share, 1 - share))
    return dict(sorted(shares.items(), key=lambda entry: -entry[1]))


def as_tracks(window: Windows, steps: int) -> tuple[Tracks, dict[int, Player]]:
    """One window for playing, with `steps` frames from each sample to the next. A track is its node."""
    positions = window.positions[0]
    shares = (np.arange(steps) / steps)[:, None, None]
    between = positions[:-1, None] + np.where(shares > 0, np.diff(positions, axis=0)[:, None] * shares, 0)
    frames = np.concatenate([between.reshape(-1, *positions.shape[1:]), positions[-1:]])
    frame, node = np.nonzero(np.isfinite(frames[..., :2]).all(axis=-1))
    x, y, z = frames[frame, node].T
    kinds = np.where(node == 0, Kind.BALL.value, Kind.PLAYER.value)
    tracks = Tracks.of(
        frame=frame, track=node, kind=kinds, team=pl.Series(NODE_TEAMS[node]).replace(-1, None), x=x, y=y, z=z
    )
    roles = enumerate(window.roles[0].tolist())
    return tracks, {node: Player(role=_ROLES[role]) for node, role in roles if role != UNKNOWN}
