"""A team has only so many people: give each track to one of them, across cuts and absences of any length."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from touchline.core.domain.sport import Kind
from touchline.core.tracking.team.casting import REFEREES, Cast
from touchline.core.tracking.team.linking import Joins
from touchline.core.tracking.team.looks import Looks
from touchline.core.tracking.team.motion import Motion
from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings

_ONE_TOO_MANY = 8.0  # log odds against a person more than the rules allow
_PASSED_OVER = 2.0  # log odds against a join within a shot, where motion has already had its say
_TOGETHER_SECONDS = 1.0
_ROAMING = 0.14  # pitch widths, about a player's usual place in the team
_CLOSER = 3.0
_IMPOSSIBLE = -1e6


def recognise(
    seen: Sightings, tracks: Pieces, parts: Cast, places: np.ndarray, motion: Motion, looks: Looks
) -> tuple[Joins, Joins]:
    """The joins that give each person one track, and all that were weighed."""
    sport = seen.scene.pitch.sport
    sizes = {Kind.PLAYER: sport.team_size - sport.has_goalkeepers, Kind.GOALKEEPER: 1, Kind.REFEREE: REFEREES}
    squad = _Squad(seen, tracks, motion, looks, places)
    for kind, team in sorted(set(zip(parts.kind, parts.team.tolist(), strict=True))):
        members = np.flatnonzero((parts.kind == kind) & (parts.team == team))
        squad.give_out(members[np.argsort(tracks.first[members])], sizes[kind])
    return Joins.concat(squad.made), Joins.concat(squad.weighed)


class _Squad:
    def __init__(self, seen: Sightings, tracks: Pieces, motion: Motion, looks: Looks, places: np.ndarray) -> None:
        self._seen, self._tracks, self._motion, self._looks = seen, tracks, motion, looks
        self._look = looks.of(seen, tracks)
        # A place relative to everyone in the picture survives a cut.
        look, time = seen.look[tracks.rows], seen.time[tracks.rows]
        places = (
            places
            - np.column_stack([np.bincount(look, axis) for axis in places.T])[look] / np.bincount(look)[look, None]
        )
        self._leaving, self._arriving = (
            tracks.mean(places, np.exp(-3 * np.abs(time - seen.time[end][tracks.owner])))
            for end in (tracks.last, tracks.first)
        )
        # What is known of a person so far is kept under their latest track.
        self._stations = tracks.mean(places)
        self._seconds = tracks.total(seen.clarity[tracks.rows]) * seen.interval
        self.made: list[Joins] = []
        self.weighed: list[Joins] = []

    def give_out(self, members: np.ndarray, size: int) -> None:
        """In order of time. Tracks that appear together are given out together."""
        starts, ends = (self._seen.time[rows[members]] for rows in (self._tracks.first, self._tracks.last))
        latest, first = np.empty(0, int), 0
        while first < len(members):
            stop = first + 1
            while stop < len(members) and starts[stop] <= min(starts[first] + _TOGETHER_SECONDS, *ends[first:stop]):
                stop += 1
            arrivals, first = members[first:stop], stop
            unseen = np.where(np.arange(len(arrivals)) < size - len(latest), 0, -_ONE_TOO_MANY)
            earlier, later = (grid.ravel() for grid in np.meshgrid(latest, arrivals))
            odds = self._odds(earlier, later).reshape(len(arrivals), len(latest))
            chosen = linear_sum_assignment(np.hstack([odds, np.tile(unseen, (len(arrivals), 1))]), maximize=True)[1]
            known = chosen < len(latest)
            made = Joins(latest[chosen[known]], arrivals[known], odds[known, chosen[known]])
            self.made.append(made)
            self.weighed.append(Joins(earlier, later, odds.ravel() - unseen[0]))
            self._remember(made.earlier, made.later)
            latest = np.r_[np.delete(latest, chosen[known]), arrivals]

    def _odds(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        seen = self._seen
        last, first = self._tracks.last[earlier], self._tracks.first[later]
        seconds, one_shot = seen.time[first] - seen.time[last], seen.shot[last] == seen.shot[first]
        possible = (seconds > 0) & (
            ~one_shot | (seconds > 10) | self._motion.reachable(seen.offset(last, first), seconds)
        )
        roaming = _ROAMING * seen.scene.pitch.width
        usual = ((self._stations[earlier] - self._stations[later]) ** 2).sum(axis=1) / roaming**2
        # Many a cut skips only a moment, and then everyone is much where they just were.
        recent = ((self._leaving[earlier] - self._arriving[later]) ** 2).sum(axis=1) / (roaming / _CLOSER) ** 2
        placed = np.log((1 + usual / 4) ** -3 + _CLOSER**2 * (1 + recent / 4) ** -3 / (1 + seconds**2))
        alike = self._looks.alike(self._look.take(earlier), self._look.take(later))
        odds = np.minimum(alike, alike / 2) + 1 + placed
        return np.where(possible, odds - _PASSED_OVER * one_shot, _IMPOSSIBLE)

    def _remember(self, earlier: np.ndarray, later: np.ndarray) -> None:
        share = self._seconds[earlier] / (self._seconds[earlier] + self._seconds[later])
        for values in (self._look.mean, self._stations):
            values[later] += share[:, None] * (values[earlier] - values[later])
        self._look.variance[later] = np.minimum(self._look.variance[earlier], self._look.variance[later])
        self._seconds[later] += self._seconds[earlier]
