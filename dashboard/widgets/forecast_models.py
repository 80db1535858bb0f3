"""What the forecasters were trained on, the paper's figures, and the workspace's own model."""

from collections.abc import Sequence

import polars as pl
import streamlit as st

from touchline.core.domain.clip import Clip, Run
from touchline.core.domain.sport import Sport
from touchline.core.metrics.forecast import PAPER
from touchline.core.workspace import forecasts
from touchline.dashboard.charts.forecast import MODEL_NAMES
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.deleting import delete_button, offer_undo
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.files import file_field, opened
from touchline.dashboard.widgets.notices import Notice, notify
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.wording import counted


def about_models(chosen: Sequence[tuple[Clip, Run]]) -> None:
    sports = [sport for sport in Sport if any(clip.sport is sport for clip, _ in chosen)]
    training, paper = st.columns(2, gap="large")
    with training:
        st.subheader("What the models learned from", anchor=False)
        for sport in sports:
            sources: dict[str, list[str]] = {}
            for model in forecasts.model_names(workspace(), sport):
                if card := forecasts.model_card(workspace(), model, sport):
                    sources.setdefault(card.trained_on, []).append(MODEL_NAMES[model])
            told = (f"{' and '.join(names)}: {plain(source)}." for source, names in sources.items())
            st.markdown(f"**{sport.capitalize()}.** {' '.join(told)}")
        _own_model(chosen, sports)
    with paper:
        st.subheader("TeamTrack's paper", anchor=False)
        rows = [
            (sport.capitalize(), *(score for model in ("constant-velocity", "lstm") for score in scores[model]))
            for sport, scores in PAPER.items()
        ]
        columns = ["Sport", "Constant @1", "Constant @144", "LSTM @1", "LSTM @144"]
        formats = dict.fromkeys(columns[1:], st.column_config.NumberColumn(format="%.2f"))
        st.dataframe(pl.DataFrame(rows, columns, orient="row"), column_config=formats, hide_index=True)
        st.caption("RMSE in metres, from Table 4 of Scott et al. (2024). Its clips are others, so compare the ratios.")


def _own_model(chosen: Sequence[tuple[Clip, Run]], sports: list[Sport]) -> None:
    with st.expander("Advanced: your own model", key="own-model", on_change="rerun"):
        st.caption(
            "Fine-tune the team model on the clips above. A sixth of them is held out, to calibrate its regions. "
            "You have one model for each sport: a new one moves the last to the trash."
        )
        steps = st.number_input(
            "Steps", 10, 100_000, None, 100, placeholder="By the amount of play", key="forecaster-steps", width=240
        )
        for sport in sports:
            runs = [run for clip, run in chosen if clip.sport is sport]
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.button(f"Train on {counted(len(runs), sport + ' clip')}"):
                    forecasts.submit_training(workspace(), runs, steps)
                    st.rerun()
                if (path := forecasts.own_model_path(workspace(), sport)).exists():
                    st.download_button("Download", path.read_bytes, path.name, key=f"get-{sport}", type="tertiary")
                    version = f"forecaster-{sport}-{path.stat().st_mtime_ns}"
                    delete_button(forecasts.own_model_deletion(workspace(), sport), version)
        file = file_field("Or use a file from `touchline train forecaster`", "forecaster")
        if file and st.button("Use this model"):
            with contained(), opened(file) as path:
                card, replaced = forecasts.adopt_model(workspace(), path)
                notify(Notice(f"{path.name} is now your {card.sport} forecaster."))
                offer_undo(replaced)
                st.rerun()
