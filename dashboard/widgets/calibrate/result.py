"""A calibration drawn on its video, with its error and the places where it lost hold."""

from collections.abc import Callable

import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.calibration import Calibration
from touchline.core.domain.clip import Clip, Moment, clock
from touchline.core.workspace.calibrations import CALIBRATION, Record, calibration_deletion, load_record
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Cue, Marker, Shape, cue_player, show_player
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.notices import put_back
from touchline.dashboard.widgets.page import moment_link, plain

_PLAYER = "calibration"
_LISTED_LOSSES = 4
_MORE = "A player's position is off by more: their box adds its own error, above all far from the camera."


def result_panel(clip: Clip, calibration: Calibration, mark_frame: Callable[[int], None]) -> None:
    """`mark_frame` opens a frame for marking."""
    record, lost = load_record(workspace(), clip.id), calibration.lost()
    video, side = st.columns([5, 2], gap="medium")
    with side:
        _figures(clip, calibration, record)
        if lost:
            _losses(clip, lost, mark_frame)
        with st.container(horizontal=True, vertical_alignment="center"):
            moment_link("Open the match", Moment(clip=clip.id), "match", ":material/arrow_forward:")
            version = workspace().documents.revision(clip.id, CALIBRATION)
            delete_button(calibration_deletion(clip), f"calibration-{version}")
        if record and record.replaced and workspace().trash.holds(record.replaced):
            st.button(
                "Go back to the earlier calibration",
                key=f"earlier-{record.replaced}",
                type="tertiary",
                icon=":material/undo:",
                on_click=put_back,
                args=[record.replaced],
            )
    with video:
        lines = [Shape(line, width=1.2, group="Projected lines", only="video") for line in clip.pitch.markings()]
        markers = [Marker(start, "Lost hold", palette.OUTCOMES["false"], stop) for start, stop in lost]
        show_player(workspace(), clip, key=_PLAYER, shapes=lines, markers=markers, listen=False, height=520)


def _figures(clip: Clip, calibration: Calibration, record: Record | None) -> None:
    held = 1 - sum(stop - start for start, stop in calibration.lost()) / clip.frame_count
    if record is None:
        st.caption("This calibration is the simulator's own, so it is exact." if clip.simulated else "")
        return
    report = record.report
    against = (
        "the painted lines to the projected ones" if report.snapped else "a point left out of the fit to its place"
    )
    with st.container(horizontal=True):
        error = "Unknown" if report.error is None else f"{report.error:.2f} m"
        st.metric("Error", error, help=f"The median distance on the pitch from {against}. {_MORE}")
        st.metric("On paint", f"{report.lines_found:.0%}", help="The share of the projected lines that lie on paint.")
        st.metric("Held", f"{held:.0%}", help="The share of frames that have a calibration.")
    if report.pitch != clip.pitch:
        st.warning("The sport or the pitch size has changed since this was made. Calibrate again.")
    if record.request.snap and not report.snapped:
        st.warning("The painted lines were not found where the points put them. Check the lines in the picture.")
    findings = [line for line in report.findings()[1:] if not line.startswith("Hold")]
    if record.request.like:
        findings.append("It was reused from another clip of this camera.")
    st.markdown("\n".join(f"- {plain(line)}" for line in findings))


def _losses(clip: Clip, lost: list[tuple[int, int]], mark_frame: Callable[[int], None]) -> None:
    st.warning("No positions are given where hold was lost. Mark a frame there to bring a stretch back.")
    for start, stop in sorted(sorted(lost, key=lambda span: span[0] - span[1])[:_LISTED_LOSSES]):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                f"{clock(start / clip.fps)} to {clock(stop / clip.fps)}",
                key=f"lost-{start}",
                icon=":material/play_arrow:",
                type="tertiary",
                on_click=cue_player,
                args=[_PLAYER, Cue(max(0, start - round(clip.fps)), play=True)],
            )
            st.button("Mark", key=f"mark-{start}", type="tertiary", on_click=mark_frame, args=[(start + stop) // 2])
    if len(lost) > _LISTED_LOSSES:
        st.caption(f"These are the longest of {len(lost)}. All are on the timeline.")
