"""Each track's part in the game: player of a team, goalkeeper or referee, within the numbers that the rules allow."""

from typing import NamedTuple

import numpy as np

from touchline.core.domain.sport import Kind
from touchline.core.tracking.team.kits import Kits
from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings

NO_TEAM = -1
REFEREES = 3
_IN_KIT, _NEAR_KIT = 2.1, 3.5
_OFFICIAL = 0.5  # the belonging that someone in neither kit needs
_BEYOND_DOUBT = 3.5  # the belonging at which someone is kept although every place is taken
_MOMENT_SECONDS = 0.2


class Cast(NamedTuple):
    kind: np.ndarray
    """A `Kind`'s value for each track; empty for one that has no part."""
    team: np.ndarray

    def take(self, tracks: np.ndarray) -> "Cast":
        return Cast(self.kind[tracks], self.team[tracks])


def cast(seen: Sightings, tracks: Pieces, belonging: np.ndarray, along: np.ndarray, limited: bool) -> Cast:
    """`along` is the place along the pitch of each of the tracks' rows. Unless `limited`, numbers are not minded."""
    sport, clarity = seen.scene.pitch.sport, seen.clarity[tracks.rows]
    weight = tracks.total(clarity) * np.clip(belonging, 0.1, 4)
    kits = Kits(tracks.mean(seen.appearance[tracks.rows], clarity), tracks.mean(seen.body[tracks.rows]), weight)
    team, misfit = kits.distance.argmin(axis=1), kits.distance.min(axis=1)
    in_kit = misfit < _IN_KIT
    end = _goal_kept(seen, tracks, along, in_kit, kits, weight) * sport.has_goalkeepers
    left_team = _left_team(seen, tracks, along, np.where(in_kit, team, NO_TEAM))

    moment = (seen.time[tracks.rows] / max(_MOMENT_SECONDS, seen.interval)).astype(int)
    taken = {part: np.zeros(moment.max() + 1, int) for part in ("0", "1", "-1 goal", "1 goal", "referee")}
    result = Cast(np.full(len(tracks), "", object), np.full(len(tracks), NO_TEAM))
    # Those in kit choose first, so that a place in a team is left to others only if it is really free.
    for track in np.lexsort((misfit * in_kit - belonging, ~in_kit)):
        present = np.unique(moment[tracks.bounds[track] : tracks.bounds[track + 1]])
        sure = belonging[track] > _BEYOND_DOUBT or not limited
        player = (Kind.PLAYER, team[track], str(team[track]), sport.team_size - sport.has_goalkeepers)
        referee = (Kind.REFEREE, NO_TEAM, "referee", REFEREES)
        if in_kit[track]:
            options = [player] + [referee] * bool(misfit[track] > 0.8 * _IN_KIT and belonging[track] > _OFFICIAL)
        elif end[track]:
            options = [(Kind.GOALKEEPER, left_team ^ (end[track] > 0), f"{end[track]} goal", 1)]
        else:
            options = [referee] * bool(belonging[track] > _OFFICIAL) + [player] * bool(misfit[track] < _NEAR_KIT)
        free = [option for option in options if (taken[option[2]][present] >= option[3]).mean() < 0.5]
        for kind, side, part, _ in (free or options * int(sure))[:1]:
            result.kind[track], result.team[track] = kind.value, side
            taken[part][present] += 1
    return result


def _goal_kept(
    seen: Sightings, tracks: Pieces, along: np.ndarray, in_kit: np.ndarray, kits: Kits, weight: np.ndarray
) -> np.ndarray:
    """-1 or 1 for a track that stays behind all the players at the left or right end, unless dressed as a referee."""
    look, playing = seen.look[tracks.rows], in_kit[tracks.owner]
    behind = []
    for side in (-1, 1):
        last_player = np.full(look.max() + 1, -np.inf)
        np.maximum.at(last_player, look[playing], side * along[playing])
        behind.append(tracks.mean(side * along > last_player[look]))
    deepest = np.maximum(*behind)
    among_players = np.flatnonzero(~in_kit & (deepest < 0.2))
    referee = among_players[np.argsort(-weight[among_players])[:1]]
    dressed_alike = (kits.between(referee) < _IN_KIT).any(axis=1)
    return np.where((deepest > 0.6) & ~dressed_alike, np.where(behind[0] > behind[1], -1, 1), 0)


def _left_team(seen: Sightings, tracks: Pieces, along: np.ndarray, team: np.ndarray) -> int:
    """Defenders stay between their opponents and their goal, so a team's centre lies towards its own end."""
    look = seen.look[tracks.rows]
    counts, sums = (
        np.array([np.bincount(look, values * (team[tracks.owner] == side)) for side in (0, 1)]) for values in (1, along)
    )
    return int((sums[0] * counts[1] - sums[1] * counts[0]).sum() > 0)
