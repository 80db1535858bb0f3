"""Adding windows and predictions to the Activities page."""

from pathlib import Path

import streamlit as st

from touchline.core.activity.models import SHIPPED, model_path, read_card
from touchline.core.domain.actions import Architecture, Definitions
from touchline.core.domain.clip import Origin
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Sport
from touchline.core.formats.activity_labels import read_answers
from touchline.core.formats.events import read_events
from touchline.core.formats.gar import annotation_files
from touchline.core.workspace import activities
from touchline.core.workspace.activities import ActivitySet
from touchline.dashboard.context import allowed_path, workspace
from touchline.dashboard.widgets.files import file_field, opened, path_field
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.widgets.pickers import run_label

_SOURCES = ("A dataset", "A clip and its events", "Labels alone")
_OWN = "A model file of yours"


@st.dialog("Add windows", width="medium")
def add_windows_dialog() -> None:
    source = st.segmented_control("From", _SOURCES, default=_SOURCES[0], required=True, label_visibility="collapsed")
    try:
        stored = dict(zip(_SOURCES, (_from_dataset, _from_clip, _from_labels), strict=True))[source]()
    except TouchlineError as error:
        st.error(plain(error), icon=":material/error:")
        return
    if stored:
        if activities.set_items(workspace(), stored)["has_positions"].any():
            activities.submit_predictions(workspace(), stored, Architecture.POSITIONS, Architecture.POSITIONS.label)
        st.query_params.from_dict({"set": stored.id})
        st.rerun()


@st.dialog("Add predictions", width="medium")
def add_predictions_dialog(stored: ActivitySet) -> None:
    running, importing = st.tabs(["Run a model", "Import a file"])
    for tab, form in ((running, _run_model), (importing, _import_predictions)):
        with tab:
            try:
                form(stored)
            except TouchlineError as error:
                st.error(plain(error), icon=":material/error:")


def _from_dataset() -> ActivitySet | None:
    st.caption(
        "SoccerNet-GAR as it is distributed, or a folder that `touchline windows` wrote. It is read where it lies."
    )
    path = path_field("The dataset's folder on the host", "windows-folder")
    splits = annotation_files(path) if path else {}
    split = st.selectbox("Split", splits, format_func=str.capitalize) if splits else None
    if not st.button("Add", type="primary", disabled=path is None) or path is None:
        return None
    return activities.add_allowed_dataset(workspace(), path, split)


def _from_clip() -> ActivitySet | None:
    clips = {clip.id: clip for clip in workspace().clips() if clip.sport is Sport.SOCCER}
    runs = [
        run for run in workspace().runs(origins=[Origin.TRUTH, Origin.TRACKED, Origin.IMPORTED]) if run.clip in clips
    ]
    if not runs:
        st.caption("The Library has no tracked soccer clip yet.")
        return None
    run = st.selectbox("Tracks", runs, format_func=lambda r: f"{clips[r.clip].title}: {run_label(clips[r.clip], r)}")
    file = file_field("Events", "events", "A CSV with `label`, and `seconds` or `frame`. The match page exports one.")
    definitions = _pick_definitions()
    if not st.button("Add", type="primary", disabled=file is None) or file is None:
        return None
    with opened(file) as path:
        return activities.add_events(workspace(), run, read_events(path, clips[run.clip].fps), definitions)


def _from_labels() -> ActivitySet | None:
    st.caption("Enough to score imported predictions, with nothing to play.")
    file = file_field("Labels", "labels", "SoccerNet-GAR's JSON, or a CSV with `id` and `label`.")
    definitions = _pick_definitions()
    if not st.button("Add", type="primary", disabled=file is None) or file is None:
        return None
    with opened(file) as path:
        return activities.add_labels(workspace(), path.stem, read_answers(path), definitions)


def _pick_definitions() -> Definitions:
    meanings = [f"HIGH PASS: {definitions.meaning('HIGH PASS')}" for definitions in Definitions]
    phrases = {definitions.phrase: definitions for definitions in Definitions}
    return phrases[st.radio("The labels use", list(phrases), captions=meanings)]


def _run_model(stored: ActivitySet) -> None:
    shipped = {model.label: model for model in SHIPPED if model is not Architecture.SPOTTER}
    name = st.radio("Model", [*shipped, _OWN], label_visibility="collapsed")
    path = model_path(shipped[name]) if name in shipped else path_field("From `touchline train activity`", "model-file")
    if path is None:
        return
    card = read_card(path)
    st.caption(plain(card.provenance))
    activities.set_windows(workspace(), stored).with_input(card.reads_pixels)
    if card.reads_pixels:
        if Path(card.backbone).exists():
            allowed_path(Path(card.backbone).absolute())
        st.caption(f"The first run downloads {plain(card.backbone)} from Hugging Face. It is slow without a GPU.")
    if st.button("Run", type="primary"):
        activities.submit_predictions(
            workspace(), stored, shipped.get(name, str(path)), name if name in shipped else path.stem
        )
        st.rerun()


def _import_predictions(stored: ActivitySet) -> None:
    file = file_field(
        "Predictions",
        "predictions",
        "SoccerNet-GAR's JSON, or a CSV with `id`, `label` and, if you like, `confidence`.",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Model's name", max_chars=60, placeholder="By default the file's").strip()
        reads = st.segmented_control("It reads", ["Positions", "Pixels"], default="Positions", required=True)
    if st.button("Import", type="primary", disabled=file is None) and file is not None:
        with opened(file) as path:
            entry = activities.add_predictions(
                workspace(), stored, name or path.stem, read_answers(path), reads == "Pixels"
            )
        st.query_params["model"] = entry.id
        st.rerun()
