"""Positions that providers write where they have none."""

import polars as pl

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind
from touchline.core.domain.tracks import Tracks

_ROUNDING_METRES = 1e-4
_FARTHEST_OFF_METRES = 50
_UNDERGROUND_METRES = -9  # Second Spectrum writes -10. Tracking noise reaches -8.
_KICK_METRES = 4
"""The most that a ball moves from one frame to the next."""


def without_placeholders(tracks: Tracks, pitch: Pitch) -> Tracks:
    """Leave out NaN, points underground or far off the pitch, such as -9999, and the origin of the provider's axes.

    That is the centre spot or a corner, where a ball does lie at a restart. It is kept if it is then played from there.
    """
    x, y = pl.col("x").abs(), pl.col("y").abs()
    to_goal_line, to_touchline = x - pitch.length / 2, y - pitch.width / 2
    possible = tracks.where(
        to_goal_line < _FARTHEST_OFF_METRES,
        to_touchline < _FARTHEST_OFF_METRES,
        pl.col("z").fill_null(0) > _UNDERGROUND_METRES,
    )
    at_origin = pl.min_horizontal(x + y, to_goal_line.abs() + to_touchline.abs()) < _ROUNDING_METRES
    next_x, next_y = (pl.when(~at_origin).then(axis).backward_fill().over("kind") for axis in "xy")
    played = (next_x - pl.col("x")) ** 2 + (next_y - pl.col("y")) ** 2 < _KICK_METRES**2
    return possible.where(~at_origin | ((pl.col("kind") == Kind.BALL.value) & played))
