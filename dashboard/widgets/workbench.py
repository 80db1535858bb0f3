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
_SIMULATED = "simulated"
_STICKY = """<style>
[data-testid="stColumn"]:has(.st-key-stays-in-sight) { position: sticky; top: 4.3rem; align-self: flex-start; }
</style>"""


def pick_clips(clips: Sequence[Clip], key: str) -> list[Clip]:
    """Real clips or simulated ones, never both. The choice is kept in the URL; a link may name one `clip`."""
    asked = st.query_params.pop("clip", "") or st.query_params.get("clips", "")
    # Streamlit forgets a widget's value once its page is left.
    if asked and (asked != st.session_state.get(f"{key}-url") or f"{key}-clips" not in st.session_state):
        linked = [clip for clip in clips if clip.id in asked.split(",")]
        simulated = asked == _SIMULATED or any(clip.simulated for clip in linked)
        st.session_state[f"{key}-source"] = "Simulated" if simulated else "Real"
        st.session_state[f"{key}-clips"] = [clip.id for clip in linked]
    with st.popover("Choose clips", icon=":material/filter_list:"):
        source = "Simulated" if clips[0].simulated else "Real"
        if len({clip.simulated for clip in clips}) > 1:
            st.session_state.setdefault(f"{key}-source", "Real")
            source = (
                st.segmented_control("Footage", ["Real", "Simulated"], required=True, key=f"{key}-source") or "Real"
            )
        with st.container(horizontal=True, width=590):
            offered = filter_clips([c for c in clips if c.simulated == (source == "Simulated")], f"{key}-{source}")
        titles = distinct({clip.id: clip.title for clip in offered})
        st.session_state[f"{key}-clips"] = [each for each in st.session_state.get(f"{key}-clips", []) if each in titles]
        ids = st.multiselect(
            "Clips", titles, format_func=titles.__getitem__, placeholder="All", key=f"{key}-clips", width=590
        )
    st.session_state[f"{key}-url"] = url = ",".join(ids) or (_SIMULATED if source == "Simulated" else "")
    if not url:
        st.query_params.pop("clips", None)
    elif url != st.query_params.get("clips"):
        st.query_params["clips"] = url
    return [clip for clip in offered if not ids or clip.id in ids]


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
