"""What an activity model's file says about it. Reading this needs no PyTorch."""

from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from touchline.core.domain.actions import Architecture, Definitions
from touchline.core.domain.errors import InputError
from touchline.core.formats.paths import expand_home

CARD_KEY = "touchline-activity"
SHIPPED = {
    architecture: Path(str(files("touchline.assets") / "models" / f"activity-{architecture}.safetensors"))
    for architecture in Architecture
}


class Card(BaseModel, frozen=True):
    architecture: Architecture
    definitions: Definitions
    simulated: bool
    """Trained on simulated play."""
    trained_on: str
    draws: int
    backbone: str = ""
    fine_tuned: bool = False
    """The file then holds the backbone's weights too."""
    validation: float | None = None
    """Mean recall over the classes present in the validation windows."""
    real_score: str = ""
    """For a model trained on simulated play, how it does on real windows."""

    @property
    def reads_pixels(self) -> bool:
        return self.architecture is Architecture.PIXELS

    @property
    def provenance(self) -> str:
        return f"Trained on {self.trained_on}, with {self.definitions.phrase}. {self.real_score}".strip()


def model_path(name: str) -> Path:
    """A shipped model's name, or a path."""
    return SHIPPED[Architecture(name)] if name in SHIPPED else expand_home(name)


def read_card(path: Path) -> Card:
    if not path.is_file():
        raise InputError(path, "there is no such model file. The shipped models are positions, reference and pixels.")
    try:
        with safe_open(path, "numpy") as model:
            return Card.model_validate_json((model.metadata() or {})[CARD_KEY])
    except (SafetensorError, KeyError, ValidationError) as error:
        raise InputError(path, "this is not an activity model. `touchline train activity` writes those.") from error
