"""A tracker's errors in time, in the image, and across thresholds and classes."""

import math
from collections.abc import Sequence

import polars as pl
import streamlit as st

from touchline.core.domain.clip import clock
from touchline.core.domain.digest import digest
from touchline.core.metrics.mot import Outcome
from touchline.core.metrics.mot.errors import episodes, identity_spans
from touchline.core.metrics.mot.protocol import PEOPLE
from touchline.core.metrics.mot.tally import ALPHAS, Tally
from touchline.core.workspace.coverage import frames_in
from touchline.core.workspace.detection_scores import detection_scores, has_detection_scores
from touchline.core.workspace.footage import source_problem
from touchline.core.workspace.jobs import Lane
from touchline.core.workspace.leaderboard import classes_apart
from touchline.core.workspace.roster import player_label, roster
from touchline.core.workspace.scores import RunScore
from touchline.dashboard.charts import tracking_errors as charts
from touchline.dashboard.context import workspace
from touchline.dashboard.player.urls import footage_url
from touchline.dashboard.widgets.address import dependent_value, distinct
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.clickable import Row, click_table
from touchline.dashboard.widgets.errors.columns import columns, outcome_behind
from touchline.dashboard.widgets.errors.focus import PLAYER, Focus, Study, look_at, moment_key
from touchline.dashboard.widgets.files import csv_download
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.widgets.workbench import is_worth_a_job, wait_for

_WINDOW_SECONDS = 300
_TIMELINE_STEPS = 1500
_MOST_ROWS = 100
_MOST_MARKS = 600
_RANKING_COST = 4
"""How many times longer mAP takes than the tracking scores."""
_DETAILS = ("HOTA", "LocA", "MOTP", "IDF1", "MT", "ML", "Frag", "IDSW")


def show_timeline(study: Study) -> None:
    with st.container(horizontal=True):
        score = _pick_score(study)
        start, stop = _pick_window(score)
    within = pl.col("frame").is_between(start, stop - 1)
    spans = identity_spans(
        score.matches().filter("true", within).collect(), math.ceil((stop - start) / _TIMELINE_STEPS)
    )
    errors = score.errors().filter(pl.col("outcome") != Outcome.FALSE.value)
    tracks = spans["track"].value_counts().sort("count", "track", descending=[True, False])["track"]
    players = roster(workspace(), score.truth)
    names = {t: player_label(t, players[t]) if t in players else str(t) for t in sorted(tracks[:_MOST_ROWS])}
    names = {t: name if name.endswith(str(t)) else f"{name} · {t}" for t, name in names.items()}
    if not names:
        st.caption("Nobody is labelled in this stretch.")
        return

    def clicked(point: list[float]) -> None:
        track, frame = int(point[0]), int(point[1])
        # A miss or a switch begins on the frame; any other stretch leads to the error that is nearest to it.
        nearest = errors.filter(track=track).sort((pl.col("frame") - frame).abs()).head(1).to_dicts()
        moment = moment_key(score.run.id, nearest[0]) if nearest else ""
        look_at(by=PLAYER, cell=f"{score.run.id}:{track}", moment=moment)

    switches = errors.filter(within, outcome=Outcome.SWITCH.value)
    show_chart(charts.identity_timeline(spans, switches, names, score.clip.fps, (start, stop)), "timeline", clicked)
    with st.container(horizontal=True, vertical_alignment="center"):
        hidden = f" These are the {_MOST_ROWS} most broken of {len(tracks):,}." if len(tracks) > _MOST_ROWS else ""
        st.caption(f"A row for each true track, coloured by predicted ID. A gap is where it is not labelled.{hidden}")
        renamed: dict[str, str | pl.Expr] = {
            "true_track": "track",
            "predicted_id": "partner",
            "first_frame": pl.col("frame") + 1,
            "last_frame": "stop",
        }
        csv_download(lambda: identity_spans(score.matches().filter("true").collect()).select(**renamed), "timeline")


def show_places(study: Study, focus: Focus) -> None:
    score = _pick_score(study)
    clip, moments = score.clip, episodes(score.errors())
    if focus.show:
        moments = moments.filter(outcome=focus.show)
    longest = moments.filter(pl.col("boxes").rank("ordinal", descending=True).over("outcome") <= _MOST_MARKS)
    usable = clip.source and not source_problem(workspace(), clip)
    picture = f"{footage_url(clip.id)}/stills/{score.frames[0]}.jpg?width=2400" if usable else None

    def clicked(point: list[float]) -> None:
        moment = moment_key(score.run.id, longest.filter(episode=int(point[0])).row(0, named=True))
        look_at(by="clip", cell=clip.id, show=focus.show, moment=moment)

    show_chart(charts.error_map(longest, clip, picture), "places", clicked)
    capped = f" The {_MOST_MARKS} longest of each kind are shown." if longest.height < moments.height else ""
    st.caption(f"Each mark is where an error begins, and a larger one lasts longer. Click one to play it.{capped}")


def show_details(study: Study, focus: Focus) -> None:
    total = Tally.combined(score.tally for score in study.scores)
    tallies = {focus.subject: total} | classes_apart(study.scores)
    click_table(
        "Scored",
        columns(_DETAILS),
        [Row(name, name.capitalize(), tally.summary()) for name, tally in tallies.items()],
        "classes",
        lambda name, column: look_at(subject=name, show=outcome_behind(column)),
        (focus.subject, ""),
        caption="Classes are scored apart where the labels say which is which.",
    )
    show_chart(charts.alpha_curves(total.curves()), "alphas")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("HOTA and its parts are the means of these curves.")
        csv_download(lambda: pl.DataFrame({"alpha": ALPHAS.round(2), **total.curves()}), "hota-curves")


def show_detection(study: Study, focus: Focus) -> None:
    scores = study.scores
    if is_worth_a_job(_RANKING_COST * frames_in(scores)) and not has_detection_scores(scores):
        score_in_job(scores, focus, detection=True)
        return
    found = detection_scores(scores)
    click_table(
        "Class",
        columns(["GT_Dets", "mAP50", "mAP50_95"]),
        [Row(name, name.capitalize(), each.summary) for name, each in found.classes.items()],
        "detection",
        lambda name, _: look_at(subject=name, show=Outcome.MISS),
        caption="COCO's measure of the run's boxes, whatever their IDs. It always matches by IoU.",
    )
    show_chart(charts.precision_recall(found.classes), "precision")
    for note in found.notes:
        st.caption(plain(note))


def too_long_to_wait(*needed: Sequence[RunScore]) -> list[RunScore]:
    """Those that are not scored yet, if they are worth a job."""
    waiting = [score for scores in needed for score in scores if not score.is_ready]
    return waiting if is_worth_a_job(frames_in(waiting)) else []


def score_in_job(scores: list[RunScore], focus: Focus, detection: bool = False) -> None:
    frames = {score.run.id: score.frames for score in scores}
    params = {"runs": list(frames), "frames": frames, "matching": focus.match, "subject": focus.subject}
    # `inputs` makes it another job after an edit.
    wait_for("score_runs", "Score the runs", params | {"detection": detection, "inputs": [s.inputs for s in scores]})


def score_ahead(study: Study, focus: Focus) -> None:
    """A large study is left alone: each of its choices would take minutes, and is a job when it is asked for."""
    scores = [score for entry in study.entries for score in entry.runs + entry.degraded_runs]
    if focus.subject != PEOPLE or is_worth_a_job(frames_in(scores)):
        return
    clips, inputs = [clip.id for clip in study.clips], digest(*(score.inputs for score in scores))
    params, jobs = {"clips": clips, "matching": focus.match, "inputs": inputs}, workspace().jobs
    if all(job.params != params for job in jobs.recent("score_ahead")):
        jobs.submit("score_ahead", "Score the other choices", params, lane=Lane.LIBRARY, background=True)


def _pick_score(study: Study) -> RunScore:
    scores = {score.clip.id: score for score in study.scores}
    if len(scores) == 1:
        return study.scores[0]
    titles = distinct({clip: score.clip.title for clip, score in scores.items()})
    bound = dependent_value("viewed", titles, dependents=["stretch"])
    return scores[
        st.selectbox("Clip", titles, format_func=titles.__getitem__, label_visibility="collapsed", width=340, **bound)
    ]


def _pick_window(score: RunScore) -> tuple[int, int]:
    (start, stop), fps = score.frames, score.clip.fps
    length = round(_WINDOW_SECONDS * fps)
    ends = {first: min(first + length, stop) for first in range(start, stop, length)}
    if len(ends) < 2:
        return start, max(stop, start + 1)
    first = st.selectbox(
        "Stretch",
        ends,
        format_func=lambda first: " to ".join(clock(frame / fps)[:-2] for frame in (first, ends[first])),
        label_visibility="collapsed",
        width=180,
        **dependent_value("stretch", ends),
    )
    return first, ends[first]
