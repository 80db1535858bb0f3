"""The Library's dialogs for one clip's details, labels and runs, and for deleting clips."""

from collections.abc import Sequence

import streamlit as st

from touchline.core.domain.clip import Clip, Origin
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport, View
from touchline.core.workspace.attachments import attach_result, attach_truth
from touchline.core.workspace.calibrations import CALIBRATION, remove_calibration
from touchline.core.workspace.footage import relink, source_problem
from touchline.core.workspace.library import delete_clip
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.files import file_field, opened, path_field
from touchline.dashboard.widgets.library_forms import VIEW_NAMES
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.widgets.pickers import run_label


@st.dialog("Edit clip", width="medium", on_dismiss="rerun")
def clip_dialog(clip: Clip) -> None:
    if problem := source_problem(workspace(), clip):
        st.warning(plain(problem))
        path = path_field("Where is it now?", "relink-path")
        if st.button("Use this file", type="primary") and path:
            relink(workspace(), clip, path)
            st.rerun()
    details, attach, runs = st.tabs(["Details", "Attach labels or results", "Runs"])
    with details:
        _details(clip)
    with attach:
        _attach(clip)
    with runs:
        _runs(clip)


@st.dialog("Delete from the library?")
def delete_dialog(clips: Sequence[Clip]) -> None:
    what = (
        f"**{plain(clips[0].title)}** goes, with its" if len(clips) == 1 else f"**{len(clips)} clips** go, with their"
    )
    st.write(f"{what} runs, edits, names and bookmarks. Your own files stay where they are.")
    if st.button("Delete", type="primary", icon=":material/delete:", key="delete-confirm"):
        for clip in clips:
            delete_clip(workspace(), clip)
        st.rerun()


def _details(clip: Clip) -> None:
    with st.form("clip-details", border=False):
        name = st.text_input("Name", clip.name, max_chars=120).strip()
        with st.container(horizontal=True):
            sport = st.selectbox(
                "Sport", Sport, list(Sport).index(clip.sport), format_func=str.capitalize, disabled=clip.simulated
            )
            view = st.selectbox("Filmed", View, list(View).index(clip.view), format_func=VIEW_NAMES.__getitem__)
        with st.container(horizontal=True):
            dataset = st.text_input("Dataset", clip.dataset, max_chars=60, disabled=clip.simulated).strip()
            split = st.text_input("Split", clip.split, max_chars=20).strip()
        size = f"{clip.width}×{clip.height}, " if clip.width else ""
        st.caption(plain(f"{size}{clip.frame_count:,} frames at {clip.fps:.4g} a second. {clip.source or 'No video.'}"))
        if workspace().documents.revision(clip.id, CALIBRATION) and not clip.simulated:
            st.caption("Another sport has another pitch, so after changing it, calibrate the clip again.")
        if st.form_submit_button("Save", type="primary"):
            changes: dict[str, object] = {"name": name or clip.name, "view": view, "dataset": dataset, "split": split}
            if sport != clip.sport:
                remove_calibration(workspace(), clip.id)
                changes["pitch"] = Pitch.standard(sport)
            workspace().update_clip(clip.id, **{k: v for k, v in changes.items() if v != getattr(clip, k)})
            st.rerun()


def _attach(clip: Clip) -> None:
    is_truth = st.radio("The file holds", ["Ground truth", "A tracker's output"], horizontal=True) == "Ground truth"
    file = file_field("MOTChallenge text, SportsLabKit CSV or Parquet", "attach")
    if is_truth:
        ball = st.number_input("The ball's ID", 0, None, None, placeholder="Only if the dataset does not say")
        if workspace().truth(clip.id):
            st.caption("This takes the place of the clip's present ground truth.")
    else:
        name = st.text_input("Tracker's name", max_chars=60).strip()
    if st.button("Attach", type="primary", key="attach-confirm") and file:
        with opened(file) as path:
            if is_truth:
                attach_truth(workspace(), clip, path, ball)
            else:
                attach_result(workspace(), clip, path, name or path.stem)
        st.rerun()


def _runs(clip: Clip) -> None:
    runs = workspace().runs(clip.id)
    if not runs:
        st.caption("Nothing has been run on this clip, or attached to it.")
    for run in runs:
        with st.container(horizontal=True, vertical_alignment="center"):
            kind = {Origin.TRUTH: "Labels", Origin.TARGET: "Labels"}.get(run.origin, run.origin.capitalize())
            st.markdown(
                f"**{plain(run_label(clip, run))}** :gray[{kind}, {run.created.astimezone():%d %b %Y %H:%M}]",
                width="stretch",
            )
            with st.popover("How it was made", type="tertiary"):
                st.json({"settings": run.settings, "provenance": run.provenance})
            with st.popover("Delete", type="tertiary"):
                st.button(
                    "Delete it and its edits", key=f"delete-{run.id}", on_click=workspace().delete_run, args=[run.id]
                )
        for note in run.notes:
            st.caption(plain(note))
