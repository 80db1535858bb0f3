"""The frame of a page that studies labelled clips: choosing them, waiting for figures, and a player in sight."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from touchline.core.domain.clip import Clip
from touchline.core.workspace.jobs import Lane
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.pickers import distinct, filter_clips

FRAMES_WITHOUT_A_JOB = 8_000
"""About a second's work."""
LIST_HEIGHT = "max(210px, 100vh - 690px)"
"""What is left of the window under the player."""
_STICKY = """<style>
[data-testid="stColumn"]:has(.st-key-stays-in-sight) { position: sticky; top: 4.3rem; align-self: flex-start; }
</style>"""


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def pick_clips(clips: Sequence[Clip], key: str) -> list[Clip]:
    """Real clips or simulated ones, never both. A link that names a clip starts with that one alone."""
    if linked := next((clip for clip in clips if clip.id == st.query_params.get("clip")), None):
        del st.query_params["clip"]
        st.session_state[f"{key}-source"] = "Simulated" if linked.simulated else "Real"
        st.session_state[f"{key}-clips"] = [linked.id]
    with st.popover("Choose clips", icon=":material/filter_list:"):
        source = "Simulated" if clips[0].simulated else "Real"
        if len({clip.simulated for clip in clips}) > 1:
            st.session_state.setdefault(f"{key}-source", "Real")
            source = (
                st.segmented_control("Footage", ["Real", "Simulated"], required=True, key=f"{key}-source") or "Real"
            )
        with st.container(horizontal=True, width=560):
            offered = filter_clips([c for c in clips if c.simulated == (source == "Simulated")], f"{key}-{source}")
        titles = distinct({clip.id: clip.title for clip in offered})
        st.session_state[f"{key}-clips"] = [each for each in st.session_state.get(f"{key}-clips", []) if each in titles]
        ids = st.multiselect("Clips", titles, format_func=titles.get, placeholder="All", key=f"{key}-clips", width=560)
    return [clip for clip in offered if not ids or clip.id in ids]


def wait_for(task: str, title: str, params: dict[str, Any], start: bool = True) -> None:
    """Queue the job that a view needs and show its progress. One that was cancelled or failed waits for a button."""
    asked, jobs = st.session_state.setdefault("jobs-asked", set()), workspace().jobs
    signature = hash(repr((task, params)))
    if start and signature not in asked:
        asked.add(signature)
        jobs.submit(task, title, params, lane=Lane.LIBRARY)
    if not show_jobs([task]):
        st.button(
            title, type="primary", on_click=jobs.submit, args=(task, title, params), kwargs={"lane": Lane.LIBRARY}
        )


def figures_and_player() -> tuple[DeltaGenerator, DeltaGenerator]:
    """Two columns. The second does not scroll away."""
    st.html(_STICKY)
    figures, beside = st.columns([11, 9], gap="medium")
    return figures, beside.container(key="stays-in-sight", gap="xsmall")
