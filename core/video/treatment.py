"""What is done to footage before it is tracked: a simulated condition, then an enhancement."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from pydantic import BaseModel, Field, field_validator

from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.tracks import Tracks
from touchline.core.video import concealment, enhance, weather
from touchline.core.video.scenery import Shot
from touchline.core.video.source import Size, Video

CONDITIONS = {
    "fog": weather.fog,
    "rain": weather.rain,
    "snow": weather.snow,
    "sandstorm": weather.sandstorm,
    "smoke": weather.smoke,
    "splashing water": weather.splashing_water,
    "sun glare": weather.sun_glare,
    "low light": concealment.low_light,
    "archival": concealment.archival,
    "occlusion": concealment.occlusion,
    "camouflage": concealment.camouflage,
}
ENHANCEMENTS = {
    "CLAHE": enhance.clahe,
    "histogram equalisation": enhance.equalise,
    "gamma": enhance.gamma,
    "brightness and contrast": enhance.stretch,
    "white balance": enhance.white_balance,
}
CLEAR = "clear"
_VERSION = 1
"""Raised whenever an effect's look changes, so that nothing cached from the old look is used."""


def known_name(typed: str, names: Collection[str], kind: str) -> str:
    """The name as it is listed, however its capitals and hyphens were typed."""
    for name in names:
        if name.lower() == typed.lower().replace("-", " ").replace("_", " ").strip():
            return name
    raise TouchlineError(f"There is no {kind} called {typed}. Choose from: {', '.join(names)}.")


class Treatment(BaseModel, frozen=True, extra="forbid"):
    condition: str = CLEAR
    severity: float = Field(default=0, ge=0, le=1)
    seed: int = Field(default=0, ge=0)
    enhancement: str = ""

    @field_validator("condition")
    @classmethod
    def _known_condition(cls, name: str) -> str:
        return known_name(name, [CLEAR, *CONDITIONS], "condition")

    @field_validator("enhancement")
    @classmethod
    def _known_enhancement(cls, name: str) -> str:
        return name and known_name(name, ENHANCEMENTS, "enhancement")

    @property
    def degrades(self) -> bool:
        return self.condition != CLEAR and self.severity > 0

    @property
    def changes_picture(self) -> bool:
        return self.degrades or bool(self.enhancement)

    @property
    def label(self) -> str:
        """As in `Run.condition`: "fog 0.5 + CLAHE"."""
        condition = f"{self.condition} {self.severity:g}" if self.degrades else CLEAR
        return f"{condition} + {self.enhancement}" if self.enhancement else condition

    @property
    def key(self) -> str:
        return f"{self.label}, seed {self.seed if self.degrades else 0}, version {_VERSION}"

    def apply(self, frame: np.ndarray, index: int, fps: float, boxes: np.ndarray | None = None) -> np.ndarray:
        """`frame` is left as it is. `boxes` are the targets on it, which camouflage hides."""
        if self.degrades:
            targets = np.empty((0, 4)) if boxes is None else boxes[(boxes[:, 2:] > 0).all(axis=1)]
            shot = Shot(frame.shape[1], frame.shape[0], index, fps, self.severity, self.seed, targets)
            frame = CONDITIONS[self.condition](frame, shot)
        return ENHANCEMENTS[self.enhancement](frame) if self.enhancement else frame


@dataclass(frozen=True, eq=False)
class TreatedVideo(Video):
    """`frames` and `frame` give the treated pictures, made at the size asked for. `decoded` gives the file's own."""

    treatment: Treatment = field(default_factory=Treatment)
    labels: Tracks = field(default_factory=Tracks.empty)

    def frames(
        self, start: int = 0, stop: int | None = None, step: int = 1, size: Size | None = None
    ) -> Iterator[np.ndarray]:
        return map(self.treat, count(start, step), super().frames(start, stop, step, size))

    def treat(self, index: int, frame: np.ndarray) -> np.ndarray:
        scale = np.tile(np.divide(frame.shape[1::-1], (self.width, self.height)), 2)
        return self.treatment.apply(
            frame, index, float(self.fps), self.labels.between(index, index + 1).boxes() * scale
        )
