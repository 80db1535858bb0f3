"""A clip with its predicted boxes beside the ground truth, and the tools to mend them."""

import streamlit as st

from touchline.core.domain.clip import Clip, Moment, Run
from touchline.core.workspace import playback, tracking
from touchline.core.workspace.bookmarks import bookmarks
from touchline.core.workspace.carrying import carry_note
from touchline.core.workspace.footage import source_problem
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.views import load_tracks, predictions
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Cue, Layer, Marker, player_state, show_player
from touchline.dashboard.widgets.address import url_value
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.mend import Mending
from touchline.dashboard.widgets.mend_panel import show_panel
from touchline.dashboard.widgets.page import empty_state, header, moment_link, plain
from touchline.dashboard.widgets.pickers import pick_clip, pick_run
from touchline.dashboard.widgets.run_form import run_controls

PLAYER = "watch"
AWAITED = "watch-awaited"
"""The ID of the job that is being watched, which its run will get."""
HEIGHT = 720
COLOURS = {"team": "Team", "identity": "Player"}


def pick_colour(run: Run | None) -> str:
    if run is None:
        return "team"
    if load_tracks(workspace(), run).table["team"].is_null().all():
        return "identity"
    bound = url_value("colour", COLOURS)
    return st.segmented_control("Colour by", COLOURS, format_func=COLOURS.__getitem__, required=True, **bound)


def offer_tracking(clip: Clip, again: bool) -> None:
    if not again:
        run_controls([clip])
        return
    st.space("stretch")
    with st.popover("Track again", icon=":material/replay:"):
        run_controls([clip])


def layers_of(clip: Clip, run: Run | None, colour: str) -> list[Layer]:
    runs = [each for each in (run, workspace().truth(clip.id)) if each]
    return [Layer(each, colour=colour if each is runs[0] else "team") for each in runs]


def bookmark_markers(clip: Clip) -> list[Marker]:
    return [Marker(mark.frame, mark.label) for mark in bookmarks(workspace(), clip.id)]


@st.fragment(run_every=2)
def show_early_tracks(clip: Clip, job: Job) -> None:
    tracks = tracking.partial_tracks(workspace(), job)
    layers, markers = layers_of(clip, None, "team"), []
    if tracks is not None and len(tracks):
        layers.insert(0, Layer(tracks, "Tracks so far", "identity", key=f"{job.id}-{len(tracks)}"))
        markers = [Marker(tracks.table["frame"][0], "Tracked so far", stop=tracks.frame_count)]
    show_player(workspace(), clip, layers, key=PLAYER, url=True, markers=markers, listen=False, height=HEIGHT)


def show_mending(mending: Mending, colour: str) -> None:
    mending.handle_keys()
    picture, panel = st.columns([3.2, 1], gap="medium")
    with picture:
        layers = layers_of(mending.clip, mending.run, colour)
        markers, actions = mending.markers(), mending.actions()
        show_player(
            workspace(), mending.clip, layers, key=PLAYER, url=True, markers=markers, actions=actions, height=HEIGHT
        )
    with panel, st.container(gap="xsmall"):
        show_panel(mending)


@st.fragment
def show_run(clip: Clip, run: Run | None, colour: str) -> None:
    cue = Cue(run.start) if run and run.start and "frame" not in st.query_params else None
    layers, markers = layers_of(clip, run, colour), bookmark_markers(clip)
    show_player(workspace(), clip, layers, key=PLAYER, cue=cue, url=True, linked=True, markers=markers, height=HEIGHT)
    show_next_steps(clip, run)


def show_next_steps(clip: Clip, run: Run | None) -> None:
    state = player_state(PLAYER)
    moment = Moment(
        clip=clip.id, run=run.id if run else None, frame=state.frame, track=None if state.layer else state.track
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if run and workspace().truth(clip.id):
            moment_link(
                "See where it went wrong", Moment(clip=clip.id, run=run.id), "errors", ":material/troubleshoot:"
            )
        if run or workspace().truth(clip.id):
            moment_link("See it on the pitch", moment, "match", ":material/sports_soccer:")
        if playback.worth_preparing(workspace(), clip):
            note = "Long clips are prepared as you watch. Preparing all of it makes every jump instant."
            if st.button("Prepare all for playback", type="tertiary", icon=":material/bolt:", help=note):
                playback.queue_playback(workspace(), clip, background=False)
                st.rerun()
    for note in run.notes if run else ():
        st.caption(plain(note))


header("Watch", "What the tracker sees, beside the ground truth.")
clips = workspace().clips()
if not clips:
    empty_state("No clips yet", "Add a video, and watch it being tracked here.")
    st.stop()

bar = st.container(horizontal=True, vertical_alignment="bottom")
with bar:
    clip = pick_clip(clips)
    runs = predictions(workspace(), clip)
    if (awaited := st.session_state.pop(AWAITED, None)) in {each.id for each in runs}:
        st.query_params["run"] = awaited
    run = pick_run(clip, runs) if runs else None
    colour = pick_colour(run)
    hint = "Review the tracker's doubts, and correct its tracks."
    mend = run is not None and st.toggle("Mend", key="mend", help=hint, bind="query-params")

jobs = show_jobs([tracking.TASK, playback.TASK], clip.id)
job = next((job for job in jobs if job.task == tracking.TASK), None)
st.session_state[AWAITED] = job.id if job else None
if problem := source_problem(workspace(), clip):
    st.warning(plain(problem), icon=":material/link_off:")
elif clip.source and not job:
    with bar:
        offer_tracking(clip, again=run is not None)

with st.container():
    if run and (note := carry_note(workspace(), run)):
        st.caption(f":material/move_down: {plain(note)}")

if job and not mend:
    show_early_tracks(clip, job)
elif run and mend:
    show_mending(Mending(clip, run, PLAYER), colour)
else:
    show_run(clip, run, colour)
