"""What the page is looking at. It lives in the URL, so any list of moments, and any one of them, can be linked to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import polars as pl
import streamlit as st

from touchline.core.domain.clip import Clip
from touchline.core.metrics.mot import Matching, Outcome
from touchline.core.metrics.mot.errors import Cause
from touchline.core.metrics.mot.protocol import CLASSES, PEOPLE
from touchline.core.video.treatment import CLEAR
from touchline.core.workspace import leaderboard
from touchline.core.workspace.coverage import paired
from touchline.core.workspace.leaderboard import Entry
from touchline.core.workspace.scores import RunScore
from touchline.dashboard.widgets.address import drop_choice, set_address

PLAYER, CAUSE = "player", "cause"
"""Beside the breakdowns, the moments can be those of one true track (`<run>:<track>`) or of one cause."""
FIXED, INTRODUCED = "fixed", "introduced"
_CHOICES: dict[str, list[str]] = {
    "match": list(Matching),
    "subject": list(CLASSES),
    "show": list(Outcome),
    "change": [FIXED, INTRODUCED],
}


@dataclass(frozen=True)
class Focus:
    tracker: str = ""
    """An entry's ID, as `versus` is."""
    run: str = ""
    """One that is studied even though its entry has a longer or later run on that clip."""
    condition: str = ""
    """The one that is studied, of an entry that was only run on degraded video."""
    match: str = Matching.IOU.value
    subject: str = PEOPLE
    versus: str = ""
    change: str = ""
    """`FIXED` or `INTRODUCED`, against `versus`."""
    by: str = ""
    cell: str = ""
    show: str = ""
    """One outcome, or all."""
    moment: str = ""
    """See `moment_key`."""

    @classmethod
    def read(cls) -> Self:
        given = {field.name: value for field in fields(cls) if (value := st.query_params.get(field.name))}
        return cls(**{name: value for name, value in given.items() if value in _CHOICES.get(name, [value])})

    @property
    def linked_run(self) -> str:
        return self.moment.partition(":")[0]

    def write(self) -> None:
        default = Focus()
        set_address(
            **{name: "" if value == getattr(default, name) else str(value) for name, value in vars(self).items()}
        )


def moment_key(run: str, error: Mapping[str, Any]) -> str:
    """Names an error by what happened to whom and when, since a correction renumbers the episodes."""
    return f"{run}:{error['outcome']}:{error['track']}:{error['frame']}"


def adjust(**changes: str) -> None:
    replace(Focus.read(), **changes).write()


def look_at(**changes: str) -> None:
    """Start another list of moments."""
    adjust(**{"change": "", "by": "", "cell": "", "show": "", "moment": ""} | changes)


@dataclass(frozen=True, eq=False)
class Study:
    """The chosen clips, every entry that has a score on them, and the one that is being looked at."""

    clips: list[Clip]
    entries: list[Entry]
    entry: Entry
    condition: str = ""

    @classmethod
    def of(cls, clips: list[Clip], entries: list[Entry], entry: Entry, focus: Focus) -> Self:
        """An entry with no run on undegraded video is studied under one condition at a time."""
        conditions = [] if entry.scores else [score.run.condition for score in entry.degraded]
        return cls(
            clips, entries, entry, next((c for c in (focus.condition, CLEAR, *conditions) if c in conditions), "")
        )

    @property
    def scores(self) -> list[RunScore]:
        """One for each clip."""
        return self.entry.scores or [score for score in self.entry.degraded if score.run.condition == self.condition]

    def rivals(self) -> dict[str, Entry]:
        return {other.id: other for other in leaderboard.ranked(self.entries) if other is not self.entry}


@dataclass(frozen=True, eq=False)
class Selection:
    """The errors that a focus asks for, whatever their outcome."""

    title: str
    errors: pl.DataFrame
    scores: dict[str, RunScore]
    """By run."""
    beside: dict[str, RunScore]
    """By run, the other tracker's score in a comparison."""


def compared(study: Study, focus: Focus) -> tuple[list[RunScore], list[RunScore]]:
    """The scores of the entry and of `versus`, on the frames that both were run on."""
    rival = study.rivals().get(focus.versus)
    return paired(study.entry.scores, rival.scores if rival else [])


def selection(study: Study, focus: Focus) -> Selection:
    scores = (study.entry.degraded if focus.by == "condition" else []) or study.scores
    others: list[RunScore] = []
    title = study.entry.name
    if focus.change:
        both = compared(study, focus)
        if not both[0]:
            drop_choice("change", ("by", "cell", "moment"))
        scores, others = both if focus.change == INTRODUCED else both[::-1]
        errors, title = leaderboard.only_in(scores, others), f"{focus.change.capitalize()} by {title}"
    else:
        errors = leaderboard.errors_of(scores)
    label, errors = _narrowed(errors, scores, focus)
    beside = {score.run.id: other for score, other in zip(scores, others, strict=False)}
    return Selection(f"{title} · {label}" if label else title, errors, {s.run.id: s for s in scores}, beside)


def _narrowed(errors: pl.DataFrame, scores: Sequence[RunScore], focus: Focus) -> tuple[str, pl.DataFrame]:
    run, _, track = focus.cell.partition(":")
    if focus.by == PLAYER and any(score.run.id == run for score in scores) and track.isdecimal() and len(track) < 11:
        own = errors.filter(pl.col("outcome") != Outcome.FALSE.value, run=run, track=int(track))
        return f"True track {track}", own
    if focus.by == CAUSE and focus.cell in list(Cause):
        return focus.cell, errors.filter(cause=focus.cell)
    if focus.by in leaderboard.BREAKDOWNS or focus.by.startswith(leaderboard.TAG):
        for cell in leaderboard.breakdown(scores, focus.by):
            if cell.key == focus.cell:
                return cell.label, leaderboard.in_cell(errors, scores, focus.by, cell.key)
    if focus.cell:
        drop_choice("cell", ("by", "moment"))
    return "", errors
