"""The edits that a user keeps on top of a run, with undo and redo."""

from collections.abc import Callable

from pydantic import BaseModel

from touchline.core.domain.clip import Run
from touchline.core.domain.tracks import Tracks
from touchline.core.tracking.corrections import Edit, Mender, corrected
from touchline.core.workspace.store import Workspace

EDITS = "edits"


class Step(BaseModel, frozen=True):
    """What one undo takes back."""

    edits: tuple[Edit, ...]
    doubt: int | None = None
    """The entry of the review queue that it settles."""


class History(BaseModel, frozen=True):
    done: tuple[Step, ...] = ()
    undone: tuple[Step, ...] = ()

    @property
    def edits(self) -> list[Edit]:
        """Those in force that change something."""
        return [edit for step in self.done for edit in step.edits if edit.verb != "keep"]


def history(workspace: Workspace, run: Run) -> History:
    return workspace.documents.get(run.id, EDITS, History)


def with_edits(workspace: Workspace, run: Run, tracks: Tracks) -> Tracks:
    edits = history(workspace, run).edits
    return corrected(tracks, edits, workspace.clip(run.clip).fps) if edits else tracks


def mended_tracks(workspace: Workspace, run: Run) -> Tracks:
    """The stored table with the edits applied. `views.load_tracks` adds the metres, and caches."""
    return with_edits(workspace, run, workspace.stored_tracks(run.id))


def add_step(workspace: Workspace, run: Run, step: Step) -> None:
    _change(workspace, run, lambda old: History(done=(*old.done, step)))


def undo(workspace: Workspace, run: Run) -> None:
    _change(workspace, run, lambda old: History(done=old.done[:-1], undone=old.undone + old.done[-1:]))


def redo(workspace: Workspace, run: Run) -> None:
    _change(workspace, run, lambda old: History(done=old.done + old.undone[-1:], undone=old.undone[:-1]))


def carry_edits(workspace: Workspace, source: Run, target: Run) -> int:
    """Copy edits to another run of the clip, as one step. Gives how many found their players there."""
    mender = Mender(mended_tracks(workspace, target), workspace.clip(target.clip).fps)
    carried = tuple(edit for edit in history(workspace, source).edits if mender.apply(edit))
    if carried:
        add_step(workspace, target, Step(edits=carried))
    return len(carried)


def _change(workspace: Workspace, run: Run, change: Callable[[History], History]) -> None:
    workspace.documents.update(workspace.run(run.id).id, EDITS, History, change)
