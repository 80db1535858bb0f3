"""The leaderboard, what a reader of it should know, and the published results."""

import polars as pl
import streamlit as st

from touchline.core.formats.result_sets import listed
from touchline.core.metrics.mot import Matching
from touchline.core.metrics.mot.files import Notes
from touchline.core.metrics.mot.protocol import PEOPLE
from touchline.core.metrics.mot.published import PROTOCOL, published
from touchline.core.workspace.leaderboard import Entry, ranked
from touchline.dashboard.widgets.clickable import Row, click_table
from touchline.dashboard.widgets.errors.columns import columns, outcome_behind
from touchline.dashboard.widgets.errors.focus import Focus, Study, look_at
from touchline.dashboard.widgets.files import csv_download
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.wording import counted

_COLUMNS = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW", "FN", "FP")
_NOTES_IN_SIGHT = 2


def show_leaderboard(study: Study, focus: Focus) -> None:
    rows = [
        Row(entry.name, entry.name, entry.tally.summary(), _coverage(entry, study), starts_group=True)
        for entry in ranked(study.entries)
    ]
    if rows:
        click_table(
            "Tracker",
            columns(_COLUMNS),
            rows,
            "leaderboard",
            lambda name, column: look_at(tracker=name, show=outcome_behind(column)),
            (study.entry.name, ""),
            height=260,
            caption=None,
        )
    else:
        st.caption("These runs are all on degraded video, so they make no leaderboard.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(_protocol(study, focus))
        with st.popover("Published", type="tertiary"):
            reference = pl.DataFrame(published(study.clips))
            st.badge("Another protocol: not comparable with the scores here", color="orange")
            st.dataframe(reference, hide_index=True, width=560)
            st.caption(PROTOCOL, width=560)
            csv_download(reference.with_columns(Protocol=pl.lit(PROTOCOL)), "teamtrack-published")
        about = {"Matching": focus.match, "Scored": focus.subject}
        csv_download(
            lambda: pl.DataFrame([{"Tracker": r.label, **about, **r.values, "Note": r.note} for r in rows]),
            "leaderboard",
        )


def show_remarks(study: Study) -> None:
    warnings, notes = Notes(), Notes()
    for entry in study.entries:
        for score in entry.runs:
            if score.stored.problem and score.subject == PEOPLE:
                warnings.add(f"{entry.name} on {score.clip.name}", f"Not scored. {score.stored.problem}")
    for score in study.scores:
        warnings.add(score.clip.name, score.stored.misfit)
        notes.add(score.clip.name, *score.truth.notes, *(note for note in score.notes if "referee boxes" not in note))
    if lacking := study.entry.lacking(study.clips):
        notes.add(study.entry.name, f"No score on {listed([clip.name for clip in lacking])}.")
    if loose := [score for score in study.scores if score.stored.centre_advice]:
        with st.container(horizontal=True, vertical_alignment="center", border=True, wrap=False):
            st.markdown(
                f":material/lightbulb: In {counted(len(loose), 'clip')} boxes are centred but differently sized, "
                "which IoU punishes.",
                help=plain(f"{loose[0].clip.name}: {loose[0].stored.centre_advice}"),
            )
            st.button("Match by centres", type="primary", on_click=look_at, kwargs={"match": Matching.CENTRE})
    for line in warnings.lines()[:_NOTES_IN_SIGHT]:
        st.warning(plain(line), icon=":material/warning:")
    for line in notes.lines()[:_NOTES_IN_SIGHT]:
        st.caption(f":material/info: {plain(line)}")
    if rest := warnings.lines()[_NOTES_IN_SIGHT:] + notes.lines()[_NOTES_IN_SIGHT:]:
        with st.expander(counted(len(rest), "more note"), type="compact"):
            st.caption("  \n".join(map(plain, rest)))


def _protocol(study: Study, focus: Focus) -> str:
    scores = study.scores
    parts = [f"**{Matching(focus.match).label}**", f"{focus.subject} in {counted(len(study.clips), 'clip')}"]
    if study.clips[0].simulated:
        parts.insert(0, ":violet-badge[Simulated]")
    if left_out := sum(score.stored.referees_left_out for score in scores):
        parts.append(f"{counted(left_out, 'predicted referee box', 'predicted referee boxes')} left out, as unlabelled")
    return " · ".join(parts)


def _coverage(entry: Entry, study: Study) -> str:
    parts = []
    if len(entry.scores) < len(study.clips):
        parts.append(f"only {len(entry.scores)} of {len(study.clips)} clips")
    if partial := sum(score.is_partial for score in entry.scores):
        parts.append(f"only part of {counted(partial, 'clip')}")
    return ", ".join(parts)
