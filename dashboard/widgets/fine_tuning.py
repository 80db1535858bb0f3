"""Starting a fine-tuning, and following it."""

import streamlit as st

from touchline.core.detection.finetune.report import Report, TuneSettings
from touchline.core.domain.clip import Origin, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.workspace.fine_tuning import TuneRequest, divided, running_report, submit_fine_tuning
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.models import detectors
from touchline.dashboard.charts.fine_tuning import loss_curve, score_curves
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.address import distinct
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.page import plain

_SCORES = {
    "map50_95": ("mAP50:95", "Average precision for people over overlaps from 0.5 to 0.95. It rewards boxes that fit."),
    "map50": ("mAP50", "Average precision for people at an overlap of 0.5. It rewards finding them at all."),
    "ball_map50": ("Ball mAP50", "Average precision for the ball at an overlap of 0.5."),
}
_NAMED = 3


def tuning_form(runs: list[Run]) -> None:
    titles = {clip.id: clip.title for clip in workspace().clips()}
    labels = distinct(
        {run.id: titles[run.clip] + ("" if run.origin is Origin.TRUTH else f", mended {run.name}") for run in runs}
    )
    train = st.multiselect(
        "Learn from", labels, format_func=labels.__getitem__, placeholder="Labelled or mended clips", key="tune-train"
    )
    held_out = st.multiselect(
        "Check on",
        labels,
        format_func=labels.__getitem__,
        key="tune-held-out",
        placeholder="Set part of them aside",
        help="The score means something only on footage that was not learned from. By default a quarter of the clips "
        "is set aside, or the last quarter of a single one.",
    )
    name = st.text_input("Name of the new detector", "Fine-tuned", max_chars=60)
    with st.expander("Advanced"):
        usual = TuneSettings()
        base = st.selectbox("Start from", detectors(workspace()), key="tune-base")
        steps = st.number_input("Steps", 1, 100_000, usual.steps, 100)
        batch = st.number_input("Crops a step", 2, 256, None, placeholder="8 on a CPU, 32 on a GPU")
        rate = st.number_input(
            "Learning rate", 1e-6, 0.1, usual.learning_rate, 1e-4, "%g", help="AdamW's, at its peak."
        )
        seed = st.number_input("Seed", 0, 2**31, usual.seed)
    request = None
    if train:
        settings = TuneSettings(steps=steps, batch=batch, learning_rate=rate, seed=seed)
        try:
            asked = TuneRequest(name=name, train=train, held_out=held_out, base=base, settings=settings)
            st.caption(division(*([clip.name for clip in clips] for clips in divided(workspace(), asked))))
            request = asked
        except TouchlineError as error:
            st.warning(plain(error))
    if st.button("Fine-tune", type="primary", disabled=not (request and name.strip())) and request:
        with contained():
            submit_fine_tuning(workspace(), request)


def division(trained_on: list[str], checked_on: list[str]) -> str:
    def listed(names: list[str]) -> str:
        return plain("; ".join(names[:_NAMED])) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")

    return f"**Learns from** {listed(trained_on)}  \n**Checked on** {listed(checked_on)}"


@st.fragment(run_every=3)
def live_report(job: Job) -> None:
    if report := running_report(workspace(), job):
        show_report(report, job.id)
    else:
        st.caption("The curves appear once the starting model has been scored.")


def show_report(report: Report, key: str) -> None:
    before, after = report.checks[0], report.checks[-1]
    known = [field for field in _SCORES if getattr(after, field) is not None]
    for column, field in zip(st.columns(len(_SCORES)), known, strict=False):
        (name, meaning), old, new = _SCORES[field], getattr(before, field), getattr(after, field)
        change = f"{new - old:+.1f} points" if after.step else None
        column.metric(name, f"{old:.1f} → {new:.1f}" if after.step else f"{old:.1f}", change, help=meaning)
    scores, losses = st.columns(2)
    with scores:
        show_chart(score_curves(report), f"scores-{key}")
    with losses:
        if report.losses:
            show_chart(loss_curve(report), f"losses-{key}")
    st.caption(division(report.trained_on, report.checked_on))
    for note in report.notes:
        st.info(note)
