"""Previews of the simulated conditions, and starting a sweep over them."""

from functools import partial

import streamlit as st

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.following.follow import FOLLOWERS
from touchline.core.metrics.mot import Matching
from touchline.core.video.treatment import CLEAR, CONDITIONS, ENHANCEMENTS, Treatment
from touchline.core.workspace.following import true_boxes
from touchline.core.workspace.sot_scores import labels_run
from touchline.core.workspace.stress import Sweep, submit_sweep
from touchline.core.workspace.treated import preview
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Cue, late_picture, show_player
from touchline.dashboard.widgets.dialogs import dialog
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.visibility import choices
from touchline.dashboard.widgets.visibility.viewer import shown_treatment

_ACROSS = 4
_SEVERITIES = (0.2, 0.4, 0.6, 0.8, 1.0)


def set_up_sweep(clip: Clip) -> bool:
    """True once a sweep has been queued."""
    truth = labels_run(workspace(), clip)
    gallery, panel = st.columns([3, 1], gap="medium")
    with gallery:
        with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
            severity = st.slider("Preview at severity", 0.1, 1.0, 0.6, 0.1)
            start = choices.pick_frame("From frame", clip, truth.start if truth else 0, "stress-frame")
            enhancement = choices.pick_enhancement("stress-enhancement")
        # Camouflage is painted on the labelled targets.
        names = [CLEAR, *(name for name in CONDITIONS if truth or name != "camouflage")]
        treatments = [Treatment(condition=name, severity=severity, enhancement=enhancement) for name in names]
        conditions = _gallery(clip, truth, start, treatments)
    with panel:
        if truth is None:
            st.info(
                "To score this clip under these conditions, attach its labels in the Library.", icon=":material/info:"
            )
            return False
        with contained():
            return _sweep_form(clip, truth, conditions, start)
    return False


def _gallery(clip: Clip, truth: Run | None, frame: int, treatments: list[Treatment]) -> list[str]:
    chosen = []
    for place, treatment in enumerate(treatments):
        if place % _ACROSS == 0:
            columns = st.columns(_ACROSS, gap="small")
        name = treatment.condition
        with columns[place % _ACROSS], st.container(gap="xxsmall"):
            late_picture(
                partial(preview, workspace(), clip, frame, treatment),
                (clip.id, truth and truth.id, frame, treatment.key),
                f"The clip under simulated {name}",
                min(16 / 9, clip.width / clip.height),
            )
            with st.container(
                horizontal=True, vertical_alignment="center", horizontal_alignment="distribute", gap=None
            ):
                usual = name == CLEAR or name in Sweep().conditions
                if (
                    st.checkbox(name.capitalize(), usual, key=f"stress-{name}", disabled=name == CLEAR)
                    and name != CLEAR
                ):
                    chosen.append(name)
                if st.button("Play", key=f"preview-{name}", type="tertiary", icon=":material/play_arrow:"):
                    _preview(clip, frame, treatment)
    st.caption("All conditions are simulated: they are drawn over the real footage, the same way on every run.")
    return chosen


@dialog("Simulated preview", width="large")
def _preview(clip: Clip, frame: int, treatment: Treatment) -> None:
    cue = Cue(frame, play=True, loop=(frame, min(clip.frame_count, frame + round(4 * clip.fps))))
    show_player(workspace(), clip, key="stress-preview", cue=cue, footage=shown_treatment(treatment), listen=False)


def _sweep_form(clip: Clip, truth: Run, conditions: list[str], start: int) -> bool:
    severities = st.pills("Severities", _SEVERITIES, default=Sweep().severities, selection_mode="multi")
    frames = st.number_input("Frames", 2, max(2, clip.frame_count), max(2, min(100, clip.frame_count)), step=25)
    everyone = truth.origin is Origin.TRUTH
    team = st.toggle("Track the whole team", everyone, disabled=not everyone, help="Needs labels for everyone.")
    follower = st.selectbox(
        "Follow single targets",
        [*FOLLOWERS[::-1], None],
        index=FOLLOWERS[::-1].index(choices.suited_follower()),
        format_func=lambda name: f"With the {name} tracker" if name else "No",
        help=choices.FOLLOWER_HELP,
    )
    enhancements = st.multiselect(
        "Does enhancing help?",
        ENHANCEMENTS,
        format_func=choices.sentence_case,
        placeholder="Choose what to try",
        help="Every case is run once more with each of these, applied before tracking.",
    )
    with st.expander("Advanced"):
        targets = st.multiselect("Targets to follow", true_boxes(workspace(), clip, start), placeholder="Up to eight")
        matching = st.selectbox(
            "Match team boxes by",
            list(Matching),
            index=0 if truth.labels_referees else 1,
            format_func={"iou": "Overlap", "centre": "Centre distance"}.__getitem__,
            help="Centre distance suits labels drawn loosely, as TeamTrack's are.",
        )
        seed = st.number_input("Seed", 0, 2**31, 0, help="Another seed draws other weather of the same kind.")
    ready = bool(conditions and severities and (team or follower))
    if pressed := st.button("Run the stress test", type="primary", disabled=not ready, width="stretch"):
        sweep = Sweep(
            conditions=tuple(conditions),
            severities=tuple(sorted(severities)),
            enhancements=tuple(enhancements),
            seed=seed,
            start=start,
            frames=frames,
            follower=follower,
            targets=tuple(targets),
            team=team,
            matching=matching,
        )
        submit_sweep(workspace(), clip, sweep)
    passes = (1 + len(conditions) * len(severities)) * (1 + len(enhancements))
    st.caption(
        f"{passes} passes over {frames} frames." if ready else "Choose a condition, a severity and what to track."
    )
    return pressed
