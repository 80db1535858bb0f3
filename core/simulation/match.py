"""Simulated matches, with exact ground truth."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.interpolate import CubicSpline

from touchline.core.domain.clip import Player
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Role, Sport
from touchline.core.domain.tracks import KIND, Tracks
from touchline.core.simulation.ball import STEP
from touchline.core.simulation.court import CourtGame
from touchline.core.simulation.soccer import SoccerGame
from touchline.core.simulation.world import STEPS_PER_TICK, TICK, World

EVENT_SCHEMA = pl.Schema(
    {"frame": pl.Int32(), "action": pl.String(), "track": pl.Int32(), "team": pl.Int8()}
    | {"x": pl.Float32(), "y": pl.Float32()}
)
_WARM_UP_TICKS, _OPENING_TICKS = 50, 120


@dataclass(frozen=True, eq=False)
class Match:
    """Team 0 attacks +x throughout.

    Every track is in every frame, in one order: team 0, team 1, the referees and the ball, numbered from 1. A team's
    goalkeeper comes first. `z` is 0 for people, and the height of its underside for the ball.
    """

    pitch: Pitch
    fps: float
    tracks: Tracks
    roster: dict[int, Player]
    events: pl.DataFrame
    """`EVENT_SCHEMA`, with the actions in their everyday meanings. OUT has no track or team."""
    formations: tuple[str, ...]
    live: np.ndarray
    """By frame, whether the ball is in play."""


def simulate_match(
    sport: Sport, seconds: float, seed: int = 0, fps: float = 25.0, pitch: Pitch | None = None, eventful: bool = False
) -> Match:
    """A match that opens with at least 12 s of open play. A longer one with the same seed starts the same way.

    `eventful` gives soccer shorter stoppages and more of the rare actions, for training sets.
    """
    pitch = pitch or Pitch.standard(sport)
    game = SoccerGame(pitch, seed, eventful) if sport == Sport.SOCCER else CourtGame(pitch, seed)
    lead_in = _WARM_UP_TICKS + _OPENING_TICKS
    while game.tick < lead_in or not all(game.live_record[-_OPENING_TICKS - 20 :]):
        game.play_on()
    start = game.tick - _OPENING_TICKS
    while game.tick < start + seconds / TICK + 40:  # Long enough to learn whether a last shot scores.
        game.play_on()
    times = start * TICK + np.arange(max(1, round(seconds * fps))) / fps
    return Match(
        pitch=pitch,
        fps=fps,
        tracks=_tracks(game, times),
        roster=_roster(game),
        events=_events(game, start, fps).filter(pl.col("frame").is_between(0, len(times) - 1)),
        formations=tuple(formation.name for formation in game.formations),
        live=np.array(game.live_record)[np.ceil(times / TICK).astype(int)],
    )


def _roster(game: World) -> dict[int, Player]:
    return {
        team * game.size + number: Player(number=number, role=role)
        for team, formation in enumerate(game.formations)
        for number, role in enumerate(formation.roles, start=1)
    }


def _tracks(game: World, times: np.ndarray) -> Tracks:
    people = CubicSpline(np.arange(game.tick) * TICK, np.array(game.people_record))(times)
    ball = np.array(game.ball_record)
    ball_times = (np.arange(len(ball)) - (STEPS_PER_TICK - 1)) * STEP
    places = np.column_stack([people, np.interp(times, ball_times, ball[:, 0])])
    heights = np.zeros(places.shape, np.float32)
    heights[:, -1] = np.interp(times, ball_times, ball[:, 1].real)
    roles = [role for formation in game.formations for role in formation.roles]
    kinds = [Kind.GOALKEEPER if role is Role.GOALKEEPER else Kind.PLAYER for role in roles]
    kinds += [Kind.REFEREE] * (people.shape[1] - len(roles)) + [Kind.BALL]
    teams = [game.team_of(index) if index < len(roles) else None for index in range(len(kinds))]
    column = np.tile(np.arange(len(kinds), dtype=np.int32), len(times))
    return Tracks.of(
        frame=np.repeat(np.arange(len(times), dtype=np.int32), len(kinds)),
        track=column + 1,
        kind=pl.Series([kind.value for kind in kinds], dtype=KIND).gather(column),
        team=pl.Series(teams, dtype=pl.Int8).gather(column),
        x=places.real.ravel(),
        y=places.imag.ravel(),
        z=heights.ravel(),
    )


def _events(game: World, start: int, fps: float) -> pl.DataFrame:
    rows = [
        (
            round((event.tick - start) * TICK * fps),
            event.action.value,
            None if event.player is None else event.player + 1,
            None if event.player is None else game.team_of(event.player),
            event.place.real,
            event.place.imag,
        )
        for event in game.events
    ]
    return pl.DataFrame(rows, schema=EVENT_SCHEMA, orient="row")
