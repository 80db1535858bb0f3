"""The button that tracks clips, with every choice behind "Advanced"."""

from collections.abc import Sequence

import streamlit as st

from touchline.core.detection.settings import DetectSettings
from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import TouchlineError
from touchline.core.tracking.registry import TRACKERS, tracker_title
from touchline.core.workspace.models import STARTER_NAME, detectors, is_official_name
from touchline.core.workspace.tracking import TrackSettings, submit_tracking
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.files import path_field
from touchline.dashboard.widgets.page import plain

# No model of the workspace can have these names, since a file's name holds no slash.
_BY_PATH, _BY_NAME = "/path", "/name"
_MODEL_TITLES = {STARTER_NAME: "Starter", _BY_PATH: "A file on the host…", _BY_NAME: "An official YOLO model…"}
_SCALES = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0)


def run_controls(clips: Sequence[Clip]) -> None:
    """Queues a job for each clip when pressed, and reruns the page so that its job list shows them."""
    with st.container(horizontal=True, width="content", vertical_alignment="center"):
        button = st.empty()
        with st.popover("Advanced", icon=":material/tune:", key="run-advanced"), st.container(width=420):
            start, stop = _time_range()
            settings = _settings()
        label = "Track players" if len(clips) <= 1 else f"Track {len(clips)} clips"
        pressed = button.button(
            label,
            type="primary",
            icon=":material/my_location:",
            key="run-track",
            disabled=not clips or settings is None,
            help="Choose a model under Advanced." if settings is None else None,
        )
    jobs, problems = [], []
    for clip in clips if pressed and settings else ():
        span = {"start": round(start * clip.fps), "stop": None if stop is None else round(stop * clip.fps)}
        try:
            jobs.append(submit_tracking(workspace(), clip, settings.model_copy(update=span)))  # type: ignore[union-attr]
        except TouchlineError as error:
            problems.append(error)
    for problem in problems[:3]:
        st.error(plain(problem))
    if jobs and not problems:
        st.rerun()


def _time_range() -> tuple[float, float | None]:
    first, last = st.columns(2)
    shared = {"min_value": 0.0, "max_value": 86_400.0, "step": 1.0, "format": "%g"}
    start = first.number_input("From second", value=0.0, key="run-start", **shared)  # type: ignore[call-overload]
    stop = last.number_input("To second", value=None, placeholder="The end", key="run-stop", **shared)  # type: ignore[call-overload]
    return start, stop


def _settings() -> TrackSettings | None:
    tracker = st.segmented_control(
        "Tracker",
        TRACKERS,
        default=TrackSettings().tracker,
        format_func=tracker_title,
        required=True,
        key="run-tracker",
        help="The team tracker keeps identities, tells the teams apart and follows the ball. ByteTrack and BoT-SORT "
        "are the general baselines. Detections are kept, so trying another tracker takes seconds.",
    )
    model = _model()
    left, right = st.columns(2)
    scale = left.selectbox(
        "Detection scale",
        _SCALES,
        index=None,
        format_func="{:.0%}".format,
        placeholder="By players' size",
        key="run-scale",
        help="The size at which the detector sees the video. Larger finds smaller people, and takes longer.",
    )
    min_score = right.number_input(
        "Lowest score",
        0.01,
        0.95,
        DetectSettings().min_score,
        0.05,
        key="run-score",
        help="Weaker detections are dropped. The trackers use weak ones to hold on to half-hidden players.",
    )
    every_frame = st.toggle(
        "Scan all of every frame",
        key="run-every-frame",
        help="Otherwise the whole picture is scanned a few times a second, and in between only the places where "
        "people were. Several times slower.",
    )
    augment = st.toggle(
        "Test-time augmentation",
        key="run-augment",
        help="Also detects in the mirror image and averages the two. Twice as slow.",
    )
    detection = DetectSettings(scale=scale, every_frame=every_frame, augment=augment, min_score=min_score)
    return TrackSettings(tracker=tracker, model=model, detection=detection) if model else None


def _model() -> str | None:
    chosen = st.selectbox(
        "Detector",
        [*detectors(workspace()), _BY_PATH, _BY_NAME],
        format_func=lambda name: _MODEL_TITLES.get(name, name),
        key="run-model",
        help="Any Ultralytics YOLO detector with a class named person or player. Fine-tuned ones are listed here.",
    )
    if chosen == _BY_PATH:
        path = path_field("Model file (.pt or .safetensors)", "run-model-path")
        return str(path) if path else None
    if chosen == _BY_NAME:
        name = st.text_input("Name", placeholder="yolo11s", key="run-model-name").strip().removesuffix(".pt")
        st.caption("It is downloaded once, from Ultralytics' releases on GitHub.")
        if name and not is_official_name(name):
            st.error("Official names look like yolo11s or yolo26n.")
        return name if is_official_name(name) else None
    return chosen
