"""Controls that more than one view has."""

import streamlit as st

from touchline.core.domain.clip import Clip, Origin
from touchline.core.following.follow import FollowerName, default_follower
from touchline.core.video.treatment import ENHANCEMENTS
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.address import set_address, url_value
from touchline.dashboard.widgets.page import empty_state

_BEGUN = "visibility-forms-begun"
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


def shows_results(clip: Clip, form: str, has_results: bool) -> bool:
    """A switch between the results and the `form` that makes new ones. Results that arrive leave an open form open."""
    begun = st.session_state.setdefault(_BEGUN, set())
    if not has_results:
        begun.add((form, clip.id))
        return False
    titles = {"results": "Results", "new": form}
    bound = url_value("mode", titles, "new" if (form, clip.id) in begun else "results")
    mode = st.segmented_control(
        "Show", titles, format_func=titles.__getitem__, required=True, label_visibility="collapsed", **bound
    )
    return mode == "results"


def show_results(*replaced: str) -> None:
    """Leave the form for the newest result. `replaced` are the parameters of the address that name another."""
    st.session_state[_BEGUN] = set()
    set_address(mode="", **dict.fromkeys(replaced, ""))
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
