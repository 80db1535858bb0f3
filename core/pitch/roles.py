"""Roles and formations from where players stand on average."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

from touchline.core.domain.clip import Period
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Role, Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.pitch.play import during

FORMATIONS = ("4-4-2", "4-3-3", "4-2-3-1", "4-1-4-1", "4-5-1", "3-5-2", "3-4-3", "5-3-2", "5-4-1")
_BLOCK_SECONDS = 300
"""Short enough that a substitute and the player replaced seldom share a block."""
_FEWEST_FOR_ELEVENS, _FEWEST_TO_NAME = 10, 8


@dataclass(frozen=True)
class Formation:
    name: str
    """Such as 4-4-2. Empty where too few players were seen."""
    roles: dict[int, Role]


def infer_formations(tracks: Tracks, pitch: Pitch, fps: float, periods: Sequence[Period] = ()) -> dict[int, Formation]:
    """By team, over the periods; without any, over all of `tracks` with the direction read from them."""
    periods = periods or [Period.seen_in(tracks, "", 0, tracks.frame_count)]
    sampled = tracks.table.filter(pl.col("frame") % max(1, sum(p.stop - p.start for p in periods) // 5000) == 0)
    rows = during(sampled.select("frame", "track", "team", "kind", "x", "y").drop_nulls(), periods, "right")
    rows = rows.filter(
        pl.col("kind").is_in([Kind.PLAYER.value, Kind.GOALKEEPER.value]), pl.col("x").abs() < pitch.length
    )
    forwards = 1 - 2 * pl.col("team")
    rows = rows.with_columns(pl.col("x", "y") * forwards, block=pl.col("frame") // round(_BLOCK_SECONDS * fps))
    # The fuller team tells: a camera that shows eight players of an eleven must not make them a small side.
    elevens = (
        pitch.sport is Sport.SOCCER and max(_at_once(rows.filter(team=team)) for team in (0, 1)) >= _FEWEST_FOR_ELEVENS
    )
    return {team: _formation(rows.filter(team=team), pitch, elevens) for team in (0, 1)}


def infer_roles(tracks: Tracks, pitch: Pitch, fps: float, periods: Sequence[Period] = ()) -> dict[int, Role]:
    formations = infer_formations(tracks, pitch, fps, periods)
    return formations[0].roles | formations[1].roles


def _at_once(rows: pl.DataFrame) -> int:
    """How many are on the pitch together, on a good frame."""
    return int(np.percentile(rows["frame"].unique_counts(), 75)) if len(rows) else 0


def _formation(rows: pl.DataFrame, pitch: Pitch, elevens: bool) -> Formation:
    """`rows` are one team's, attacking towards +x."""
    keepers = _keepers(rows, pitch)
    outfield = rows.filter(~pl.col("track").is_in(keepers))
    # Offsets from the team's centre, so that a player seen only in attack does not pass for a forward.
    offsets = outfield.with_columns(pl.col("x", "y") - pl.col("x", "y").mean().over("frame"))
    averages = offsets.group_by("block", "track").agg(pl.col("x", "y").mean(), seen=pl.len()).sort("track")
    regulars = min(_at_once(outfield), pitch.sport.team_size - pitch.sport.has_goalkeepers)
    blocks = [block.sort("seen", descending=True, maintain_order=True) for block in averages.partition_by("block")]
    misfits: dict[str, float] = defaultdict(float)
    votes: dict[str, dict[int, Counter[Role]]] = defaultdict(lambda: defaultdict(Counter))
    for block in blocks if regulars >= 3 else []:
        for name, misfit, roles in _fits(block.select("x", "y").to_numpy(), regulars, elevens):
            misfits[name] += misfit * int(block["seen"].sum())
            for track, seen, role in zip(block["track"], block["seen"], roles, strict=True):
                votes[name][track][role] += seen
    best = min(misfits, key=misfits.__getitem__, default="")
    chosen = {track: counts.most_common(1)[0][0] for track, counts in votes[best].items()}
    return Formation(
        "" if elevens and regulars < _FEWEST_TO_NAME else best, chosen | dict.fromkeys(keepers, Role.GOALKEEPER)
    )


def _keepers(rows: pl.DataFrame, pitch: Pitch) -> list[int]:
    """Those that the data calls goalkeepers, or else whoever is nearly always last and stays by the goal."""
    named = rows.filter(kind=Kind.GOALKEEPER.value)["track"].unique().to_list()
    if named or not pitch.sport.has_goalkeepers:
        return named
    last = (pl.col("x") == pl.col("x").min().over("frame")).alias("last")
    players = rows.with_columns(last).group_by("track").agg(pl.col("last", "x").mean(), pl.col("y").abs().mean())
    by_goal = (pl.col("x") < -0.15 * pitch.length) & (pl.col("y") < 0.2 * pitch.width)
    return players.filter(pl.col("last") > 0.8, by_goal)["track"].to_list()


def _fits(points: np.ndarray, regulars: int, elevens: bool) -> Iterator[tuple[str, float, list[Role]]]:
    """Each candidate's misfit to the first `regulars` points, and every point's role. Others take the nearest."""
    points = (points - points[:regulars].mean(axis=0)) / np.maximum(points[:regulars].std(axis=0), 1e-6)
    for name in FORMATIONS if elevens else _small_formations(regulars):
        places, roles = _template([int(count) for count in name.split("-")])
        # Lines are a matter of depth; how wide they stand varies from team to team.
        costs = ((points[:, None] - places) ** 2 @ (1.0, 0.35)).astype(float)
        players, taken = linear_sum_assignment(costs[:regulars])
        nearest = costs.argmin(axis=1)
        nearest[players] = taken
        yield name, float(costs[players, taken].mean()), [roles[place] for place in nearest]


def _small_formations(players: int) -> list[str]:
    """Every way to stand in two or three lines."""
    cuts = [cut for lines in (2, 3) for cut in combinations(range(1, players), lines - 1)]
    return ["-".join(map(str, np.diff([0, *cut, players]))) for cut in cuts]


def _template(lines: list[int]) -> tuple[np.ndarray, list[Role]]:
    """Standardised places for a formation. The wide players of a back five stand higher than its centre."""
    places, roles = [], []
    for depth, count in enumerate(lines):
        role = Role.DEFENDER if depth == 0 else Role.FORWARD if depth == len(lines) - 1 else Role.MIDFIELDER
        for across in (np.arange(count) - (count - 1) / 2) * min(1.0, 3.2 / max(count - 1, 1)):
            pushed_up = 0.03 * (count - 1) * abs(across) if depth == 0 else 0.0
            places.append((depth / (len(lines) - 1) + pushed_up * (count > 3), across))
            roles.append(role)
    template = np.array(places)
    return (template - template.mean(axis=0)) / np.maximum(template.std(axis=0), 1e-6), roles
