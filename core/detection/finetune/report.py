"""What can be chosen about fine-tuning, and its record."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from touchline.core.formats.atomic import atomic_path

REPORT_FILE = "report.json"


class TuneSettings(BaseModel, frozen=True, extra="forbid"):
    steps: int = Field(default=400, ge=1, le=100_000)
    batch: int | None = Field(default=None, ge=2, le=256)
    """Crops a step: by default 8 on a CPU and 32 on a GPU."""
    learning_rate: float = Field(default=0.001, gt=0, le=0.1)
    seed: int = Field(default=0, ge=0)


class Check(BaseModel, frozen=True):
    """Scores on the held-out frames after `step` steps, in percent."""

    step: int
    map50: float
    map50_95: float
    ball_map50: float | None = None


class Report(BaseModel):
    """Grows while training runs. The first check is of the base model, and the last of the result."""

    base: str
    settings: TuneSettings
    trained_on: list[str]
    checked_on: list[str]
    notes: list[str] = []
    losses: list[float] = []
    checks: list[Check] = []
    seconds: float = 0.0

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None

    def write(self, path: Path) -> None:
        with atomic_path(path) as partial:
            partial.write_text(self.model_dump_json())
