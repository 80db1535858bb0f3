"""Adding windows and predictions to the Activities page."""

from pathlib import Path

import streamlit as st

from touchline.core.activity.models import SHIPPED, model_path, read_card
from touchline.core.domain.actions import Architecture, Definitions
from touchline.core.domain.clip import Origin
from touchline.core.domain.sport import Sport
from touchline.core.formats.activity_labels import read_answers
from touchline.core.formats.events import read_events
from touchline.core.formats.gar import annotation_files
from touchline.core.workspace import activities
from touchline.core.workspace.activity_store import ActivitySet
from touchline.core.workspace.allowed import allowed_whole
from touchline.core.workspace.inputs import record_inputs
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.address import distinct
from touchline.dashboard.widgets.dialogs import dialog
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.files import file_field, opened, path_field
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.widgets.pickers import run_label

_SOURCES = ("A dataset", "A clip and its events", "Labels alone")
_OWN = "A model file of yours"


@dialog("Add windows", width="medium")
def add_windows_dialog() -> None:
    source = st.segmented_control(
        "From", _SOURCES, default=_SOURCES[0], required=True, key="windows-source", label_visibility="collapsed"
    )
    stored = None
    with contained():
        stored = dict(zip(_SOURCES, (_from_dataset, _from_clip, _from_labels), strict=True))[source]()
    if stored:
        if activities.set_items(workspace(), stored)["has_positions"].any():
            activities.submit_predictions(workspace(), stored, Architecture.POSITIONS, Architecture.POSITIONS.label)
        st.query_params.from_dict({"set": stored.id})
        st.rerun()


@dialog("Add predictions", width="medium")
def add_predictions_dialog(stored: ActivitySet) -> None:
    running, importing = st.tabs(["Run a model", "Import a file"])
    for tab, form in ((running, _run_model), (importing, _import_predictions)):
        with tab, contained():
            form(stored)


def _from_dataset() -> ActivitySet | None:
    st.caption(
        "SoccerNet-GAR as it is distributed, or a folder that `touchline windows` wrote. It is read where it lies."
    )
    path = path_field("The dataset's folder on the host", "windows-folder")
    splits = annotation_files(path) if path else {}
    split = st.selectbox("Split", splits, format_func=str.capitalize, key="windows-split") if splits else None
    if not st.button("Add", type="primary", disabled=path is None) or path is None:
        return None
    return activities.add_allowed_dataset(workspace(), path, split)


def _from_clip() -> ActivitySet | None:
    clips = {clip.id: clip for clip in workspace().clips() if clip.sport is Sport.SOCCER}
    origins = [Origin.TRUTH, Origin.TRACKED, Origin.IMPORTED]
    runs = {run.id: run for run in workspace().runs(origins=origins) if run.clip in clips}
    if not runs:
        st.caption("The Library has no tracked soccer clip yet.")
        return None
    titles = distinct({run.id: f"{clips[run.clip].title}: {run_label(clips[run.clip], run)}" for run in runs.values()})
    run = runs[st.selectbox("Tracks", titles, format_func=titles.__getitem__, key="windows-run")]
    file = file_field("Events", "events", "A CSV with `label`, and `seconds` or `frame`. The match page exports one.")
    definitions = _pick_definitions()
    if not st.button("Add", type="primary", disabled=file is None) or file is None:
        return None
    clip, notes = clips[run.clip], list[str]()
    with opened(file) as path:
        events = read_events(path, clip.known_fps(), frame_count=clip.frame_count, remark=notes.append)
        stored = activities.add_events(workspace(), run, events, definitions, notes)
        record_inputs(workspace(), stored.owner, [path])
    return stored


def _from_labels() -> ActivitySet | None:
    st.caption("Enough to score imported predictions, with nothing to play.")
    file = file_field("Labels", "labels", "SoccerNet-GAR's JSON, or a CSV with `id` and `label`.")
    definitions = _pick_definitions()
    if not st.button("Add", type="primary", disabled=file is None) or file is None:
        return None
    notes: list[str] = []
    with opened(file) as path:
        labels = read_answers(path, notes.append)
        stored = activities.add_labels(workspace(), path.stem, labels, definitions, notes)
        record_inputs(workspace(), stored.owner, [path])
    return stored


def _pick_definitions() -> Definitions:
    meanings = [f"HIGH PASS: {definitions.meaning('HIGH PASS')}" for definitions in Definitions]
    phrases = {definitions.phrase: definitions for definitions in Definitions}
    return phrases[st.radio("The labels use", list(phrases), captions=meanings, key="windows-meanings")]


def _run_model(stored: ActivitySet) -> None:
    shipped = {model.label: model for model in SHIPPED if model is not Architecture.SPOTTER}
    name = st.radio("Model", [*shipped, _OWN], key="activity-model", label_visibility="collapsed")
    path = model_path(shipped[name]) if name in shipped else path_field("From `touchline train activity`", "model-file")
    if path is None:
        return
    card = read_card(path)
    st.caption(plain(card.provenance))
    activities.set_windows(workspace(), stored).with_input(card.reads_pixels)
    if card.reads_pixels:
        if Path(card.backbone).exists():
            allowed_whole(Path(card.backbone).absolute())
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
        name = st.text_input("Model's name", max_chars=60, placeholder="By default the file's", key="model-name")
        reads = st.segmented_control(
            "It reads", ["Positions", "Pixels"], default="Positions", required=True, key="model-reads"
        )
    if st.button("Import", type="primary", disabled=file is None) and file is not None:
        with opened(file) as path:
            entry = activities.add_predictions(
                workspace(), stored, name.strip() or path.stem, read_answers(path), reads == "Pixels"
            )
            record_inputs(workspace(), stored.owner, [path])
        st.query_params.from_dict({"set": stored.id, "model": entry.id})
        st.rerun()
