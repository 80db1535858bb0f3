"""The match report, for a coach."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from markupsafe import Markup

from touchline.core.domain import palette
from touchline.core.domain.clip import Moment, Player, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.pitch import maps
from touchline.core.pitch.statistics import ZONE_SPEEDS, sprints, team_shape
from touchline.core.workspace.bookmarks import bookmarks
from touchline.core.workspace.match import KMH, Spell, outfield, player_table, spell
from touchline.core.workspace.roster import player_label, roster
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks
from touchline.dashboard.charts.pitch_svg import pitch_svg
from touchline.dashboard.report.document import making, render, still

_SAMPLED_FRAMES = 3000
_SPRINTS = 6
_MOST_STILLS = 12


def match_report(workspace: Workspace, run: Run, address: str | None = None) -> str:
    clip, tracks, play = workspace.clip(run.clip), load_tracks(workspace, run), spell(workspace, run)
    if play.moves.is_empty():
        raise TouchlineError(f"{clip.name} has no positions on the pitch to report. Calibrate it first.")
    players = roster(workspace, run)
    table = player_table(workspace, run).with_columns(play.statistics.select("team", "top_speed_frame"))
    fastest = []
    for sprint in (
        sprints(play.moves, clip.sport).top_k(_SPRINTS, by="top_speed").sort("top_speed", descending=True).to_dicts()
    ):
        own = tracks.between(sprint["frame"], sprint["frame"] + 1).where(pl.col("track") == sprint["track"])
        picture = (
            still(workspace, clip, sprint["frame"], own.boxes()[0], {(palette.TRUTH, True): own})
            if own.has_boxes
            else ""
        )
        who = player_label(sprint["track"], players.get(sprint["track"]))
        fastest.append(sprint | {"who": who, "kmh": sprint["top_speed"] * KMH, "still": picture})
    marks = [
        (mark, still(workspace, clip, mark.frame, None, {}) if place < _MOST_STILLS else "")
        for place, mark in enumerate(bookmarks(workspace, clip.id))
    ]
    return render(
        "match.html",
        address,
        title=clip.title,
        clip=clip,
        simulated=clip.simulated,
        play=play,
        at=lambda frame, track=None: Moment(clip=clip.id, run=run.id, frame=frame, track=track),
        teams=[_team(play, number, players, table.filter(team=number)) for number in (0, 1)],
        others=table.filter(pl.col("team").is_null()).to_dicts(),
        longest=max(1, *table["Distance (m)"]),
        sprints=fastest,
        sprint_speed=ZONE_SPEEDS[clip.sport][-1] * KMH,
        bookmarks=marks,
        run=run,
        making=making(workspace, run),
    )


def _team(play: Spell, number: int, players: dict[int, Player], table: pl.DataFrame) -> dict[str, Any]:
    team, pitch = play.clip.teams[number], play.clip.pitch
    own = play.moves.filter(team=number)
    sample = maps.thinned(own, _SAMPLED_FRAMES)
    field = outfield(sample, players)
    places = _places(
        maps.regulars(maps.average_positions(sample)), maps.team_hulls(field), players, team.colour, pitch.length / 48
    )
    return {
        "name": team.name,
        "colour": team.colour,
        "formation": play.formations.get(number, ""),
        "attacks": "right" if (play.periods[0].first_team_attacks == "right") == (number == 0) else "left",
        "distance": table["Distance (m)"].sum(),
        "sprints": table["Sprints"].sum(),
        "shape": team_shape(field).select(pl.col("width", "depth").mean()).row(0, named=True),
        "players": table.sort("Distance (m)", descending=True).to_dicts(),
        "places": Markup(pitch_svg(pitch, places)),
        "heat": Markup(pitch_svg(pitch, _heat(maps.heat_map(own, pitch), team.colour))),
    }


def _places(
    averages: pl.DataFrame, hulls: list[dict], players: Mapping[int, Player], colour: str, radius: float
) -> str:
    outlines = (" ".join(f"{x:.1f},{y:.1f}" for x, y in hull["outline"]) for hull in hulls)
    marks = [f'<polygon points="{outline}" fill="{colour}" opacity=".22"/>' for outline in outlines]
    for track, x, y in averages.select("track", "x", "y").rows():
        number = players.get(track, Player()).number
        marks.append(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.2f}" fill="{colour}"/>'
            f'<text x="{x:.1f}" y="{y:.1f}" dy=".35em" text-anchor="middle" font-size="{1.1 * radius:.2f}" '
            f'font-weight="700">{track if number is None else number}</text>'
        )
    return "".join(marks)


def _heat(cells: pl.DataFrame, colour: str) -> str:
    warm = cells.filter(pl.col("heat") > 0.02).select("x", "y", "length", "width", "heat")
    marks = (
        f'<rect x="{x - length / 2:.2f}" y="{y - width / 2:.2f}" width="{length:.2f}" height="{width:.2f}" '
        f'opacity="{heat**0.7:.2f}"/>'
        for x, y, length, width, heat in warm.rows()
    )
    return f'<g fill="{colour}" shape-rendering="crispEdges">{"".join(marks)}</g>'
