"""Simulated soccer beside real trajectories, and how fast each sport is played."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import savgol_filter

from touchline.core.bench.results import Results, Row, timed
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.progress import Progress
from touchline.core.domain.sport import Kind, Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.track_files import read_tracks
from touchline.core.simulation.match import simulate_match

_SEEDS, _SECONDS = 12, 900
_RUNNING = 2.0


def run(data: Path | None, progress: Progress) -> list[Results]:
    matches = [simulate_match(Sport.SOCCER, _SECONDS, seed) for seed in range(_SEEDS)]
    rows = {
        "simulated, in play": _summary([movement(match.tracks, match.fps, match.live) for match in matches]),
        "simulated, all": _summary([movement(match.tracks, match.fps) for match in matches]),
    }
    progress(0.4, "Real trajectories")
    if files := sorted((data / "trajectories").rglob("*.csv.gz")) if data else []:
        real = (read_tracks(file, pitch=Pitch.standard(Sport.SOCCER)) for file in files)
        rows["TeamTrack"] = _summary([movement(file.tracks, file.fps or 30) for file in real])
    actions = Counter(action for match in matches for action in match.events["action"])
    counts: dict = {action: round(count * 5400 / _SEEDS / _SECONDS) for action, count in actions.most_common()}
    counts["in play %"] = 100 * float(np.mean([match.live.mean() for match in matches]))
    progress(0.6, "Whole matches")
    speeds: dict = {
        sport: {f"{minutes} minutes, s": timed(partial(simulate_match, sport, 60 * minutes))[1] for minutes in (9, 90)}
        for sport in Sport
    }
    note = f"Positions are smoothed over 1 s. Turns are of players above {_RUNNING:.0f} m/s. Percentiles 50 / 90 / 99."
    return [
        Results("Soccer players' movement", rows, (note,)),
        Results("Actions in 90 simulated minutes", {"soccer": counts}),
        Results("Time to simulate", speeds),
    ]


def movement(tracks: Tracks, fps: float, frames: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
    """Samples of each measure, for the players who are in every frame."""
    players = tracks.of_kinds([Kind.PLAYER, Kind.GOALKEEPER]).table.filter(pl.len().over("track") == tracks.frame_count)
    ordered = players.sort("frame", "team", "track")
    places = (ordered["x"].to_numpy() + 1j * ordered["y"].to_numpy()).astype(complex).reshape(tracks.frame_count, -1)
    home = ordered["team"].head(places.shape[1]).to_numpy() == 0
    velocity, acceleration = (
        np.ascontiguousarray(savgol_filter(places.view(float), int(fps) | 1, 2, order, 1 / fps, axis=0)).view(complex)[
            frames
        ]
        for order in (1, 2)
    )
    running, places = np.abs(velocity) > _RUNNING, places[frames][::10]
    return {
        "speed m/s": np.abs(velocity).ravel(),
        "acceleration m/s²": np.abs(acceleration).ravel(),
        "turn °/s": np.degrees(np.abs((acceleration[running] / velocity[running]).imag)),
        "nearest opponent m": np.abs(places[:, home, None] - places[:, None, ~home]).min(axis=2).ravel(),
        "team's spread along m": places[:, home].real.std(axis=1),
        "across m": places[:, home].imag.std(axis=1),
    }


def _summary(samples: list[dict[str, np.ndarray]]) -> Row:
    pooled = {name: np.concatenate([sample[name] for sample in samples]) for name in samples[0]}
    return {
        name: " / ".join(f"{p:.1f}" for p in np.percentile(values, [50, 90, 99])) for name, values in pooled.items()
    }
