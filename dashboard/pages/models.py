"""The models in use, and fine-tuning the detector."""

from functools import partial
from pathlib import Path

import streamlit as st
from rich.filesize import decimal

from touchline.core.domain.clip import Moment
from touchline.core.domain.digest import digest
from touchline.core.workspace import fine_tuning
from touchline.core.workspace.model_cards import Card, shipped_cards
from touchline.core.workspace.models import STARTER_NAME, detector_deletion, detectors, rename_detector
from touchline.core.workspace.tracking import TrackSettings, submit_tracking
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.address import distinct, link_is_stale, url_value
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.dialogs import dialog
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.fine_tuning import live_report, show_report, tuning_form
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.page import empty_state, header, open_moment, plain
from touchline.dashboard.widgets.renaming import rename_button


def own_detector(name: str, path: Path) -> None:
    report = fine_tuning.detector_report(path)
    made = (
        f"{report.settings.steps:,} steps from {report.base}, in {report.seconds / 60:.1f} min" if report else "Added"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(plain(f"{made} · {decimal(path.stat().st_size)}"))
        with st.popover("Track a clip", icon=":material/play_arrow:"):
            track_with(name)
        st.download_button(
            "Download", path.read_bytes, path.name, on_click="ignore", type="tertiary", icon=":material/download:"
        )
        rename_button(name, digest(name), partial(rename, name))
        delete_button(detector_deletion(workspace(), name), digest(name))
    if report:
        show_report(report, name)


def rename(name: str, new_name: str) -> None:
    st.query_params["detector"] = rename_detector(workspace(), name, new_name)


def track_with(model: str) -> None:
    titles = distinct({clip.id: clip.title for clip in workspace().clips() if clip.source})
    chosen = st.selectbox("Clip", titles, format_func=titles.__getitem__, width=320, key="model-clip")
    if st.button("Track", type="primary", disabled=chosen is None):
        with contained():
            submit_tracking(workspace(), workspace().clip(chosen), TrackSettings(model=model))
            open_moment(Moment(clip=chosen))


@dialog("Model card", width="large")
def card_dialog(card: Card) -> None:
    st.subheader(card.title, anchor=False)
    st.markdown(f"{card.summary}\n\n{card.details}", anchors=False)


def shipped(card: Card) -> None:
    with st.container(border=True, height="stretch", gap="xsmall"):
        st.markdown(f"**{card.title}**")
        st.caption(card.summary)
        st.space("stretch")
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Read the card", key=f"card-{card.title}"):
                card_dialog(card)
            st.caption(decimal(sum(file.stat().st_size for file in card.weights)), text_alignment="right")


header("Models", "What Touchline detects and predicts with, and teaching the detector your own footage.")
form, results = st.columns([1, 2], gap="large")
with form:
    st.subheader("Fine-tune the detector", anchor=False)
    if runs := fine_tuning.label_runs(workspace()):
        tuning_form(runs)
    else:
        empty_state("Nothing to learn from yet", "Attach ground truth to a clip, or mend one of its runs.")
with results:
    st.subheader("Your detectors", anchor=False)
    training = show_jobs([fine_tuning.TASK])
    own = {name: path for name, path in detectors(workspace()).items() if name != STARTER_NAME}
    if training:
        with st.container(border=True):
            live_report(training[0])
    if own:
        with st.container(border=True):
            newest_first = sorted(own, key=lambda name: -own[name].stat().st_mtime)
            name = st.selectbox(
                "Detector", newest_first, width=320, label_visibility="collapsed", **url_value("detector", newest_first)
            )
            own_detector(name, own[name])
    elif "detector" in st.query_params:
        link_is_stale("detector")
    elif not training:
        how = "Fine-tuning takes a few minutes. Its curves and its scores before and after will show here."
        empty_state("Only the starter detector so far", how, page=None)

st.subheader("Included with Touchline", anchor=False)
cards = shipped_cards()
for first in range(0, len(cards), 4):
    for column, card in zip(st.columns(4), cards[first : first + 4], strict=False):
        with column:
            shipped(card)
