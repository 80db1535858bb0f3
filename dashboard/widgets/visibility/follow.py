"""Following a drawn box or a labelled target, and watching the result."""

import numpy as np
import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Origin, Run, clock
from touchline.core.domain.target import box_rows
from touchline.core.domain.visibility import ATTRIBUTES, SCENARIOS
from touchline.core.following.follow import FOLLOWERS, SAM_MODEL
from touchline.core.formats.sot_boxes import result_text
from touchline.core.video.treatment import Treatment
from touchline.core.workspace.entry_names import entry_names
from touchline.core.workspace.following import TASK, FollowSettings, Start, checked_model, submit_following, true_boxes
from touchline.core.workspace.sot_scores import Trial, labels_run, run_summary
from touchline.core.workspace.trash import Deletion
from touchline.dashboard.charts.theme import series_colour
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Cue, Shape, cue_player, last_pick, pick_on_frame
from touchline.dashboard.widgets.address import distinct, set_address, url_value
from touchline.dashboard.widgets.clickable import Row, click_table
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.files import download_name
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.page import plain, simulated_badge
from touchline.dashboard.widgets.pickers import pick_clip, url_moment
from touchline.dashboard.widgets.visibility import choices
from touchline.dashboard.widgets.visibility.viewer import METRIC_COLUMNS, play_followed

_PLAYER, _STILL = "follow-player", "follow-still"


def show_following() -> None:
    clips = choices.filmed_clips(swept=False)
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        clip = pick_clip(clips, width=320)
        runs = [run for run in workspace().runs(clip.id, [Origin.FOLLOWED]) if _made_here(run)]
        waiting = any(job.task == TASK and job.clip == clip.id for job in workspace().jobs.active())
        results = choices.shows_results(clip, "New target", bool(runs) or waiting)
        run = _pick_run(clip, runs, waiting) if runs and results else None
        st.space("stretch")
        simulated_badge(clip)
        _tags(clip)
    show_jobs([TASK], clip.id)
    if run:
        _results(clip, run, runs)
    elif not results:
        _new_target(clip)


def _made_here(run: Run) -> bool:
    """A stress test's many runs are shown with it."""
    return not run.settings.get("swept")


def _pick_run(clip: Clip, runs: list[Run], waiting: bool) -> Run:
    """By default the newest. While a newer one is `waiting`, the address is left free for it."""
    by_id = {run.id: run for run in runs}
    labels = distinct({run.id: f"{_subject(clip, run)} · {run.name}" for run in reversed(runs)})
    bound = url_value("run", by_id, dependents=["frame"])
    chosen = st.selectbox("Result", by_id, format_func=labels.__getitem__, width=320, **bound)
    if not waiting:
        set_address(run=chosen)
    return by_id[chosen]


def _subject(clip: Clip, run: Run) -> str:
    whom = "Drawn box" if run.settings.get("box") else f"Target {run.settings['track']}"
    return f"{whom}, {clock(run.start / clip.fps)} to {clock((run.stop or clip.frame_count) / clip.fps)}"


def _tags(clip: Clip) -> None:
    key = f"tags-{clip.id}"
    st.session_state[key] = list(clip.tags)

    def save() -> None:
        workspace().update_clip(clip.id, tags=st.session_state[key])

    with st.popover(f"Conditions ({len(clip.tags)})" if clip.tags else "Conditions", icon=":material/sell:"):
        st.multiselect(
            "What makes this clip hard?",
            dict.fromkeys([*(name for group, own in ATTRIBUTES.items() for name in (group, *own)), *clip.tags]),
            format_func=lambda name: f"{name} (any kind)" if name in ATTRIBUTES and name not in SCENARIOS else name,
            key=key,
            on_change=save,
            placeholder="Choose from AVisT's scenarios",
            width=380,
        )
        st.caption("Scores are broken down by these. Small targets and fast motion are also computed from the labels.")


def _results(clip: Clip, chosen: Run, runs: list[Run]) -> None:
    truth, names = labels_run(workspace(), clip), entry_names(workspace().runs())
    is_scored, chosen_name = chosen.settings.get("track") is not None, names[chosen.entry]
    shown = {chosen_name: chosen}
    if truth and is_scored:
        for run in runs:
            if Trial.of(clip, truth, run).key == Trial.of(clip, truth, chosen).key:
                shown.setdefault(names[run.entry], run)
    colours = {name: series_colour(index) for index, name in enumerate(sorted(shown))}
    colours[chosen_name] = palette.FORECAST
    frame = url_moment(clip).frame if "frame" in st.query_params else None
    play_followed(clip, shown, colours, _PLAYER, frame=frame, height=400)
    if truth and is_scored:
        summaries = {name: run_summary(workspace(), run, truth) for name, run in shown.items()}
        rows = [
            Row(name, name, own.curves.scores(), _loss_note(clip, own.first_loss)) for name, own in summaries.items()
        ]

        def to_loss(name: str, _: str) -> None:
            cue_player(_PLAYER, Cue(max(chosen.start, (summaries[name].first_loss or 0) - round(clip.fps)), play=True))

        computed = ", ".join(summaries[chosen_name].computed_scenarios)
        caption = f"Click a row to play its first loss.{f' Scenarios: {computed}.' if computed else ''}"
        click_table("Tracker", METRIC_COLUMNS, rows, "follow-scores", to_loss, caption=caption)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(plain(" ".join(chosen.notes)))
        st.download_button(
            "Boxes",
            lambda: result_text(box_rows(workspace().stored_tracks(chosen.id), chosen.start, chosen.stop or 0)),
            download_name(clip.sequence or clip.name, suffix=".txt"),
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
            help="An x,y,w,h line for each frame, as single-object benchmarks expect.",
        )
        title = f"the result of {chosen_name} in {clip.title} ({_subject(clip, chosen).lower()})"
        delete_button(Deletion(title=title, runs=(chosen.id,)), chosen.id)


def _loss_note(clip: Clip, frame: int | None) -> str:
    return "never lost" if frame is None else f"first lost at {clock(frame / clip.fps)}"


def _new_target(clip: Clip) -> None:
    picture, panel = st.columns([3, 1], gap="medium")
    truth = labels_run(workspace(), clip)
    with panel:
        frame = choices.pick_frame(
            "Start at frame", clip, url_moment(clip).frame or (truth.start if truth else 0), "follow-frame"
        )
        labelled = true_boxes(workspace(), clip, frame)
        drawn_key, target_key = f"drawn-{clip.id}-{frame}", f"follow-target-{clip.id}"
        if box := last_pick(_STILL).box:
            st.session_state[drawn_key], st.session_state[target_key] = box, "drawn"
        options: list[int | str] = [*labelled, "drawn"] if len(labelled) == 1 else ["drawn", *labelled]
        target: int | str = "drawn"
        if labelled:
            target = st.selectbox("Target", options, format_func=_target_label, key=target_key)
        start = Start(box=st.session_state.get(drawn_key)) if target == "drawn" else Start(track=int(target))
        settings = _settings(clip, frame)
        ready = start != Start()
        if st.button("Follow", type="primary", icon=":material/my_location:", disabled=not ready, width="stretch"):
            with contained():
                settings = settings.model_copy(update={"model": checked_model(settings.model)})
                submit_following(workspace(), clip, start, settings)
                choices.show_results("run", "frame")
        if not ready:
            st.caption("Drag a box around a player or the ball.")
    with picture:
        pick_on_frame(
            clip,
            frame,
            key=_STILL,
            mode="box",
            shapes=[_outline(box) for box in labelled.values()],
            box=start.box if start.track is None else tuple(labelled[start.track].tolist()),
            prompt="Drag a box around the target",
        )


def _target_label(target: int | str) -> str:
    return "The box that I draw" if target == "drawn" else f"Labelled target {target}"


def _settings(clip: Clip, frame: int) -> FollowSettings:
    tracker = st.segmented_control(
        "Tracker",
        FOLLOWERS[::-1],
        default=choices.suited_follower(),
        format_func=str.capitalize,
        required=True,
        help=choices.FOLLOWER_HELP,
        width="stretch",
        key="follow-tracker",
    )
    with st.expander("Advanced"):
        seconds = st.number_input("Stop after seconds", 0.1, value=None, placeholder="At the clip's end", step=1.0)
        enhancement = choices.pick_enhancement("follow-enhancement")
        model = st.text_input(
            "SAM 2.1 model",
            SAM_MODEL,
            key="follow-model",
            disabled=tracker == "fast",
            help="A name on Hugging Face, such as facebook/sam2.1-hiera-large, or a folder on the host.",
        )
    return FollowSettings(
        tracker=tracker,
        model=model.strip() or SAM_MODEL,
        start=frame,
        stop=frame + 1 + round(seconds * clip.fps) if seconds else None,
        treatment=Treatment(enhancement=enhancement) if enhancement else None,
    )


def _outline(box: np.ndarray) -> Shape:
    corners = box[:2] + box[2:] * np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    return Shape(corners, space="image", colour=palette.TRUTH, width=1, dashed=True)
