"""What only the user knows about a match: its periods, its teams, and its other camera."""

from functools import partial

import polars as pl
import streamlit as st

from touchline.core.domain.clip import LinkedView, Period, Team, clock, parse_clock
from touchline.core.workspace.match import link_views, match_periods, set_periods
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.match.view import MatchView
from touchline.dashboard.widgets.pickers import distinct


def setup_panel(view: MatchView) -> None:
    periods, teams, linked = st.columns([2, 1, 1], gap="medium")
    with periods:
        _periods(view)
    with teams:
        _teams(view)
    with linked:
        _linked_view(view)


def _periods(view: MatchView) -> None:
    clip = view.clip
    rows = [
        {
            "name": p.name,
            "start": clock(p.start / clip.fps),
            "stop": clock(p.stop / clip.fps),
            "attacks": p.first_team_attacks,
        }
        for p in match_periods(workspace(), view.run)
    ]
    time = partial(st.column_config.TextColumn, required=True, help="Minutes and seconds in, such as 47:30.")
    columns = {
        "name": st.column_config.TextColumn("Period", required=True, default="Second half", max_chars=40),
        "start": time("From"),
        "stop": time("To"),
        "attacks": st.column_config.SelectboxColumn(
            f"{clip.teams[0].name} attack", options=["right", "left"], required=True, default="left"
        ),
    }
    with st.form(f"periods-{clip.id}"):
        st.markdown("**Periods**")
        st.caption(f"Warm-up and breaks outside them count nowhere. The playhead is at {clock(view.frame / clip.fps)}.")
        edited = st.data_editor(
            pl.DataFrame(rows).to_pandas(), num_rows="dynamic", column_config=columns, hide_index=True
        )
        if st.form_submit_button("Save periods"):

            def frame(text: str) -> int:
                # The clock shows tenths, so the clip's end may have been rounded either way.
                return clip.frame_count if text == clock(clip.seconds) else round(parse_clock(text) * clip.fps)

            marked = [
                Period(name=name, start=frame(start), stop=frame(stop), first_team_attacks=attacks)
                for name, start, stop, attacks in edited.dropna().itertuples(index=False)
            ]
            set_periods(workspace(), clip, marked)
            st.rerun()


def _teams(view: MatchView) -> None:
    with st.form(f"teams-{view.clip.id}"):
        st.markdown("**Teams**")
        teams = []
        for place, team in zip(("First", "Second"), view.clip.teams, strict=True):
            with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
                name = st.text_input(f"{place} team", team.name, max_chars=40).strip()
                colour = st.color_picker(f"{place} team's colour", team.colour, label_visibility="collapsed")
            teams.append(Team(name=name or team.name, colour=colour))
        if st.form_submit_button("Save teams"):
            workspace().update_clip(view.clip.id, teams=teams)
            st.rerun()


def _linked_view(view: MatchView) -> None:
    clip = view.clip
    others = distinct({other.id: other.title for other in workspace().clips() if other.source and other.id != clip.id})
    current = clip.linked if clip.linked and clip.linked.clip in others else None
    with st.form(f"linked-{clip.id}"):
        st.markdown("**Second camera**")
        index = list(others).index(current.clip) + 1 if current else 0
        other = st.selectbox(
            "Play alongside", ["", *others], index, format_func=lambda option: others.get(option, "None")
        )
        offset = st.number_input(
            "Its clock is ahead by (s)",
            value=current.offset if current else 0.0,
            step=0.1,
            help="A moment at 0:10 here and 0:12 there gives 2.",
        )
        if st.form_submit_button("Save camera"):
            link_views(workspace(), clip, LinkedView(clip=other, offset=offset) if other else None)
            st.rerun()
