"""Forecasts on the library's runs: one moment on demand, every window's errors as a cache, and the user's own model."""

import json
import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.digest import digest
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.sport import Sport
from touchline.core.forecasting.forecaster import (
    CONSTANT_VELOCITY,
    MODELS,
    Card,
    Forecast,
    forecast_with,
    load_forecaster,
    model_path,
    read_card,
)
from touchline.core.forecasting.windows import OBSERVED, PREDICTED, RATE, Observed, Play, Windows
from touchline.core.formats.atomic import atomic_path, remove
from touchline.core.metrics.forecast import score_play
from touchline.core.workspace.calibrations import CALIBRATION
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.match import ROLE_NAMES
from touchline.core.workspace.roster import NAMES, roster
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.trash import Deletion, Trashed
from touchline.core.workspace.views import load_tracks, predictions, revision

OWN = "own"
WINDOW_SECONDS = (OBSERVED + PREDICTED) / RATE
_PREFIX = "forecast-errors-"


@dataclass(frozen=True, eq=False)
class Scored:
    """The errors of several runs."""

    table: pl.DataFrame
    """`ForecastErrors.table` with `model`, `clip`, `run`, `sport`, `team_name` and `role`."""
    by_step: dict[str, np.ndarray]
    """`ForecastErrors.by_step` for each model."""


def own_model_path(workspace: Workspace, sport: Sport) -> Path:
    return workspace.files("forecasters") / f"{sport}.safetensors"


def own_model_deletion(workspace: Workspace, sport: Sport) -> Deletion:
    return Deletion(title=f"your {sport} forecaster", files=(own_model_path(workspace, sport),))


def keep_model(workspace: Workspace, sport: Sport, write: Callable[[Path], object]) -> Trashed | None:
    """Make what `write` writes the workspace's own model. The earlier one goes to the trash, once this one is whole."""
    with atomic_path(own_model_path(workspace, sport)) as partial:
        write(partial)
        earlier = own_model_deletion(workspace, sport).model_copy(update={"title": f"your earlier {sport} forecaster"})
        return workspace.trash.put(earlier)


def adopt_model(workspace: Workspace, path: Path) -> tuple[Card, Trashed | None]:
    """Make a file from `touchline train forecaster` the workspace's own model for its sport."""
    card = read_card(path)
    load_forecaster(str(path), card.sport)
    return card, keep_model(workspace, card.sport, lambda copy: shutil.copyfile(path, copy))


def model_names(workspace: Workspace, sport: Sport) -> list[str]:
    return [*MODELS, OWN] if own_model_path(workspace, sport).exists() else [*MODELS]


def model_card(workspace: Workspace, model: str, sport: Sport) -> Card | None:
    return None if model == CONSTANT_VELOCITY else read_card(_weights(workspace, model, sport))


def forecast_at(
    workspace: Workspace,
    run: Run,
    frame: int,
    model: str,
    forecast: Callable[[str, Sport, Observed], Forecast] = forecast_with,
) -> tuple[Windows, Forecast]:
    """One window, cut from the frames around it, so that a long match costs no more than a short clip."""
    clip = workspace.clip(run.clip)
    reach = math.ceil(WINDOW_SECONDS * clip.fps)
    period = next((period for period in clip.periods if period.start <= frame < period.stop), None)
    start, stop = (period.start, period.stop) if period else (0, clip.frame_count)
    nearby = load_tracks(workspace, run).between(max(start, frame - reach), min(stop, frame + reach))
    windows = Play.of(nearby, clip.fps, clip.pitch).windows([frame])
    return windows, forecast(_source(workspace, model, clip.sport), clip.sport, windows.observed)


def forecastable(workspace: Workspace, clips: Sequence[Clip], tracked: bool = False) -> list[tuple[Clip, Run]]:
    """Each clip that is in metres, timed and long enough, with its ground truth, or else with its newest tracks.

    `tracked` takes the tracks even where there is ground truth.
    """
    chosen, calibrated = [], workspace.documents.revisions(CALIBRATION)
    for clip in clips:
        if not clip.fps_assumed and clip.seconds >= WINDOW_SECONDS and (not clip.width or clip.id in calibrated):
            truth = None if tracked else workspace.truth(clip.id)
            if run := truth or next(iter(predictions(workspace, clip)), None):
                chosen.append((clip, run))
    return chosen


def errors_path(workspace: Workspace, clip: Clip, run: Run) -> Path:
    """Named by everything that the errors depend on. The file is there once the run has been scored."""
    files = [_weights(workspace, model, clip.sport).stat() for model in model_names(workspace, clip.sport)[1:]]
    versions = [(file.st_size, file.st_mtime_ns) for file in files]
    names = workspace.documents.revision(clip.id, NAMES)
    key = digest(revision(workspace, run), clip.fps, clip.pitch, clip.periods, clip.teams, names, versions)
    return workspace.cache(run.id) / f"{_PREFIX}{key}.parquet"


def submit_scoring(workspace: Workspace, runs: Sequence[Run]) -> Job:
    return workspace.jobs.submit("score_forecasts", "Scoring forecasts", {"runs": [run.id for run in runs]})


def submit_training(workspace: Workspace, runs: Sequence[Run], steps: int | None = None) -> Job:
    """Fine-tune the team model on runs of one sport. By default the steps grow with the data."""
    params = {"runs": [run.id for run in runs], "steps": steps}
    return workspace.jobs.submit("train_forecaster", "Training a forecaster", params)


def score_run(workspace: Workspace, run: Run, device: str = "cpu", progress: Progress = silent) -> None:
    """Ground truth is scored by the benchmark's rule. A tracker's players have gaps, so they are allowed them."""
    clip = workspace.clip(run.clip)
    if (path := errors_path(workspace, clip, run)).exists():
        return
    play = Play.of(load_tracks(workspace, run), clip.fps, clip.pitch)
    names = model_names(workspace, clip.sport)
    models = {name: load_forecaster(_source(workspace, name, clip.sport), clip.sport, device) for name in names}
    errors = score_play(play, play.moments(clip.periods), models, run.origin is Origin.TRUTH, progress)
    roles = {track: ROLE_NAMES[player.role] for track, player in roster(workspace, run).items() if player.role}
    teams = {number: team.name for number, team in enumerate(clip.teams)}
    labels = {
        "clip": pl.lit(clip.id),
        "run": pl.lit(run.id),
        "sport": pl.lit(clip.sport.capitalize()),
        "team_name": pl.col("team").replace_strict(teams, default="No team", return_dtype=pl.String),
        "role": pl.col("track").replace_strict(roles, default="No role", return_dtype=pl.String),
    }
    tables = [part.table.with_columns(model=pl.lit(name), **labels) for name, part in errors.items()]
    by_step = json.dumps({name: part.by_step.tolist() for name, part in errors.items()})
    for stale in path.parent.glob(f"{_PREFIX}*"):
        remove(stale)
    with atomic_path(path) as partial:
        (pl.concat(tables) if tables else pl.DataFrame({"model": []})).write_parquet(
            partial, metadata={"by_step": by_step}
        )


@lru_cache(maxsize=2)
def load_scored(paths: tuple[Path, ...]) -> Scored | None:
    """The files of `errors_path` as one. None where they hold no forecast."""
    by_step: dict[str, np.ndarray] = {}
    filled = []
    for path in paths:
        with path.open("rb") as stream:
            own = json.loads(pl.read_parquet_metadata(stream)["by_step"])
        by_step |= {model: by_step.get(model, 0) + np.array(sums) for model, sums in own.items()}
        filled += [path] * bool(own)
    if not filled:
        return None
    table = pl.scan_parquet(filled, glob=False).with_columns(pl.col(pl.String).cast(pl.Categorical))
    return Scored(table.collect(), by_step)


def _weights(workspace: Workspace, model: str, sport: Sport) -> Path:
    return own_model_path(workspace, sport) if model == OWN else model_path(model, sport)


def _source(workspace: Workspace, model: str, sport: Sport) -> str:
    """What `load_forecaster` calls the model."""
    return str(own_model_path(workspace, sport)) if model == OWN else model
