"""Why the workers are slower than the machine allows, kept where the pages can show it."""

import logging

from touchline.core.workspace.store import Workspace

_OWNER = "workers"


def worker_notes(workspace: Workspace) -> list[str]:
    """Each once, however many workers say it."""
    notes = (workspace.documents.read(_OWNER, name) for name in workspace.documents.names(_OWNER))
    return sorted({note.decode() for note in notes if note})


def set_note(workspace: Workspace, name: str, note: str) -> None:
    """An empty note withdraws the last."""
    workspace.documents.write(_OWNER, name, note.encode())


def forget_notes(workspace: Workspace) -> None:
    workspace.documents.delete_all(_OWNER)


class NoteHandler(logging.Handler):
    """Makes a log's latest warning a worker's note, until a lesser message follows it."""

    def __init__(self, workspace: Workspace, worker: str) -> None:
        super().__init__()
        self._workspace, self._worker = workspace, worker

    def emit(self, record: logging.LogRecord) -> None:
        set_note(self._workspace, self._worker, record.getMessage() if record.levelno >= logging.WARNING else "")
