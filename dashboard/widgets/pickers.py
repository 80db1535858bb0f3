"""Choosing clips and runs. The choice lives in the URL, and follows the user from page to page."""

from collections.abc import Sequence

import streamlit as st

from touchline.core.domain.clip import Clip, Moment, Run, clock
from touchline.core.domain.errors import NotFoundError
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.address import bound_choice, link_is_stale, url_values

_DEPENDENTS = {"clip": ("run", "frame", "track", "range", "kept", "action-frame"), "run": ("track",)}
_NONE = "none"
_FILTERS = {"Sport": "sport", "View": "view", "Dataset": "dataset", "Split": "split"}


def check_link() -> None:
    """Say so if the address names a clip or run that has gone, also where the page has none left to choose from."""
    for name, find in (("clip", workspace().clip), ("run", workspace().run)):
        try:
            if name in st.query_params:
                find(st.query_params[name])
        except NotFoundError:
            link_is_stale(name, _DEPENDENTS[name])


def pick_clip(clips: Sequence[Clip], label: str = "Clip", width: int = 380) -> Clip:
    """One of `clips`, which must not be empty. Without a choice, the first real one."""
    by_id = {clip.id: clip for clip in sorted(clips, key=lambda clip: (clip.simulated, not clip.source))}
    titles = {clip.id: clip.title for clip in by_id.values()}
    return by_id[bound_choice(label, "clip", titles, _DEPENDENTS["clip"], width)]


def pick_run(clip: Clip, runs: Sequence[Run], label: str = "Tracks", width: int = 260) -> Run:
    """One of `runs`, which must not be empty. Without a choice, the first."""
    by_id = {run.id: run for run in runs}
    return by_id[bound_choice(label, "run", {run.id: run_label(clip, run) for run in runs}, _DEPENDENTS["run"], width)]


def run_label(clip: Clip, run: Run) -> str:
    parts = [run.name]
    if run.condition:
        parts.append(f"simulated {run.condition}")
    if run.start or run.stop not in (None, clip.frame_count):
        parts.append(f"{clock(run.start / clip.fps)} to {clock((run.stop or clip.frame_count) / clip.fps)}")
    return ", ".join(parts)


def url_moment(clip: Clip) -> Moment:
    """The frame and player that the URL asks for, held within the clip."""

    def number(name: str) -> int | None:
        value = st.query_params.get(name, "")
        return int(value) if value.isdecimal() and len(value) < 10 else None

    frame = min(number("frame") or 0, clip.frame_count - 1)
    return Moment(clip=clip.id, run=st.query_params.get("run"), frame=frame, track=number("track"))


def filter_clips(clips: Sequence[Clip]) -> list[Clip]:
    """Filters by sport, view, dataset and split, each shown only where the clips differ."""
    chosen = list(clips)
    for label, field in _FILTERS.items():
        values = sorted({str(getattr(clip, field) or _NONE) for clip in clips})
        if len(values) > 1:
            bound = url_values(field, values)
            wanted = st.multiselect(label, values, format_func=_value_label, placeholder="All", width=180, **bound)
            chosen = [clip for clip in chosen if not wanted or (getattr(clip, field) or _NONE) in wanted]
    return chosen


def _value_label(value: str) -> str:
    return value[:1].upper() + value[1:]
