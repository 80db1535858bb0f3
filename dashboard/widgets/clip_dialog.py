"""The Library's dialog for one clip's details, labels and runs."""

from pathlib import Path

import streamlit as st

from touchline.core.domain.clip import Clip, Run
from touchline.core.domain.sport import Sport, View
from touchline.core.workspace.attachments import attach_result, attach_truth, ball_ids, name_ball
from touchline.core.workspace.calibrations import CALIBRATION
from touchline.core.workspace.clip_details import change_rate, change_size, change_sport, rate_is_fixed
from touchline.core.workspace.footage import relink, source_problem, video_notes
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.clip_runs import runs_tab
from touchline.dashboard.widgets.deleting import offer_undo
from touchline.dashboard.widgets.dialogs import dialog
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.files import file_field, opened, path_field
from touchline.dashboard.widgets.library_forms import VIEW_NAMES, ball_field, rate_field
from touchline.dashboard.widgets.notices import Notice, notify
from touchline.dashboard.widgets.page import plain


@dialog("Edit clip", width="medium")
def clip_dialog(clip: Clip) -> None:
    clip = workspace().clip(clip.id)  # Undo, inside the dialog, may have changed it
    with st.container(), contained():
        if problem := source_problem(workspace(), clip):
            st.warning(plain(problem))
            path = path_field("Where is it now?", "relink-path")
            if st.button("Use this file", type="primary") and path:
                relink(workspace(), clip, path)
                st.rerun()
    tabs = st.tabs(["Details", "Attach labels or results", "Runs"], key="clip-tab")
    for tab, draw in zip(tabs, (_details, _attach, runs_tab), strict=True):
        with tab, contained():
            draw(clip)


def _details(clip: Clip) -> None:
    truth = workspace().truth(clip.id) if clip.width and not clip.simulated else None
    balls = ball_ids(workspace(), truth) if truth else []
    old_ball, old_size = next(iter(balls), None), (clip.pitch.length, clip.pitch.width)
    old_fps = None if clip.fps_assumed else clip.fps
    fps, ball, size = old_fps, old_ball, old_size
    with st.form("clip-details", border=False):
        name = st.text_input("Name", clip.name, max_chars=120, key=f"name-{clip.id}").strip()
        with st.container(horizontal=True):
            sport = st.selectbox(
                "Sport",
                Sport,
                list(Sport).index(clip.sport),
                str.capitalize,
                key=f"sport-{clip.id}",
                disabled=clip.simulated,
            )
            view = st.selectbox(
                "Filmed", View, list(View).index(clip.view), VIEW_NAMES.__getitem__, key=f"view-{clip.id}"
            )
        with st.container(horizontal=True):
            if not rate_is_fixed(clip):
                fps = rate_field(f"fps-{clip.id}", old_fps, placeholder="Needed for speeds")
            if truth and len(balls) <= 1:
                ball = ball_field(f"ball-{truth.id}", old_ball)
            if not clip.width and not clip.simulated:
                size = (
                    st.number_input("Pitch length (m)", 10.0, 130.0, size[0], 1.0, "%g", key=f"length-{clip.id}"),
                    st.number_input("Pitch width (m)", 8.0, 100.0, size[1], 1.0, "%g", key=f"width-{clip.id}"),
                )
        with st.container(horizontal=True):
            dataset = st.text_input(
                "Dataset", clip.dataset, max_chars=60, key=f"dataset-{clip.id}", disabled=clip.simulated
            ).strip()
            split = st.text_input("Split", clip.split, max_chars=20, key=f"split-{clip.id}").strip()
        _facts(clip)
        saved = st.form_submit_button("Save", type="primary", key="details-save")
    if not saved:
        return
    with workspace().catalogue.transaction():
        workspace().update_clip(clip.id, name=name or clip.name, view=view, dataset=dataset, split=split)
        if fps and fps != old_fps:
            change_rate(workspace(), clip, fps)
        trashed = change_sport(workspace(), clip, sport) if sport != clip.sport else None
        if size != old_size:
            change_size(workspace(), workspace().clip(clip.id), *size)
        if truth and ball != old_ball:
            name_ball(workspace(), truth, ball)
    offer_undo(trashed)
    st.rerun()


def _facts(clip: Clip) -> None:
    size = f"{clip.width}×{clip.height}, " if clip.width else ""
    rate = "" if clip.fps_assumed else f" at {clip.fps:.4g} a second"
    st.caption(plain(f"{size}{clip.frame_count:,} frames{rate}. {clip.source or 'No video.'}"))
    for note in video_notes(workspace(), clip):
        st.caption(plain(note))
    if workspace().documents.revision(clip.id, CALIBRATION) and not clip.simulated:
        st.caption("Another sport has another pitch, so changing it moves the calibration to the trash.")


def _attach(clip: Clip) -> None:
    holds = st.radio("The file holds", ["Ground truth", "A tracker's output"], horizontal=True, key="attach-holds")
    file = file_field("MOTChallenge text, SportsLabKit CSV or Parquet", "attach")
    is_truth = holds == "Ground truth"
    if is_truth:
        ball = ball_field("attach-ball")
        if workspace().truth(clip.id):
            st.caption("The clip's present ground truth goes to the trash.")
    else:
        name = st.text_input("Tracker's name", max_chars=60, key="attach-name").strip()
    if not st.button("Attach", type="primary", key="attach-confirm"):
        return
    if not file:
        st.warning("Choose a file, or give a path.")
        return
    before = {run.id for run in workspace().runs(clip.id)}
    with opened(file) as path:
        if is_truth:
            run = attach_truth(workspace(), clip, path, ball)
        else:
            run = attach_result(workspace(), clip, path, name, uploaded=not isinstance(file, Path))
    _announce(run, replaced=before - {kept.id for kept in workspace().runs(clip.id)})
    st.rerun()


def _announce(run: Run, replaced: set[str]) -> None:
    text = " ".join([f"Attached {run.provenance['file']} as {run.name}.", *run.notes])
    notify(Notice(text, "warning" if run.notes else "info"))
    offer_undo(next((each for each in workspace().trash.contents() if replaced & set(each.deletion.runs)), None))
