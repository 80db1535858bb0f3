"""What every forecaster gives, the baseline, and finding a model by name. Torch is imported only to load a network."""

from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError, safe_open

from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.sport import Sport
from touchline.core.forecasting.windows import PREDICTED, Observed, bridge

CONSTANT_VELOCITY = "constant-velocity"
MODELS = (CONSTANT_VELOCITY, "lstm", "team")
COVERAGE = 0.8
_MAX_MODEL_BYTES = 64 * 2**20

Architecture = Literal["lstm", "team"]


@dataclass(frozen=True, eq=False)
class Forecast:
    paths: np.ndarray
    """Metres, as (windows, nodes, 144, 2). NaN for a node that is not present."""
    regions: np.ndarray | None = None
    """The ellipse that should hold the true position 80% of the time, as xx, xy, yy of its matrix in square metres."""

    def reach(self, truth: np.ndarray) -> np.ndarray:
        """How far out each true position lies, where the region's edge is 1. NaN without regions."""
        if self.regions is None:
            return np.full(truth.shape[:-1], np.nan)
        (x, y), (xx, xy, yy) = np.moveaxis(truth - self.paths, -1, 0), np.moveaxis(self.regions, -1, 0)
        return np.sqrt((yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy))


def ellipse_axes(regions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The long and the short radius in metres, and the long one's angle in radians from x towards y."""
    xx, xy, yy = np.moveaxis(regions, -1, 0)
    middle, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return np.sqrt(middle + spread), np.sqrt(np.maximum(middle - spread, 0)), np.arctan2(2 * xy, xx - yy) / 2


class Card(BaseModel, frozen=True):
    """Kept in a model's file, so that a page can say what the model knows."""

    architecture: Architecture
    members: int = Field(ge=1, le=8)
    sport: Sport
    trained_on: str = Field(max_length=500)
    clips: tuple[str, ...] = ()
    """Those that it has seen, on which its scores would flatter it."""
    steps: int = 0
    held_out: dict[str, float] = {}
    """Scores on the clips that selected and calibrated it."""


class Forecaster(Protocol):
    def forecast(self, observed: Observed) -> Forecast: ...


class ConstantVelocity:
    """TeamTrack's baseline: everyone keeps the velocity of their last two frames."""

    def forecast(self, observed: Observed) -> Forecast:
        past = np.where(observed.present[..., None, None], bridge(observed.past)[:, :, -2:], np.nan)
        steps = np.arange(1, PREDICTED + 1, dtype=np.float32)[:, None]
        return Forecast(past[:, :, 1:] + np.diff(past, axis=2) * steps)


def model_path(model: str, sport: Sport) -> Path:
    """The weights behind `lstm` or `team` for a sport. Any other name is taken for a file."""
    if model in MODELS:
        return Path(str(files("touchline.assets") / "models" / f"forecast-{model}-{sport}.safetensors"))
    if not Path(model).is_file():
        raise TouchlineError(f"There is no forecaster called {model}. Choose {', '.join(MODELS)} or a model file.")
    return Path(model)


def read_card(path: Path) -> Card:
    try:
        if path.stat().st_size > _MAX_MODEL_BYTES:
            raise InputError(path, "this file is too large to be a forecaster.")
        with safe_open(path, "numpy") as stored:
            return Card.model_validate_json((stored.metadata() or {}).get("forecaster", ""))
    except (SafetensorError, ValidationError) as error:
        raise InputError(path, "this is not a forecaster made by `touchline train forecaster`.") from error


def load_forecaster(model: str, sport: Sport, device: str = "cpu") -> Forecaster:
    if model == CONSTANT_VELOCITY:
        return ConstantVelocity()
    path = model_path(model, sport)
    return _loaded(path, path.stat().st_mtime_ns, device)


def forecast_with(model: str, sport: Sport, observed: Observed) -> Forecast:
    return load_forecaster(model, sport).forecast(observed)


@lru_cache(maxsize=8)
def _loaded(path: Path, modified: int, device: str) -> Forecaster:
    card = read_card(path)
    from touchline.core.forecasting.learned import Learned

    return Learned.load(path, card).to(device)
