"""What each simulated condition costs, and the footage behind each score."""

from functools import partial

import polars as pl
import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Moment
from touchline.core.metrics.mot import Outcome
from touchline.core.metrics.sot import METRICS
from touchline.core.workspace.scores import score_run
from touchline.core.workspace.stress import (
    TASK,
    Case,
    StoredSweep,
    submit_sweep,
    sweep_cases,
    sweep_deletion,
    sweep_table,
    sweeps,
)
from touchline.dashboard.charts.visibility import severity_plot
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Cue, Layer, Marker, show_player
from touchline.dashboard.widgets.address import asked_choice, dependent_value, distinct, set_address
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.clickable import Column, Row, click_table
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.page import moment_link
from touchline.dashboard.widgets.pickers import pick_clip
from touchline.dashboard.widgets.visibility import choices
from touchline.dashboard.widgets.visibility.stress_setup import set_up_sweep
from touchline.dashboard.widgets.visibility.viewer import cued, play_followed, replay, shown_treatment

_FOCUS = ("case", "metric", "target")
_PLAYER, _TEAM_PLAYER = "stress-player", "stress-team-player"
_COLUMNS = (
    Column("AUC", "AUC", f"One target at a time. {METRICS['AUC']}", 1, bar=True),
    Column(
        "HOTA", "HOTA", "The whole team: how well players are both found and told apart, from 0 to 100.", 1, bar=True
    ),
    Column("IDSW", "ID switches", "The whole team: how often a player's identity changes. Fewer is better."),
)
_TITLES = {"AUC": "Following one target", "HOTA": "Tracking the team", "IDSW": "Mix-ups in the team"}


def show_stress_test() -> None:
    clips = choices.filmed_clips(swept=True)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        clip = pick_clip(clips, width=320)
        stored = sweeps(workspace(), clip)
        waiting = any(job.task == TASK and job.clip == clip.id for job in workspace().jobs.active())
        asked_choice("test", [one.id for one in stored], _FOCUS)
        results = choices.shows_results(clip, "New test", bool(stored) or waiting)
        sweep = _pick_sweep(clip, stored, waiting) if stored and results else None
        st.space("stretch")
        st.badge("Simulated conditions", color="violet", icon=":material/science:")
    show_jobs([TASK], clip.id)
    if not results and set_up_sweep(clip):
        choices.show_results("test", *_FOCUS)
    if sweep:
        cases = sweep_cases(workspace(), clip, sweep)
        if not waiting:
            _offer_the_rest(clip, sweep, cases)
        if cases:
            _results(clip, sweep, cases)


def _pick_sweep(clip: Clip, stored: list[StoredSweep], waiting: bool) -> StoredSweep:
    """By default the newest. While a job is `waiting` the address is left free for it, and no test can be deleted."""
    by_id = {one.id: one for one in stored}
    labels = distinct({one.id: one.title for one in reversed(stored)})
    bound = dependent_value("test", by_id, dependents=_FOCUS)
    sweep = by_id[st.selectbox("Test", by_id, format_func=labels.__getitem__, width=400, **bound)]
    if not waiting:
        set_address(test=sweep.id)
        delete_button(sweep_deletion(workspace(), clip, sweep), sweep.id)
    return sweep


def _offer_the_rest(clip: Clip, stored: StoredSweep, cases: list[Case]) -> None:
    sweep = stored.sweep
    done = sum(bool(case.followed) == bool(sweep.targets) and bool(case.team) == sweep.team for case in cases)
    if done < (planned := len(list(sweep.treatments()))):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"{planned - done} of this test's {planned} cases lack results.", icon=":material/info:")
            if st.button("Run the rest"):
                submit_sweep(workspace(), clip, sweep)
                choices.show_results("test")


def _focus(case: Case, metric: str) -> None:
    set_address(case=case.treatment.label, metric=metric, target="")
    replay(_PLAYER if metric == "AUC" else _TEAM_PLAYER)


def _focus_point(cases: list[Case], metric: str, row: list[int]) -> None:
    _focus(cases[int(row[0])], metric)


def _results(clip: Clip, stored: StoredSweep, cases: list[Case]) -> None:
    table = sweep_table(workspace(), cases, stored.sweep.matching)
    columns = [column for column in _COLUMNS if table[column.name].is_not_null().any()]
    for place, column in zip(st.columns(len(columns)), columns, strict=True):
        with place:
            st.markdown(f"**{_TITLES[column.name]}**", help=column.meaning)
            figure = severity_plot(table, column.name, column.title)
            show_chart(figure, f"stress-{column.name}-plot", partial(_focus_point, cases, column.name))
    by_label = {case.treatment.label: case for case in cases}
    worst = cases[table[columns[0].name].arg_min() or 0]
    case = by_label.get(asked_choice("case", by_label, ["target"]), worst)
    metric = asked_choice("metric", [column.name for column in columns]) or columns[0].name
    listing, player = st.columns([2, 3], gap="medium")
    with listing:
        rows = [
            Row(
                label,
                choices.sentence_case(label),
                values,
                starts_group=bool(stored.sweep.enhancements) and not values["enhancement"],
            )
            for label, values in zip(by_label, table.to_dicts(), strict=True)
        ]
        dashed = " Broken lines are with an enhancement." if stored.sweep.enhancements else ""
        click_table(
            "Simulated condition",
            columns,
            rows,
            "stress-table",
            lambda label, name: _focus(by_label[label], name or metric),
            (case.treatment.label, metric),
            height=480,
            caption=f"Click a number or a point to watch it.{dashed}",
        )
    with player:
        if case.followed and (metric == "AUC" or not case.team):
            _play_followed(clip, case)
        else:
            _play_team(clip, case, stored)


def _play_followed(clip: Clip, case: Case) -> None:
    runs = {run.settings["track"]: run for _, run in case.followed}
    labels = {run.settings["track"]: f"Target {run.settings['track']} · AUC {auc:.1f}" for auc, run in case.followed}
    heading = f"Under {case.treatment.label}, the worst first"
    run = runs[
        st.selectbox(heading, runs, format_func=labels.__getitem__, width=300, **dependent_value("target", runs))
    ]
    play = "case" in st.query_params
    play_followed(clip, {run.name: run}, {run.name: palette.FORECAST}, _PLAYER, play=play, height=340)


def _play_team(clip: Clip, case: Case, stored: StoredSweep) -> None:
    assert case.team
    score = score_run(workspace(), case.team, stored.sweep.matching)
    switches = score.errors().filter(pl.col("outcome") == Outcome.SWITCH)["frame"].unique().sort()
    show_player(
        workspace(),
        clip,
        [Layer(case.team, colour="identity"), Layer(score.truth, colour=palette.TRUTH)],
        key=_TEAM_PLAYER,
        cue=cued(_TEAM_PLAYER, Cue(score.frames[0], play="case" in st.query_params, loop=score.frames)),
        footage=shown_treatment(case.treatment),
        markers=[Marker(frame, "ID switch", palette.OUTCOMES["switch"]) for frame in switches],
        listen=False,
        height=400,
    )
    moment_link("Study this run's errors", Moment(clip=clip.id, run=case.team.id), "errors", ":material/troubleshoot:")
