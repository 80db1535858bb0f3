"""Where the pitch lies in a clip's picture."""

from typing import Literal

import streamlit as st

from touchline.core.domain.clip import Clip, Origin
from touchline.core.domain.sport import View
from touchline.core.workspace import calibrations
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.address import distinct, url_value
from touchline.dashboard.widgets.calibrate.marking import go_to_frame, marking_panel, snap_toggle
from touchline.dashboard.widgets.calibrate.result import result_panel
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.files import file_field, opened
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.page import empty_state, header
from touchline.dashboard.widgets.pickers import pick_clip

RESULT, MARK, FILE, REUSE = TABS = ["Result", "Mark landmarks", "Keypoints file", "Same camera"]


def pitch_size(clip: Clip) -> None:
    size = f"{clip.pitch.length:g} × {clip.pitch.width:g} m"
    with st.popover(f"{clip.sport.capitalize()}, {size}", icon=":material/straighten:"), st.form("size", border=False):
        length = st.number_input("Length (m)", 10.0, 130.0, clip.pitch.length, 0.5, "%.1f")
        width = st.number_input("Width (m)", 8.0, 100.0, clip.pitch.width, 0.5, "%.1f")
        st.caption("Below a legal size, the markings shrink with the pitch. The sport is set in the Library.")
        if st.form_submit_button("Set the size"):
            with contained():
                calibrations.resize_pitch(workspace(), clip, length, width)
                st.rerun()


def file_panel(clip: Clip) -> bool:
    st.caption('SportsLabKit\'s JSON: `{"(0, 0)": [x, y], ...}`, from metres at a corner of the pitch to pixels.')
    with st.container(width=560):
        file = file_field("Keypoints file", f"keypoints-{clip.id}")
        frame = st.number_input("Marked on frame", 0, clip.frame_count - 1, help="Matters only if the camera moves.")
        snap = snap_toggle()
        if not st.button("Calibrate", type="primary", disabled=file is None) or file is None:
            return False
    with opened(file) as path:
        calibrations.import_keypoints(workspace(), clip, path, frame)
    calibrations.submit_calibration(workspace(), clip, marked=True, snap=snap)
    return True


def reuse_panel(clip: Clip, is_fixed: bool) -> bool:
    others = {other.id: other for other in calibrations.same_camera_candidates(workspace(), clip)}
    titles = distinct({other.id: other.title for other in others.values()})
    done = [other for other in others if workspace().documents.revision(other, calibrations.CALIBRATION)]
    st.caption(
        "A fixed camera is calibrated once. Each clip is checked on its own lines, in case the camera was nudged."
    )
    if is_fixed and others:
        waiting = [other for other in others if other not in done]
        same_set = [other for other in waiting if clip.dataset and others[other].dataset == clip.dataset]
        chosen = st.multiselect(
            "Use this calibration on", titles, same_set, titles.__getitem__, key=f"apply-to-{clip.id}", width=720
        )
        if st.button("Apply", type="primary", disabled=not chosen):
            for other in chosen:
                calibrations.submit_calibration(workspace(), others[other], like=clip)
            st.rerun()
    if done:
        source = st.selectbox(
            "Take the calibration of", done, format_func=titles.__getitem__, key=f"take-from-{clip.id}", width=380
        )
        if st.button("Use it here", type="secondary" if is_fixed else "primary"):
            calibrations.submit_calibration(workspace(), clip, like=others[source])
            return True
    elif not (is_fixed and others):
        st.info("This needs two clips of one size and sport, one of them calibrated with a fixed camera.")
    return False


def open_result() -> None:
    st.query_params["tab"] = RESULT
    st.rerun()


def open_marking(frame: int) -> None:
    st.query_params["tab"] = MARK
    go_to_frame(frame)


single_target = {run.clip for run in workspace().runs(origins=[Origin.TARGET])}
clips = [clip for clip in workspace().clips() if clip.id not in single_target]
with st.container(horizontal=True, vertical_alignment="bottom"):
    header("Calibrate", "From pixels to metres." if clips else "")
    if clips:
        clip = pick_clip(clips)
        pitch_size(clip)
        help_text = "For a top view that shows the whole pitch. No clicks are needed."
        kind: Literal["primary", "secondary"] = "primary" if clip.view is View.TOP else "secondary"
        if clip.source and st.button(
            "Find the pitch", icon=":material/center_focus_strong:", type=kind, help=help_text
        ):
            calibrations.submit_calibration(workspace(), clip)
            open_result()
if not clips:
    empty_state("No clips yet", "Add a match video, then show Touchline where its pitch lies.")
    st.stop()
if clip.source is None:
    empty_state(
        "This clip has no video", "Tracking data is in metres already.", "match", "Open the match", clip=clip.id
    )
    st.stop()

working = any(job.clip == clip.id for job in show_jobs(["calibrate"]))
calibration = calibrations.load_calibration(workspace(), clip.id)
first = RESULT if calibration or working else MARK
result, mark, file, reuse = st.tabs(TABS, **url_value("tab", TABS, first))
started = False
if result.open:
    with result:
        if calibration:
            result_panel(clip, calibration, open_marking)
        elif working:
            empty_state("Calibrating", "The lines will be drawn on the video here.", None)
        else:
            empty_state("Not calibrated yet", "Mark four landmarks, or for a top view choose **Find the pitch**.", None)
elif mark.open:
    with mark, contained():
        started = marking_panel(clip)
elif file.open:
    with file, contained():
        started = file_panel(clip)
else:
    with reuse:
        started = reuse_panel(clip, calibration is not None and calibration.is_fixed)
if started:
    open_result()
