"""Files that a browser sent. Each batch has a folder, and keeps only what a clip plays from."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from touchline.core.domain.clip import new_id
from touchline.core.formats.atomic import atomic_path, remove
from touchline.core.workspace.store import Workspace


def upload_name(name: str) -> str:
    """The name that a browser sent, as a bare file name."""
    return (
        Path(name.replace("\\", "/").replace("\0", "")).name.encode()[-200:].decode(errors="ignore").lstrip(".")
        or "upload"
    )


def batch_folder(workspace: Workspace, batch: str) -> Path:
    return workspace.files("uploads") / batch


def is_upload(workspace: Workspace, folder: Path) -> bool:
    return folder == batch_folder(workspace, folder.name)


def keep_uploads(workspace: Workspace, files: Mapping[str, BinaryIO]) -> Path:
    """Store uploaded files, by name, in a folder of their own."""
    folder = batch_folder(workspace, new_id())
    with atomic_path(folder) as unfinished:
        unfinished.mkdir()
        for name, content in files.items():
            with (unfinished / upload_name(name)).open("wb") as stored:
                shutil.copyfileobj(content, stored)
    return folder


def discard_uploads(workspace: Workspace, folder: Path) -> None:
    """Remove from a batch the files that no clip plays from, in the library or in the trash."""
    if not is_upload(workspace, folder) or not folder.is_dir():
        return
    clips = [*workspace.clips(), *(clip for trashed in workspace.trash.contents() for clip in trashed.clips)]
    used = {workspace.root / clip.source for clip in clips if clip.source}
    for file in [] if folder in used else list(folder.iterdir()):
        if file not in used:
            remove(file)
    if not any(folder.iterdir()):
        remove(folder)
