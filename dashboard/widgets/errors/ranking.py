"""The leaderboard, what a reader of it should know, and the published results."""

from collections.abc import Sequence

import polars as pl
import streamlit as st

from touchline.core.domain.clip import Clip
from touchline.core.formats.result_sets import listed
from touchline.core.metrics.mot import Matching
from touchline.core.metrics.mot.files import Notes
from touchline.core.metrics.mot.protocol import PEOPLE
from touchline.core.metrics.mot.published import PROTOCOL, published
from touchline.core.workspace.coverage import frames_in, shortfall
from touchline.core.workspace.leaderboard import Entry, rankings
from touchline.dashboard.widgets.clickable import Row, click_table
from touchline.dashboard.widgets.entry_controls import entry_controls
from touchline.dashboard.widgets.errors.columns import columns, outcome_behind
from touchline.dashboard.widgets.errors.focus import Focus, Study, look_at
from touchline.dashboard.widgets.files import csv_download
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.wording import counted

_COLUMNS = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW", "FN", "FP")
_NOTES_IN_SIGHT = 2


def show_leaderboard(study: Study, focus: Focus) -> None:
    rows = [
        _row(entry, study, starts_ranking=entry is ranking[0], apart=place > 0)
        for place, ranking in enumerate(rankings(study.entries))
        for entry in ranking
    ]
    if rows:
        click_table(
            "Tracker",
            columns(_COLUMNS),
            rows,
            "leaderboard",
            lambda entry, column: look_at(
                tracker=entry, run=focus.run if entry == focus.tracker else "", show=outcome_behind(column)
            ),
            (study.entry.id, ""),
            height=260,
            caption=None,
        )
    else:
        st.caption("These runs are all on degraded video, so they make no leaderboard.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(_protocol(study, focus))
        entry_controls(study.entry.id, study.entry.name)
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


def show_remarks(study: Study, untracked: Sequence[Clip]) -> None:
    """`untracked` are the labelled clips that have no run at all."""
    warnings, notes = Notes(), Notes()
    if run := study.entry.stand_in:
        with st.container(horizontal=True, vertical_alignment="center", border=True, wrap=False):
            made = f"{run.created:%d %b %Y, %H:%M} UTC"
            st.markdown(f":material/history: This is the link's run, of {made}. There is a later or longer one.")
            st.button("Show that one", on_click=look_at, kwargs={"run": ""})
    if lacking := study.entry.lacking(study.clips):
        notes.add(study.entry.name, f"No score on {listed([clip.name for clip in lacking])}.")
    splits = {(clip.dataset, clip.split) for clip in study.clips if clip.dataset}
    for clip in untracked:
        if (clip.dataset, clip.split) in splits:
            notes.add(clip.name, "No tracker has results here, so it is left out.")
    for entry in study.entries:
        for score in entry.runs:
            if score.stored.problem and score.subject == PEOPLE:
                warnings.add(f"{entry.name} on {score.clip.name}", f"Not scored. {score.stored.problem}")
    for score in study.scores:
        warnings.add(score.clip.name, score.stored.misfit)
        notes.add(score.clip.name, *score.truth.notes, *(note for note in score.notes if "referee boxes" not in note))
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
    if study.condition:
        parts.append(f"{plain(study.entry.name)} under {plain(study.condition)}")
    if left_out := sum(score.stored.referees_left_out for score in scores):
        parts.append(f"{counted(left_out, 'predicted referee box', 'predicted referee boxes')} left out, as unlabelled")
    return " · ".join(parts)


def _row(entry: Entry, study: Study, starts_ranking: bool, apart: bool) -> Row:
    """A ranking `apart` was run on other frames than the first."""
    remarks = [
        "ranked apart" if apart else "",
        shortfall(entry.scores, study.clips),
        "mended" if entry.is_mended else "",
    ]
    values = entry.tally.summary() | {"Frames": frames_in(entry.scores)}
    meaning = (
        f"{entry.name} was run on other frames than those above. Compare scores the frames in common." if apart else ""
    )
    return Row(
        entry.id,
        entry.name,
        values,
        ", ".join(filter(None, remarks)),
        meaning,
        starts_group=starts_ranking,
        doubtful=apart,
    )
