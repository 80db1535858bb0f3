"""A coach's numbers, from the table that `movement` gives. Each keeps the frame that it comes from."""

import polars as pl

from touchline.core.domain.sport import Sport

ZONES = ("Walking", "Jogging", "Running", "High speed", "Sprinting")
ZONE_SPEEDS = {
    Sport.SOCCER: (2.0, 4.0, 5.5, 7.0),
    Sport.BASKETBALL: (1.7, 3.3, 4.5, 5.5),
    Sport.HANDBALL: (1.7, 3.3, 4.5, 5.5),
}
"""In m/s, where each zone after the first begins. A court is too short for soccer's speeds."""
SPRINT_SECONDS = 1.0


def sprints(moves: pl.DataFrame, sport: Sport) -> pl.DataFrame:
    """Each stay of a second or more in the top zone: track, first frame, seconds, distance and top speed."""
    return _stays(moves, _in_zone(sport, ZONES[-1])).filter(pl.col("seconds") >= SPRINT_SECONDS).sort("frame", "track")


def player_statistics(moves: pl.DataFrame, sport: Sport, played_seconds: float) -> pl.DataFrame:
    """A row for each track: metres, m/s, seconds in each of `ZONES`, and the share of the time in which it was seen."""
    zones = {zone: (pl.col("seconds") * _in_zone(sport, zone)).sum() for zone in ZONES}
    players = moves.group_by("track").agg(
        pl.col("team", "kind").last(),
        distance=_distance(),
        top_speed=pl.col("peak").max(),
        top_speed_frame=pl.col("frame").get(pl.col("peak").fill_null(0).arg_max()),
        seen=((pl.col("seconds") * ~pl.col("filled")).sum() / played_seconds).clip(upper_bound=1),
        **zones,
    )
    counts = sprints(moves, sport).group_by("track").agg(sprints=pl.len())
    players = players.join(counts, on="track", how="left").with_columns(pl.col("sprints").fill_null(0))
    return players.sort("team", "track", nulls_last=True)


def team_shape(outfield: pl.DataFrame) -> pl.DataFrame:
    """By frame and team, in metres: width, depth, and compactness as the mean distance from the team's centre."""
    x, y = pl.col("x"), pl.col("y")
    shapes = outfield.group_by("frame", "team").agg(
        players=pl.len(),
        width=y.max() - y.min(),
        depth=x.max() - x.min(),
        compactness=((x - x.mean()) ** 2 + (y - y.mean()) ** 2).sqrt().mean(),
        speed=pl.col("speed").mean(),
    )
    return shapes.filter(pl.col("players") >= 3).sort("team", "frame")


def _distance() -> pl.Expr:
    return (pl.col("speed").cast(pl.Float64) * pl.col("seconds")).sum()


def longest_stay(moves: pl.DataFrame, sport: Sport, zone: str) -> int | None:
    """The first frame of one player's longest unbroken stay in a zone."""
    stays = _stays(moves, _in_zone(sport, zone))
    return stays.sort("seconds", "frame")["frame"][-1] if len(stays) else None


def longest_absence(moves: pl.DataFrame) -> int:
    """The last frame in which one player was seen before the longest gap; without a gap, their first."""
    seen = moves.filter(~pl.col("filled"))["frame"]
    return seen[int(seen.diff().drop_nulls().arg_max() or 0)] if len(seen) else moves["frame"][0]


def _in_zone(sport: Sport, zone: str) -> pl.Expr:
    edges, place = (0.0, *ZONE_SPEEDS[sport], float("inf")), ZONES.index(zone)
    return pl.col("speed").is_between(edges[place], edges[place + 1], closed="left").fill_null(False)


def _stays(moves: pl.DataFrame, inside: pl.Expr) -> pl.DataFrame:
    stays = (
        moves.with_columns(stay=(pl.col("piece").cast(pl.Int64) * 2 + inside).rle_id()).filter(inside).group_by("stay")
    )
    first = pl.col("track", "frame").first()
    return stays.agg(first, pl.col("seconds").sum(), distance=_distance(), top_speed=pl.col("peak").max()).drop("stay")
