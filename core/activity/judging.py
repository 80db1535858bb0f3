"""Predictions set against labels, with what a reader of the scores must know."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from touchline.core.domain.actions import DIFFERENTLY_DEFINED, Definitions
from touchline.core.domain.errors import TouchlineError
from touchline.core.formats.activity_labels import Answers
from touchline.core.metrics.classification import ClassScores

SIMULATED_NOTE = "These windows are simulated play. The scores are not SoccerNet-GAR's, and real play is harder."


@dataclass(frozen=True, eq=False)
class Verdict:
    table: pl.DataFrame
    """A row for each labelled window: the labels' columns, `predicted`, `confidence` and `probabilities`."""
    notes: tuple[str, ...]

    @cached_property
    def scores(self) -> ClassScores:
        return ClassScores.of_table(self.table)


def judge(labels: pl.DataFrame, definitions: Definitions | None, predictions: Answers) -> Verdict:
    """`labels` has the columns `id` and `label`. A labelled window without a prediction counts as wrong."""
    labelled = labels.drop_nulls("label")
    if not len(labelled):
        raise TouchlineError("None of the windows has a label, so there is nothing to score against.")
    answers = predictions.table.select("id", "confidence", "probabilities", predicted="label")
    table = labelled.join(answers, on="id", how="left", maintain_order="left")
    unanswered = table.filter(pl.col("predicted").is_null())
    if len(unanswered) == len(table):
        raise TouchlineError(
            f"No labelled window has a prediction: the labels' IDs look like {table['id'][0][:60]!r}, and the "
            f"predictions' like {answers['id'][0][:60]!r}. Check that both are of the same split."
        )
    strangers = answers.join(labels, on="id", how="anti")
    counted = {
        "labelled windows have no prediction, and count as wrong": unanswered,
        "windows have no label, and are left out": labels.filter(pl.col("label").is_null()),
        "predictions are for windows that the labels lack, and are left out": strangers,
    }
    notes = [f"{len(rows):,} {what} (first: {rows['id'][0][:60]})." for what, rows in counted.items() if len(rows)]
    if definitions and predictions.definitions and definitions is not predictions.definitions:
        notes.append(
            f"The labels use {definitions.phrase} and the model {predictions.definitions.phrase}. They differ on "
            f"{', '.join(DIFFERENTLY_DEFINED)}, so some errors are only a difference of words."
        )
    return Verdict(table, tuple(notes))


def absence_note(scores: ClassScores) -> str | None:
    if not scores.absent:
        return None
    return (
        f"No window is labelled {', '.join(scores.absent)}. Balanced accuracy counts an absent class as 0; over the "
        f"classes present it is {scores.combined()['balanced_accuracy_present']:.1f}%."
    )
