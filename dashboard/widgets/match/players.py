"""The player table, whose every number plays its moment, and the selected player's card."""

from itertools import pairwise

import polars as pl
import streamlit as st

from touchline.core.domain.clip import Player, clock
from touchline.core.domain.digest import digest
from touchline.core.domain.sport import Role
from touchline.core.pitch.statistics import SPRINT_SECONDS, ZONE_SPEEDS, ZONES, longest_absence, longest_stay, sprints
from touchline.core.workspace.match import KMH, ROLE_NAMES, player_table
from touchline.core.workspace.roster import name_player, player_label
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.files import csv_download
from touchline.dashboard.widgets.match.view import MatchView
from touchline.dashboard.widgets.page import plain

_SPRINTS_SHOWN = 8


def players_panel(view: MatchView) -> None:
    table = player_table(workspace(), view.run, view.start, view.stop)
    listing, card = st.columns([3.6, 1], gap="medium")
    with listing:

        def clicked() -> None:
            for row, column in st.session_state["player-table"].selection.cells:
                _show_behind(view, table["ID"][row], column)

        st.dataframe(
            table.drop("ID"),
            key="player-table",
            hide_index=True,
            on_select=clicked,
            selection_mode="single-cell",
            column_config=_columns(view, table),
            height=min(36 + 35 * len(table), 456),
            placeholder="–",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Click a number to play the moment behind it, or a name to select that player.")
            csv_download(table, f"{view.clip.title}-players")
    with card:
        if view.track is None:
            st.caption("Select a player, here or in the picture, to name them and see their sprints.")
        else:
            _card(view, view.track)


def _columns(view: MatchView, table: pl.DataFrame) -> dict:
    number, bar = st.column_config.NumberColumn, st.column_config.ProgressColumn
    edges = [f"{speed * KMH:.0f}" for speed in ZONE_SPEEDS[view.clip.sport]]
    spans = [
        f"Under {edges[0]}",
        *(f"{low} to {high}" for low, high in pairwise(edges)),
        f"Over {edges[-1]}",
    ]
    longest = max(1, *table["Distance (m)"])
    return {
        "Distance (m)": bar(
            "Distance", format="%.0f m", max_value=longest, width=120, help="Smoothed, with jumps left out."
        ),
        "Top speed (km/h)": number("Top speed", format="%.1f km/h", help="The highest speed held for 0.3 s."),
        "Sprints": number(help=f"Runs of {SPRINT_SECONDS:.0f} s or more above {edges[-1]} km/h."),
        "Seen (%)": number("Seen", format="%d%%", help="The share of the playing time in which the player was seen."),
        **{
            f"{zone} (s)": number(zone, format="%.0f s", help=f"{span} km/h.")
            for zone, span in zip(ZONES, spans, strict=True)
        },
    }


def _show_behind(view: MatchView, track: int, column: str) -> None:
    own = view.play.moves.filter(track=track)
    zone = ZONES[-1] if column == "Sprints" else column.removesuffix(" (s)")
    behind = None
    if zone in ZONES:
        behind = longest_stay(own, view.clip.sport, zone)
    elif column.startswith("Top speed"):
        behind = view.play.statistics.filter(track=track)["top_speed_frame"][0]
    elif column.startswith("Seen"):
        behind = longest_absence(own)
    elif column.startswith("Distance"):
        behind = own["frame"][0]
    if behind is None:
        view.seek(own["frame"][int((own["frame"] - view.frame).abs().arg_min() or 0)], track)
    else:
        view.replay(behind, track)


def _card(view: MatchView, track: int) -> None:
    player = view.players.get(track, Player())
    key = f"name-{view.run.id}-{track}-{digest(player)}"
    with st.form(key), contained():
        st.markdown(f"**{plain(player_label(track, player))}**")
        name = st.text_input("Name", player.name, max_chars=60, key=f"{key}-name").strip()
        with st.container(horizontal=True, wrap=False):
            number = st.number_input("Number", 0, 999, player.number, key=f"{key}-number", width=70)
            index = list(Role).index(player.role) if player.role else None
            role = st.selectbox("Role", Role, index, ROLE_NAMES.__getitem__, key=f"{key}-role")
        if st.form_submit_button("Save"):
            name_player(workspace(), view.run, track, Player(name=name, number=number, role=role), view.frame)
            st.rerun()
    fastest = sprints(view.play.moves.filter(track=track), view.clip.sport).top_k(_SPRINTS_SHOWN, by="top_speed")
    for sprint in fastest.sort("frame").iter_rows(named=True):
        when = clock(sprint["frame"] / view.clip.fps)
        st.button(
            f"{when} · {sprint['distance']:.0f} m at {sprint['top_speed'] * KMH:.0f} km/h",
            icon=":material/sprint:",
            type="tertiary",
            on_click=view.replay,
            args=[sprint["frame"], track],
        )
