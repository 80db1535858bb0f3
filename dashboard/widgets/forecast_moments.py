"""A forecaster's worst or best windows, and the chosen one playing."""

import polars as pl
import streamlit as st

from touchline.core.domain.clip import Clip, Moment, Run, clock
from touchline.core.forecasting.aside import forecast_aside
from touchline.core.forecasting.windows import OBSERVED
from touchline.core.metrics.forecast_breakdown import extreme_windows, group_of
from touchline.core.workspace import forecasts
from touchline.dashboard.charts.forecast import (
    MODEL_NAMES,
    forecast_shapes,
    horizon_frames,
)
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Cue, Layer, player_state, show_player
from touchline.dashboard.widgets.address import link_is_stale, set_address, url_value
from touchline.dashboard.widgets.forecast_panel import forecast_query
from touchline.dashboard.widgets.page import page_script, plain

WINDOW = ("run", "frame")
"""The parameters of the address that name the chosen window."""
_PLAYER, _SHOWN = "forecasts", "forecast-cue"
_ENDS = ("Worst", "Best")


def list_windows(model: str, group: str = "") -> None:
    """Keep to a model, and to one group's players under the chosen condition."""
    set_address(model=model, group=group, run="", frame="")


def forecast_moments(errors: pl.DataFrame, clips: dict[str, Clip], models: list[str], condition: str) -> None:
    listing, stage = st.columns([1, 2], gap="large")
    with listing:
        with st.container(horizontal=True, vertical_alignment="center"):
            bound = url_value("windows", _ENDS, dependents=WINDOW)
            worst = (
                st.segmented_control("Windows", _ENDS, required=True, label_visibility="collapsed", **bound) == "Worst"
            )
            bound = url_value("model", models, "team", WINDOW)
            model = st.selectbox(
                "Model", models, format_func=MODEL_NAMES.__getitem__, label_visibility="collapsed", **bound
            )
        rows = _of_group(errors.filter(model=model), condition)
        if rows.is_empty():
            st.caption("This model has not forecast these clips.")
            return
        apart = {clip.id: horizon_frames(clip, OBSERVED) for clip in clips.values()}
        linked = _linked(rows)
        listed = extreme_windows(rows, worst, apart)
        _list(listed, clips)
    window = (listed if linked is None else extreme_windows(linked, worst, apart)).row(0, named=True)
    moment = Moment(clip=window["clip"], run=window["run"], frame=window["frame"], track=window["track"])
    with stage:
        _play(clips[moment.clip], workspace().run(window["run"]), moment, model, play=linked is not None)


def _of_group(rows: pl.DataFrame, condition: str) -> pl.DataFrame:
    if (group := st.query_params.get("group")) is None:
        return rows
    within = rows.filter(group_of(condition).cast(pl.String) == group)
    if within.is_empty():
        link_is_stale("group", WINDOW)
    st.button(plain(f"{condition}: {group}"), icon=":material/close:", on_click=list_windows, args=[rows["model"][0]])
    return within


def _linked(rows: pl.DataFrame) -> pl.DataFrame | None:
    """The rows of the window that the address names, whether or not it is still among the worst."""
    if "run" not in st.query_params:
        return None
    run, frame = (st.query_params.get(name, "") for name in WINDOW)
    own = rows.filter(run=run).filter(pl.col("frame").cast(pl.String) == frame)
    if not own.is_empty():
        return own
    if st.session_state.get(_SHOWN, [None])[0] != run:  # else the user's own filter has just left it out
        link_is_stale("run", WINDOW)
    set_address(run="", frame="")
    return None


def _list(windows: pl.DataFrame, clips: dict[str, Clip]) -> None:
    key = f"windows-{windows.select('run', 'frame').hash_rows().sum()}"

    def clicked() -> None:
        for row, _ in st.session_state[key].selection.cells:
            st.query_params.update({name: str(windows[name][row]) for name in WINDOW})

    places = windows.select("clip", "frame", "miss").rows()
    shown = [(clips[clip].title, clock(frame / clips[clip].fps), miss) for clip, frame, miss in places]
    miss = st.column_config.NumberColumn("Miss (m)", format="%.1f", help="The players' mean distance after 4.8 s.")
    st.dataframe(
        pl.DataFrame(shown, ["Clip", "From", "Miss"], orient="row"),
        column_config={"Miss": miss},
        hide_index=True,
        key=key,
        on_select=clicked,
        selection_mode="single-cell",
        height="content",
    )


def _play(clip: Clip, run: Run, moment: Moment, model: str, play: bool) -> None:
    frame = moment.frame
    cue = Cue(frame, moment.track, play=play, loop=(frame, frame + horizon_frames(clip) + 1))
    asked = st.session_state.get(_SHOWN) != (run.id, cue)
    st.session_state[_SHOWN] = run.id, cue
    selected = moment.track if asked else player_state(_PLAYER).track
    shapes = forecast_shapes(clip, *forecasts.forecast_at(workspace(), run, frame, model, forecast_aside), selected)
    show_player(workspace(), clip, [Layer(run)], key=_PLAYER, cue=cue, pitch=True, shapes=shapes, height=400)
    st.page_link(
        page_script("match"),
        label="Open this moment in the match",
        icon=":material/play_arrow:",
        query_params=forecast_query(moment, model),
    )
