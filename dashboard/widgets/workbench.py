"""The frame of a page that studies labelled clips: choosing them, waiting for figures, and a player in sight."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from touchline.core.domain.clip import Clip
from touchline.core.workspace.jobs import Lane
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.address import distinct, link_is_stale, set_address
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.pickers import filter_clips

FRAMES_WITHOUT_A_JOB = 8_000
"""About a second's work."""
LIST_HEIGHT = "max(210px, 100vh - 690px)"
"""What is left of the window under the player."""
_SIMULATED = "simulated"
_FILTERS = ("sport", "view", "dataset", "split")
_STICKY = """<style>
[data-testid="stColumn"]:has(.st-key-stays-in-sight) { position: sticky; top: 4.3rem; align-self: flex-start; }
</style>"""


def pick_clips(clips: Sequence[Clip], key: str) -> list[Clip]:
    """Real clips or simulated ones, never both. The choice is kept in the URL; a link may name one `clip`."""
    if "clip" in st.query_params:
        st.query_params["clips"] = st.query_params.pop("clip")
    asked = set(st.query_params.get("clips", "").split(",")) - {""}
    linked = [clip for clip in clips if clip.id in asked]
    if asked - {_SIMULATED, *(clip.id for clip in linked)}:
        set_address(clips=",".join(clip.id for clip in linked))
        link_is_stale("clip")
    kinds = {clip.simulated for clip in linked or clips}
    simulated = kinds == {True} or (_SIMULATED in asked and True in kinds)
    all_of_them = _SIMULATED if simulated else ""

    def choose_footage() -> None:
        chosen = _SIMULATED if st.session_state[f"{key}-source"] == "Simulated" else ""
        set_address(clips=chosen, **dict.fromkeys(_FILTERS, ""))

    with st.popover("Choose clips", icon=":material/filter_list:"):
        if len({clip.simulated for clip in clips}) > 1:
            st.session_state[f"{key}-source"] = "Simulated" if simulated else "Real"
            st.segmented_control(
                "Footage", ["Real", "Simulated"], required=True, key=f"{key}-source", on_change=choose_footage
            )
        with st.container(horizontal=True, width=590):
            offered = filter_clips([clip for clip in clips if clip.simulated == simulated])
        titles = distinct({clip.id: clip.title for clip in offered})
        st.session_state[f"{key}-clips"] = ids = [clip.id for clip in offered if clip.id in asked]
        st.multiselect(
            "Clips",
            titles,
            format_func=titles.__getitem__,
            placeholder="All",
            key=f"{key}-clips",
            on_change=lambda: set_address(clips=",".join(st.session_state[f"{key}-clips"]) or all_of_them),
            width=590,
        )
    set_address(clips=",".join(ids) or all_of_them)
    return [clip for clip in offered if not ids or clip.id in ids]


def is_worth_a_job(frames: int) -> bool:
    return frames > FRAMES_WITHOUT_A_JOB


def wait_for(task: str, title: str, params: dict[str, Any], start: bool = True) -> None:
    """Queue the job that a view needs and show its progress. One that was cancelled or failed waits for a button."""
    asked, jobs = st.session_state.setdefault("jobs-asked", set()), workspace().jobs
    signature = hash(repr((task, params)))
    if start and signature not in asked:
        asked.add(signature)
        jobs.submit(task, title, params, lane=Lane.LIBRARY)
    if not show_jobs([task]) and st.button(title, type="primary"):
        jobs.submit(task, title, params, lane=Lane.LIBRARY)
        st.rerun()


def figures_and_player() -> tuple[DeltaGenerator, DeltaGenerator]:
    """Two columns. The second does not scroll away."""
    st.html(_STICKY)
    figures, beside = st.columns([11, 9], gap="medium")
    return figures.container(gap="xsmall"), beside.container(key="stays-in-sight", gap="xsmall")
