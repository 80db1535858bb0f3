"""The moments at which the tracker was least sure, ranked for a person to review."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from touchline.core.tracking.base import Doubt
from touchline.core.tracking.team.linking import Choice
from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings
from touchline.core.tracking.team.splitting import Meetings

MET = "They cross here and may have swapped."
RETURNED = "Back after a time out of sight, and could be the other one."
LOST = "One ends where the other begins: they may be the same person."
_SOFTNESS = 3.0  # the odds count related evidence more than once
_LEAST_WEIGHT = 0.02
_SAME_MOMENT_SECONDS = 1.0


class CloseCall(NamedTuple):
    """Tracks are named by a detection of theirs, which still holds after later joins and cuts."""

    frame: int
    row: int
    other_row: int
    margin: float
    reason: str


def of_joins(seen: Sightings, pieces: Pieces, choice: Choice, made: np.ndarray) -> list[CloseCall]:
    """The joins that were `made` although another piece fitted nearly as well."""
    calls = []
    for index in np.flatnonzero(made & (choice.rival >= 0)):
        last, first = pieces.last[choice.joins.earlier[index]], pieces.first[choice.joins.later[index]]
        rival = choice.rival[index]
        rival_row = pieces.first[rival] if pieces.first[rival] > last else pieces.last[rival]
        reason = RETURNED if seen.time[first] - seen.time[last] > 1 or seen.shot[first] != seen.shot[last] else MET
        calls.append(CloseCall(seen.frame[first], first, rival_row, choice.margin[index], reason))
    return calls


def of_meetings(tracks: Pieces, meetings: Meetings) -> list[CloseCall]:
    named = (meetings.frame, tracks.first[meetings.track], tracks.first[meetings.other], meetings.margin)
    return [CloseCall(*call, MET) for call in zip(*named, strict=True)]


def rank(seen: Sightings, tracks: Pieces, ids: np.ndarray, calls: list[CloseCall]) -> tuple[Doubt, ...]:
    """One entry for each pair of tracks and moment, the most doubtful first. `ids` has each track's final ID."""
    track_of = np.full(len(seen), -1)
    track_of[tracks.rows] = ids[tracks.owner]
    doubts: list[Doubt] = []
    raised: dict[frozenset[int], list[int]] = {}
    for call in sorted(calls, key=lambda call: call.margin):
        track, other = int(track_of[call.row]), int(track_of[call.other_row])
        weight = float(expit(-call.margin / _SOFTNESS))
        if weight < _LEAST_WEIGHT:
            break
        frames = raised.setdefault(frozenset((track, other)), [])
        fresh = all(abs(call.frame - frame) > _SAME_MOMENT_SECONDS * seen.scene.fps for frame in frames)
        if fresh and track != other and min(track, other) >= 0:
            frames.append(call.frame)
            doubts.append(Doubt(seen.start + int(call.frame), track, other, weight, call.reason))
    return tuple(doubts)
