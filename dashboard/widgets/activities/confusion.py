"""The confusion matrix and the scores by class."""

import numpy as np
import polars as pl
import streamlit as st

from touchline.core.activity.judging import Verdict
from touchline.core.domain.actions import ACTIONS
from touchline.core.metrics.classification import ClassScores
from touchline.core.workspace.activity_store import ActivitySet
from touchline.dashboard.charts.activities import confusion_figure
from touchline.dashboard.widgets.activities.window import choose, window_panel
from touchline.dashboard.widgets.address import url_value
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.files import csv_download

COLUMNS = (5, 6)
_SCALES = ("By row", "Counts")
_SCORES = {
    "recall": (
        "Recall",
        "Of the windows of this class, the share that the model recognised. Click for those it missed.",
    ),
    "precision": (
        "Precision",
        "Of the windows that the model gave this name, the share that deserve it. Click for the rest.",
    ),
    "f1": ("F1", "The harmonic mean of recall and precision."),
    "class_accuracy": ("TP/(TP+FP+FN)", "The paper's per-class accuracy: hits over hits, false alarms and misses."),
}


def chosen_pair(scores: ClassScores) -> tuple[str, str]:
    """The true and the predicted class in the address, or else the commonest confusion."""
    errors = scores.confusion * ~np.eye(len(ACTIONS), dtype=bool)
    row, column = divmod(int((errors if errors.any() else scores.confusion).argmax()), len(ACTIONS))
    true, predicted = st.query_params.get("true"), st.query_params.get("predicted")
    return (true, predicted) if true in ACTIONS and predicted in ACTIONS else (ACTIONS[row], ACTIONS[column])


def confusion_view(stored: ActivitySet, verdict: Verdict) -> None:
    title, condition, cell = _selection(verdict.scores)
    left, right = st.columns(COLUMNS, gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Click a cell to play its windows. Hover for what the classes mean.")
            scale = st.segmented_control(
                "Show", _SCALES, required=True, label_visibility="collapsed", **url_value("show", _SCALES)
            )
        figure = confusion_figure(verdict.scores, stored.definitions, scale == "By row", cell)
        show_chart(figure, "confusion", lambda at: choose(true=ACTIONS[at[0]], predicted=ACTIONS[at[1]]))
        _class_table(stored, verdict.scores)
    with right:
        window_panel(stored, title, verdict.table.filter(condition))


def _selection(scores: ClassScores) -> tuple[str, pl.Expr, tuple[str, str] | None]:
    true, predicted = st.query_params.get("true"), st.query_params.get("predicted")
    wrong = pl.col("label").ne_missing(pl.col("predicted"))
    if true in ACTIONS and predicted is None:
        return f"{true} missed", (pl.col("label") == true) & wrong, None
    if predicted in ACTIONS and true is None:
        return f"Wrongly called {predicted}", (pl.col("predicted") == predicted) & wrong, None
    true, predicted = cell = chosen_pair(scores)
    title = f"{true} recognised" if true == predicted else f"{true} taken for {predicted}"
    return title, (pl.col("label") == true) & (pl.col("predicted") == predicted), cell


def _class_table(stored: ActivitySet, scores: ClassScores) -> None:
    def clicked() -> None:
        for row, column in st.session_state["class-scores"].selection.cells:
            side, other = ("predicted", "true") if column == "precision" else ("true", "predicted")
            choose(**{side: ACTIONS[row], other: ""})

    classes, present = scores.by_class(), pl.col("support") > 0
    interval = pl.format("{} to {}", *(pl.col(name).round().cast(pl.Int8) for name in ("recall_low", "recall_high")))
    shown = classes.with_columns(pl.when(present).then(pl.col("recall")), interval=pl.when(present).then(interval))
    number, text = st.column_config.NumberColumn, st.column_config.TextColumn
    st.dataframe(
        shown.select("action", "recall", "interval", "precision", "f1", "class_accuracy", "support"),
        key="class-scores",
        on_select=clicked,
        selection_mode="single-cell",
        hide_index=True,
        height="content",
        row_height=28,
        placeholder="–",
        column_config={name: number(title, help=meaning, format="%.1f") for name, (title, meaning) in _SCORES.items()}
        | {
            "action": text("Class"),
            "interval": text(
                "95% range", help="Where the recall on endless such windows probably lies (Wilson's interval)."
            ),
            "support": number("Windows", format="localized", help="The support: how many windows have this label."),
        },
    )
    csv_download(classes, f"{stored.title}-classes", label="Scores by class")
