"""How true a coach's numbers are, on simulated clips tracked from their pixels."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy.ndimage import minimum_filter1d

from touchline.core.bench.results import Results, Row
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.progress import Progress, portion
from touchline.core.domain.sport import Kind, Sport, View
from touchline.core.domain.tracks import Tracks
from touchline.core.pitch.movement import PEAK_SECONDS, movement
from touchline.core.pitch.statistics import player_statistics
from touchline.core.simulation.film import simulate_film
from touchline.core.workspace.match import Spell, spell
from touchline.core.workspace.simulated import add_film
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.tracking import track_clip

_SECONDS, _SEED = 15, 77
_CLIPS = [(sport, view) for sport in Sport for view in (View.SIDE, View.TOP)]


def run(data: Path | None, progress: Progress) -> list[Results]:
    rows: dict[str, Row] = {}
    with TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        for done, (sport, view) in enumerate(_CLIPS):
            film = simulate_film(sport, view, _SECONDS, _SEED)
            clip = add_film(workspace, film, f"{sport}, {view}")
            tracked = track_clip(
                workspace, clip, progress=portion(progress, done / len(_CLIPS), (done + 1) / len(_CLIPS))
            )
            rows[clip.name] = dict(errors(spell(workspace, tracked), film.match.tracks))
    note = f"A player standing still under 5 cm of jitter covers {_standing_distance():.1f} m a minute."
    return [Results(f"Errors in percent, over the players of {_SECONDS} s simulated clips", rows, (note,))]


def errors(play: Spell, truth: Tracks) -> dict[str, float]:
    """Each true player against the track that was nearest to them most often. The truth is not smoothed."""
    true = truth.of_kinds([Kind.PLAYER, Kind.GOALKEEPER]).table.select("frame", "x", "y", player="track")
    pairs = true.join(play.moves.select("frame", "track", "x", "y"), on="frame")
    away = (pl.col("x") - pl.col("x_right")) ** 2 + (pl.col("y") - pl.col("y_right")) ** 2
    nearest = pairs.group_by("frame", "player").agg(pl.col("track").get(away.arg_min()))
    distances, speeds = [], []
    for (player,), own in true.partition_by("player", as_dict=True).items():
        steps = np.hypot(*np.diff(own.select("x", "y").to_numpy(), axis=0).T)
        top_speed = minimum_filter1d(steps, int(PEAK_SECONDS * play.clip.fps) | 1).max() * play.clip.fps
        measured = play.statistics.filter(track=nearest.filter(player=player)["track"].mode().min()).row(0, named=True)
        distances.append((measured["distance"], steps.sum()))
        speeds.append((measured["top_speed"], top_speed))
    distance, speed = (100 * np.abs(np.divide(*np.transpose(both)) - 1) for both in (distances, speeds))
    return {
        "total distance": 100 * float(np.divide(*np.sum(distances, axis=0)) - 1),
        "distance, median": float(np.median(distance)),
        "distance, worst": float(distance.max()),
        "top speed, median": float(np.median(speed)),
        "top speed, worst": float(speed.max()),
        "players within 5 and 10": 100 * float(np.mean((distance <= 5) & (speed <= 10))),
    }


def _standing_distance() -> float:
    frames = np.arange(60 * 25)
    x, y = np.random.default_rng(0).normal(0, 0.05, (2, len(frames)))
    moves = movement(Tracks.of(frame=frames, track=1, x=x, y=y), Pitch.standard(Sport.SOCCER), frames / 25)
    return player_statistics(moves, Sport.SOCCER, 60)["distance"][0]
