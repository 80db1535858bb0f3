"""How far each forecaster misses, in which conditions, and the moments behind the numbers."""

import polars as pl
import streamlit as st

from touchline.core.domain.clip import Clip, Run
from touchline.core.metrics.forecast import SCORES, rmse_by_step
from touchline.core.metrics.forecast_breakdown import CONDITIONS, breakdown
from touchline.core.workspace import forecasts
from touchline.dashboard.charts.forecast import (
    MODEL_NAMES,
    breakdown_figure,
    horizon_figure,
)
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.address import url_value
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.files import csv_download
from touchline.dashboard.widgets.forecast_models import about_models
from touchline.dashboard.widgets.forecast_moments import WINDOW, forecast_moments, list_windows
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.page import empty_state, header
from touchline.dashboard.widgets.pickers import filter_clips
from touchline.dashboard.wording import counted

KINDS, POSITIONS = ("Real", "Simulated"), ("Labelled", "Tracked")
MEANINGS = {
    "RMSE@1": "Root mean square error of each coordinate one frame ahead, in metres.",
    "RMSE@144": "Root mean square error of each coordinate 4.8 s (144 frames) ahead, in metres.",
    "ADE": "Average displacement error: the mean distance from the truth over the 4.8 s, in metres.",
    "FDE": "Final displacement error: the mean distance from the truth after 4.8 s, in metres.",
}


def choose() -> list[tuple[Clip, Run]]:
    """Simulated clips are never scored together with real ones."""
    chosen = forecasts.forecastable(workspace(), workspace().clips())
    kinds = sorted({clip.simulated for clip, _ in chosen})
    if not kinds:
        return []
    simulated = kinds[0]
    if len(kinds) > 1:
        narrower = ["sport", "view", "dataset", "split", "positions", "group", *WINDOW]
        bound = url_value("clips", KINDS, dependents=narrower)
        simulated = st.segmented_control("Clips", KINDS, required=True, **bound) == "Simulated"
    wanted = filter_clips([clip for clip, _ in chosen if clip.simulated == simulated])
    if tracked := forecasts.forecastable(workspace(), [clip for clip in wanted if clip.width], tracked=True):
        how = "A tracker's forecasts are scored against its own later positions."
        bound = url_value("positions", POSITIONS, dependents=["group", *WINDOW])
        if st.segmented_control("Positions", POSITIONS, required=True, help=how, **bound) == "Tracked":
            return tracked
    ids = {clip.id for clip in wanted}
    return [(clip, run) for clip, run in chosen if clip.id in ids]


def warn_if_trained_on(clips: list[Clip]) -> None:
    seen: set[tuple[str, str]] = set()
    for sport in {clip.sport for clip in clips}:
        cards = (forecasts.model_card(workspace(), name, sport) for name in forecasts.model_names(workspace(), sport))
        seen |= {(sport, name) for card in cards if card for name in card.clips}
    if count := sum((clip.sport, clip.sequence or clip.name) in seen for clip in clips):
        st.warning(f"A model was trained on {count} of these clips, which flatters it. Judge it on the others.")


def summary(errors: pl.DataFrame) -> None:
    table = errors.group_by("model").agg(**SCORES).with_columns(pl.col("model").cast(pl.Enum(list(MODEL_NAMES))))
    inside = pl.format("{}%", pl.col("coverage").round().cast(pl.Int32)).fill_null("No region")
    table = table.sort("model").select(
        pl.col("model").cast(pl.String).replace(MODEL_NAMES).alias("Model"),
        *MEANINGS,
        inside.alias("In the 80% region"),
    )
    config = {
        name: st.column_config.NumberColumn(f"{name} (m)", format="%.3f" if name == "RMSE@1" else "%.2f", help=meaning)
        for name, meaning in MEANINGS.items()
    }
    how = "How often the true position after 4.8 s lay in the region that should hold it 80% of the time."
    config["In the 80% region"] = st.column_config.TextColumn(help=how, alignment="right")
    st.dataframe(table, column_config=config, hide_index=True)


with st.container(horizontal=True, vertical_alignment="bottom"):
    header("Forecasts", "Watch 3.2 s, predict the next 4.8 s.")
    chosen = choose()
if not chosen:
    empty_state(
        "Nothing to forecast here",
        "This needs 8 s of positions in metres, at a known frame rate: tracking data, or a calibrated clip.",
    )
    st.stop()

working = show_jobs(["score_forecasts", "train_forecaster", "demo_forecast"], background=True)
paths = [forecasts.errors_path(workspace(), clip, run) for clip, run in chosen]
waiting = [run for (_, run), path in zip(chosen, paths, strict=True) if not path.exists()]
scored = forecasts.load_scored(tuple(path for path in paths if path.exists()))
if waiting and not working:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(f"{len(waiting)} of {len(chosen)} clips are not scored yet. Every model forecasts them each 0.4 s.")
        if st.button("Score them", type="primary"):
            forecasts.submit_scoring(workspace(), waiting)
            st.rerun()
if scored is None and not waiting:
    empty_state("No player can be scored", "In these clips nobody is followed for a whole window of 8 s.", None)

if scored:
    errors, clips = scored.table, {clip.id: clip for clip, _ in chosen}
    models = [model for model in MODEL_NAMES if model in scored.by_step]
    warn_if_trained_on(list(clips.values()))
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = "simulated " * chosen[0][0].simulated
        count, used = int(scored.by_step["team"][1, -1]), errors["clip"].n_unique()
        st.markdown(f"**{count:,} forecasts** of single players in {counted(used, kind + 'clip')}. Lower is better.")
        csv_download(lambda: errors, "forecast-errors", label="Every forecast")
    summary(errors)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader("Error against horizon", anchor=False)
        curves = {model: rmse_by_step(sums) for model, sums in scored.by_step.items()}
        show_chart(horizon_figure(curves), "horizon", lambda data: list_windows(data[0]))
    with right:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader("By condition", anchor=False)
            bound = url_value("by", CONDITIONS, "Speed", ["group"])
            condition = st.selectbox("Condition", CONDITIONS, label_visibility="collapsed", width=190, **bound)
            bound = url_value("score", MEANINGS, "RMSE@144")
            score = st.selectbox("Score", MEANINGS, label_visibility="collapsed", width=130, **bound)
            table = breakdown(errors, condition)
            csv_download(table, f"forecasts-by-{condition}")
        show_chart(breakdown_figure(table, score), f"breakdown-{condition}", lambda data: list_windows(*data[:2]))
    st.subheader("The moments behind the numbers", anchor=False, help="Click a bar above to keep to its players.")
behind = st.container()
with contained():
    about_models(chosen)
# Last, since its first forecast has to load a network.
if scored:
    with behind, contained():
        forecast_moments(errors, clips, models, condition)
