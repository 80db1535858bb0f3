"""Adding a single-object dataset, its attributes or trackers' results, and what came of it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from touchline.core.workspace.jobs import Lane
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.dialogs import dialog
from touchline.dashboard.widgets.files import path_field
from touchline.dashboard.widgets.jobs import show_jobs
from touchline.dashboard.widgets.page import plain

_TASK = "add_sot"
_NOTES_SHOWN = 8


def show_additions() -> None:
    """Those under way, and until it is dismissed what each of the last had to say."""
    show_jobs([_TASK])
    with st.container():
        for job in workspace().jobs.recent(_TASK, limit=3):
            if notes := job.result.get("notes"):
                lines = [f"- {plain(note)}" for note in notes[:_NOTES_SHOWN]]
                if len(notes) > _NOTES_SHOWN:
                    lines.append(f"- and {len(notes) - _NOTES_SHOWN} more")
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.warning("\n".join(lines))
                    forget = workspace().jobs.forget
                    st.button("Dismiss", key=f"dismiss-{job.id}", type="tertiary", on_click=forget, args=[job.id])


def add_button(bar: DeltaGenerator) -> None:
    if bar.button("Add data", icon=":material/add:"):
        _add_dialog()


@dialog("Add a benchmark or results")
def _add_dialog() -> None:
    st.caption("Fill in any of these. Files are read where they lie, and frames are not needed for scores.")
    where = "In pytracking's repository, under pytracking/evaluation/dataset_attribute_specs."
    paths = {
        "dataset": path_field("Dataset folder", "sot-dataset-path", "AVisT, OTB or LaSOT, as it was downloaded."),
        "attributes": path_field("Attribute file", "sot-attributes-path", f"Such as avist_attributes.json. {where}"),
        "scenarios": path_field("Scenario file", "sot-scenarios-path", f"avist_scenarios.json. {where}"),
        "results": path_field("Results", "sot-results-path", "One tracker's folder, a folder of those, or one file."),
    }
    name = st.text_input("Tracker's name", placeholder="The folder's name", max_chars=60, key="sot-name")
    given = {kind: str(path) for kind, path in paths.items() if path}
    if st.button("Add", type="primary", disabled=not given):
        workspace().jobs.submit(_TASK, "Add benchmark data", {"paths": given, "name": name.strip()}, lane=Lane.LIBRARY)
        st.rerun()
