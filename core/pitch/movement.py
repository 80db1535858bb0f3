"""Smooth positions and speeds from noisy tracks.

Summing raw steps would add over 100 m a minute for 5 cm of jitter, and one ID switch would give an impossible top
speed. So a track is cut at gaps and jumps, and each piece is smoothed on its own.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.tracks import Tracks

SMOOTHING_SECONDS = 0.25
FASTEST_HUMAN = 11.5
LONGEST_GAP_SECONDS = 0.5
SHORTEST_PIECE_SECONDS = 0.4
PEAK_SECONDS = 0.3
"""A speed must be held for this long to count as a top speed."""
_OFF_PITCH_METRES = 12.0
_JUMP_METRES = 0.3
_BATCH_ROWS, _THREADS = 100_000, 2


def movement(tracks: Tracks, pitch: Pitch, times: np.ndarray) -> pl.DataFrame:
    """People's rows by track and frame, given each frame's time in seconds.

    Columns: frame, track, team, kind, filled, smooth x and y, `speed` and held `peak` in m/s (null where they cannot be
    measured), `seconds` that the row stands for, and `piece`, which changes at every gap and jump.
    """
    near = (pl.col("x").abs() < pitch.length / 2 + _OFF_PITCH_METRES) & (
        pl.col("y").abs() < pitch.width / 2 + _OFF_PITCH_METRES
    )
    rows = tracks.table.select("frame", "track", "team", "kind", "filled", "x", "y")
    kept = pl.arg_where(near & (pl.col("kind") != "ball") & (pl.col("track") >= 0) & (pl.col("frame") < len(times)))
    order = rows.select(pl.col("track").gather(kept), row=kept).sort("track", maintain_order=True)
    frame_seconds = _frame_seconds(times)
    # Whole tracks in batches that stay in the processor's cache, and that several cores can share.
    edges = np.unique([*order["track"].search_sorted(order["track"].gather_every(_BATCH_ROWS), "left"), 0])
    batches = (order["row"][first:last] for first, last in pairwise([*edges, len(order)]))
    with ThreadPoolExecutor(_THREADS) as pool:
        moves = pl.concat(pool.map(lambda batch: _measured(times, frame_seconds, rows[batch]), batches))
    return moves.with_columns(pl.col("piece").cum_sum().cast(pl.Int32))


def _frame_seconds(times: np.ndarray) -> np.ndarray:
    """How long each frame stands for. The time lost in a gap belongs to no frame."""
    steps = np.diff(times)
    if not steps.size:
        return np.zeros(len(times))
    steps = np.where(steps > LONGEST_GAP_SECONDS, np.median(steps), steps)
    return (np.r_[steps[0], steps] + np.r_[steps, steps[-1]]) / 2


def _measured(times: np.ndarray, frame_seconds: np.ndarray, rows: pl.DataFrame) -> pl.DataFrame:
    """`piece` is true where one starts."""
    frames = rows["frame"].to_numpy()
    when, points = times[frames], np.array([rows["x"].to_numpy(), rows["y"].to_numpy()])
    starts = _piece_starts(rows["track"].to_numpy(), when, points)
    speed, peak, seconds = np.full(len(rows), np.nan), np.full(len(rows), np.nan), frame_seconds[frames]
    for first, last in pairwise([*np.flatnonzero(starts), len(rows)]):
        piece = slice(first, last)
        if when[last - 1] - when[first] >= SHORTEST_PIECE_SECONDS:
            points[:, piece], speed[piece], peak[piece] = _smoothed(when[piece], points[:, piece])
            seconds[piece] = np.gradient(when[piece])
    columns = {"x": points[0], "y": points[1], "speed": speed, "peak": peak, "seconds": seconds}
    measured = [pl.Series(name, values, pl.Float32).fill_nan(None) for name, values in columns.items()]
    return rows.with_columns(*measured, piece=starts)


def _piece_starts(ids: np.ndarray, when: np.ndarray, points: np.ndarray) -> np.ndarray:
    starts = np.ones(len(ids), bool)
    steps, gaps = np.hypot(*np.diff(points)), np.diff(when)
    starts[1:] = (np.diff(ids) != 0) | (gaps > LONGEST_GAP_SECONDS)
    for first, last in pairwise([*np.flatnonzero(starts), len(ids)]):
        if last - first > 2:
            # Far from the camera a pixel is a long way, so the allowance grows with the track's own noise.
            noise = np.median(np.hypot(*np.diff(points[:, first : min(last, first + 3000)], 2)))
            reach = FASTEST_HUMAN * gaps[first : last - 1] + _JUMP_METRES + 2 * noise
            starts[first + 1 : last] = steps[first : last - 1] > reach
    return starts


def _smoothed(when: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = round((when[-1] - when[0]) / max(float(np.median(np.diff(when[:500]))), SMOOTHING_SECONDS / 16)) + 1
    grid, step = np.linspace(when[0], when[-1], max(count, 2), retstep=True)
    sigma = SMOOTHING_SECONDS / step
    margin = int(4 * sigma) + 1
    even = np.array([np.interp(grid, when, axis) for axis in points])
    # Odd reflection carries the velocity past the ends, where a mirror would brake it.
    padded = np.pad(even, ((0, 0), (margin, margin)), "reflect", reflect_type="odd")
    smooth = gaussian_filter1d(padded, sigma, truncate=3)[:, margin:-margin]
    speed = np.hypot(*np.gradient(smooth, step, axis=1))
    impossible = minimum_filter1d(speed <= FASTEST_HUMAN, 2 * int(3 * sigma) + 1) == 0
    peak = minimum_filter1d(np.where(impossible, 0, speed), int(PEAK_SECONDS / step) | 1, mode="constant")
    speed[impossible] = np.nan
    x, y, speed, peak = (np.interp(when, grid, values) for values in (*smooth, speed, peak))
    return np.array([x, y]), speed, peak
