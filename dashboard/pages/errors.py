"""Scores of trackers against ground truth, each leading to the moments behind it."""

import streamlit as st

from touchline.core.domain.clip import Origin
from touchline.core.metrics.mot import Matching
from touchline.core.metrics.mot.glossary import MATCHING
from touchline.core.metrics.mot.protocol import PEOPLE
from touchline.core.workspace import leaderboard
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.chart import PLOTLY, load_ahead
from touchline.dashboard.widgets.errors import breakdowns, links, ranking, views
from touchline.dashboard.widgets.errors.focus import Focus, Study, adjust, compared, look_at
from touchline.dashboard.widgets.errors.moments import show_moments
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.page import empty_state, header, plain
from touchline.dashboard.widgets.workbench import figures_and_player, pick_clips

top = st.container(horizontal=True, vertical_alignment="bottom")
with top:
    header("Tracking errors", "Click any number to see the moments behind it.")

runs = workspace().runs()
links.resolve_trackers(runs)
tracked = {run.clip for run in runs if run.origin in (Origin.TRACKED, Origin.IMPORTED)}
boxed = [clip for clip in leaderboard.labelled_clips(workspace()) if clip.width]
labelled = [clip for clip in boxed if clip.id in tracked]
if not labelled:
    empty_state(
        "Nothing to score yet",
        "A clip needs ground truth and tracks. Add a labelled dataset, then track it or import a tracker's results.",
    )
    st.stop()

focus = Focus.read()
with top:
    if focus.subject != PEOPLE:
        st.button(f"Only {focus.subject}", icon=":material/close:", on_click=look_at, kwargs={"subject": PEOPLE})
    clips = pick_clips(labelled, "errors")
    st.session_state["matching"] = focus.match
    st.segmented_control(
        "Matching",
        [each.value for each in Matching],
        format_func={"iou": "IoU", "centre": "Centre"}.__getitem__,
        required=True,
        key="matching",
        on_change=lambda: adjust(match=st.session_state["matching"], moment=""),
        help=MATCHING,
    )

entries = leaderboard.entries(workspace(), clips, focus.match, focus.subject, asked={focus.run, focus.linked_run})
if waiting := views.too_long_to_wait(*(entry.runs + entry.degraded_runs for entry in entries)):
    views.score_in_job(waiting, focus)
    st.stop()

scored = leaderboard.ranked(entries) + [entry for entry in entries if entry.degraded and not entry.scores]
if not scored:
    problems = {score.stored.problem for entry in entries for score in entry.runs + entry.degraded_runs}
    empty_state("No scores for this choice", plain(" ".join(sorted(problems)) or "No clip passes the filters."), None)
    st.stop()

study = Study.of(clips, entries, links.chosen_entry(scored, focus), focus)
focus = links.pin(study)
if focus.change and (waiting := views.too_long_to_wait(*compared(study, focus))):
    views.score_in_job(waiting, focus)
    st.stop()

figures, player = figures_and_player()
with figures:
    ranking.show_leaderboard(study, focus)
    ranking.show_remarks(study, untracked=[clip for clip in boxed if clip.id not in tracked])
    sections = {
        "Breakdowns": lambda: breakdowns.show_breakdowns(study, focus),
        "Identities": lambda: views.show_timeline(study),
        "On the image": lambda: views.show_places(study, focus),
        "Compare": lambda: breakdowns.show_comparison(study, focus),
        "Classes and curves": lambda: views.show_details(study, focus),
        "Detection": lambda: views.show_detection(study, focus),
    }
    tabs = st.tabs(list(sections), key="section", bind="query-params")
    for tab, show in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab, contained():
                show()
with player:
    show_moments(study)
views.score_ahead(study, focus)
load_ahead(PLOTLY)
