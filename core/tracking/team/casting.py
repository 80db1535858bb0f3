"""Each track's part in the game: player of a team, goalkeeper or referee, within the numbers that the rules allow."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from touchline.core.domain.sport import Kind, Sport
from touchline.core.tracking.team.filling import fill
from touchline.core.tracking.team.kits import Kits
from touchline.core.tracking.team.layout import Places
from touchline.core.tracking.team.pieces import Pieces
from touchline.core.tracking.team.sightings import Sightings

NO_TEAM = -1
REFEREES = 3
_IN_KIT, _NEAR_KIT = 3.0, 4.5
_REFEREES_ON_THE_PITCH = {Sport.SOCCER: 1, Sport.BASKETBALL: 3, Sport.HANDBALL: 2}
_CENTRAL, _WIDE = 0.7, 0.85
_KEEPING = 0.45
_OFFICIAL = 2.2  # the belonging that someone in neither kit needs
_BEYOND_DOUBT = 3.5  # the belonging at which someone is kept although every place is taken
_MOMENT_SECONDS = 0.2


class _Place(NamedTuple):
    """A part in the game that `count` people can have at once."""

    kind: Kind
    team: int
    count: int


class Cast(NamedTuple):
    kind: np.ndarray
    """A `Kind`'s value for each track; empty for one that has no part."""
    team: np.ndarray

    def take(self, tracks: np.ndarray) -> "Cast":
        return Cast(self.kind[tracks], self.team[tracks])


def cast(seen: Sightings, tracks: Pieces, belonging: np.ndarray, where: Places, limited: bool) -> Cast:
    """`where` has a place for each of the tracks' rows. Unless `limited`, the numbers are not minded."""
    sport, clarity = seen.scene.pitch.sport, seen.clarity[tracks.rows]
    weight = tracks.total(clarity) * np.clip(belonging, 0.1, 4)
    kits = Kits(seen, tracks, weight)
    team, misfit = kits.distance.argmin(axis=1), kits.distance.min(axis=1)
    in_kit, wide = misfit < _IN_KIT, tracks.mean(where.wide)
    end, deepest = _ends(seen, tracks, where.metres[:, 0], in_kit & (belonging > _OFFICIAL))
    among_players = np.flatnonzero(~in_kit & (deepest < 0.3) & (wide < _WIDE))
    like_referee = kits.between(among_players[np.argsort(-(weight * misfit)[among_players])[:1]]).min(axis=1, initial=9)
    keeping = deepest - 0.2 * wide - np.maximum(wide - 0.7, 0) - 0.5 * (like_referee < _IN_KIT)
    left_team = _left_team(seen, tracks, where.metres[:, 0], np.where(in_kit, team, NO_TEAM))

    paths = fill(seen, tracks)
    moment = (paths.frame / seen.scene.fps / _MOMENT_SECONDS).astype(int)
    taken: dict[_Place, np.ndarray] = defaultdict(lambda: np.zeros(moment.max() + 1, int))
    result = Cast(np.full(len(tracks), "", object), np.full(len(tracks), NO_TEAM))
    # Those in kit choose first, the best fit first. The others follow, the most unlike the teams first.
    claim = belonging + np.log(weight) / 2 + np.where(in_kit, 100 - misfit, np.minimum(misfit, _NEAR_KIT))
    for track in np.argsort(-claim - 30 * np.maximum(keeping - _KEEPING, 0) * ~in_kit, kind="stable"):
        player = _Place(Kind.PLAYER, team[track], sport.team_size - sport.has_goalkeepers)
        keeper = _Place(Kind.GOALKEEPER, left_team ^ (end[track] > 0), 1)
        on_the_line = sport is Sport.SOCCER and wide[track] > _WIDE
        referee = _Place(Kind.REFEREE, NO_TEAM, 2 if on_the_line else _REFEREES_ON_THE_PITCH[sport])
        in_the_thick = wide[track] < _CENTRAL and deepest[track] < 0.5
        official = belonging[track] > _OFFICIAL - (in_the_thick or like_referee[track] < _NEAR_KIT) * 1.3
        eligible = {
            player: in_kit[track],
            keeper: sport.has_goalkeepers and keeping[track] > _KEEPING,
            referee: official and misfit[track] > 0.5 * _IN_KIT,
        }
        options = [place for place in eligible if eligible[place]]
        if misfit[track] < _NEAR_KIT and not on_the_line:
            options.append(player)
        if eligible[referee] and sport is Sport.SOCCER:
            options.append(referee._replace(count=2))
        present = np.unique(moment[slice(*np.searchsorted(paths.track, [track, track + 1]))])
        free = [place for place in options if (taken[place][present] >= place.count).mean() < 0.2]
        if not free and (not limited or (belonging[track] > _BEYOND_DOUBT and tracks.mean(clarity)[track] > 0.5)):
            free = [place for place in options if place != keeper]
        if free:
            result.kind[track], result.team[track] = free[0].kind.value, free[0].team
            taken[free[0]][present] += 1
    return result


def _ends(seen: Sightings, tracks: Pieces, along: np.ndarray, in_kit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each track's end, -1 or 1, and the share of its time that it spends there behind every other player."""
    look, playing = seen.look[tracks.rows], in_kit[tracks.owner]
    behind = []
    for side in (-1, 1):
        last_player = np.full(look.max() + 1, -np.inf)
        np.maximum.at(last_player, look[playing], side * along[playing])
        behind.append(tracks.mean(side * along >= last_player[look]))
    return np.where(behind[0] > behind[1], -1, 1), np.maximum(*behind)


def _left_team(seen: Sightings, tracks: Pieces, along: np.ndarray, team: np.ndarray) -> int:
    """Defenders stay between their opponents and their goal, so a team's centre lies towards its own end."""
    look = seen.look[tracks.rows]
    counts, sums = (
        np.array([np.bincount(look, values * (team[tracks.owner] == side)) for side in (0, 1)]) for values in (1, along)
    )
    return int((sums[0] * counts[1] - sums[1] * counts[0]).sum() > 0)
