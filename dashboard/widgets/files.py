"""Files in and out of the browser."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from touchline.core.domain.errors import InputError
from touchline.core.formats.tables import csv_text
from touchline.core.workspace.allowed import allowed_folders, allowed_path
from touchline.core.workspace.storage import scratch_folder
from touchline.core.workspace.uploads import upload_name
from touchline.dashboard.context import workspace
from touchline.dashboard.widgets.page import plain


def path_field(label: str, key: str, help: str | None = None) -> Path | None:
    """A path on the host, once it exists and lies under an allowed folder. Says why where it does not."""
    folders = allowed_folders()
    hint = f"Under {', '.join(map(str, folders))}" if folders else "Start Touchline with --allow FOLDER to use this"
    typed = st.text_input(label, key=key, help=help, placeholder=hint, disabled=not folders)
    if not typed.strip():
        return None
    try:
        path = allowed_path(typed)
        if not path.exists():
            raise InputError(path, "there is no such file or folder.")
    except InputError as error:
        st.error(plain(error))
        return None
    return path


def file_field(label: str, key: str, help: str | None = None) -> UploadedFile | Path | None:
    """One file, uploaded or on the host. Read it inside `opened`."""
    upload = st.file_uploader(label, key=f"{key}-upload", help=help)
    return upload or path_field("Or a path on the host", f"{key}-path")


@contextmanager
def opened(file: UploadedFile | Path) -> Iterator[Path]:
    """A path to read the file from. Errors name an upload as the user knows it."""
    if isinstance(file, Path):
        yield file
        return
    with scratch_folder(workspace()) as folder:
        path = Path(folder) / upload_name(file.name)
        path.write_bytes(file.getbuffer())
        try:
            yield path
        except InputError as error:
            raise InputError(error.path.name, error.cause, error.line) from error


def download_name(*parts: str, suffix: str) -> str:
    return re.sub(r"[^\w.-]+", "_", "-".join(parts))[:120] + suffix


def csv_download(
    table: pl.DataFrame | Callable[[], pl.DataFrame], name: str, key: str | None = None, label: str = "CSV"
) -> None:
    """A small button. The text is made only when it is pressed."""
    st.download_button(
        label,
        lambda: csv_text(table() if callable(table) else table),
        download_name(name, suffix=".csv"),
        "text/csv",
        key=key or f"csv-{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
