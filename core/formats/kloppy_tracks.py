"""kloppy's tracking datasets, of any provider, as tracks in metres."""

from array import array
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from touchline.core.domain.clip import Period, Player
from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAMES, MAX_ROWS, MAX_TRACKS, check_limit
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Role, Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.placeholders import without_placeholders
from touchline.core.formats.track_file import TrackFile

BALL_TRACK = 0
_ROLES = {
    "Goalkeeper": Role.GOALKEEPER,
    "Defender": Role.DEFENDER,
    "Midfielder": Role.MIDFIELDER,
    "Attacker": Role.FORWARD,
}


def from_kloppy(dataset: Any, source: Path | str = "The tracking data") -> TrackFile:
    """Periods follow each other without their breaks. The home team is team 0, and the ball is `BALL_TRACK`."""
    if not dataset.records:
        raise InputError(source, "it holds no frames.")
    metadata = dataset.metadata
    dimensions = metadata.pitch_dimensions
    pitch = Pitch(sport=Sport.SOCCER, length=dimensions.pitch_length or 105, width=dimensions.pitch_width or 68)
    frames = frame_numbers(dataset)
    check_limit(source, frames.max(), MAX_FRAMES, "frames")
    table, players = _rows(dataset, frames)
    check_limit(source, len(table), MAX_ROWS, "positions")
    check_limit(source, len(players), MAX_TRACKS, "IDs")
    roster = {track: _player(player) for player, track in players.items()}
    teams = {track: int(player.team.ground.value != "home") for player, track in players.items()}
    kinds = {track: Kind.GOALKEEPER.value for track, player in roster.items() if player.role is Role.GOALKEEPER}
    downwards = 1 if metadata.coordinate_system.vertical_orientation.value == "top-to-bottom" else -1
    table = table.with_columns(
        x=_from_centre("x", dimensions.x_dim, pitch.length),
        y=_from_centre("y", dimensions.y_dim, pitch.width) * downwards,
        team=pl.col("track").replace_strict(teams, default=None, return_dtype=pl.Int8),
        kind=pl.col("track").replace_strict(kinds | {BALL_TRACK: Kind.BALL.value}, default=Kind.PLAYER.value),
    )
    tracks = without_placeholders(Tracks.of(table.unique(["frame", "track"], maintain_order=True)), pitch)
    home, away = (str(team.name) for team in metadata.teams)
    periods = _periods(dataset, frames, tracks)
    absent = frames.max() + 1 - len(np.unique(frames))
    notes = (f"{Path(source).name} gives no positions in {absent:,} of {frames.max() + 1:,} frames.",) if absent else ()
    return TrackFile(tracks, 0, False, roster, float(metadata.frame_rate), pitch, periods, (home, away), notes)


def frame_numbers(dataset: Any) -> np.ndarray:
    """Our frame for each of kloppy's records. Gaps inside a period stay gaps."""
    periods = np.array([record.period.id for record in dataset.records])
    seconds = np.array([record.timestamp.total_seconds() for record in dataset.records])
    frames, start = np.zeros(len(periods), int), 0
    for period in np.unique(periods):
        own = periods == period
        frames[own] = start + np.rint((seconds[own] - seconds[own].min()) * dataset.metadata.frame_rate)
        start = frames[own].max() + 1
    return frames


def _rows(dataset: Any, frames: np.ndarray) -> tuple[pl.DataFrame, dict[Any, int]]:
    players: dict[Any, int] = {}
    cells = array("d")
    for frame, record in zip(frames.tolist(), dataset.records, strict=True):
        if (ball := record.ball_coordinates) is not None and ball.x is not None:
            height = getattr(ball, "z", None)
            cells.extend((frame, BALL_TRACK, ball.x, ball.y, np.nan if height is None else height))
        for player, data in record.players_data.items():
            if player.team is not None and (point := data.coordinates) is not None and point.x is not None:
                cells.extend((frame, players.setdefault(player, len(players) + 1), point.x, point.y, np.nan))
    table = pl.DataFrame(np.array(cells).reshape(-1, 5), schema=("frame", "track", "x", "y", "z"), orient="row")
    return table.cast({"frame": pl.Int32, "track": pl.Int32}), players


def _from_centre(axis: str, extent: Any, metres: float) -> pl.Expr:
    return ((pl.col(axis) - extent.min) / (extent.max - extent.min) - 0.5) * metres


def _player(player: Any) -> Player:
    position = player.starting_position
    while position is not None and position.name not in _ROLES:
        position = position.parent
    name = player.name or " ".join(filter(None, (player.first_name, player.last_name)))
    number = int(player.jersey_no) if str(player.jersey_no).isdecimal() else None
    return Player(name=name, number=number, role=_ROLES[position.name] if position else None)


def _periods(dataset: Any, frames: np.ndarray, tracks: Tracks) -> tuple[Period, ...]:
    ids = np.array([record.period.id for record in dataset.records])
    periods = []
    for period in np.unique(ids):
        start, stop = int(frames[ids == period].min()), int(frames[ids == period].max()) + 1
        periods.append(Period.seen_in(tracks, f"Period {period}", start, stop))
    return tuple(periods)
