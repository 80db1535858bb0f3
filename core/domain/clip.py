"""A clip, the runs on it, and a moment in one."""

import re
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

import polars as pl
from pydantic import BaseModel, Field, model_validator

from touchline.core.domain import palette
from touchline.core.domain.digest import digest
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Role, Sport, View
from touchline.core.domain.tracks import Tracks

TRUTH_NAME = "Ground truth"


def new_id() -> str:
    return uuid4().hex[:12]


def _now() -> datetime:
    return datetime.now(UTC)


class Period(BaseModel, frozen=True):
    """A stretch of play: frames `start` up to but excluding `stop`."""

    name: str
    start: int
    stop: int
    first_team_attacks: Literal["left", "right"] = "right"

    @classmethod
    def seen_in(cls, tracks: Tracks, name: str, start: int, stop: int) -> "Period":
        """With the direction read from the positions: a team stands nearer its own goal than its opponent does."""
        means = tracks.between(start, stop).table.group_by("team").agg(pl.col("x").mean()).drop_nulls()
        depth = dict(means.rows())
        leftwards = len(depth) == 2 and depth[0] > depth[1]
        return cls(name=name, start=start, stop=stop, first_team_attacks="left" if leftwards else "right")


class Team(BaseModel, frozen=True):
    name: str
    colour: str = Field(pattern=r"^#[0-9A-Fa-f]{6}$")


class Player(BaseModel, frozen=True):
    name: str = ""
    number: int | None = None
    role: Role | None = None


class LinkedView(BaseModel, frozen=True):
    """Another view of the same match, whose clock reads `offset` seconds more than this clip's."""

    clip: str
    offset: float = 0.0


class Clip(BaseModel, frozen=True):
    """What does not vary by row. `source` is a video or a folder of frames; tracking data has none."""

    id: str = Field(default_factory=new_id)
    name: str
    sequence: str = ""
    """The name that result files are paired by. Renaming the clip leaves it alone."""
    source: Path | None = None
    fingerprint: str = ""
    width: int = 0
    height: int = 0
    fps: float
    fps_assumed: bool = False
    """Nobody has said the frame rate, so `fps` serves only to play the clip."""
    frame_count: int
    pitch: Pitch = Pitch.standard(Sport.SOCCER)
    view: View = View.SIDE
    dataset: str = ""
    split: str = ""
    simulated: bool = False
    tags: tuple[str, ...] = ()
    periods: tuple[Period, ...] = ()
    teams: tuple[Team, Team] = (
        Team(name="Team A", colour=palette.TEAMS[0]),
        Team(name="Team B", colour=palette.TEAMS[1]),
    )
    linked: LinkedView | None = None
    added: datetime = Field(default_factory=_now)

    @property
    def sport(self) -> Sport:
        return self.pitch.sport

    @property
    def seconds(self) -> float:
        return self.frame_count / self.fps

    def known_fps(self) -> float:
        """The frame rate, for anything that gives speeds or times. Refuses an assumed one."""
        if self.fps_assumed:
            raise TouchlineError(
                f"{self.name} states no frame rate, and speeds depend on it. "
                "Give it under Edit in the Library, or add the clip again with --fps."
            )
        return self.fps

    @property
    def title(self) -> str:
        """The name to show: simulated data always says so."""
        return f"{self.name} (simulated)" if self.simulated else self.name


class Origin(StrEnum):
    TRUTH = "truth"
    TRACKED = "tracked"
    IMPORTED = "imported"
    TARGET = "target"
    """The labels of one target, which the multi-object pages leave alone."""
    FOLLOWED = "followed"


LABELS = (Origin.TRUTH, Origin.TARGET)


class Run(BaseModel, frozen=True):
    """The record of one immutable `Tracks` table on a clip. Ground truth and providers' data are runs too."""

    id: str = Field(default_factory=new_id)
    clip: str
    origin: Origin
    name: str
    """The tracker or imported set, as it is shown."""
    entry: str = ""
    """Runs that share it are compared across clips as one. By default it follows from what made the run."""
    start: int = 0
    stop: int | None = None
    """The frames that were run, where that was not the whole clip."""
    condition: str = ""
    """A simulated degradation of the video that it ran on, such as "fog 0.5"."""
    labels_referees: bool = True
    """False for ground truth that leaves the referees out, as TeamTrack's does."""
    corner_pitch: Pitch | None = None
    """Where its file measured positions from a corner, the pitch that they were centred on."""
    roster: dict[int, Player] = {}
    """By track, as the source gave it. The user's own names are kept apart from the run."""
    settings: dict[str, Any] = {}
    provenance: dict[str, str] = {}
    """Inputs, model hash and package versions."""
    notes: tuple[str, ...] = ()
    created: datetime = Field(default_factory=_now)

    @property
    def imported(self) -> bool:
        """Whether another program's results, and not made here. A followed run read from a file counts its rows."""
        return self.origin is Origin.IMPORTED or (self.origin is Origin.FOLLOWED and "rows" in self.settings)

    def covers(self, clip: Clip) -> bool:
        """Whether it ran on the whole clip."""
        return self.start == 0 and (self.stop or clip.frame_count) >= clip.frame_count

    @model_validator(mode="before")
    @classmethod
    def _with_entry(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or fields.get("entry"):
            return fields
        settings, weights = fields.get("settings", {}), fields.get("provenance", {}).get("model")
        if fields.get("origin") == Origin.TRACKED and weights:
            return fields | {"entry": digest(settings.get("tracker"), weights, settings.get("detection"))}
        return fields | {"entry": digest(str(fields.get("origin")), fields.get("name"))}


class Moment(BaseModel, frozen=True):
    """What a number leads to. Its fields are also a page's query parameters."""

    clip: str
    run: str | None = None
    frame: int = 0
    track: int | None = None

    def query(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.model_dump(exclude_none=True).items()}


def clock(seconds: float) -> str:
    """A time in a clip as people read it: 1:05.2."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def parse_clock(text: str) -> float:
    """Seconds from 65.2, 1:05.2 or 0:01:05,2."""
    if not re.fullmatch(r"([0-9]{1,4}:){0,2}[0-9]{1,6}([.,][0-9]*)?", text.strip()):
        raise TouchlineError(f"{text!r} is not a time. Write minutes and seconds, such as 47:30.")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.replace(",", ".").split(":"))))
