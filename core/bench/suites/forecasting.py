"""The forecasters on TeamTrack's benchmark, on a professional match, on simulated courts, and against the clock."""

from pathlib import Path
from typing import Any

import numpy as np

from touchline.core.bench.results import Results, not_measured, timed
from touchline.core.domain.progress import Progress, portion
from touchline.core.domain.sport import Sport
from touchline.core.forecasting.benchmark import score_files
from touchline.core.forecasting.forecaster import MODELS, load_forecaster
from touchline.core.forecasting.windows import Play
from touchline.core.metrics.forecast import score_play
from touchline.core.simulation.match import simulate_match

REAL = {"TeamTrack's drone clips, val": "trajectories/soccer_top/val", "A professional match": "gar/real_6min"}
UNSEEN_SEED = 1_000


def run(data: Path | None, progress: Progress) -> list[Results]:
    tables = []
    for index, (title, folder) in enumerate(REAL.items()):
        if data is None or not (data / folder).is_dir():
            tables.append(not_measured(title, folder))
            continue
        result = score_files(data / folder, MODELS, progress=portion(progress, index / 4, (index + 1) / 4))
        tables.append(Results(f"{title}, metres", result["models"], (f"{result['forecasts']:,} forecasts.",)))
    progress(0.5, "Simulated courts")
    tables += [
        Results(f"Simulated {sport}, metres", court_scores(sport)) for sport in (Sport.BASKETBALL, Sport.HANDBALL)
    ]
    progress(0.7, "Speed")
    return [*tables, Results("Speed", _speed())]


def court_scores(sport: Sport) -> dict[str, Any]:
    match = simulate_match(sport, 180, UNSEEN_SEED, 30)
    play = Play.of(match.tracks, match.fps, match.pitch)
    models = {name: load_forecaster(name, sport) for name in MODELS}
    models["team, soccer weights"] = load_forecaster("team", Sport.SOCCER)
    return {name: errors.scores() for name, errors in score_play(play, play.moments(), models).items()}


def _speed() -> dict[str, Any]:
    match = simulate_match(Sport.SOCCER, 30, 0, 30)
    play, team = Play.of(match.tracks, match.fps, match.pitch), load_forecaster("team", Sport.SOCCER)
    times = [timed(lambda: team.forecast(play.windows([frame]).observed))[1] for frame in range(100, 200)]  # noqa: B023
    return {"one team forecast of 23 nodes, median": {"Python, ms": 1000 * np.median(times)}}
