"""Keeping to the time that was played, and to one direction of play."""

from collections.abc import Sequence

import polars as pl

from touchline.core.domain.clip import Period


def clipped(periods: Sequence[Period], start: int, stop: int) -> list[Period]:
    """The parts of the periods that lie between two frames."""
    parts = (
        period.model_copy(update={"start": max(period.start, start), "stop": min(period.stop, stop)})
        for period in periods
    )
    return [part for part in parts if part.start < part.stop]


def during(table: pl.DataFrame, periods: Sequence[Period], first_team_attacks: str | None = None) -> pl.DataFrame:
    """The rows inside the periods. Given a direction, periods played the other way are turned to match it."""
    parts = [table.clear()]
    for period in periods:
        inside = table["frame"].is_between(period.start, period.stop, closed="left")
        part = table if inside.all() else table.filter(inside)
        turned = first_team_attacks not in (None, period.first_team_attacks)
        parts.append(part.with_columns(-pl.col("x", "y")) if turned else part)
    return pl.concat(parts)
