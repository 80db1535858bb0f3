"""The match page's forecast: pause anywhere, and see where everyone was expected to go."""

import numpy as np
import streamlit as st

from touchline.core.domain.clip import Clip, Moment, Run, clock
from touchline.core.forecasting.aside import forecast_aside
from touchline.core.forecasting.forecaster import Forecast
from touchline.core.forecasting.windows import BALL, PREDICTED, RATE, Windows
from touchline.core.workspace.forecasts import forecast_at, model_card, model_names
from touchline.core.workspace.store import Workspace
from touchline.dashboard.charts.forecast import MODEL_NAMES, forecast_shapes, horizon_frames
from touchline.dashboard.player import Cue, Shape, cue_player
from touchline.dashboard.widgets.address import url_value
from touchline.dashboard.widgets.page import plain

_HORIZONS = (48, 96, PREDICTED)
_SHORT_PAST = 30
_KEPT = "kept"
"""In the address: the run and the frame of a forecast that stays while the player moves."""


def forecast_panel(
    workspace: Workspace, clip: Clip, run: Run, frame: int, track: int | None, player: str = "match"
) -> list[Shape]:
    """Draws its controls, and gives the shapes for the player whose key is `player`."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        play = st.container(width="content")
        ahead = url_value("ahead", _HORIZONS, PREDICTED)
        steps = st.segmented_control(
            "Look ahead", _HORIZONS, required=True, format_func=lambda n: f"{n / RATE:g} s", **ahead
        )
        names = model_names(workspace, clip.sport)
        model = st.segmented_control(
            "Model", names, required=True, format_func=MODEL_NAMES.__getitem__, **url_value("model", names, "team")
        )
        frame = _kept_frame(clip, run, frame)
    steps, model = steps or PREDICTED, model or "team"
    cue = Cue(frame, track, play=True, loop=(frame, min(clip.frame_count, frame + horizon_frames(clip, steps) + 1)))
    play.button("Play it out", type="primary", icon=":material/play_arrow:", on_click=cue_player, args=[player, cue])

    with st.spinner("Loading the model"):
        windows, forecast = forecast_at(workspace, run, frame, model, forecast_aside)
    if not windows.observed.present.any():
        st.caption("Nobody has a position at this moment. Pause somewhere else.")
        return []
    _outcome(windows, forecast, track, steps, f"From {clock(frame / clip.fps)}")
    if np.isfinite(windows.observed.past[0, :, :, 0]).sum(axis=1).max() < _SHORT_PAST:
        st.info("There is little play before this moment to go on. Pause a few seconds later for a better forecast.")
    card = model_card(workspace, model, clip.sport)
    source = (
        f"Trained on {plain(card.trained_on)}." if card else "Everyone keeps the velocity of their last two frames."
    )
    st.caption(f"Made only from the 3.2 s before this moment. Select a player to see their region grow. {source}")
    return forecast_shapes(clip, windows, forecast, track, steps)


def forecast_query(moment: Moment, model: str) -> dict[str, str]:
    """The address on the match page of one model's forecast from a moment."""
    return moment.query() | {"tab": "Forecast", "model": model}


def _kept_frame(clip: Clip, run: Run, paused: int) -> int:
    """Draws the switch, and gives the frame to forecast from."""
    owner, _, frame = st.query_params.get(_KEPT, "").rpartition("-")
    kept = st.session_state["keep-forecast"] = owner == run.id and frame.isdecimal() and len(frame) < 10

    def switch() -> None:
        if kept:
            del st.query_params[_KEPT]
        else:
            st.query_params[_KEPT] = f"{run.id}-{paused}"

    how = "Pause and step through it without making a new one."
    st.toggle("Keep this forecast", key="keep-forecast", on_change=switch, help=how)
    return min(int(frame), clip.frame_count - 1) if kept else paused


def _outcome(windows: Windows, forecast: Forecast, track: int | None, steps: int, title: str) -> None:
    misses = np.linalg.norm(forecast.paths[0, :, steps - 1] - windows.future[0, :, steps - 1], axis=-1)
    known = np.isfinite(misses) & (windows.observed.sides[0] != BALL)
    with st.container(horizontal=True, gap="large"):
        st.metric(
            title,
            f"{(windows.observed.present[0] & (windows.observed.sides[0] != BALL)).sum()} players",
            width="content",
        )
        if not known.any():
            st.metric("Average miss", "Not known", help="Nobody is seen that far ahead.", width="content")
            return
        how = f"From the forecast to where the player really was, {steps / RATE:g} s later."
        st.metric("Average miss", f"{misses[known].mean():.1f} m", help=how, width="content")
        if forecast.regions is not None:
            inside = (forecast.reach(windows.future)[0, known, steps - 1] <= 1).sum()
            how = "Each region should hold its player 8 times in 10, over many moments."
            st.metric("Inside their region", f"{inside} of {known.sum()}", help=how, width="content")
        if (own := known & (windows.tracks[0] == track)).any():
            st.metric("Selected player's miss", f"{misses[own][0]:.1f} m", width="content")
