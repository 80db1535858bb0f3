"""The Library's dialogs for adding clips and results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from touchline.core.domain.sport import Sport, View
from touchline.core.workspace.jobs import Lane, State
from touchline.core.workspace.library import Hints, keep_uploads
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.files import path_field
from touchline.dashboard.widgets.page import plain

VIEW_NAMES = {View.SIDE: "From the side", View.TOP: "From above", View.BROADCAST: "Moving camera"}
_PROBLEMS_SHOWN = 12


@st.dialog("Add clips", width="medium")
def add_clips_dialog() -> None:
    uploads = st.file_uploader("Videos or tracking files", accept_multiple_files=True, key="add-uploads")
    path = path_field(
        "Or a path on the host",
        "add-path",
        help="A video, a folder of frames, a MOTChallenge sequence, tracking data, or a whole TeamTrack or AVisT "
        "download. It is read where it lies, so this is the way for large files.",
    )
    with st.container(horizontal=True):
        sport = st.selectbox("Sport", Sport, None, format_func=str.capitalize, placeholder="From the name, else soccer")
        view = st.selectbox(
            "Filmed", View, None, format_func=VIEW_NAMES.__getitem__, placeholder="From the name, else the side"
        )
    with st.expander("Advanced"):
        fps = st.number_input("Frames a second", 0.1, 1000.0, None, help="For frames and tables, which state no rate.")
    if st.button("Add", type="primary", key="add-confirm"):
        _submit("Add", uploads, path, hints=Hints(sport=sport, view=view, fps=fps))


@st.dialog("Import a tracker's results", width="medium")
def import_results_dialog() -> None:
    st.caption(
        "One MOTChallenge file for each clip, named after its sequence. Together they form one leaderboard entry."
    )
    name = st.text_input("Tracker's name", max_chars=60).strip()
    uploads = st.file_uploader("Result files", accept_multiple_files=True, key="results-uploads")
    path = path_field("Or their folder on the host", "results-path")
    if st.button("Import", type="primary", key="results-confirm"):
        _submit("Import", uploads, path, results=name or (path.name if path else "Imported"))


def show_additions() -> None:
    """What came of adding, until it is dismissed: also after a reload."""
    queue = workspace().jobs
    for job in queue.recent("add", limit=3):
        if job.state is State.DONE and (problems := job.result["problems"]):
            lines = [f"- {plain(problem)}" for problem in problems[:_PROBLEMS_SHOWN]]
            if len(problems) > _PROBLEMS_SHOWN:
                lines.append(f"- and {len(problems) - _PROBLEMS_SHOWN} more")
            with st.container(horizontal=True, vertical_alignment="center"):
                if job.result["summary"]:
                    st.warning("\n".join([job.result["summary"], *lines]), icon=":material/warning:")
                else:
                    st.error(plain(problems[0]) if len(problems) == 1 else "\n".join(lines), icon=":material/error:")
                st.button("Dismiss", key=f"dismiss-{job.id}", type="tertiary", on_click=queue.forget, args=[job.id])
        elif job.state is State.DONE:
            st.toast(job.result["summary"], icon=":material/check:")
            queue.forget(job.id)


def _submit(verb: str, uploads: Sequence[UploadedFile], path: Path | None, **params: Any) -> None:
    if uploads:
        batch = keep_uploads(workspace(), {upload.name: upload for upload in uploads}).name
        title = f"{verb} {uploads[0].name if len(uploads) == 1 else f'{len(uploads)} files'}"
        workspace().jobs.submit("add", title, params | {"batch": batch}, lane=Lane.LIBRARY)
    if path:
        workspace().jobs.submit("add", f"{verb} {path.name}", params | {"path": path}, lane=Lane.LIBRARY)
    if uploads or path:
        st.rerun()
    st.warning("Choose a file, or give a path.")
