"""The stages that turn detections of people into identities, in order."""

from typing import NamedTuple

import numpy as np

from touchline.core.tracking.team import doubts
from touchline.core.tracking.team.area import belonging
from touchline.core.tracking.team.casting import Cast, cast
from touchline.core.tracking.team.chains import chain
from touchline.core.tracking.team.filling import adopt, extend
from touchline.core.tracking.team.huddles import exchange_mistaken, merge_twins
from touchline.core.tracking.team.kits import Kits
from touchline.core.tracking.team.layout import places
from touchline.core.tracking.team.linking import Joins, Linker, choose
from touchline.core.tracking.team.looks import Looks
from touchline.core.tracking.team.motion import Motion
from touchline.core.tracking.team.parts import Part
from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings
from touchline.core.tracking.team.splitting import find_meetings, split_changes, undo_swaps
from touchline.core.tracking.team.squad import recognise

# The longest gap in seconds, and the log odds by which a join must beat every other reading. What is left open is
# settled in a later round, when the pieces around it are longer and say more.
_SURE_ROUNDS = ((0.1, 4.0), (0.3, 3.0), (1.0, 3.0))
_HIDDEN_SECONDS, _AWAY_SECONDS = 3.0, 30.0
_RECENT_SECONDS = 4.0
_FLICKER_SECONDS = 0.15
_UNLIKELY = -1.5  # the belonging below which a piece is not worth joining to anything


class People(NamedTuple):
    tracks: Pieces
    cast: Cast
    close_calls: list[doubts.CloseCall]


def identify(seen: Sightings, parts: Part) -> People | None:
    """None if nobody is playing."""
    stages = _Stages(seen, parts)
    for stage in (stages.join_sure, stages.join_hidden, stages.split_and_merge, stages.join_returns, stages.split_kits):
        if len(stages.tracks):
            stage()
    return stages.finish() if len(stages.tracks) else None


class _Stages:
    def __init__(self, seen: Sightings, parts: Part) -> None:
        self._seen, self._parts = seen, parts
        self._close_calls: list[doubts.CloseCall] = []
        self.tracks = chain(seen)
        self._motion = Motion.learn(seen, self.tracks)

    def join_sure(self) -> None:
        for gap, margin in _SURE_ROUNDS:
            self._join(gap, margin)
        seconds = self.tracks.total(self._seen.score[self.tracks.rows]) * self._seen.interval
        self.tracks = self.tracks.keep(seconds > min(_FLICKER_SECONDS, seconds.max() / 2))

    def join_hidden(self) -> None:
        self._join(_HIDDEN_SECONDS, 2.0)
        self._join(_HIDDEN_SECONDS)

    def split_and_merge(self) -> None:
        if Part.SPLITTING in self._parts:
            seen, looks = self._seen, self._looks()
            self.tracks = undo_swaps(seen, self.tracks, find_meetings(seen, self.tracks, self._motion, looks))
            self.tracks = split_changes(seen, self.tracks, looks)
            self._join(_HIDDEN_SECONDS)
        self.tracks = merge_twins(self._seen, self.tracks)
        self.tracks = self.tracks.keep(self._belonging() > _UNLIKELY)

    def join_returns(self) -> None:
        if Part.LONG_JOINS in self._parts:
            self._join(_AWAY_SECONDS)

    def split_kits(self) -> None:
        if Part.SPLITTING in self._parts and Part.APPEARANCE in self._parts:
            self.tracks = self.tracks.cut(
                Kits(self._seen, self.tracks, self._belonging()).changes(self._seen, self.tracks)
            )

    def finish(self) -> People | None:
        seen, tracks, looks = self._seen, self.tracks, self._looks()
        where = places(seen, tracks.rows)
        parts = cast(seen, tracks, self._belonging(), where, limited=Part.TEAM_SIZES in self._parts)
        playing = parts.kind != ""
        if not playing.any():
            return None
        where, tracks, parts = where.take(playing[tracks.owner]), tracks.keep(playing), parts.take(playing)
        self.tracks = tracks
        if Part.TEAM_SIZES in self._parts:
            self._settle(*recognise(seen, tracks, parts, where.metres, self._motion, looks))
            by_first = np.argsort(tracks.first)
            parts = parts.take(by_first[np.searchsorted(tracks.first[by_first], self.tracks.first)])
        if Part.LOW_SCORES in self._parts:
            self.tracks = extend(seen, adopt(seen, self.tracks))
        if Part.SPLITTING in self._parts:
            self.tracks = exchange_mistaken(seen, self.tracks, looks)
        self._close_calls += doubts.of_encounters(seen, self.tracks, self._motion, looks)
        return People(self.tracks, parts, self._close_calls)

    def _join(self, longest_gap: float, margin: float | None = None) -> None:
        """With a margin, doubtful joins and seemingly false pieces are left for later. Without, all is settled."""
        linker = Linker(self._seen, self.tracks, self._motion, self._looks(), max(_RECENT_SECONDS, longest_gap))
        possible = linker.possible(longest_gap)
        joins, margins = choose(possible, len(self.tracks))
        if margin is None:
            self._settle(joins, possible)
        else:
            sure = joins.take(margins >= margin)
            self.tracks = self.tracks.join(sure.earlier, sure.later)

    def _settle(self, joins: Joins, possible: Joins) -> None:
        self._close_calls += doubts.of_joins(self._seen, self.tracks, possible, joins)
        real = np.isin(np.arange(len(self.tracks)), joins.earlier[joins.earlier == joins.later], invert=True)
        made, renumbered = joins.take(joins.earlier != joins.later), np.cumsum(real) - 1
        self.tracks = self.tracks.keep(real).join(renumbered[made.earlier], renumbered[made.later])

    def _looks(self) -> Looks:
        looks = Looks.learn(self._seen, self.tracks)
        return looks if Part.APPEARANCE in self._parts else looks.blind()

    def _belonging(self) -> np.ndarray:
        if Part.PLAYING_AREA in self._parts:
            return belonging(self._seen, self.tracks)
        return np.minimum(self.tracks.sizes * self._seen.interval, 3)
