"""Joining pieces of track: the odds of every possible join, then the best set of joins over the whole stretch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from touchline.core.tracking.team.looks import Looks
from touchline.core.tracking.team.motion import Motion
from touchline.core.tracking.team.pieces import Pieces, ranges
from touchline.core.tracking.team.sightings import Sightings

_NEWCOMER = 11.0  # minus the log density, per square body size, of someone new turning up
_MID_PICTURE = 1.5  # log odds against appearing or vanishing away from the picture's edge
_HIDDEN = 1.0  # log odds a second against staying undetected in the picture
_EVIDENCE = 40.0  # log odds, for each second of clear detections, that someone is there
_LONGEST_HIDDEN = 4.0
_LOOKS_LAST = 3.0  # seconds after which a likeness counts half, since distance and light have changed
_ROUNDS = 40
_PAIRS_AT_ONCE = 200_000


class Joins(NamedTuple):
    earlier: np.ndarray
    later: np.ndarray
    odds: np.ndarray
    """The log odds that the two pieces are one person and not two."""

    @classmethod
    def concat(cls, parts: Sequence["Joins"]) -> "Joins":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Joins":
        return Joins(*(part[rows] for part in self))


class Choice(NamedTuple):
    joins: Joins
    margin: np.ndarray
    """By how much each join beats the best other reading: a swap of partners, or no join."""


class Linker:
    """Weighs joins between these pieces. Looks are taken from the `recent` seconds on either side of a join."""

    def __init__(self, seen: Sightings, pieces: Pieces, motion: Motion, looks: Looks, recent: float) -> None:
        self._seen, self._pieces, self._motion, self._looks = seen, pieces, motion, looks
        self._ends, self._starts = (motion.ends(seen, pieces, forwards) for forwards in (True, False))
        self._end_looks, self._start_looks = (
            looks.of(seen, pieces, np.exp(-np.abs(seen.time[pieces.rows] - seen.time[end][pieces.owner]) / recent))
            for end in (pieces.last, pieces.first)
        )

    def possible(self, longest_gap: float) -> Joins:
        """Every join over at most `longest_gap` seconds that is likelier than not, and the pieces that may be false."""
        seen, pieces = self._seen, self._pieces
        order = np.argsort(pieces.first)
        start_times, end_times = seen.time[pieces.first[order]], seen.time[pieces.last]
        soonest = np.searchsorted(start_times, end_times, "right")
        latest = np.searchsorted(start_times, end_times + longest_gap + seen.interval, "right")
        found = [self._false()]
        for batch in np.array_split(np.arange(len(pieces)), 1 + (latest - soonest).sum() // _PAIRS_AT_ONCE):
            which, entries = ranges(soonest[batch], latest[batch])
            joins = Joins(batch[which], order[entries], self.odds(batch[which], order[entries]))
            found.append(joins.take(joins.odds > 0))
        return Joins.concat(found)

    def _false(self) -> Joins:
        """A piece joined to itself is a false one. That saves the price of a newcomer, and forgoes its evidence."""
        seen, rows = self._seen, self._pieces.rows
        evidence = self._pieces.total(np.sqrt(seen.clarity[rows]) * seen.score[rows]) * seen.interval * _EVIDENCE
        first, last = self._pieces.first, self._pieces.last
        # Being there when a shot opens and until it closes needs no explaining.
        throughout = (seen.look[first] == seen.shot_bounds[0, first]) & (seen.look[last] == seen.shot_bounds[1, last])
        odds = (_NEWCOMER + 2 * _MID_PICTURE) * ~throughout - evidence
        return Joins(np.arange(len(odds)), np.arange(len(odds)), odds).take(odds > 0)

    def odds(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        """Minus infinity across a cut, and where nobody could run that fast."""
        seen, odds = self._seen, np.full(len(earlier), -np.inf)
        last, first = self._pieces.last[earlier], self._pieces.first[later]
        seconds = seen.time[first] - seen.time[last]
        offset = (seen.offset(last, first) - seen.offset(first, last)) / 2
        near = (seen.shot[last] == seen.shot[first]) & self._motion.reachable(offset, seconds)
        earlier, later, seconds = earlier[near], later[near], seconds[near]
        alike = self._looks.alike(self._end_looks.take(earlier), self._start_looks.take(later))
        odds[near] = (
            self._motion.fit(self._ends.take(earlier), self._starts.take(later), offset[near], seconds)
            + np.minimum(alike, alike / (1 + seconds / _LOOKS_LAST))
            + self._prior(last[near], first[near], seconds)
        )
        return odds

    def _prior(self, last: np.ndarray, first: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """What the gap itself says: its length, where it begins and ends, and any change of size across it."""
        seen = self._seen
        inside = 2.0 - seen.at_edge[last] - seen.at_edge[first]
        hidden = np.minimum((seen.look[first] - seen.look[last] - 1) * seen.interval, _LONGEST_HIDDEN)
        carried = seen.camera.carry_boxes(seen.box[last], seen.frame[last], seen.frame[first])
        growth = np.log(seen.body[first] / np.maximum(carried[:, 3], 1e-3))
        resized = 2 * np.log1p(growth**2 / (0.15 + 0.1 * (2 - inside) + 0.02 * seconds) ** 2 / 3)
        return _NEWCOMER + inside * (_MID_PICTURE - _HIDDEN * hidden / 2) - np.log1p(seconds / 0.3) - resized


def choose(joins: Joins, count: int) -> Choice:
    """The set of joins with the best total odds, among `count` pieces."""
    if not len(joins.odds):
        return Choice(joins, np.empty(0))
    # Each piece has a spare column of its own, to which it goes if it is best left unjoined.
    own, ceiling = np.arange(count), joins.odds.max() + 1
    costs = np.r_[ceiling - joins.odds, np.full(count, ceiling)]
    graph = coo_array((costs, (np.r_[joins.earlier, own], np.r_[joins.later, own + count])), shape=(count, 2 * count))
    successor = min_weight_full_bipartite_matching(graph.tocsr())[1]
    taken = successor[joins.earlier] == joins.later
    chosen, others = joins.take(taken), joins.take(~taken)

    # Taking another join undoes the chosen ones at both its ends, and leaves their loose ends free to meet.
    leaving, arriving = np.full(count, -1), np.full(count, -1)
    leaving[chosen.earlier] = arriving[chosen.later] = np.arange(len(chosen.odds))
    a, b = leaving[others.earlier], arriving[others.later]
    odds = np.append(chosen.odds, 0)
    table = coo_array((joins.odds, (joins.earlier, joins.later)), shape=(count, count)).tocsr()
    crossed = np.where((a >= 0) & (b >= 0), table[chosen.earlier[b], chosen.later[a]], 0) if len(a) else 0
    loss = odds[a] + odds[b] - others.odds - crossed

    margin = np.append(chosen.odds, 0)
    np.minimum.at(margin, np.r_[a, b], np.r_[loss, loss])
    return Choice(chosen, margin[:-1])


def chances(joins: Joins, count: int, softness: float) -> np.ndarray:
    """The probability of each join over all readings, by belief propagation on odds divided by `softness`."""
    weight = np.exp(np.minimum(joins.odds / softness, 25))
    free = np.ones(len(weight))
    for _ in range(_ROUNDS):
        offered = weight * free
        claim = weight / np.maximum(1 + np.bincount(joins.earlier, offered, count)[joins.earlier] - offered, 1)
        free = 1 / np.maximum(1 + np.bincount(joins.later, claim, count)[joins.later] - claim, 1)
    return claim * free / (1 + claim * free)
