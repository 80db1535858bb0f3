"""Clicking landmarks on a frame, with the fit drawn as they come."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, clock
from touchline.core.domain.pitch import Pitch
from touchline.core.formats.keypoints import keypoints_text
from touchline.core.pitch.landmark_fit import (
    FEWEST_POINTS,
    POINTS_FOR_GROUND,
    CalibrationError,
    check_pitch,
    fit_landmarks,
)
from touchline.core.pitch.positions import projected_lines
from touchline.core.workspace.calibrations import (
    Mark,
    Marks,
    can_undo_marks,
    change_marks,
    load_marks,
    submit_calibration,
    undo_marks,
)
from touchline.dashboard.charts.landmarks import landmark_figure
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Pin, Shape, last_pick, pick_on_frame
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.files import download_name
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.widgets.pickers import url_moment

_STILL = "landmarks"
_MOST_LABELS = 16


@dataclass(frozen=True)
class _Preview:
    lines: list[np.ndarray] = field(default_factory=list)
    outvoted: tuple[str, ...] = ()
    error: float | None = None
    problem: str = ""


def go_to_frame(frame: int) -> None:
    st.query_params["frame"] = str(frame)


def snap_toggle() -> bool:
    how = "Switch off where the lines are worn or misleading."
    return st.toggle("Snap to the painted lines", True, key="snap", help=how, bind="query-params")


def marking_panel(clip: Clip) -> bool:
    """Gives whether a calibration was started."""
    marks = load_marks(workspace(), clip.id)
    frame = url_moment(clip).frame if "frame" in st.query_params else min(marks.frames, default=0)
    order, chosen = clip.pitch.landmarks_to_click(), f"landmark-{clip.id}-{clip.sport}"
    marked = marks.on(frame, clip.pitch)
    st.session_state.setdefault(chosen, _next(order, order[-1], marked.names))

    if (pick := last_pick(_STILL)).point:
        moved = pick.moved is not None and pick.moved < len(marked)
        name = marked.names[pick.moved or 0] if moved else st.session_state[chosen]
        place = marks.frames[frame][name].from_corner if moved else None
        change_marks(workspace(), clip.id, frame, {name: Mark(pixel=pick.point, from_corner=place)})
        marks = load_marks(workspace(), clip.id)
        marked = marks.on(frame, clip.pitch)
        if not moved:
            st.session_state[chosen] = _next(order, name, marked.names)
    current = st.session_state[chosen]
    preview = _preview(marks.model_dump_json(), frame, clip.pitch, (clip.width, clip.height))

    picture, side = st.columns([5, 2], gap="medium")
    with picture:
        pins = [
            Pin(x, y, f"{name} (outvoted)", palette.OUTCOMES["false"])
            if name in preview.outvoted
            else Pin(x, y, str(number) if len(marked) <= _MOST_LABELS else "")
            for number, (name, (x, y)) in enumerate(zip(marked.names, marked.pixels, strict=True), 1)
        ]
        shapes = [Shape(line, space="image", width=1.2) for line in preview.lines]
        pick_on_frame(clip, frame, key=_STILL, pins=pins, shapes=shapes, prompt=f"Click: {current}", height=500)
        if clip.frame_count > 1:
            _pick_frame(clip, frame)
        _other_frames(clip, marks, frame)
    with side:
        show_chart(
            landmark_figure(clip.pitch, current, marked.names),
            "diagram",
            lambda data: st.session_state.update({chosen: data[0]}),
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.selectbox(
                "Next landmark", order, key=chosen, help="Near is the camera's side: the bottom of the diagram."
            )
            st.button("Skip", on_click=st.session_state.update, args=[{chosen: _next(order, current, marked.names)}])
        _say(preview, len(marked))
        snap = snap_toggle()
        ready = len(marked) >= FEWEST_POINTS and (bool(preview.lines) or (snap and len(marked) > FEWEST_POINTS))
        with st.container(horizontal=True, vertical_alignment="center"):
            started = st.button("Calibrate", type="primary", disabled=not ready)
            st.button("Undo", on_click=_undo, args=[clip, chosen], disabled=not can_undo_marks(workspace(), clip.id))
            _point_list(clip, marks, frame)
    if started:
        submit_calibration(workspace(), clip, marked=True, snap=snap)
    return started


def _pick_frame(clip: Clip, frame: int) -> None:
    key = f"mark-frame-{clip.id}"
    st.session_state[key] = frame
    how = "Choose one with the lines in view."
    st.slider("Frame", 0, clip.frame_count - 1, key=key, help=how, on_change=lambda: go_to_frame(st.session_state[key]))


def _undo(clip: Clip, next_landmark: str) -> None:
    """Shows the frame that changed, and asks again for a landmark that this took away."""
    before = load_marks(workspace(), clip.id).frames
    if (frame := undo_marks(workspace(), clip.id)) is None:
        return
    go_to_frame(frame)
    left = load_marks(workspace(), clip.id).frames.get(frame, {})
    for name in before.get(frame, {}).keys() - left.keys():
        if name in clip.pitch.landmarks():
            st.session_state[next_landmark] = name


def _say(preview: _Preview, count: int) -> None:
    if preview.problem:
        st.error(plain(preview.problem))
    elif count < FEWEST_POINTS:
        st.caption(f"{count} of {FEWEST_POINTS} points. Pick a landmark on the diagram, then click it in the picture.")
    else:
        error = "" if preview.error is None else f" Error at a point left out: **{preview.error:.2f} m**."
        more = f" From {POINTS_FOR_GROUND}, the lens is fitted too." if count < POINTS_FOR_GROUND else ""
        st.caption(f"{count} points.{error}{more} Drag a point to move it.")
    if preview.outvoted:
        st.warning(f"Outvoted by the others: {plain('; '.join(preview.outvoted[:5]))}.")


def _point_list(clip: Clip, marks: Marks, frame: int) -> None:
    marked = marks.on(frame, clip.pitch)

    def remove(*names: str) -> None:
        change_marks(workspace(), clip.id, frame, dict.fromkeys(names))
        go_to_frame(frame)

    with st.popover("Points", disabled=not len(marked)):
        numbers = {name: number for number, name in enumerate(marked.names, 1)}
        names = st.multiselect("Points to remove", numbers, format_func=lambda name: f"{numbers[name]}. {name}")
        with st.container(horizontal=True):
            st.button("Remove", on_click=remove, args=names, disabled=not names)
            st.button("Remove all", on_click=remove, args=marked.names)
        text, name = keypoints_text(marked, clip.pitch), download_name(clip.name, "keypoints", suffix=".json")
        st.download_button("Keypoints file", text, name, icon=":material/download:", type="tertiary", on_click="ignore")


def _other_frames(clip: Clip, marks: Marks, frame: int) -> None:
    if others := sorted(set(marks.frames) - {frame}):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Also marked at", width="content")
            for other in others:
                label = clock(other / clip.fps)
                st.button(label, key=f"marked-{other}", type="tertiary", on_click=go_to_frame, args=[other])


@lru_cache(maxsize=16)
def _preview(marks: str, frame: int, pitch: Pitch, size: tuple[int, int]) -> _Preview:
    marked = Marks.model_validate_json(marks).on(frame, pitch)
    if len(marked) < FEWEST_POINTS:
        return _Preview()
    try:
        check_pitch(marked, pitch)
        fit = fit_landmarks(marked, pitch, size)
    except CalibrationError as error:
        return _Preview(problem=str(error))
    return _Preview(projected_lines(fit.projection.calibration(), pitch), fit.outvoted, fit.left_out_error())


def _next(order: list[str], after: str, marked: tuple[str, ...]) -> str:
    start = order.index(after) + 1
    return next((name for name in order[start:] + order[:start] if name not in marked), after)
