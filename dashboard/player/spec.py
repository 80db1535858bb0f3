"""What a page hands to the player, and what it gets back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl

from touchline.core.domain import palette
from touchline.core.domain.clip import Moment, Origin, Player, Run
from touchline.core.domain.tracks import Tracks

Box = tuple[float, float, float, float]
"""Left, top, width and height in source pixels."""
Edges = Literal["roles", "nearest"]


@dataclass(frozen=True, eq=False)
class Layer:
    """One set of tracks, drawn on the video and on the pitch. The viewer can switch each off."""

    source: Run | Tracks
    label: str = ""
    """By default "Ground truth", or the run's name."""
    colour: str = "team"
    """"team", "identity", "outcome", or one colour as #RRGGBB."""
    dashed: bool | None = None
    """By default ground truth is dashed (rings on the pitch) and all else solid."""
    outcomes: pl.DataFrame | None = None
    """Columns `frame`, `track` and `outcome` (a key of `palette.OUTCOMES`). A box with no row is "ignored"."""
    key: str = ""
    """Needed with in-memory `Tracks` or with `outcomes`: it must change whenever their content does."""
    roster: Mapping[int, Player] | None = None
    """Names, numbers and roles by track. A run's own are looked up."""
    visible: bool = True

    def __post_init__(self) -> None:
        if not self.key and (isinstance(self.source, Tracks) or self.outcomes is not None):
            raise ValueError("A layer of in-memory tracks or outcomes needs a key.")

    @property
    def run(self) -> Run | None:
        return self.source if isinstance(self.source, Run) else None

    @property
    def is_truth(self) -> bool:
        return self.run is not None and self.run.origin in (Origin.TRUTH, Origin.TARGET)


@dataclass(frozen=True)
class Cue:
    """Where the player goes, and what it does there."""

    frame: int = 0
    track: int | None = None
    """The player to select."""
    layer: int = 0
    """Which of the layers `track` belongs to."""
    other: int | None = None
    """A second track of that layer to highlight, as in a swap."""
    play: bool = False
    loop: tuple[int, int] | None = None
    """Frames from the first up to but excluding the second, repeated until the viewer leaves them."""
    zoom: bool = False
    """Zoom in on `track`, and follow it."""

    @classmethod
    def replay(cls, moment: Moment, fps: float, *, layer: int = 0, other: int | None = None) -> Self:
        """A moment as errors are shown: zoomed, and looping from 1.5 s before it to 1.5 s after."""
        reach = round(1.5 * fps)
        loop = max(0, moment.frame - reach), moment.frame + reach + 1
        return cls(moment.frame, moment.track, layer, other, play=True, loop=loop, zoom=moment.track is not None)


@dataclass(frozen=True, eq=False)
class Shape:
    """A drawing. One in metres shows on the pitch, and on the video too where the clip is calibrated."""

    points: np.ndarray
    """Rows of x, y. NaN breaks a line."""
    form: Literal["line", "polygon"] = "line"
    space: Literal["pitch", "image"] = "pitch"
    colour: str = palette.FORECAST
    width: float = 2.0
    """In screen pixels."""
    opacity: float = 1.0
    """A polygon is filled at this opacity."""
    dashed: bool = False
    frames: tuple[int, int] | None = None
    """Shown from the first frame up to but excluding the second; by default always."""
    travel: tuple[int, int] | None = None
    """A dot moves along the points, evenly by index: on the first at one frame, and on the last at the other."""
    group: str = ""
    """Shapes of one group share a switch in the legend."""
    track: int | None = None
    """Whose it is: it fades while another player is selected."""
    only: Literal["video", "pitch"] | None = None


@dataclass(frozen=True)
class Marker:
    """A point on the timeline, or with `stop` a span. A click seeks to `frame`."""

    frame: int
    label: str = ""
    colour: str = palette.ACCENT
    stop: int | None = None
    track: int | None = None
    """A track of the first layer, selected by the click."""


@dataclass(frozen=True, eq=False)
class Curve:
    """A chart under the video that shares its playhead. A click seeks."""

    title: str
    lines: Mapping[str, np.ndarray]
    """By name, a value for each frame from `start`; NaN leaves a gap. Long ones are thinned."""
    colours: Sequence[str] = palette.SERIES
    unit: str = ""
    limits: tuple[float, float] | None = None
    start: int = 0
    markers: Sequence[Marker] = ()
    """Spans are shaded and points are marked."""


@dataclass(frozen=True)
class Action:
    """A button in the player with a key. Pressing either reports `name` to Python."""

    name: str
    label: str
    key: str
    """One character, or "ctrl+" and one. The player's own keys are listed in docs/player.md."""
    needs: Literal[0, 1, 2] = 0
    """How many players must be selected."""
    enabled: bool = True


STEPS = (Action("previous", "Previous", "p"), Action("next", "Next", "n"))


@dataclass(frozen=True)
class PlayerState:
    """As of the viewer's last pause, seek, selection or action, or use of a button or a list on the page."""

    frame: int = 0
    playing: bool = False
    track: int | None = None
    layer: int = 0
    """Which of the layers `track` belongs to."""
    other: int | None = None
    """A second track of that layer, chosen with Shift and a click."""
    action: str | None = None
    """The name of the `Action` that caused this rerun. None again on the next."""

    @property
    def step(self) -> int:
        """How far `STEPS` ask to move through a list: -1, 1, or else 0."""
        return {"previous": -1, "next": 1}.get(self.action or "", 0)


@dataclass(frozen=True)
class Pin:
    """A labelled point on a still, in source pixels."""

    x: float
    y: float
    label: str = ""
    colour: str = palette.FORECAST


@dataclass(frozen=True)
class Pick:
    """What the user has just done on a still, in source pixels. Every field is None again on the next rerun."""

    point: tuple[float, float] | None = None
    moved: int | None = None
    """The index of the pin that was dragged to `point`; None where `point` is a new click."""
    box: Box | None = None
