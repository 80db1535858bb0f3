"""Controls that more than one view has."""

from collections.abc import Sequence

import streamlit as st

from touchline.core.domain.clip import Clip, Origin
from touchline.core.following.follow import FollowerName, default_follower
from touchline.core.video.treatment import ENHANCEMENTS
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.page import empty_state

FOLLOWER_HELP = (
    "**Fast** runs in real time on any computer. **Accurate** is SAM 2.1: it is downloaded on first use, and takes a "
    "few tenths of a second a frame without a GPU."
)


def sentence_case(name: str) -> str:
    return name[:1].upper() + name[1:]


@st.cache_resource(show_spinner=False)
def suited_follower() -> FollowerName:
    return default_follower()


def filmed_clips(swept: bool) -> list[Clip]:
    """The clips with video, first those with a stress test's results, or else with others. Ends the page if none."""
    runs = workspace().runs(origins=[Origin.FOLLOWED])
    followed = {run.clip for run in runs if run.settings.get("swept") is swept}
    clips = sorted((clip for clip in workspace().clips() if clip.source), key=lambda clip: clip.id not in followed)
    if not clips:
        empty_state("No video yet", "Add a clip to follow a player in it, or to see it in fog, rain and darkness.")
        st.stop()
    return clips


def pick_mode(name: str, clip: Clip, modes: Sequence[str], has_results: bool) -> str:
    """Between the results and making new ones. `show_results` switches to the first."""
    if not has_results:
        return modes[1]
    key = f"{name}-mode-{clip.id}-{st.session_state.get('visibility-jobs', 0)}"
    return st.segmented_control("Show", modes, default=modes[0], required=True, key=key, label_visibility="collapsed")


def show_results() -> None:
    """A control that is already drawn cannot be set, so `pick_mode` is given a new one."""
    st.session_state["visibility-jobs"] = st.session_state.get("visibility-jobs", 0) + 1
    st.rerun()


def pick_enhancement(key: str, width: int = 230) -> str:
    return st.selectbox(
        "Enhancement",
        ["", *ENHANCEMENTS],
        format_func=lambda name: sentence_case(name) or "None",
        key=key,
        width=width,
        help="The corrections with which AVisT's authors made hard frames readable. Each adapts to the frame.",
    )


def pick_frame(label: str, clip: Clip, first: int, key: str) -> int:
    if clip.frame_count < 2:
        return 0
    return st.slider(label, 0, clip.frame_count - 1, min(first, clip.frame_count - 1), key=f"{key}-{clip.id}")
