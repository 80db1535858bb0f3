"""Exporting the chosen time range: a video for the squad, and tables for other tools."""

from functools import partial
from html import escape

import numpy as np
import polars as pl
import streamlit as st
from rich.filesize import decimal

from touchline.core.domain.clip import Clip, Run, clock
from touchline.core.domain.export_format import ExportFormat
from touchline.core.domain.sport import Kind
from touchline.core.video.overlay import Overlays
from touchline.core.workspace import exports
from touchline.core.workspace.calibrations import CALIBRATION
from touchline.core.workspace.roster import player_label, roster
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks
from touchline.dashboard.export_route import video_url
from touchline.dashboard.player import late_picture
from touchline.dashboard.widgets.address import distinct
from touchline.dashboard.widgets.files import download_name
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.page import plain

_OVERLAYS = {
    "boxes": "Boxes",
    "labels": "Names",
    "trails": "Trails",
    "pitch": "Pitch inset",
    "graph": "Formation",
    "lines": "Pitch lines",
    "truth": "Ground truth",
}
_TABLES = {
    ExportFormat.PLAYERS: ("Player table", "Distance, speed and sprints, as CSV for a spreadsheet."),
    ExportFormat.BOOKMARKS: ("Bookmarks", "As Sportscode XML, each with 5 seconds before and after."),
    ExportFormat.MOT: ("MOTChallenge", "People's boxes, as TrackEval reads them."),
    ExportFormat.SPORTSLABKIT: ("SportsLabKit positions", "CSV in metres from the far left corner."),
    ExportFormat.SPORTSLABKIT_BOXES: ("SportsLabKit boxes", "CSV in pixels."),
    ExportFormat.PARQUET: ("Parquet", "Every column: boxes, positions, teams and scores."),
}


@st.fragment
def export_panel(workspace: Workspace, clip: Clip, run: Run, start: int, stop: int) -> None:
    """For frames `start` up to but excluding `stop`."""
    name = clip.title, f"{start / clip.fps:.0f}", f"{stop / clip.fps:.0f}s"
    choices, picture = st.columns([2, 3], gap="large")
    with choices:
        st.markdown(f"**Video** of {clock(start / clip.fps)} to {clock(stop / clip.fps)}")
        request = None
        if problem := exports.unavailable(workspace, run, ExportFormat.VIDEO, start, stop):
            st.caption(plain(problem))
        else:
            overlays = _choose_overlays(workspace, clip, run, start, stop)
            request = exports.VideoRequest(run=run.id, start=start, stop=stop, overlays=overlays)
            _make_or_download(workspace, clip, request, download_name(*name, suffix=".mp4"))
        st.markdown("**Tables**")
        with st.container(horizontal=True, gap="xsmall"):
            for form, (title, meaning) in _TABLES.items():
                problem = exports.unavailable(workspace, run, form, start, stop)
                st.download_button(
                    title,
                    partial(exports.exported_bytes, workspace, run, form, start, stop),
                    download_name(*name, form, suffix=form.suffix),
                    key=f"export-{form}",
                    help=plain(problem or meaning),
                    disabled=problem is not None,
                    on_click="ignore",
                    icon=":material/download:",
                )
    if request:
        with picture:
            _preview(workspace, clip, request)


def _choose_overlays(workspace: Workspace, clip: Clip, run: Run, start: int, stop: int) -> Overlays:
    tracks, truth, filmed = load_tracks(workspace, run), workspace.truth(clip.id), clip.source is not None
    possible = {
        "boxes": filmed and tracks.has_boxes,
        "pitch": filmed and tracks.has_positions,
        "graph": tracks.has_positions,
        "lines": filmed and workspace.documents.revision(clip.id, CALIBRATION),
        "truth": truth and truth.id != run.id,
    }
    offered = [name for name in _OVERLAYS if possible.get(name, True)]
    usual = [name for name in offered if getattr(Overlays(), name)]
    shown = st.pills(
        "Show",
        offered,
        selection_mode="multi",
        default=usual,
        format_func=_OVERLAYS.__getitem__,
        key=f"export-show-{run.id}",
        wrap=True,
        persist_state="session",
    )
    players = roster(workspace, run)
    last = tracks.between(start, stop).table.group_by("track").agg(pl.col("team", "kind").last())
    present = last.filter(pl.col("kind") != Kind.BALL.value).drop("kind").sort("team", "track")
    labels = distinct(
        {
            str(track): player_label(track, players.get(track)) + ("" if team is None else f", {clip.teams[team].name}")
            for track, team in present.iter_rows()
        }
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        track = st.selectbox(
            "Highlight a player",
            labels,
            None,
            labels.__getitem__,
            f"export-player-{run.id}",
            placeholder="Nobody",
            persist_state="session",
        )
        zoom = possible["boxes"] and st.toggle(
            "Zoom in", key="export-zoom", help="Follows that player, or else the play.", persist_state="session"
        )
    switches = {name: name in shown for name in _OVERLAYS if name != "graph"}
    switches["pitch"] |= "graph" in shown
    return Overlays(
        **switches, graph="roles" if "graph" in shown else None, track=int(track) if track else None, zoom=bool(zoom)
    )


def _make_or_download(workspace: Workspace, clip: Clip, request: exports.VideoRequest, name: str) -> None:
    if (path := exports.video_path(workspace, request)).exists():
        label = f"Download the video ({decimal(path.stat().st_size)})"
        st.link_button(label, video_url(clip, path, name), type="primary", icon=":material/download:")
    elif st.button("Make the video", type="primary", icon=":material/movie:", help="An MP4 for browsers and phones."):
        exports.submit_video(workspace, request)
    show_jobs([exports.TASK], clip.id)


def _preview(workspace: Workspace, clip: Clip, request: exports.VideoRequest) -> None:
    if (path := exports.video_path(workspace, request)).exists():
        style = "width:100%;max-height:520px;border-radius:8px;background:#000"
        st.html(
            f'<video controls playsinline preload="metadata" src="{escape(video_url(clip, path))}" style="{style}">'
        )
        return
    late_picture(partial(_still, workspace, request), (clip.id, path.name), "A frame of the video to be made")
    st.caption("How the video will look", text_alignment="center")


def _still(workspace: Workspace, request: exports.VideoRequest) -> np.ndarray:
    """The middle frame, or the middle one of those that have the highlighted player."""
    run, frame = workspace.run(request.run), (request.start + request.stop) // 2
    if (track := request.overlays.track) is not None:
        frames = load_tracks(workspace, run).between(request.start, request.stop).table.filter(track=track)["frame"]
        frame = frames[len(frames) // 2]
    return exports.still(workspace, run, frame, request.overlays)
