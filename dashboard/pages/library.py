"""The clips: add, find, run, edit and delete them."""

from collections import defaultdict
from math import ceil

import streamlit as st

from touchline.core.domain.clip import Clip
from touchline.core.domain.digest import digest
from touchline.core.workspace.store import clip_deletion
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.clip_card import clip_card, selection_key
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.library_forms import add_clips_dialog, import_results_dialog, show_additions
from touchline.dashboard.widgets.page import empty_state, header
from touchline.dashboard.widgets.pickers import filter_clips
from touchline.dashboard.widgets.run_form import run_controls

PAGE_SIZE = 12
COLUMNS = 4


def select(clips: list[Clip]) -> None:
    st.session_state[selection_key] = {clip.id for clip in clips}


clips = sorted(workspace().clips(), key=lambda clip: (not clip.simulated, bool(clip.source), clip.added), reverse=True)
with st.container(horizontal=True, vertical_alignment="bottom"):
    header("Library", "Your videos, datasets and tracking data. Files are read where they lie, and never changed.")
    if st.button("Import results", key="import-results", icon=":material/upload_file:", disabled=not clips):
        import_results_dialog()
    if st.button("Add clips", type="primary", icon=":material/add:"):
        add_clips_dialog()
show_jobs(["add", "track"])
with st.container():
    show_additions()
if not clips:
    empty_state(
        "No clips yet", "Press **Add clips** to upload a match video, or to point to a dataset on the host.", None
    )
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    search = st.text_input(
        "Search", placeholder="Name", icon=":material/search:", width=240, key="search", bind="query-params"
    )
    shown = [clip for clip in filter_clips(clips) if search.strip().lower() in clip.name.lower()]
    st.space("stretch")
    st.button(f"Select all {len(shown)}", type="tertiary", on_click=select, args=[shown], disabled=not shown)

chosen = [clip for clip in clips if clip.id in st.session_state.setdefault(selection_key, set())]
with st.container():
    if chosen:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{len(chosen)} selected**", width="content")
            if with_video := [clip for clip in chosen if clip.source]:
                run_controls(with_video)
            delete_button(clip_deletion(chosen), digest([clip.id for clip in chosen]))
            st.button("Clear", type="tertiary", on_click=select, args=[[]])

runs = defaultdict(list)
for run in workspace().runs():
    runs[run.clip].append(run)
cards = st.container()
page = st.pagination(ceil(len(shown) / PAGE_SIZE), key="page", bind="query-params") if len(shown) > PAGE_SIZE else 1
with cards:
    if not shown:
        st.caption("No clip matches.")
    visible = shown[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    for first in range(0, len(visible), COLUMNS):
        for column, clip in zip(st.columns(COLUMNS), visible[first : first + COLUMNS], strict=False):
            with column:
                clip_card(clip, runs[clip.id])
