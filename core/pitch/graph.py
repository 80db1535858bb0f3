"""The formation graph: the ball and two teams as nodes in fixed slots, and SoccerNet-GAR's edges between them.

The pitch view and activity recognition both use it. Arrays may have any leading axes; nodes are the last.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from touchline.core.domain.clip import Player
from touchline.core.domain.sport import Kind, Role
from touchline.core.domain.tracks import NO_TRACK, Tracks

BALL = -1
"""The ball's entry in an array of teams."""
NO_ROLE = -1
ROLE_CODES = {role: code for code, role in enumerate(Role)}


@dataclass(frozen=True, eq=False)
class Nodes:
    """Slot 0 is the ball, then come team 0 and team 1, each by shirt number and then by track."""

    points: np.ndarray
    """By frame and slot: x, y, z in metres. x and y are NaN for an absent node, z also where it is unknown."""
    tracks: np.ndarray
    roles: np.ndarray
    teams: np.ndarray
    """By slot."""

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.points[..., 0])


def slot_teams(team_size: int = 11) -> np.ndarray:
    return np.repeat([BALL, 0, 1], [1, team_size, team_size])


def graph_nodes(tracks: Tracks, roster: Mapping[int, Player], frames: np.ndarray, team_size: int = 11) -> Nodes:
    """The nodes at `frames`, an array of any shape. Referees, and players past a full team, get no slot.

    A player's slot can change between frames when a team-mate appears or goes: follow `Nodes.tracks`.
    """
    wanted, places = np.unique(frames, return_inverse=True)
    numbers = {track: player.number for track, player in roster.items() if player.number is not None}
    roles = {track: ROLE_CODES[player.role] for track, player in roster.items() if player.role}
    span = tracks.between(int(wanted[0]), int(wanted[-1]) + 1) if len(wanted) else Tracks.empty()
    rows = (
        span.table.filter(pl.col("frame").is_in(wanted.tolist()), pl.col("kind") != Kind.REFEREE.value)
        .with_columns(
            team=pl.when(kind=Kind.BALL.value).then(BALL).otherwise("team"),
            number=pl.col("track").replace_strict(numbers, default=None, return_dtype=pl.Int32),
            role=pl.col("track").replace_strict(roles, default=NO_ROLE, return_dtype=pl.Int8),
        )
        .drop_nulls(["team", "x", "y"])
        .sort("frame", "team", "number", "track", nulls_last=True)
        .with_columns(rank=pl.int_range(pl.len()).over("frame", "team"))
        .filter(pl.col("rank") < pl.when(team=BALL).then(1).otherwise(team_size))
        .with_columns(slot=pl.when(team=BALL).then(0).otherwise(1 + pl.col("team") * team_size + pl.col("rank")))
    )
    teams = slot_teams(team_size)
    shape = (len(wanted), len(teams))
    points, ids, codes = np.full((*shape, 3), np.nan, np.float32), np.full(shape, NO_TRACK), np.full(shape, NO_ROLE)
    at = np.searchsorted(wanted, rows["frame"].to_numpy()), rows["slot"].to_numpy()
    points[at], ids[at], codes[at] = rows.select("x", "y", "z").to_numpy(), rows["track"], rows["role"]
    places = places.reshape(np.shape(frames))
    return Nodes(points[places], ids[places], codes[places], teams)


def role_edges(teams: np.ndarray, roles: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Team-mates are joined within a line and to the next line, and the ball to everyone. Gives (..., N, N)."""
    own, other = roles[..., :, None], roles[..., None, :]
    neighbours = (np.abs(own - other) <= 1) & (own != NO_ROLE) & (other != NO_ROLE)
    neighbours &= (own != ROLE_CODES[Role.GOALKEEPER]) | (own != other)
    is_ball = teams == BALL
    return ((neighbours & _team_mates(teams)) | (is_ball[..., :, None] ^ is_ball[..., None, :])) & _both(present)


def nearest_edges(teams: np.ndarray, points: np.ndarray, neighbours: int = 2) -> np.ndarray:
    """Each player is joined to the nearest team-mates, and the ball to the nearest players. NaN points are absent."""
    allowed = (_team_mates(teams) | (teams == BALL)[..., :, None]) & _both(~np.isnan(points[..., 0]))
    distances = np.linalg.norm(points[..., :, None, :2] - points[..., None, :, :2], axis=-1)
    ranks = np.where(allowed, distances, np.inf).argsort(axis=-1).argsort(axis=-1)
    chosen = allowed & (ranks < neighbours)
    return chosen | chosen.swapaxes(-1, -2)


def _team_mates(teams: np.ndarray) -> np.ndarray:
    return teams[..., :, None] == teams[..., None, :]


def _both(present: np.ndarray) -> np.ndarray:
    return present[..., :, None] & present[..., None, :] & ~np.eye(present.shape[-1], dtype=bool)
