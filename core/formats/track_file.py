"""What the readers of tracks return."""

from dataclasses import dataclass, field, replace

import polars as pl

from touchline.core.domain.clip import Period, Player
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks

_RUN_OFF_METRES = 3
_SHARE_ON_THE_PITCH = 0.97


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
    layout_fps: float | None = None
    """The usual rate of a format that states none."""
    from_corner: bool = False
    """The file names no pitch and measures from a corner, so `tracks` are centred on `pitch` by our choice."""

    def on(self, pitch: Pitch) -> "TrackFile":
        """The same file on another pitch."""
        tracks = recentred(self.tracks, self.pitch, pitch) if self.from_corner and self.pitch else self.tracks
        return replace(self, tracks=tracks, pitch=pitch)


def recentred(tracks: Tracks, old: Pitch, new: Pitch) -> Tracks:
    """Positions that keep their distance from the corner when the pitch changes its size."""
    if (old.length, old.width) == (new.length, new.width):
        return tracks
    return tracks.with_columns(pl.col("x") + (old.length - new.length) / 2, pl.col("y") + (old.width - new.width) / 2)


def likely_pitch(tracks: Tracks, centred_on: Pitch, players: int) -> Pitch:
    """A court if there are as many players as play on it and they stay on it. Else soccer, which comes in all sizes."""
    court = Pitch.standard(Sport.with_players(players))
    points = recentred(tracks.people(), centred_on, court).table.select("x", "y").drop_nulls().to_numpy()
    if len(points) and court.contains(points, _RUN_OFF_METRES).mean() >= _SHARE_ON_THE_PITCH:
        return court
    return Pitch.standard(Sport.SOCCER)
