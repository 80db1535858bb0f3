"""Who each track is: the user's word first, then the data's, then the role that their average position suggests.

The user's names belong to the clip and are anchored to a frame and a place, so they show on every run of it.
"""

from functools import lru_cache

import numpy as np
from pydantic import BaseModel

from touchline.core.domain.boxes import centres
from touchline.core.domain.clip import Clip, Player, Run
from touchline.core.domain.errors import NotFoundError
from touchline.core.domain.sport import Role
from touchline.core.domain.tracks import Tracks
from touchline.core.pitch.roles import infer_roles
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import anchored_tracks, load_tracks, revision

NAMES = "names"
_SIGHTINGS = 16


class _Sighting(BaseModel):
    frame: int
    place: tuple[float, float]
    reach: float
    """How far from `place` the same person may be in another run: pixels where there are boxes, else metres."""


class _Name(BaseModel):
    player: Player
    sightings: list[_Sighting]
    """The first that finds someone says who bears the name: where it was given, then ever further from there."""


class _Names(BaseModel):
    items: list[_Name] = []


def roster(workspace: Workspace, run: Run) -> dict[int, Player]:
    """By track. Tracks of which nothing is known are left out."""
    clip = workspace.clip(run.clip)
    inferred = _inferred_roles(workspace, run.id, revision(workspace, run), clip)
    players = {track: Player(role=role) for track, role in inferred.items()}
    tracks = anchored_tracks(workspace, run)
    named = [(_bearer(name, tracks), name.player) for name in workspace.documents.get(clip.id, NAMES, _Names).items]
    for track, player in run.roster.items():
        players[track] = player.model_copy(update={"role": player.role or inferred.get(track)})
    for bearer, player in named:
        if bearer is not None:
            known = players.get(bearer, Player())
            players[bearer] = player.model_copy(update={"role": player.role or known.role})
    return players


def name_player(workspace: Workspace, run: Run, track: int, player: Player, frame: int = 0) -> None:
    """Keep a name, number and role for whoever the track is at `frame`, or at the nearest on which it is seen.

    Without a role, the data's or the inferred one stays.
    """
    tracks = anchored_tracks(workspace, run)
    own = Tracks(tracks.table.filter(track=track))
    if not len(own):
        raise NotFoundError(f"This run has no track {track}.")
    by_distance = np.argsort(np.abs(own.table["frame"].to_numpy() - frame), kind="stable")
    # The others serve a run that missed the person on that frame.
    chosen = Tracks(own.table[by_distance[np.unique(np.geomspace(1, len(own), _SIGHTINGS).astype(int) - 1)]])
    places, reaches = _places(chosen)
    seen = zip(chosen.table["frame"], places.tolist(), reaches.tolist(), strict=True)
    name = _Name(
        player=player, sightings=[_Sighting(frame=f, place=p, reach=r) for f, p, r in seen if np.isfinite(p).all()]
    )

    def renamed(kept: _Names) -> _Names:
        return _Names(items=[*(other for other in kept.items if _bearer(other, tracks) != track), name])

    workspace.documents.update(run.clip, NAMES, _Names, renamed)


def player_label(track: int, player: Player | None) -> str:
    """As a coach would say it: "9 Kane", "No. 9", or failing both the track's ID."""
    if player is None or (not player.name and player.number is None):
        return f"ID {track}"
    if not player.name:
        return f"No. {player.number}"
    return player.name if player.number is None else f"{player.number} {player.name}"


@lru_cache(maxsize=16)
def _inferred_roles(workspace: Workspace, run_id: str, revision: str, clip: Clip) -> dict[int, Role]:
    tracks = load_tracks(workspace, workspace.run(run_id))
    return infer_roles(tracks, clip.pitch, clip.fps, clip.periods) if tracks.has_positions else {}


def _places(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    if tracks.has_boxes:
        return centres(tracks.boxes()), tracks.boxes()[:, 2:].max(axis=1) / 2
    return tracks.table.select("x", "y").to_numpy(), np.ones(len(tracks))


def _bearer(name: _Name, tracks: Tracks) -> int | None:
    for sighting in name.sightings:
        there = tracks.between(sighting.frame, sighting.frame + 1).people()
        distances = np.nan_to_num(np.linalg.norm(_places(there)[0] - sighting.place, axis=1), nan=np.inf)
        if len(there) and distances.min() <= sighting.reach:
            return there.table["track"][int(distances.argmin())]
    return None
