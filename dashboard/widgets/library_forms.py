"""The Library's dialogs for adding clips and results, and what came of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from touchline.core.domain.sport import Sport, View
from touchline.core.formats.result_sets import listed
from touchline.core.workspace.jobs import Job, Lane, State
from touchline.core.workspace.library import Hints
from touchline.core.workspace.uploads import batch_folder, discard_uploads, keep_uploads
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.dialogs import dialog
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.files import path_field
from touchline.dashboard.widgets.page import plain

VIEW_NAMES = {View.SIDE: "From the side", View.TOP: "From above", View.BROADCAST: "Moving camera"}
_LINES_SHOWN = 12


def rate_field(key: str, value: float | None = None, **options: Any) -> float | None:
    return st.number_input("Frames a second", 0.1, 1000.0, value, step=1.0, format="%g", key=key, **options)


def ball_field(key: str, value: int | None = None) -> int | None:
    why = "MOTChallenge labels do not say which ID is the ball. Left unnamed, it is scored as a person."
    return st.number_input("The ball's ID", 0, None, value, key=key, placeholder="If the labels have one", help=why)


@dialog("Add clips", width="medium")
def add_clips_dialog() -> None:
    uploads = st.file_uploader("Videos or tracking files", accept_multiple_files=True, key="add-uploads")
    path = path_field(
        "Or a path on the host",
        "add-path",
        help="A video, a folder of frames or labels, a MOTChallenge sequence, tracking data, or a whole TeamTrack or "
        "AVisT download. It is read where it lies, so this is the way for large files.",
    )
    with st.container(horizontal=True):
        sport = st.selectbox(
            "Sport", Sport, None, str.capitalize, key="add-sport", placeholder="From the name, else soccer"
        )
        view = st.selectbox(
            "Filmed", View, None, VIEW_NAMES.__getitem__, key="add-view", placeholder="From the name, else the side"
        )
    with st.expander("Advanced", key="add-advanced"), st.container(horizontal=True):
        fps = rate_field("add-fps", placeholder="If the files state none")
        ball = ball_field("add-ball")
    if st.button("Add", type="primary", key="add-confirm"):
        with contained():
            _submit("Add", uploads, path, hints=Hints(sport=sport, view=view, fps=fps, ball=ball))


@dialog("Import a tracker's results", width="medium")
def import_results_dialog() -> None:
    st.caption(
        "One MOTChallenge file for each clip, named after its sequence. Together they form one leaderboard entry."
    )
    name = st.text_input("Tracker's name", max_chars=60, key="results-name").strip()
    uploads = st.file_uploader("Result files", accept_multiple_files=True, key="results-uploads")
    path = path_field("Or their folder, or one file, on the host", "results-path")
    if st.button("Import", type="primary", key="results-confirm"):
        with contained():
            _submit("Import", uploads, path, results=name)


def show_additions() -> None:
    """What came of adding, until it is dismissed or answered: also after a reload."""
    queue = workspace().jobs
    for job in (job for job in queue.recent("add") if job.state is State.DONE):
        summary, problems, notes = job.result["summary"], job.result["problems"], job.result.get("notes", [])
        if job.result.get("without_rate"):
            _ask_rate(job)
        elif problems or notes:
            with st.container(horizontal=True, vertical_alignment="center"):
                _outcome(summary, problems, notes)
                st.button("Dismiss", key=f"dismiss-{job.id}", type="tertiary", on_click=queue.forget, args=[job.id])
        else:
            st.toast(plain(summary), icon=":material/check:")
            queue.forget(job.id)


def _outcome(summary: str, problems: list[str], notes: list[str]) -> None:
    remarks = problems + notes
    lines = [f"- {plain(remark)}" for remark in remarks[:_LINES_SHOWN]]
    if len(remarks) > _LINES_SHOWN:
        lines.append(f"- and {len(remarks) - _LINES_SHOWN} more")
    if not summary:
        st.error(plain(remarks[0]) if len(remarks) == 1 else "\n".join(lines), icon=":material/error:")
    elif problems:
        st.warning("\n".join([plain(summary), *lines]), icon=":material/warning:")
    else:
        st.info("\n".join([plain(summary), *lines]), icon=":material/info:")


def _ask_rate(job: Job) -> None:
    """The job's files wait, uploads too, until the user gives their rate or leaves them out."""
    queue, key = workspace().jobs, f"rate-{job.id}"

    def answer() -> None:
        if fps := st.session_state[key]:
            queue.submit("add", job.title, job.params | {"hints": job.params["hints"] | {"fps": fps}}, lane=job.lane)
            queue.forget(job.id)

    def leave_out() -> None:
        if "batch" in job.params:
            discard_uploads(workspace(), batch_folder(workspace(), job.params["batch"]))
        queue.forget(job.id)

    if job.result["problems"] or job.result["notes"]:
        _outcome(job.result["summary"], job.result["problems"], job.result["notes"])
    with st.form(f"ask-{key}"), st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown(
            f"**What is the frame rate of {plain(listed(job.result['without_rate'], 3))}?**  \n"
            "None is stated, and every speed depends on it. It is often 25 or 30, and you can correct it later.",
            width="stretch",
        )
        rate_field(key, width=160)
        st.form_submit_button("Add", type="primary", key=f"answer-{job.id}", on_click=answer)
        st.form_submit_button("Leave it out", type="tertiary", key=f"dismiss-{job.id}", on_click=leave_out)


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
