"""What only the user knows about a match: its periods, its teams, and its other camera."""

from functools import partial

import polars as pl
import streamlit as st

from touchline.core.domain.clip import LinkedView, Period, Team, clock, parse_clock
from touchline.core.domain.digest import digest
from touchline.core.domain.errors import TouchlineError
from touchline.core.workspace.match import link_views, match_periods, set_periods
from touchline.core.workspace.views import load_tracks
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.address import distinct
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.match.view import MatchView

_AS_TRACKED = "as the tracks show"


def setup_panel(view: MatchView) -> None:
    for column, form in zip(st.columns([2, 1, 1], gap="medium"), (_periods, _teams, _linked_view), strict=True):
        with column, contained():
            form(view)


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
    # No column is required: the editor would keep a row with an empty one to itself.
    time = partial(st.column_config.TextColumn, help="Minutes and seconds in, such as 47:30.")
    columns = {
        "name": st.column_config.TextColumn("Period", default="Second half", max_chars=40),
        "start": time("From"),
        "stop": time("To"),
        "attacks": st.column_config.SelectboxColumn(
            f"{clip.teams[0].name} attack", options=[_AS_TRACKED, "right", "left"], default=_AS_TRACKED
        ),
    }
    with st.form(f"periods-{clip.id}"):
        st.markdown("**Periods**")
        st.caption(f"Warm-up and breaks outside them count nowhere. The playhead is at {clock(view.frame / clip.fps)}.")
        edited = st.data_editor(
            pl.DataFrame(rows).to_pandas(),
            num_rows="dynamic",
            column_config=columns,
            hide_index=True,
            placeholder="",
            key=f"periods-{clip.id}-{digest(rows)}",
        )
        saved = st.form_submit_button("Save periods")
    if saved:
        marked = [_period(view, *row) for row in edited.fillna("").itertuples(index=False) if any(row[:3])]
        set_periods(workspace(), clip, marked, view.run)
        st.rerun()


def _period(view: MatchView, name: str, start: str, stop: str, attacks: str) -> Period:
    clip, name = view.clip, name.strip() or "Unnamed period"
    if not start.strip():
        raise TouchlineError(f"{name} has no start. Fill in From, or delete the row.")
    if not stop.strip():
        raise TouchlineError(f"{name} has no end. Fill in To: the clip ends at {clock(clip.seconds)}.")

    def frame(text: str) -> int:
        # The clock shows tenths, so the clip's end may have been rounded either way.
        seconds = parse_clock(text)
        return clip.frame_count if clock(seconds) == clock(clip.seconds) else round(seconds * clip.fps)

    period = Period.seen_in(load_tracks(workspace(), view.run), name, frame(start), frame(stop))
    return period.model_copy(update={"first_team_attacks": attacks}) if attacks in ("left", "right") else period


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
            "Play alongside", ["", *others], index, lambda option: others.get(option, "None"), key=f"beside-{clip.id}"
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
