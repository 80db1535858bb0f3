"""The moments at which the tracker was least sure, ranked for a person to review."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from touchline.core.tracking.base import Doubt
from touchline.core.tracking.team.huddles import murky_moments
from touchline.core.tracking.team.linking import Joins, chances
from touchline.core.tracking.team.looks import Looks
from touchline.core.tracking.team.motion import Motion
from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings
from touchline.core.tracking.team.splitting import find_meetings

CROSSED = "They cross here and may have swapped."
HUDDLED = "One hides the other here, so their boxes may be mixed up."
RETURNED = "Back after a time out of sight, and could be the other one."
_SOFTNESS = 2.5  # the odds count related evidence more than once
_MURK_RATE = 35.0  # mix-ups for each second of full murk
_WORTH_SECONDS = 2.0  # a shorter piece of track matters less
_SECONDS_AN_ENTRY = 4.0  # nobody reviews a longer queue
_LEAST_WEIGHT = 0.002
_SAME_MOMENT_SECONDS, _SAME_EPISODE_SECONDS = 0.5, 3.0


class CloseCall(NamedTuple):
    """Tracks are named by a detection of theirs, which still holds after later joins and cuts."""

    frame: int
    row: int
    other_row: int
    chance: float
    """That the tracker is wrong here."""
    reason: str


def of_joins(seen: Sightings, pieces: Pieces, possible: Joins, made: Joins) -> list[CloseCall]:
    """Wherever a piece begins, the other pieces that it might have continued."""
    chance = chances(possible, len(pieces), _SOFTNESS)
    successor = np.full(len(pieces), -1)
    successor[made.earlier] = made.later
    other = (successor[possible.earlier] != possible.later) & (possible.earlier != possible.later)
    calls = []
    for index in np.flatnonzero(other & (chance > _LEAST_WEIGHT)):
        last, first = pieces.last[possible.earlier[index]], pieces.first[possible.later[index]]
        reason = RETURNED if seen.time[first] - seen.time[last] > 1 or seen.shot[first] != seen.shot[last] else CROSSED
        at_stake = min(1, pieces.sizes[possible.later[index]] * seen.interval / _WORTH_SECONDS)
        calls.append(CloseCall(seen.frame[first], first, last, chance[index] * at_stake, reason))
    return calls


def of_encounters(seen: Sightings, tracks: Pieces, motion: Motion, looks: Looks) -> list[CloseCall]:
    """The finished tracks' meetings that could be read either way, and their murky huddles."""
    track, other, frame, margin = find_meetings(seen, tracks, motion, looks)
    met = zip(frame, tracks.first[track], tracks.first[other], expit(-margin / _SOFTNESS), strict=True)
    track, other, frame, murk = murky_moments(seen, tracks, looks)
    huddled = zip(frame, tracks.first[track], tracks.first[other], murk / (murk + 1 / _MURK_RATE), strict=True)
    return [CloseCall(*call, CROSSED) for call in met] + [CloseCall(*call, HUDDLED) for call in huddled]


def rank(seen: Sightings, tracks: Pieces, ids: np.ndarray, calls: list[CloseCall]) -> tuple[Doubt, ...]:
    """One entry for each pair of tracks and moment, the most doubtful first. `ids` has each track's final ID."""
    track_of = np.full(len(seen), -1)
    track_of[tracks.rows] = ids[tracks.owner]
    doubts: list[Doubt] = []
    raised: dict[frozenset[int], list[int]] = {}
    for call in sorted((call for call in calls if call.chance > _LEAST_WEIGHT), key=lambda call: -call.chance):
        track, other = int(track_of[call.row]), int(track_of[call.other_row])
        frames = raised.setdefault(frozenset((track, other)), [])
        apart = [abs(call.frame - frame) / seen.scene.fps for frame in frames]
        if track != other and min(track, other) >= 0 and min(apart, default=np.inf) > _SAME_MOMENT_SECONDS:
            frames.append(call.frame)
            # Whoever has just watched these two has seen some of this moment too.
            weight = float(call.chance / (1 + sum(seconds < _SAME_EPISODE_SECONDS for seconds in apart)))
            doubts.append(Doubt(seen.start + int(call.frame), track, other, weight, call.reason))
    return tuple(sorted(doubts, key=lambda doubt: -doubt.weight)[: 20 + int(seen.time[-1] / _SECONDS_AN_ENTRY)])
