"""Video and pitch on one clock, with a coach's numbers for any time range."""

import streamlit as st

from touchline.core.domain.clip import Clip, Moment, Origin, Run
from touchline.core.domain.sport import View
from touchline.core.workspace.bookmarks import bookmarks
from touchline.core.workspace.calibrations import submit_calibration
from touchline.core.workspace.carrying import carry_note
from touchline.core.workspace.clip_details import change_rate
from touchline.core.workspace.fit_checks import off_pitch_note
from touchline.core.workspace.match import direction_problem, match_runs, spell
from touchline.core.workspace.roster import roster
from touchline.core.workspace.views import load_tracks
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Layer, Marker, PlayerState, Shape, player_state, show_player
from touchline.dashboard.widgets.action_panel import action_markers, action_panel
from touchline.dashboard.widgets.chart import PLOTLY, PYDECK, load_ahead
from touchline.dashboard.widgets.export_panel import export_panel
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.forecast_panel import forecast_panel
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.library_forms import rate_field
from touchline.dashboard.widgets.match.bookmarks import bookmarks_panel
from touchline.dashboard.widgets.match.maps import maps_panel
from touchline.dashboard.widgets.match.players import players_panel
from touchline.dashboard.widgets.match.setup import setup_panel
from touchline.dashboard.widgets.match.shape import shape_panel
from touchline.dashboard.widgets.match.time_range import pick_range
from touchline.dashboard.widgets.match.view import PLAYER, MatchView
from touchline.dashboard.widgets.page import empty_state, header, moment_link, plain
from touchline.dashboard.widgets.pickers import pick_clip, pick_run, url_moment

MEASURED = {"Players": players_panel, "Pitch maps": maps_panel, "Team shape": shape_panel}
TABS = [*MEASURED, "Forecast", "Actions", "Bookmarks", "Set-up", "Export"]


def ask_rate(clip: Clip) -> None:
    how = "Its frames state none, and every speed depends on it. You can correct it later, under Edit in the Library."
    empty_state("What is this clip's frame rate?", how, None)
    with (
        st.form(f"rate-{clip.id}", border=False),
        st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="bottom"),
    ):
        fps = rate_field(f"fps-{clip.id}", width=160)
        if st.form_submit_button("Save", type="primary", key="rate-save") and fps:
            change_rate(workspace(), clip, fps)
            st.rerun()


def show_caveats(clip: Clip, run: Run) -> None:
    tracks = load_tracks(workspace(), run)
    if not clip.width and (outside := off_pitch_note(tracks, clip.pitch)):
        st.warning(plain(outside), icon=":material/warning:")
    if problem := direction_problem(tracks, clip, clip.periods):
        st.warning(f"{plain(problem)} Correct it under Set-up.", icon=":material/warning:")
    for note in filter(None, [carry_note(workspace(), run), *run.notes]):
        st.caption(plain(note))


def explain_missing(clip: Clip, run: Run | None) -> None:
    if run is None:
        empty_state(
            "Track this clip first",
            "Distances and team shape are measured on its tracks.",
            "watch",
            "Track it",
            clip=clip.id,
        )
    elif clip.source and clip.view is View.TOP:
        empty_state("Find the pitch", "Seen from above, Touchline can usually find the pitch by itself.", None)
        with st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center"):
            if st.button("Find the pitch", type="primary"):
                submit_calibration(workspace(), clip)
                st.rerun()
            moment_link("Mark it by hand", Moment(clip=clip.id), "calibrate", ":material/ads_click:")
    elif clip.source:
        how = "Distances, speeds and team shape are in metres, so Touchline must know where the pitch lies."
        empty_state("Show Touchline the pitch", how, "calibrate", "Calibrate this clip", clip=clip.id)
    else:
        empty_state("This clip has boxes but no video", "Add its video to place the players on the pitch.")


single_target = {run.clip for run in workspace().runs(origins=[Origin.TARGET])}
clips = [clip for clip in workspace().clips() if clip.id not in single_target]
with st.container(horizontal=True, vertical_alignment="bottom"):
    header("Match", "Video and pitch on one clock." if clips else "")
    if clips:
        clip = pick_clip(clips)
        truth = workspace().truth(clip.id)
        runs = match_runs(workspace(), clip)
        run = pick_run(clip, runs) if runs else None
if not clips:
    empty_state("No clips yet", "Add a match video or tracking data to see it on the pitch.")
    st.stop()
show_jobs(["track", "calibrate"], clip.id)
if run is None or not load_tracks(workspace(), run).has_positions:
    explain_missing(clip, run)
    st.stop()
if clip.fps_assumed:
    ask_rate(clip)
    st.stop()

with st.container():
    show_caveats(clip, run)
stage = st.container()
with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
    st.markdown("**Time range**", width="content")
    start, stop = pick_range(clip)
    play = spell(workspace(), run, start, stop)
    for number, team in enumerate(clip.teams):
        name = (
            f':color[●]{{foreground="{team.colour}"}} {plain(team.name)} &nbsp; **{play.formations.get(number, "")}**'
        )
        st.markdown(name.removesuffix("****"), width="content")

state = player_state(PLAYER)
if state == PlayerState():
    # The player has not reported yet, and will open where the link says.
    linked = url_moment(clip)
    state = PlayerState(linked.frame, track=linked.track)
selected = state.track if state.layer == 0 and state.track in play.statistics["track"].to_list() else None
view = MatchView(
    clip, run, start, stop, play, roster(workspace(), run), min(state.frame, clip.frame_count - 1), selected
)
shapes: list[Shape] = []
tabs = dict(zip(TABS, st.tabs(TABS, key="tab", bind="query-params"), strict=True))
tab = next(name for name in TABS if tabs[name].open)
with tabs[tab], contained():
    if tab in MEASURED and play.moves.is_empty():
        st.caption("Nobody plays in this time range. Widen it, or check the periods under Set-up.")
    elif panel := (MEASURED | {"Bookmarks": bookmarks_panel, "Set-up": setup_panel}).get(tab):
        panel(view)
    elif tab == "Forecast":
        shapes = forecast_panel(workspace(), clip, run, view.frame, selected, PLAYER)
    elif tab == "Actions":
        action_panel(workspace(), clip, run, PLAYER)
    else:
        export_panel(workspace(), clip, run, start, stop)

marks = [Marker(mark.frame, mark.label) for mark in bookmarks(workspace(), clip.id)]
with stage:
    show_player(
        workspace(),
        clip,
        [Layer(run), *([Layer(truth, visible=False)] if truth and truth != run else [])],
        key=PLAYER,
        url=True,
        pitch=True,
        graph=None if tab == "Forecast" else "roles",
        linked=True,
        shapes=shapes,
        markers=[*marks, *action_markers(workspace(), clip, run)],
        before_controls=True,
        height=420,
    )
load_ahead(PYDECK, PLOTLY)
