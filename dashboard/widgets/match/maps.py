"""Trajectories, heat, average positions and controlled space for the chosen time range."""

import polars as pl
import pydeck as pdk
import streamlit as st

from touchline.core.domain.clip import clock
from touchline.core.pitch import maps
from touchline.core.pitch.statistics import ZONE_SPEEDS
from touchline.core.workspace.match import KMH, outfield
from touchline.dashboard.charts import pitch_maps
from touchline.dashboard.widgets.address import url_value
from touchline.dashboard.widgets.match.view import MatchView
from touchline.dashboard.widgets.page import plain

_MAPS = ("Trajectories", "Heat map", "Average positions", "Space controlled")
_COLOURS = ("Team", "Speed")
_LONGEST_TRAIL_SECONDS = 120
_SHAPE_FRAMES = 4000


def maps_panel(view: MatchView) -> None:
    controls, picture = st.columns([1, 3], gap="medium")
    with controls:
        shown = st.radio("Show", _MAPS, **url_value("map", _MAPS))
        if shown == "Space controlled":
            deck = _control(view)
        elif (moves := _whose(view)).is_empty():
            deck = pitch_maps.pitch_deck(view.clip.pitch)
        else:
            deck = {"Trajectories": _trajectories, "Heat map": _heat, "Average positions": _averages}[shown](
                view, moves
            )
    key = f"map-{st.session_state.get('map-clicks', 0)}"

    def clicked() -> None:
        for mark in (marks[0] for marks in st.session_state[key].selection.objects.values() if marks):
            if mark.get("frame") is not None:
                view.seek(mark["frame"], mark.get("track"))
        # A selection dims the rest of the map, and only a new key clears it.
        st.session_state["map-clicks"] = st.session_state.get("map-clicks", 0) + 1

    with picture:
        st.pydeck_chart(deck, height=pitch_maps.HEIGHT, key=key, on_select=clicked)
        direction = view.play.periods[0].first_team_attacks
        turned = " Other periods are turned to match." if len(view.play.periods) > 1 else ""
        st.caption(
            f"{plain(view.clip.teams[0].name)} attack to the {direction}.{turned} Click the map to see that moment.",
            text_alignment="center",
        )


def _whose(view: MatchView) -> pl.DataFrame:
    options = {
        "all": "Everyone",
        "0": view.clip.teams[0].name,
        "1": view.clip.teams[1].name,
        "one": "The selected player",
    }
    whose = st.radio("For", options, format_func=lambda option: plain(options[option]), **url_value("for", options))
    if whose == "one" and view.track is None:
        st.caption("Click a player in the picture above.")
        return view.play.moves.clear()
    moves = view.play.moves
    return (
        moves if whose == "all" else moves.filter(track=view.track) if whose == "one" else moves.filter(team=int(whose))
    )


def _trajectories(view: MatchView, moves: pl.DataFrame) -> pdk.Deck:
    by_speed = st.segmented_control("Colour", _COLOURS, required=True, **url_value("colour", _COLOURS)) == "Speed"
    top_speed = ZONE_SPEEDS[view.clip.sport][-1]
    if by_speed:
        _scale("Standing", f"{top_speed * KMH:.0f} km/h")
    # Past this, the lines would merge into one colour.
    reach = round(_LONGEST_TRAIL_SECONDS * view.clip.fps * (10 if moves["track"].n_unique() == 1 else 1))
    if view.stop - view.start > reach:
        first = max(view.start, min(view.frame - reach // 2, view.stop - reach))
        moves = moves.filter(pl.col("frame").is_between(first, first + reach))
        st.caption(
            f"Showing {clock(first / view.clip.fps)} to {clock((first + reach) / view.clip.fps)}, around the playhead."
        )
    ends = moves.group_by("track").last().filter(pl.col("frame") == pl.col("frame").max())
    steps = pitch_maps.trajectories(
        maps.trajectory_steps(moves), view.clip, view.names(moves), top_speed if by_speed else None
    )
    return pitch_maps.pitch_deck(view.clip.pitch, over=[steps, *_players(view, ends)])


def _heat(view: MatchView, moves: pl.DataFrame) -> pdk.Deck:
    _scale("Little time", "Most time")
    return pitch_maps.pitch_deck(view.clip.pitch, under=[pitch_maps.heat(maps.heat_map(moves, view.clip.pitch))])


def _averages(view: MatchView, moves: pl.DataFrame) -> pdk.Deck:
    sample = maps.thinned(moves, _SHAPE_FRAMES)
    hulls = maps.team_hulls(outfield(sample, view.players))
    for hull in hulls:
        st.caption(f"{plain(view.clip.teams[hull['team']].name)} cover **{hull['area']:,.0f} m²**")
    places = maps.regulars(maps.average_positions(sample))
    return pitch_maps.pitch_deck(view.clip.pitch, over=[*pitch_maps.hulls(hulls, view.clip), *_players(view, places)])


def _control(view: MatchView) -> pdk.Deck:
    cells = maps.space_control(view.play.moves, view.clip.pitch)
    if cells.is_empty():
        st.caption("This needs players of both teams.")
        return pitch_maps.pitch_deck(view.clip.pitch)
    share = cells["share"].to_numpy().mean()
    for team, own in zip(view.clip.teams, (share, 1 - share), strict=True):
        st.metric(plain(team.name), f"{own:.0%}", help="The share of the pitch where this team had the nearest player.")
    return pitch_maps.pitch_deck(view.clip.pitch, under=[pitch_maps.control(cells, view.clip)])


def _players(view: MatchView, places: pl.DataFrame) -> list[pdk.Layer]:
    numbers = {track: player.number for track, player in view.players.items() if player.number is not None}
    return pitch_maps.players(places, view.clip, view.names(places), numbers)


def _scale(low: str, high: str) -> None:
    st.html(
        f'<div style="max-width:220px;font-size:.8rem"><div style="height:8px;border-radius:4px;'
        f'background:linear-gradient(90deg,{",".join(pitch_maps.RAMP)})"></div>'
        f'<div style="display:flex;justify-content:space-between;opacity:.7">'
        f"<span>{low}</span><span>{high}</span></div></div>"
    )
