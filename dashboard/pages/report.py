"""One HTML file to take away."""

from collections.abc import Callable
from functools import partial
from urllib.parse import urljoin

import streamlit as st

from touchline.core.domain.clip import Origin
from touchline.core.metrics.mot import Matching
from touchline.core.metrics.mot.glossary import MATCHING
from touchline.core.workspace.leaderboard import labelled_clips
from touchline.core.workspace.match import match_runs
from touchline.core.workspace.views import load_tracks
from touchline.dashboard.context import workspace
from touchline.dashboard.report.evaluation import evaluation_report
from touchline.dashboard.report.match import match_report
from touchline.dashboard.widgets.address import url_value
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.files import download_name
from touchline.dashboard.widgets.page import empty_state, header
from touchline.dashboard.widgets.pickers import filter_clips, pick_clip, pick_run

Choice = tuple[str, Callable[[str], str]]
"""The file's name, and what writes it given the dashboard's address."""


def choose_match() -> Choice | None:
    with_runs = {run.clip for run in workspace().runs()}
    if not (clips := [clip for clip in workspace().clips() if clip.id in with_runs]):
        return None
    clip = pick_clip(clips)
    if not (runs := match_runs(workspace(), clip)):
        return None
    run = pick_run(clip, runs)
    return (
        (clip.title, partial(match_report, workspace(), run)) if load_tracks(workspace(), run).has_positions else None
    )


def choose_evaluation() -> Choice | None:
    predicted = {run.clip for run in workspace().runs(origins=[Origin.TRACKED, Origin.IMPORTED])}
    clips = [clip for clip in labelled_clips(workspace()) if clip.width]
    # A dataset's clips stay together, so that the report names those for which there are no results.
    splits = {(clip.dataset, clip.split) for clip in clips if clip.dataset and clip.id in predicted}
    clips = [clip for clip in clips if clip.id in predicted or (clip.dataset, clip.split) in splits]
    clips = filter_clips([clip for clip in clips if not clip.simulated] or clips)
    labels = {Matching.IOU: "IoU", Matching.CENTRE: "Centre"}
    bound = url_value("match", labels)
    matching = st.selectbox("Matching", labels, format_func=labels.__getitem__, help=MATCHING, width=140, **bound)
    return ("evaluation", partial(evaluation_report, workspace(), clips, matching)) if clips else None


header("Report", "One HTML file that opens anywhere, offline, and prints well.")
with st.container(horizontal=True, vertical_alignment="bottom"):
    kinds = ["Match", "Evaluation"]
    kind = st.segmented_control(
        "Report", kinds, default="Match", required=True, key="kind", bind="query-params", size="large"
    )
    choice = choose_match() if kind == "Match" else choose_evaluation()
    write = st.button("Write the report", type="primary", icon=":material/description:", disabled=choice is None)
    download = st.container(width="content")
if choice is None and kind == "Match":
    empty_state(
        "No positions to report yet",
        "A match report needs a clip that is tracked and calibrated.",
        "match",
        "Open the Match page",
    )
elif choice is None:
    empty_state("Nothing to evaluate yet", "An evaluation report needs clips with ground truth and at least one run.")
elif write:
    with contained():
        with st.spinner("Writing the report"):
            html = choice[1](urljoin(st.context.url or "", "."))
        name = download_name(choice[0], "report", suffix=".html")
        download.download_button("Download", html, name, "text/html", icon=":material/download:", on_click="ignore")
        st.iframe(html, height=900)
else:
    st.caption(
        "For a coach: formations, heat maps, each player's distance and speed, the fastest sprints, and your bookmarks."
        if kind == "Match"
        else "For a researcher: scores, breakdowns, stills of the worst failures, and how each run was made."
    )
