"""The match page's time range. The address holds it in frames, as `range=250-1000`."""

import re
from math import ceil

import streamlit as st

from touchline.core.domain.clip import Clip, clock
from touchline.dashboard.widgets.address import link_is_stale

_NAME = "range"


def pick_range(clip: Clip) -> tuple[int, int]:
    start, stop = _url_range(clip)
    step = max(1, round(clip.fps * (0.5 if clip.seconds < 120 else ceil(clip.seconds / 1200) * 3)))
    edges = (edge for period in clip.periods for edge in (period.start, period.stop))
    # Of frames that show the same time, the later in this list is kept.
    frames = [*range(0, clip.frame_count, step), *edges, 0, clip.frame_count, start, stop]
    stops = {clock(frame / clip.fps): frame for frame in frames}
    if len(stops) < 2:
        return start, stop
    key = f"range-{clip.id}"

    def follow() -> None:
        first, last = (stops[label] for label in st.session_state[key])
        if last - first in (0, clip.frame_count):
            st.query_params.pop(_NAME, None)
        else:
            st.query_params[_NAME] = f"{first}-{last}"

    labels = sorted(stops, key=stops.__getitem__)
    st.session_state[key] = clock(start / clip.fps), clock(stop / clip.fps)
    st.select_slider(
        "Time range", labels, (labels[0], labels[-1]), key=key, on_change=follow, label_visibility="collapsed"
    )
    return start, stop


def _url_range(clip: Clip) -> tuple[int, int]:
    if _NAME not in st.query_params:
        return 0, clip.frame_count
    asked = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", st.query_params[_NAME])
    if not asked or not int(asked[1]) < int(asked[2]) <= clip.frame_count:
        link_is_stale(_NAME)
    return int(asked[1]), int(asked[2])
