"""A run read as a match: its periods, its smoothed movement, and the tables that a coach is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from math import ceil

import polars as pl

from touchline.core.domain.clip import Clip, LinkedView, Origin, Period, Player, Run, clock
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Kind, Role
from touchline.core.domain.tracks import Tracks
from touchline.core.pitch.movement import movement
from touchline.core.pitch.play import clipped, during
from touchline.core.pitch.roles import infer_formations
from touchline.core.pitch.statistics import ZONES, player_statistics
from touchline.core.workspace.footage import frame_times
from touchline.core.workspace.roster import player_label, roster
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks, predictions, revision

KMH = 3.6
_CLEAR_LEAD = 0.01
"""Of the pitch's length: how far one team's centre lies towards an end before that frame counts as evidence."""
_CLEAR_SHARE = 0.75
ROLE_NAMES = {role: role.name.capitalize() for role in Role}


@dataclass(frozen=True, eq=False)
class Spell:
    """The play between two frames of a run. Warm-up and breaks are left out."""

    clip: Clip
    periods: list[Period]
    moves: pl.DataFrame
    """Players' `movement`, with later periods turned to the direction of the first one here."""
    formations: dict[int, str]

    @property
    def seconds(self) -> float:
        return sum(period.stop - period.start for period in self.periods) / self.clip.fps

    @cached_property
    def statistics(self) -> pl.DataFrame:
        return player_statistics(self.moves, self.clip.sport, max(self.seconds, 1e-9))


def match_runs(workspace: Workspace, clip: Clip) -> list[Run]:
    """The runs that a match can be read from: predictions, then the ground truth or the provider's data."""
    return [*predictions(workspace, clip), *workspace.runs(clip.id, [Origin.TRUTH])]


def match_periods(workspace: Workspace, run: Run) -> list[Period]:
    """The periods that the user marked, or else the whole clip as one."""
    clip = workspace.clip(run.clip)
    return list(clip.periods) or [Period.seen_in(load_tracks(workspace, run), "Whole clip", 0, clip.frame_count)]


def set_periods(workspace: Workspace, clip: Clip, periods: Sequence[Period], run: Run | None = None) -> Clip:
    """The directions must agree with the tracks of `run`, by default the clip's first."""
    ordered = sorted(periods, key=lambda period: period.start)
    for period in ordered:
        if period.stop <= period.start:
            raise TouchlineError(f"{period.name} must end after it starts.")
        if period.start < 0 or period.stop > clip.frame_count:
            raise TouchlineError(f"{period.name} must lie within the clip, which ends at {clock(clip.seconds)}.")
    for earlier, later in pairwise(ordered):
        if later.start < earlier.stop:
            raise TouchlineError(f"{later.name} starts before {earlier.name} has ended.")
    run = run or next(iter(match_runs(workspace, clip)), None)
    if run and (problem := direction_problem(load_tracks(workspace, run), clip, ordered)):
        raise TouchlineError(problem)
    return workspace.update_clip(clip.id, periods=ordered)


def direction_problem(tracks: Tracks, clip: Clip, periods: Sequence[Period]) -> str | None:
    """Names a period for most of which the first team stands nearer the goal that it is said to attack."""
    team_x = [pl.col("x").filter(team=team).mean() for team in (0, 1)]
    for period in periods:
        each_second = tracks.between(period.start, period.stop).where(pl.col("frame") % ceil(clip.fps) == 0)
        leads = each_second.table.group_by("frame").agg(lead=team_x[0] - team_x[1])["lead"].drop_nulls().to_numpy()
        said, seen = ("right", "left") if period.first_team_attacks == "right" else ("left", "right")
        against = leads if said == "right" else -leads
        if len(leads) and (against > _CLEAR_LEAD * clip.pitch.length).mean() >= _CLEAR_SHARE:
            return (
                f"In {period.name}, {clip.teams[0].name} stand nearer the {said} goal than {clip.teams[1].name} do, "
                f"so they attack to the {seen}, not to the {said}."
            )
    return None


def link_views(workspace: Workspace, clip: Clip, other: LinkedView | None) -> None:
    """Link two views both ways, or with None part them."""
    with workspace.catalogue.transaction():
        for partner in workspace.clips():
            if partner.linked and partner.linked.clip == clip.id:
                workspace.update_clip(partner.id, linked=None)
        workspace.update_clip(clip.id, linked=other)
        if other:
            workspace.update_clip(other.clip, linked=LinkedView(clip=clip.id, offset=-other.offset))


def spell(workspace: Workspace, run: Run, start: int = 0, stop: int | None = None) -> Spell:
    clip = workspace.clip(run.clip)
    clip.known_fps()
    stop = min(clip.frame_count if stop is None else stop, run.stop or clip.frame_count)
    return _spell(workspace, run.id, revision(workspace, run), clip, max(start, run.start), stop)


def outfield(moves: pl.DataFrame, players: dict[int, Player]) -> pl.DataFrame:
    keepers = [track for track, player in players.items() if player.role is Role.GOALKEEPER]
    return moves.filter(
        pl.col("kind") == Kind.PLAYER.value, ~pl.col("track").is_in(keepers), pl.col("team").is_not_null()
    )


def player_table(workspace: Workspace, run: Run, start: int = 0, stop: int | None = None) -> pl.DataFrame:
    """A row for each player, with headings and units fit to show or save."""
    play, players = spell(workspace, run, start, stop), roster(workspace, run)
    tracks = play.statistics["track"]
    roles = [ROLE_NAMES[role] if (role := players.get(track, Player()).role) else "" for track in tracks]
    teams = {number: team.name for number, team in enumerate(play.clip.teams)}
    return play.statistics.select(
        pl.Series("Player", [player_label(track, players.get(track)) for track in tracks], pl.String),
        pl.col("team").replace_strict(teams, default="", return_dtype=pl.String).alias("Team"),
        pl.Series("Role", roles, pl.String),
        pl.col("distance").round(1).alias("Distance (m)"),
        (pl.col("top_speed").cast(pl.Float64) * KMH).round(1).alias("Top speed (km/h)"),
        pl.col("sprints").alias("Sprints"),
        pl.col(ZONES).cast(pl.Float64).round(1).name.suffix(" (s)"),
        (pl.col("seen").cast(pl.Float64) * 100).round().alias("Seen (%)"),
        pl.col("track").alias("ID"),
    )


@lru_cache(maxsize=3)
def _movement(workspace: Workspace, run_id: str, revision: str) -> pl.DataFrame:
    run = workspace.run(run_id)
    clip = workspace.clip(run.clip)
    moves = movement(load_tracks(workspace, run), clip.pitch, frame_times(workspace, clip))
    return moves.filter(pl.col("kind") != Kind.REFEREE.value)


@lru_cache(maxsize=6)
def _spell(workspace: Workspace, run_id: str, revision: str, clip: Clip, start: int, stop: int) -> Spell:
    run = workspace.run(run_id)
    periods = clipped(match_periods(workspace, run), start, stop)
    moves = _movement(workspace, run_id, revision)
    moves = during(moves, periods, periods[0].first_team_attacks if periods else None)
    formations = infer_formations(load_tracks(workspace, run), clip.pitch, clip.fps, periods) if periods else {}
    return Spell(clip, periods, moves, {team: formation.name for team, formation in formations.items()})
