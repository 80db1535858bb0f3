"""What the readers of tracks return."""

from dataclasses import dataclass, field

from touchline.core.domain.clip import Period, Player
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.tracks import Tracks


@dataclass(frozen=True, eq=False)
class TrackFile:
    """Tracks, with whatever else their file says. Frames in `tracks` count from 0."""

    tracks: Tracks
    first_frame: int = 1
    """What the file calls the first frame."""
    labels_referees: bool = True
    roster: dict[int, Player] = field(default_factory=dict)
    fps: float | None = None
    pitch: Pitch | None = None
    periods: tuple[Period, ...] = ()
    team_names: tuple[str, str] | None = None
    notes: tuple[str, ...] = ()
