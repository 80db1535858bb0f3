"""What the match page's panels share."""

from dataclasses import dataclass

import polars as pl

from touchline.core.domain.clip import Clip, Player, Run
from touchline.core.workspace.match import Spell
from touchline.core.workspace.roster import player_label
from touchline.dashboard.player import Cue, cue_player

PLAYER = "match"


@dataclass(frozen=True, eq=False)
class MatchView:
    clip: Clip
    run: Run
    start: int
    stop: int
    play: Spell
    players: dict[int, Player]
    frame: int
    track: int | None
    """The selected player, if they play in the chosen range."""

    def names(self, table: pl.DataFrame) -> dict[int, str]:
        return {track: player_label(track, self.players.get(track)) for track in table["track"].unique()}

    def seek(self, frame: int, track: int | None = None) -> None:
        cue_player(PLAYER, Cue(frame, self.track if track is None else track))

    def replay(self, frame: int, track: int) -> None:
        """Play from just before, so that the moment is seen coming."""
        cue_player(PLAYER, Cue(max(0, frame - round(self.clip.fps)), track, play=True))
