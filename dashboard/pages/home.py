"""What Touchline does, a clip playing, and where to go next."""

import streamlit as st

from touchline.core.domain.clip import Clip, Moment, Run
from touchline.core.workspace import demo
from touchline.core.workspace.footage import source_problem
from touchline.core.workspace.jobs import Job, State
from touchline.core.workspace.tracking import TrackSettings
from touchline.core.workspace.views import predictions
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Cue, Layer, show_player
from touchline.dashboard.widgets.jobs import show_jobs, time_left
from touchline.dashboard.widgets.page import empty_state, moment_link, page_script, plain, simulated_badge

_COACH = [
    ("library", "upload", "Add a match video", "Choose the sport and press Track."),
    ("watch", "play_circle", "Follow a player", "Click anyone. Mend a swap with one key."),
    ("match", "sports_soccer", "Read the match", "Distances, team shape, a clip for the squad."),
]
_RESEARCHER = [
    ("errors", "troubleshoot", "See where trackers fail", "HOTA by condition, and every error replayed."),
    ("forecasts", "conversion_path", "Forecast movement", "Predicted paths beside the true ones."),
    ("activities", "hub", "Recognise activities", "Passes and shots, from the formation graph."),
    ("visibility", "foggy", "Try poor visibility", "Follow one player through fog and rain."),
]
_LOOKED_AT = 20


def featured(demo_clips: list[Clip]) -> tuple[Clip, Run | None] | None:
    """The demo's first clip, or once that is removed the user's newest tracked one."""
    for clip in demo_clips or workspace().clips()[: -_LOOKED_AT - 1 : -1]:
        runs = predictions(workspace(), clip)
        if (runs or demo_clips) and clip.source and not source_problem(workspace(), clip):
            default = TrackSettings().run_name
            return clip, min(runs, key=lambda run: run.name != default, default=None)
    return None


def ready() -> tuple[object, ...]:
    """Changes when the page has something new to show."""
    shown = featured(demo.demo_clips(workspace()))
    return shown and (shown[0].id, shown[1] and shown[1].id), bool(demo.demo_jobs(workspace()))


def job_status(job: Job) -> str:
    if job.state is State.QUEUED and any(not other.background for other in workspace().jobs.active()):
        return "The demo is waiting for your own jobs"
    return " · ".join(map(plain, filter(None, [job.title, job.stage, time_left(job)])))


@st.fragment(run_every=1)
def demo_progress(as_drawn: tuple[object, ...]) -> None:
    jobs = demo.demo_jobs(workspace())
    if not jobs or ready() != as_drawn:
        st.rerun()
    st.progress(jobs[0].progress, job_status(jobs[0]))


def show_clip(clip: Clip, run: Run | None) -> None:
    cue = Cue(frame=run.start, play=True, loop=(run.start, run.stop or clip.frame_count)) if run else None
    show_player(workspace(), clip, [Layer(run)] if run else [], key="home", cue=cue, listen=False, height=520)


def show_paths(title: str, paths: list[tuple[str, str, str, str]], query: dict[str, str]) -> None:
    with st.container(border=True, gap="xsmall"):
        st.subheader(title, anchor=False)
        for page, icon, label, meaning in paths:
            with st.container(gap=None):
                to = query if page in ("watch", "match") else {}
                st.page_link(page_script(page), label=f"**{label}**", icon=f":material/{icon}:", query_params=to)
                st.caption(meaning)


clips, building = demo.demo_clips(workspace()), bool(demo.demo_jobs(workspace()))
shown = featured(clips)
stage, paths = st.columns([5, 2], gap="large")
with stage:
    st.title("See how sports tracking works, and where it fails", anchor=False)
    st.markdown(
        "Touchline finds and follows every player in a match video, puts them on the pitch, and scores the result. "
        "**Every number leads to the moment behind it.**"
    )
    with st.container():
        if building and not (shown and shown[1]):
            demo_progress(ready())
    if shown:
        show_clip(*shown)
    elif building:
        how = "Touchline is simulating a match, and will track it from its pixels. This takes under a minute."
        empty_state("Your first clip is on its way", how, page=None)
    else:
        empty_state("Nothing to play yet", "Add a video and track it, and it will play here.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if shown:
            clip, run = shown
            simulated_badge(clip)
            st.caption(plain(clip.name + (f" · tracks by {run.name}, from the pixels alone" if run else "")))
            moment_link("Open this clip", Moment(clip=clip.id, run=run and run.id))
        if clips or building:
            st.button("Remove the demo", type="tertiary", on_click=demo.remove_demo, args=[workspace()])
        else:
            st.button("Add the simulated demo", type="tertiary", on_click=demo.add_demo, args=[workspace()])
    if building and shown and shown[1]:
        demo_progress(ready())
    if not building:
        show_jobs(background=True)
with paths:
    here = Moment(clip=shown[0].id).query() if shown else {}
    show_paths("For a coach", _COACH, here)
    show_paths("For a researcher", _RESEARCHER, here)
