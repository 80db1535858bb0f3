"""Cuts the benchmark's windows out of any tracked clip."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from touchline.core.domain.clip import Player
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Sport
from touchline.core.domain.tracks import NO_TRACK, Tracks
from touchline.core.domain.windows import OFFSETS, UNKNOWN, Windows
from touchline.core.pitch.graph import ROLE_CODES

_STANDARD = Pitch.standard(Sport.SOCCER)
_STRETCH_SECONDS = 60


@dataclass(frozen=True, eq=False)
class Play:
    """Soccer tracks in metres, with what is needed to cut windows from them."""

    tracks: Tracks
    fps: float
    pitch: Pitch = _STANDARD
    roster: Mapping[int, Player] = field(default_factory=dict)

    def windows(self, frames: np.ndarray) -> Windows:
        """A window around each frame, which may be fractional. Samples outside the tracks are missing."""
        windows = Windows.blank(len(frames))
        # A minute at a time, so that memory does not grow with the number of identities in a whole match.
        stretches = frames // (_STRETCH_SECONDS * self.fps)
        for stretch in np.unique(stretches):
            rows = np.flatnonzero(stretches == stretch)
            part = self._cut(frames[rows, None] + OFFSETS * self.fps)
            windows.positions[rows], windows.roles[rows] = part.positions, part.roles
        return windows

    def _cut(self, moments: np.ndarray) -> Windows:
        start, stop = int(np.floor(moments.min())), int(moments.max()) + 2
        table = (
            self.tracks.between(start, stop)
            .table.select("frame", "track", "kind", "team", "score", "x", "y", "z")
            .drop_nulls(["x", "y"])
            .with_columns(
                pl.col("frame") - start,
                pl.col("x") * (_STANDARD.length / self.pitch.length),
                pl.col("y") * (_STANDARD.width / self.pitch.width),
            )
        )
        balls = table.filter(kind=Kind.BALL.value).sort("score").unique("frame", keep="last")
        ball = np.full((stop - start, 1, 3), np.nan, np.float32)
        ball[balls["frame"].to_numpy(), 0] = balls.select("x", "y", "z").to_numpy()
        playing = pl.col("kind").is_in([Kind.PLAYER.value, Kind.GOALKEEPER.value]) & (pl.col("track") != NO_TRACK)
        players = table.filter(playing)
        ids, last, columns = np.unique(players["track"].to_numpy()[::-1], return_index=True, return_inverse=True)
        people = np.full((stop - start, len(ids), 2), np.nan, np.float32)
        people[players["frame"].to_numpy(), columns[::-1]] = players.select("x", "y").to_numpy()
        teams = players["team"].fill_null(UNKNOWN).to_numpy()[::-1][last]
        given = [self.roster.get(track, Player()).role for track in ids.tolist()]
        roles = np.array([ROLE_CODES[role] if role else UNKNOWN for role in given], np.int8)
        shape = len(moments), len(ids)
        return Windows.seated(
            _sampled(ball, moments - start)[:, :, 0],
            _sampled(people, moments - start),
            np.broadcast_to(teams, shape),
            np.broadcast_to(roles, shape),
        )


def _sampled(values: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Between two frames, so that samples are evenly spaced at any rate; from either one if the other is empty."""
    first = moments.astype(int)
    before, after = values[first], values[first + 1]
    between = before + (after - before) * (moments - first).astype(np.float32)[..., None, None]
    return np.where(np.isnan(between), np.fmax(before, after), between)
