"""What tracking does to the truth. Every fault is drawn over a wide range, so that no one provider is imitated."""

from enum import StrEnum

import numpy as np
from scipy.ndimage import gaussian_filter1d

from touchline.core.domain.windows import NODES, SAMPLES, UNKNOWN, Windows


class Feed(StrEnum):
    PROVIDER = "provider"
    """Everybody, with roles and the ball's height."""
    FLAT = "flat"
    """The same without height or roles."""
    VIDEO = "video"
    """From one camera: also players out of view, a ball that is lost, wrong teams and ID switches."""


def as_recorded(ball: np.ndarray, live: np.ndarray, fps: float, random: np.random.Generator) -> np.ndarray:
    """A whole match's ball as providers give it: smoothed, and while dead followed, frozen, filled in or left out."""
    ball = gaussian_filter1d(ball, random.uniform(0.005, 0.07) * fps, axis=0, mode="nearest")
    edges = np.flatnonzero(np.diff(live, prepend=True, append=True)).reshape(-1, 2)
    for stopped, restart in edges:
        start = stopped + round(fps * random.choice([0.1, 0.5, 2.5], p=[0.4, 0.4, 0.2]) * random.random())
        stop = min(
            len(ball) - 1, restart - round(fps * random.choice([0, 0.3, 5], p=[0.5, 0.2, 0.3]) * random.random())
        )
        if stop <= start:
            continue
        treatment = random.choice(["followed", "frozen", "filled", "absent"], p=[0.25, 0.2, 0.35, 0.2])
        if treatment == "frozen":
            ball[start:stop] = ball[start]
        elif treatment == "absent":
            ball[start:stop] = np.nan
        elif treatment == "filled":
            ball[start:stop] = np.linspace(ball[start], ball[stop], stop - start)
        if treatment != "absent" and random.random() < 0.6:  # Many systems lose the height of a ball in the hands.
            rising = ball[restart : restart + round(0.2 * fps), 2]
            rising *= np.linspace(0, 1, len(rising), endpoint=False)
            ball[start:restart, 2] = 0
    return ball


def degrade(windows: Windows, feed: Feed, random: np.random.Generator) -> Windows:
    positions, count = windows.positions.copy(), len(windows)
    ball, places = positions[:, :, 0], positions[..., :2]
    _stick_to_players(places, random)
    severity = random.random((count, 1, 1, 1), np.float32) ** 2 * (2 if feed is Feed.VIDEO else 1)
    places += severity * 0.15 * random.standard_normal(places.shape, np.float32)
    places += severity * 0.6 * random.standard_normal((count, 1, NODES, 2), np.float32)
    places += severity * 0.4 * random.standard_normal((count, 1, 1, 2), np.float32)
    spikes = random.random((count, SAMPLES, 1)) < 0.05 * severity[..., 0]
    ball[..., :2] += random.normal(size=(count, SAMPLES, 2)) * (0.2 * severity[..., 0] + 2 * spikes)
    ball[..., 2] *= random.normal(1, 0.07, (count, 1))
    ball[..., 2] += random.uniform(0, 0.15, (count, 1)) + 0.15 * severity[..., 0, 0] * random.normal(
        size=(count, SAMPLES)
    )
    ball[_gaps(count, 0.6 if feed is Feed.VIDEO else 0.12, random)] = np.nan
    if feed is Feed.VIDEO:
        _seen_from_a_camera(positions, random)
    degraded = Windows(positions, windows.roles)
    return degraded if feed is Feed.PROVIDER else degraded.without_height_and_roles()


def degrade_variously(windows: Windows, random: np.random.Generator) -> Windows:
    """For training: each window as one of the feeds would give it."""
    feeds = random.choice(len(Feed), len(windows), p=[0.5, 0.2, 0.3])
    mixed = Windows(windows.positions.copy(), np.full_like(windows.roles, UNKNOWN))
    for code, feed in enumerate(Feed):
        part = degrade(windows[feeds == code], feed, random)
        mixed.positions[feeds == code], mixed.roles[feeds == code] = part.positions, part.roles
    return mixed


def _gaps(count: int, share: float, random: np.random.Generator) -> np.ndarray:
    """For a share of the windows, a run of samples, and a few single ones."""
    start, length = random.integers(-3, SAMPLES, (count, 1)), random.geometric(0.3, (count, 1))
    run = (np.arange(SAMPLES) >= start) & (np.arange(SAMPLES) < start + length)
    single = random.random((count, SAMPLES)) < 0.3 * random.random((count, 1)) ** 2
    return (run | single) & (random.random((count, 1)) < share)


def _stick_to_players(places: np.ndarray, random: np.random.Generator) -> None:
    """A ball that is hidden by a player is often put where the player is."""
    offsets = np.nan_to_num(places[:, :, 1:] - places[:, :, :1], nan=99)
    distances = np.hypot(offsets[..., 0], offsets[..., 1])
    nearest = np.take_along_axis(offsets, distances.argmin(axis=2)[..., None, None], axis=2)[:, :, 0]
    hidden = (distances.min(axis=2) < 1.8) & (random.random(nearest.shape[:2]) < random.random((len(places), 1)) - 0.5)
    places[:, :, 0] += nearest * hidden[..., None]


def _seen_from_a_camera(positions: np.ndarray, random: np.random.Generator) -> None:
    count, ball, players = len(positions), positions[:, :, 0], positions[:, :, 1:]
    centre = np.nanmedian(np.nan_to_num(ball[..., 0]), axis=1)[:, None, None]
    half_view = np.where(random.random((count, 1, 1)) < 0.6, random.uniform(14, 35, (count, 1, 1)), np.inf)
    players[np.abs(players[..., 0] - centre) > half_view] = np.nan
    players[random.random(players.shape[:3]) < 0.25 * random.random((count, 1, 1)) ** 2] = np.nan
    # A ball in the air is placed where the line of sight through it meets the ground.
    camera = np.column_stack(
        [random.normal(0, 8, count), random.choice([-1, 1], count) * random.uniform(45, 100, count)]
    )
    camera *= random.random((count, 1)) < 0.75
    height = np.where(camera[:, 1:] == 0, 90, random.uniform(12, 45, (count, 1)))
    stretch = 1 / np.maximum(1 - np.nan_to_num(ball[..., 2]) / height, 0.3)
    ball[..., :2] = camera[:, None] + (ball[..., :2] - camera[:, None]) * stretch[..., None]
    ball[(np.abs(ball[..., :2]) > (65, 48)).any(axis=-1)] = np.nan
    for window in np.flatnonzero(random.random(count) < 0.5):
        one, other = random.integers(NODES - 1, size=2)
        since = max(0, random.integers(-SAMPLES, SAMPLES))  # From the start it is a wrong team; later, an ID switch.
        players[window, since:, [one, other]] = players[window, since:, [other, one]]
    for window in np.flatnonzero(random.random(count) < 0.15):
        players[window] = players[window][:, random.permutation(NODES - 1)]
