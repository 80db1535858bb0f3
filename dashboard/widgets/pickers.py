"""Choosing clips and runs. The choice lives in the URL, and follows the user from page to page."""

from collections import Counter
from collections.abc import Mapping, Sequence

import streamlit as st

from touchline.core.domain.clip import Clip, Moment, Run, clock
from touchline.dashboard.widgets.page import plain

_FILTERS = {"Sport": "sport", "View": "view", "Dataset": "dataset", "Split": "split"}


def pick_clip(clips: Sequence[Clip], label: str = "Clip", width: int = 380) -> Clip:
    """One of `clips`, which must not be empty. Without a choice, the first real one."""
    by_id = {clip.id: clip for clip in sorted(clips, key=lambda clip: (clip.simulated, not clip.source))}
    titles = {clip.id: clip.title for clip in by_id.values()}
    return by_id[bound_choice(label, "clip", titles, ("run", "frame", "track"), width)]


def pick_run(clip: Clip, runs: Sequence[Run], label: str = "Tracks", width: int = 260) -> Run:
    """One of `runs`, which must not be empty. Without a choice, the first."""
    by_id = {run.id: run for run in runs}
    return by_id[bound_choice(label, "run", {run.id: run_label(clip, run) for run in runs}, ("track",), width)]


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


def filter_clips(clips: Sequence[Clip], key: str) -> list[Clip]:
    """Filters by sport, view, dataset and split, each shown only where the clips differ."""
    chosen = list(clips)
    for label, field in _FILTERS.items():
        values = sorted({str(getattr(clip, field)) for clip in clips})
        if len(values) > 1:
            wanted = st.multiselect(
                label, values, format_func=_value_label, placeholder="All", key=f"{key}-{field}", width=180
            )
            chosen = [clip for clip in chosen if not wanted or getattr(clip, field) in wanted]
    return chosen


def distinct(labels: Mapping[str, str]) -> dict[str, str]:
    """Number the repeats, since a select box tells its options apart by their labels."""
    seen: Counter[str] = Counter()
    numbered = {}
    for key, label in labels.items():
        seen[label] += 1
        numbered[key] = label if seen[label] == 1 else f"{label} ({seen[label]})"
    return numbered


def _value_label(value: str) -> str:
    return value[:1].upper() + value[1:] or "None"


def bound_choice(label: str, name: str, labels: Mapping[str, str], dependents: Sequence[str], width: int) -> str:
    """A key of `labels`, kept in the query parameter `name`. A new choice clears the parameters that depend on it."""
    key, memory = f"pick-{name}", f"last-{name}"
    asked = st.query_params.get(name, "")
    choice = next(option for option in (asked, st.session_state.get(memory, ""), *labels) if option in labels)

    def go_to(option: str) -> None:
        st.query_params[name] = option
        for dependent in dependents:
            st.query_params.pop(dependent, None)

    if not asked:
        st.query_params[name] = choice
    elif asked != choice:
        st.toast(plain(f"The link's {name} cannot be shown here, so this is {labels[choice]}."))
        go_to(choice)
    st.session_state[key] = st.session_state[memory] = choice
    shown = distinct(labels)
    st.selectbox(
        label,
        shown,
        format_func=shown.__getitem__,
        key=key,
        on_change=lambda: go_to(st.session_state[key]),
        width=width,
    )
    return choice
