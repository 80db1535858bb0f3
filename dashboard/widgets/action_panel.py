"""The actions of a whole soccer clip, on the match page: find, list, jump to, correct and export."""

from collections import Counter

import polars as pl
import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.actions import ACTIONS, Action, Definitions
from touchline.core.domain.clip import Clip, Moment, Run, clock
from touchline.core.domain.sport import Kind, Sport
from touchline.core.workspace import actions
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks
from touchline.dashboard.player import Cue, Marker, cue_player, player_state
from touchline.dashboard.widgets.address import url_values
from touchline.dashboard.widgets.files import csv_download
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.page import plain

_FAMILIES = (
    (Action.PASS, Action.HIGH_PASS, Action.CROSS),
    (Action.HEADER, Action.TACKLE),
    (Action.OUT, Action.THROW_IN, Action.FREE_KICK),
    (Action.SHOT, Action.GOAL),
)
_COLOURS = {
    action.value: colour for family, colour in zip(_FAMILIES, palette.SERIES, strict=False) for action in family
}
_NOTHING = "Not an action"
_SHOWN, _CHOSEN = "actions", "action-frame"
"""In the address."""


def action_markers(workspace: Workspace, clip: Clip, run: Run) -> list[Marker]:
    """For the player's timeline: the actions that the panel lists."""
    listed = _wanted(actions.clip_actions(workspace, clip, run))
    return [
        Marker(frame, label.capitalize(), _COLOURS[label]) for frame, label in listed.select("frame", "label").rows()
    ]


def action_panel(workspace: Workspace, clip: Clip, run: Run, player: str = "match") -> None:
    """`player` is the key of the page's player."""
    if clip.sport is not Sport.SOCCER:
        st.caption("Touchline knows the actions of soccer only.")
        return
    if not load_tracks(workspace, run).of_kinds([Kind.BALL]).has_positions:
        st.caption("These tracks have no ball, so no actions can be found in them.")
        return
    searching, found = show_jobs([actions.FIND_TASK], clip.id), actions.found(workspace, run)
    if not found.revision or actions.is_stale(workspace, run):
        with st.container(horizontal=True, vertical_alignment="center"):
            title = "Find the actions again" if found.revision else "Find the actions"
            if st.button(title, type="primary", disabled=bool(searching)):
                actions.submit_search(workspace, clip, run)
                st.rerun()
            first = "Passes, headers, shots, tackles and restarts, put on the timeline."
            st.caption(
                "The tracks have changed since these were found. Your corrections will stay."
                if found.revision
                else first
            )
    if not found.revision:
        return
    every = actions.clip_actions(workspace, clip, run)
    _filter(every)
    listing, editing = st.columns([3, 2], gap="medium")
    with listing:
        chosen = _list(every, clip, run, player)
    with editing:
        _edit(workspace, clip, chosen, player)
        with st.container(horizontal=True):
            count = actions.correction_count(workspace, clip)
            st.button(
                "Undo",
                type="tertiary",
                icon=":material/undo:",
                on_click=actions.undo_correction,
                args=[workspace, clip],
                disabled=not count,
            )
            exported = every.with_columns(pl.col("confidence").round(3), time=_clocks(every), simulated=clip.simulated)
            csv_download(exported, f"{clip.title}-actions", label="Export all as CSV")
        st.caption(f"Model-labelled. {plain(found.provenance)}")


def _wanted(every: pl.DataFrame) -> pl.DataFrame:
    return every.filter(pl.col("label").is_in(st.query_params.get_all(_SHOWN) or ACTIONS))


def _clocks(table: pl.DataFrame) -> pl.Series:
    return pl.Series([clock(seconds) for seconds in table["seconds"]], dtype=pl.String)


def _filter(every: pl.DataFrame) -> None:
    counts = Counter(every["label"])
    offered = [action for action in ACTIONS if counts[action] or action in st.query_params.get_all(_SHOWN)]
    st.pills(
        "Show only",
        offered,
        selection_mode="multi",
        format_func=lambda action: (
            f':color[●]{{foreground="{_COLOURS[action]}"}} {action.capitalize()} {counts[action]}'
        ),
        label_visibility="collapsed",
        **url_values(_SHOWN, offered),
    )


def _list(every: pl.DataFrame, clip: Clip, run: Run, player: str) -> dict | None:
    """Gives the action that the user last clicked."""
    if not len(every):
        st.caption("No actions were found. That happens where the ball is seldom seen.")
        return None
    listed = _wanted(every)
    key = f"action-list-{run.id}-{listed['frame'].hash().sum()}"

    def clicked() -> None:
        for row, _ in st.session_state[key].selection.cells:
            frame = listed["frame"][row]
            st.query_params[_CHOSEN] = str(frame)
            cue_player(player, Cue.replay(Moment(clip=clip.id, frame=frame), clip.fps))

    shown = listed.select(
        Time=_clocks(listed),
        Action=pl.col("label").replace_strict({action: action.capitalize() for action in ACTIONS}),
        Confidence=100 * pl.col("confidence"),
        By=pl.when("corrected").then(pl.lit("You")).otherwise(pl.lit("Model")),
    )
    confidence = st.column_config.ProgressColumn(
        format="%.0f%%", min_value=0, max_value=100, help="How sure the model is of the name."
    )
    st.dataframe(
        shown, key=key, on_select=clicked, selection_mode="single-cell", hide_index=True, placeholder="–",
        height=min(len(shown), 8) * 35 + 37, column_config={"Confidence": confidence},
    )  # fmt: skip
    chosen = every.filter(pl.col("frame").cast(pl.String) == st.query_params.get(_CHOSEN, ""))
    return next(chosen.iter_rows(named=True), None)


def _edit(workspace: Workspace, clip: Clip, chosen: dict | None, player: str) -> None:
    def say(frame: int, key: str) -> None:
        if said := st.session_state.pop(key):
            actions.correct(workspace, clip, frame, None if said == _NOTHING else Action(said))

    def add(key: str) -> None:
        say(min(player_state(player).frame, clip.frame_count - 1), key)

    if chosen:
        key = f"action-name-{clip.id}-{chosen['frame']}-{chosen['label']}"
        st.selectbox(
            f"The action at {clock(chosen['seconds'])} is",
            [*ACTIONS, _NOTHING],
            ACTIONS.index(chosen["label"]),
            format_func=str.capitalize,
            key=key,
            on_change=say,
            args=[chosen["frame"], key],
            help=Definitions.EVERYDAY.meaning(chosen["label"]),
        )
    else:
        st.caption("Click an action to play it, and to correct it.")
    key = f"action-new-{clip.id}-{actions.correction_count(workspace, clip)}"
    st.selectbox(
        "Add an action at this moment",
        ACTIONS,
        None,
        format_func=str.capitalize,
        placeholder="Choose one, paused or playing",
        key=key,
        on_change=add,
        args=[key],
    )
