"""What is drawn on the pitch for a time range. Every row has the `frame` and `track` that a click on it should show."""

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter
from scipy.spatial import ConvexHull, QhullError

from touchline.core.domain.pitch import Pitch

CELLS_ALONG = 42
_MOST_STEPS = 6000
_CONTROL_FRAMES = 120


def thinned(moves: pl.DataFrame, frames: int) -> pl.DataFrame:
    """Evenly spaced whole frames, about so many."""
    present = moves["frame"].unique().sort()
    return moves.filter(pl.col("frame").is_in(present.gather_every(len(present) // frames + 1).implode()))


def trajectory_steps(moves: pl.DataFrame) -> pl.DataFrame:
    """Straight steps from x, y to x2, y2, few enough to draw. None crosses a gap, a jump or a break in play."""
    stretch = (pl.col("piece").diff() != 0) | (pl.col("frame").diff() > 30)
    points = moves.with_columns(stretch=stretch.fill_null(True).cum_sum()).gather_every(len(moves) // _MOST_STEPS + 1)
    steps = points.with_columns(x2=pl.col("x").shift(-1), y2=pl.col("y").shift(-1))
    return steps.filter(pl.col("stretch") == pl.col("stretch").shift(-1))


def average_positions(moves: pl.DataFrame) -> pl.DataFrame:
    """A row for each track, with the frame in which it stood closest to its average."""
    x, y = pl.col("x"), pl.col("y")
    closest = pl.col("frame").get(((x - x.mean()) ** 2 + (y - y.mean()) ** 2).arg_min())
    return moves.group_by("track").agg(pl.col("team").last(), x.mean(), y.mean(), closest, seen=pl.len()).sort("track")


def regulars(averages: pl.DataFrame) -> pl.DataFrame:
    """Without the scraps of tracks, whose averages say nothing about a position."""
    return averages.filter(pl.col("seen") > 0.15 * pl.col("seen").max())


def team_hulls(outfield: pl.DataFrame) -> list[dict]:
    """For each team, the outline of its average positions and its area, with the frame that looks most like them."""
    hulls = []
    averages = regulars(average_positions(outfield))
    for (team,), players in sorted(averages.drop_nulls("team").partition_by("team", as_dict=True).items()):
        points = players.select("x", "y").to_numpy()
        try:
            hull = ConvexHull(points)
        except QhullError:
            continue
        away = (pl.col("x") - pl.col("x_right")) ** 2 + (pl.col("y") - pl.col("y_right")) ** 2
        typical = outfield.join(players, on="track").group_by("frame").agg(away=away.mean()).sort("away", "frame")
        outline = points[hull.vertices].tolist()
        hulls.append(
            {"team": team, "outline": outline, "area": hull.volume, "frame": typical["frame"][0], "track": None}
        )
    return hulls


def heat_map(moves: pl.DataFrame, pitch: Pitch) -> pl.DataFrame:
    """Cells by their centre, with the `seconds` spent in each, a smoothed `heat` up to 1, and the longest visit."""
    centres, size = _grid(pitch)
    along, across = centres.shape[:2]
    cells = moves.select(
        "frame",
        "track",
        "seconds",
        cell=((pl.col("x") + pitch.length / 2) // size[0]).clip(0, along - 1).cast(pl.Int32) * across
        + ((pl.col("y") + pitch.width / 2) // size[1]).clip(0, across - 1).cast(pl.Int32),
    )
    visit = (pl.col("track").cast(pl.Int64) * along * across + pl.col("cell")).rle_id()
    visits = cells.group_by(visit=visit).agg(pl.col("cell", "frame", "track").first(), pl.col("seconds").sum())
    longest = pl.col("frame", "track").get(pl.col("seconds").arg_max())
    totals = visits.sort("visit").group_by("cell").agg(longest, pl.col("seconds").sum())
    seconds = np.zeros(along * across)
    seconds[totals["cell"].to_numpy()] = totals["seconds"]
    heat = gaussian_filter(seconds.reshape(along, across), 0.9).ravel()
    grid = _cells(centres, size).with_columns(seconds=seconds, heat=heat / max(heat.max(), 1e-9))
    return grid.join(totals.drop("seconds"), on="cell", how="left", maintain_order="left")


def space_control(moves: pl.DataFrame, pitch: Pitch) -> pl.DataFrame:
    """Cells with the `share` of the time in which team 0 had the nearest player, and the closest visit."""
    centres, size = _grid(pitch)
    both_teams = moves.drop_nulls("team").filter(pl.col("team").n_unique().over("frame") == 2)
    rows = thinned(both_teams, _CONTROL_FRAMES).sort("frame", "track")
    if rows.is_empty():
        return pl.DataFrame()
    cells = centres.reshape(-1, 1, 2).astype(np.float32)
    distances = (cells[..., 0] - rows["x"].to_numpy()) ** 2 + (cells[..., 1] - rows["y"].to_numpy()) ** 2
    starts = np.flatnonzero(rows["frame"].is_first_distinct())
    first, second = (
        np.minimum.reduceat(np.where(rows["team"] == team, distances, np.inf), starts, axis=1) for team in (0, 1)
    )
    closest = rows.select("frame", "track")[distances.argmin(axis=1)]
    return _cells(centres, size).with_columns(*closest, share=(first < second).mean(axis=1))


def _grid(pitch: Pitch) -> tuple[np.ndarray, np.ndarray]:
    counts = np.array([CELLS_ALONG, round(CELLS_ALONG * pitch.width / pitch.length)])
    extent = np.array([pitch.length, pitch.width])
    return (np.moveaxis(np.indices(counts.tolist()), 0, -1) + 0.5) * extent / counts - extent / 2, extent / counts


def _cells(centres: np.ndarray, size: np.ndarray) -> pl.DataFrame:
    x, y = centres.reshape(-1, 2).T
    return pl.DataFrame({"cell": np.arange(len(x), dtype=np.int32), "x": x, "y": y}).with_columns(
        length=size[0], width=size[1]
    )
