"""What Touchline does, a clip playing, and where to go next."""

from functools import partial
from urllib.parse import quote

import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Moment, Run
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.workspace import demo
from touchline.core.workspace.footage import source_problem
from touchline.core.workspace.highlights import highlights
from touchline.core.workspace.jobs import Job, State
from touchline.core.workspace.views import predictions
from touchline.dashboard.charts.pitch_svg import pitch_svg
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Cue, Layer, cue_player, show_player
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.failures import contained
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
_PICTURE_HEIGHT = 720
_STYLE = """<style>
[class*="st-key-paths-"] h3 { padding-top: 0; }
[class*="st-key-paths-"] [data-testid="stCaptionContainer"] { padding: 0 0 0.3rem 2rem; }
</style>"""


def featured(demo_clips: list[Clip]) -> tuple[Clip, Run | None] | None:
    """The demo's first clip, or once that is removed the user's newest tracked one."""
    for clip in demo_clips or workspace().clips()[: -_LOOKED_AT - 1 : -1]:
        runs = predictions(workspace(), clip)
        if (runs or demo_clips) and clip.source and not source_problem(workspace(), clip):
            return clip, next(iter(runs), None)
    return None


def ready() -> tuple[object, ...]:
    """Changes when the page has something new to show."""
    shown = featured(demo.demo_clips(workspace()))
    return shown and (shown[0].id, shown[1] and shown[1].id), bool(demo.demo_jobs(workspace()))


def job_status(job: Job) -> str:
    if job.state is State.QUEUED and any(not other.background for other in workspace().jobs.active()):
        return "The demo is waiting for your own jobs"
    return " · ".join(map(plain, filter(None, [job.title, job.stage if job.task != demo.TASK else "", time_left(job)])))


@st.fragment(run_every=1)
def demo_progress(as_drawn: tuple[object, ...]) -> None:
    jobs = demo.demo_jobs(workspace())
    if not jobs or ready() != as_drawn:
        st.rerun()
    st.progress(jobs[0].progress, job_status(jobs[0]))


def show_clip(clip: Clip, run: Run | None, truth: Run | None) -> None:
    layers = [Layer(source, visible=source is run) for source in (run, truth) if source and run]
    cue = Cue(frame=run.start, play=True, loop=(run.start, run.stop or clip.frame_count)) if run else None
    show_player(workspace(), clip, layers, key="home", cue=cue, listen=False, height=_PICTURE_HEIGHT)


def show_empty_pitch(words: str) -> None:
    marks = f'<text y="-20" text-anchor="middle" font-family="sans-serif" font-size="2.6" fill="#FFF">{words}</text>'
    source = quote(pitch_svg(Pitch.standard(Sport.SOCCER), marks))
    style = f"width:100%;aspect-ratio:16/9;border-radius:8px;background:{palette.PITCH_SURFACE}"
    st.html(f'<img src="data:image/svg+xml,{source}" alt="{words}" style="{style}">')


def show_highlights(clip: Clip, run: Run) -> None:
    for highlight in highlights(workspace(), run):
        cue = Cue.replay(highlight.moment, clip.fps, layer=int(highlight.moment.run != run.id))
        label = f"**{highlight.figure}** {highlight.meaning}"
        st.button(label, icon=":material/play_arrow:", on_click=cue_player, args=["home", cue])


def show_paths(title: str, paths: list[tuple[str, str, str, str]], query: dict[str, str]) -> None:
    with st.container(border=True, gap="xsmall", key=f"paths-{paths[0][0]}"):
        st.subheader(title, anchor=False)
        for page, icon, label, meaning in paths:
            with st.container(gap=None):
                to = query if page == "watch" else {}
                st.page_link(page_script(page), label=f"**{label}**", icon=f":material/{icon}:", query_params=to)
                st.caption(meaning)


clips, building = demo.demo_clips(workspace()), bool(demo.demo_jobs(workspace()))
clip, run = featured(clips) or (None, None)
truth = workspace().truth(clip.id) if clip in clips and clip else None
st.html(_STYLE)
st.title("See how sports tracking works, and where it fails", anchor=False)
st.markdown(
    "Touchline finds and follows every player in a match video, puts them on the pitch, and scores the result. "
    "**Every number leads to the moment behind it.**"
)
stage, paths = st.columns([5, 2], gap="medium")
with stage:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if building and not run:
            demo_progress(ready())
        elif clip and run:
            if truth:
                with contained():
                    show_highlights(clip, run)
            st.space("stretch")
            simulated_badge(clip)
            moment_link(plain(clip.name), Moment(clip=clip.id, run=run.id), icon=":material/open_in_full:")
    if clip:
        show_clip(clip, run, truth)
    elif building:
        show_empty_pitch("Touchline is simulating a match to track")
    else:
        empty_state("Nothing to play yet", "Add a video and track it, and it will play here.")
with paths:
    here = Moment(clip=clip.id).query() if clip else {}
    show_paths("For a coach", _COACH, here)
    show_paths("For a researcher", _RESEARCHER, here)
    if building and run:
        demo_progress(ready())
    if clips or building:
        with st.container(gap=None):
            st.caption("The demo's matches are simulated. Their tracks come from the pixels, as yours will.")
            delete_button(
                demo.demo_deletion(workspace()), "demo", "Remove the demo", partial(demo.remove_demo, workspace())
            )
    else:
        st.button("Add the simulated demo", type="tertiary", on_click=demo.add_demo, args=[workspace()])
if not building:
    show_jobs(background=True)
