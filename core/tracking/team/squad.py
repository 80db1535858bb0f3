"""A team has only so many people: give each track to one of them, across cuts and absences of any length."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from touchline.core.domain.sport import Kind
from touchline.core.tracking.team.casting import REFEREES, Cast
from touchline.core.tracking.team.linking import Choice, Joins
from touchline.core.tracking.team.looks import Looks
from touchline.core.tracking.team.motion import Motion
from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings

_ONE_TOO_MANY = 8.0  # log odds against a person more than the rules allow
_PASSED_OVER = 2.0  # log odds against a join within a shot, where motion has already had its say
_TOGETHER_SECONDS = 1.0
_ROAMING_METRES = np.array([8.0, 8.0])  # about a player's usual place in a soccer team
_IMPOSSIBLE = -1e6


def recognise(seen: Sightings, tracks: Pieces, parts: Cast, places: np.ndarray, motion: Motion, looks: Looks) -> Choice:
    """The joins that give each person one track. Tracks that appear together are given out together."""
    sport = seen.scene.pitch.sport
    sizes = {Kind.PLAYER: sport.team_size - sport.has_goalkeepers, Kind.GOALKEEPER: 1, Kind.REFEREE: REFEREES}
    squad = _Squad(seen, tracks, motion, looks, _stations(seen, tracks, places))
    found = []
    for kind, team in sorted(set(zip(parts.kind, parts.team.tolist(), strict=True))):
        members = np.flatnonzero((parts.kind == kind) & (parts.team == team))
        found += squad.give_out(members[np.argsort(tracks.first[members])], sizes[kind])
    earlier, later, odds, margin, rival = np.array(found).reshape(-1, 5).T
    return Choice(Joins(earlier.astype(int), later.astype(int), odds), margin, rival.astype(int))


class _Squad:
    def __init__(self, seen: Sightings, tracks: Pieces, motion: Motion, looks: Looks, stations: np.ndarray) -> None:
        self._seen, self._tracks, self._motion, self._looks = seen, tracks, motion, looks
        self._look = looks.of(seen, tracks)
        # What is known of a person so far is kept under their latest track.
        self._stations = stations
        self._seconds = tracks.total(seen.clarity[tracks.rows]) * seen.interval

    def give_out(self, members: np.ndarray, size: int) -> list[tuple[int, int, float, float, int]]:
        starts, ends = (self._seen.time[rows[members]] for rows in (self._tracks.first, self._tracks.last))
        latest, joins, first = np.empty(0, int), [], 0
        while first < len(members):
            stop = first + 1
            while stop < len(members) and starts[stop] <= min(starts[first] + _TOGETHER_SECONDS, *ends[first:stop]):
                stop += 1
            arrivals, first = members[first:stop], stop
            unseen = np.where(np.arange(len(arrivals)) < size - len(latest), 0, -_ONE_TOO_MANY)
            odds = np.hstack([self._odds(latest, arrivals), np.tile(unseen, (len(arrivals), 1))])
            chosen, known = linear_sum_assignment(odds, maximize=True)[1], latest.copy()
            own = odds[np.arange(len(arrivals)), chosen]
            for row, (track, column) in enumerate(zip(arrivals, chosen, strict=True)):
                if column >= len(known):
                    latest = np.append(latest, track)
                    continue
                loss = own[row] - odds[row]
                loss[chosen] += own - odds[:, column]
                loss[column] = np.inf
                rival = known[loss.argmin()] if loss.argmin() < len(known) else -1
                joins.append((known[column], track, own[row], loss.min(), rival))
                self._remember(known[column], track)
                latest[column] = track
        return joins

    def _odds(self, known: np.ndarray, arrivals: np.ndarray) -> np.ndarray:
        seen, (earlier, later) = self._seen, (grid.ravel() for grid in np.meshgrid(known, arrivals))
        last, first = self._tracks.last[earlier], self._tracks.first[later]
        seconds, one_shot = seen.time[first] - seen.time[last], seen.shot[last] == seen.shot[first]
        possible = (seconds > 0) & (
            ~one_shot | (seconds > 10) | self._motion.reachable(seen.offset(last, first), seconds)
        )
        roaming = _ROAMING_METRES * seen.scene.pitch.width / 68
        moved = (((self._stations[earlier] - self._stations[later]) / roaming) ** 2).sum(axis=1)
        odds = self._looks.alike(self._look.take(earlier), self._look.take(later)) + 1 - 2 * np.log1p(moved / 4)
        return np.where(possible, odds - _PASSED_OVER * one_shot, _IMPOSSIBLE).reshape(len(arrivals), len(known))

    def _remember(self, earlier: int, later: int) -> None:
        share = self._seconds[earlier] / (self._seconds[earlier] + self._seconds[later])
        for values in (self._look.mean, self._stations):
            values[later] += share * (values[earlier] - values[later])
        self._look.variance[later] = self._look.variance[[earlier, later]].min()
        self._seconds[later] += self._seconds[earlier]


def _stations(seen: Sightings, tracks: Pieces, places: np.ndarray) -> np.ndarray:
    """Each track's mean place relative to everyone in the picture, which survives a cut."""
    look = seen.look[tracks.rows]
    centre = np.column_stack([np.bincount(look, axis) for axis in places.T])[look] / np.bincount(look)[look, None]
    return tracks.mean(places - centre)
