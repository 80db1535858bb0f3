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
_OFFICIAL = 2.2  # the belonging that someone in neither kit needs, at the edge of play
_BEYOND_DOUBT = 3.5  # the belonging at which someone is kept although every place is taken
_FEWEST_IN_KIT = 3  # in the picture, on average
_MOMENT_SECONDS = 0.2


class _Place(NamedTuple):
    """A part in the game that `size` people can have at once."""

    kind: Kind
    team: int
    size: int


class Cast(NamedTuple):
    kind: np.ndarray
    """A `Kind`'s value for each track; empty for one that has no part."""
    team: np.ndarray

    def take(self, tracks: np.ndarray) -> "Cast":
        return Cast(self.kind[tracks], self.team[tracks])


class _Signs(NamedTuple):
    """What points to each track's part."""

    belonging: np.ndarray
    clear_seconds: np.ndarray
    team: np.ndarray
    """The one with the nearer kit."""
    misfit: np.ndarray
    """The distance from that kit."""
    wide: np.ndarray
    keeping: np.ndarray
    """Up to 1, for staying behind everyone else in the middle of one end."""
    goal: np.ndarray
    """The team that defends that end."""
    like_referee: np.ndarray


def cast(seen: Sightings, tracks: Pieces, belonging: np.ndarray, where: Places, limited: bool) -> Cast:
    """`where` has a place for each of the tracks' rows. Unless `limited`, the numbers are not minded."""
    signs, sport = _read_signs(seen, tracks, belonging, where), seen.scene.pitch.sport
    # With the wrong sport, or in a warm-up, there are more people than places. Those who are plainly there stay.
    plain = (belonging > _BEYOND_DOUBT) & (signs.clear_seconds > np.maximum(1, tracks.sizes * seen.interval / 2))
    # Those in kit choose first, the best fit first; then the likeliest goalkeepers; then those most unlike the teams.
    claim = np.select(
        [signs.misfit < _IN_KIT, signs.keeping > _KEEPING],
        [200 + belonging - signs.misfit, 100 + 10 * signs.keeping + 2 * np.minimum(belonging, 2)],
        belonging + np.minimum(signs.misfit, _NEAR_KIT),
    )
    in_kit = (signs.misfit < _IN_KIT) & (belonging > _OFFICIAL)
    if tracks.sizes[in_kit].sum() < _FEWEST_IN_KIT * len(np.unique(seen.look[tracks.rows])):
        # So few say little of what kits or play look like, so whoever may be playing joins the nearer team.
        kept = belonging > -1
        return Cast(np.where(kept, Kind.PLAYER.value, "").astype(object), np.where(kept, signs.team, NO_TEAM))
    paths = fill(seen, tracks)
    moment = (paths.frame / seen.scene.fps / _MOMENT_SECONDS).astype(int)
    taken: dict[_Place, np.ndarray] = defaultdict(lambda: np.zeros(moment.max() + 1, int))
    result = Cast(np.full(len(tracks), "", object), np.full(len(tracks), NO_TEAM))
    for track in np.argsort(-claim - np.log(signs.clear_seconds) / 2, kind="stable"):
        options = _options(_Signs(*(sign[track] for sign in signs)), sport)
        present = np.unique(moment[slice(*np.searchsorted(paths.track, [track, track + 1]))])
        free = [place for place in options if (taken[place][present] >= place.size).mean() < 0.2]
        if not free and (plain[track] or not limited):
            free = [place for place in options if place.kind is not Kind.GOALKEEPER]
        if free:
            result.kind[track], result.team[track] = free[0].kind.value, free[0].team
            taken[free[0]][present] += 1
    return result


def _options(signs: _Signs, sport: Sport) -> list[_Place]:
    """The places that one track could take, the likeliest first."""
    player = _Place(Kind.PLAYER, int(signs.team), sport.team_size - sport.has_goalkeepers)
    keeper = _Place(Kind.GOALKEEPER, int(signs.goal), 1)
    referee = _Place(Kind.REFEREE, NO_TEAM, _REFEREES_ON_THE_PITCH[sport])
    assistant = _Place(Kind.REFEREE, NO_TEAM, REFEREES - referee.size)
    on_the_line = sport is Sport.SOCCER and signs.wide > _WIDE
    in_the_thick = signs.wide < _CENTRAL and signs.keeping < _KEEPING
    official = signs.belonging > _OFFICIAL - 1.3 * (in_the_thick or signs.like_referee)
    official &= signs.misfit > _IN_KIT * (0.8 if sport is Sport.SOCCER else 0.5)  # indoors, both often wear black
    in_goal = signs.keeping > _KEEPING and signs.belonging > 2 * signs.wide - 1.5
    options = [
        (player, signs.misfit < _IN_KIT and signs.belonging > (_OFFICIAL if signs.wide > 1 else -0.5)),
        (keeper, sport.has_goalkeepers and in_goal and signs.misfit > _IN_KIT),
        (referee, official and not on_the_line),
        (player, signs.misfit < _NEAR_KIT and signs.belonging > 0.5 and signs.wide < _WIDE),
        (assistant, official and sport is Sport.SOCCER),
    ]
    return [place for place, open_to in options if open_to]


def _read_signs(seen: Sightings, tracks: Pieces, belonging: np.ndarray, where: Places) -> _Signs:
    clear_seconds = tracks.total(seen.clarity[tracks.rows]) * seen.interval
    kits = Kits(seen, tracks, belonging)
    team, misfit = kits.distance.argmin(axis=1), kits.distance.min(axis=1)
    playing, wide, along = (misfit < _IN_KIT) & (belonging > _OFFICIAL), tracks.mean(where.wide), where.metres[:, 0]
    end, deepest = _ends(seen, tracks, along, playing)
    officials = np.flatnonzero((misfit > _IN_KIT) & (deepest < 0.3) & (belonging > _OFFICIAL))
    referee = officials[np.argsort(-(clear_seconds / (1 + wide))[officials])[:1]]
    from_referee = kits.between(referee).min(axis=1, initial=np.inf)
    keeping = deepest - 0.3 * wide - 0.5 * np.maximum(wide - 0.7, 0) - 0.5 * (from_referee < _IN_KIT)
    goal = _left_team(seen, tracks, along, np.where(playing, team, NO_TEAM)) ^ (end > 0)
    return _Signs(belonging, clear_seconds, team, misfit, wide, keeping, goal, from_referee < _NEAR_KIT)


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
