"""What is stored, and what has run."""

import shutil
from datetime import datetime

import polars as pl
import streamlit as st
from rich.filesize import decimal

from touchline.core.workspace.allowed import allowed_folders
from touchline.core.workspace.caches import cache_limit_gb, set_cache_limit
from touchline.core.workspace.jobs import Lane
from touchline.core.workspace.storage import clear_caches, usage
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.jobs import show_jobs, show_worker_notes
from touchline.dashboard.widgets.notices import Notice, notify
from touchline.dashboard.widgets.page import header, plain
from touchline.dashboard.widgets.trash_list import show_trash

_LIMIT = "cache-limit"


def _clear() -> None:
    if kept := clear_caches(workspace()):
        notify(Notice(f"The caches are cleared, except for {decimal(kept)} that running jobs are using."))


header("Workspace", "What Touchline stores, and the work that it has done.")
used = usage(workspace())
parts = [
    ("Runs and labels", used.runs, "Every run's tracks, and the ground truth."),
    ("Uploads", used.uploads, "Videos added through the browser. Each goes to the trash with its clip."),
    ("Catalogue", used.catalogue, "Clips, names, edits, bookmarks and calibrations."),
    ("Models and results", used.other, "Models that you trained, the demo's videos, and other results."),
    ("Caches", used.caches, "Detections, playback copies, scores and exports. They are made again when needed."),
    ("Trash", used.trash, "What was deleted or replaced, until you empty the trash."),
    ("Free on this disk", shutil.disk_usage(workspace().root).free, None),
]
for column, (name, size, meaning) in zip(st.columns(len(parts)), parts, strict=True):
    column.metric(name, decimal(size), help=meaning, border=True)
with st.container(horizontal=True, vertical_alignment="bottom"):
    folders = ", ".join(map(str, allowed_folders())) or "none"
    st.caption(plain(f"Stored in {workspace().root}. Folders open to the browser: {folders}."))
    st.session_state[_LIMIT] = cache_limit_gb(workspace())
    st.number_input(
        "Limit for caches, in GB",
        min_value=0.0,
        step=5.0,
        format="%g",
        key=_LIMIT,
        on_change=lambda: set_cache_limit(workspace(), st.session_state[_LIMIT]),
        help="Past it, what has lain unused for longest is removed, but nothing that a job or an open page is using.",
        width=190,
    )
    st.button("Clear the caches", icon=":material/mop:", on_click=_clear, disabled=not used.caches)

show_trash()
st.subheader("Jobs", anchor=False)
if not any(job.lane is Lane.DEVICE for job in show_jobs(background=True)):
    show_worker_notes()
if ended := [job for job in workspace().jobs.recent(limit=200) if not job.active]:
    history = {
        "Job": [job.title for job in ended],
        "Outcome": [job.state.capitalize() for job in ended],
        "Ended": [datetime.fromtimestamp(job.finished or job.created).strftime("%d %b %H:%M:%S") for job in ended],
        "Cause": [job.error for job in ended],
    }
    st.dataframe(pl.DataFrame(history), hide_index=True)
else:
    st.caption("No job has ended yet.")
