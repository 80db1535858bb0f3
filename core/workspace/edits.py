"""The edits that a user keeps on top of a run, with undo and redo."""

from collections.abc import Callable

from pydantic import BaseModel

from touchline.core.domain.clip import Run
from touchline.core.domain.tracks import Tracks
from touchline.core.tracking.corrections import Edit, corrected
from touchline.core.workspace.store import Workspace

EDITS = "edits"


class Step(BaseModel, frozen=True):
    """What one undo takes back."""

    edits: tuple[Edit, ...]
    doubt: int | None = None
    """The entry of the review queue that it settles."""
    unplaced: tuple[Edit, ...] = ()
    """Edits of other runs that did not fit this one. The next run is offered them again."""


Steps = tuple[Step, ...]


class History(BaseModel, frozen=True):
    done: Steps = ()
    undone: Steps = ()
    inherited: tuple[Edit, ...] = ()
    """Every edit that other runs have passed on to this one, whatever became of it."""

    @property
    def edits(self) -> list[Edit]:
        """Those in force that change something."""
        return [edit for step in self.done for edit in step.edits if edit.verb != "keep"]

    @property
    def unplaced(self) -> list[Edit]:
        return [edit for step in self.done for edit in step.unplaced]


def history(workspace: Workspace, run: Run) -> History:
    return workspace.documents.get(run.id, EDITS, History)


def with_edits(workspace: Workspace, run: Run, tracks: Tracks) -> Tracks:
    edits = history(workspace, run).edits
    return corrected(tracks, edits, workspace.clip(run.clip).fps) if edits else tracks


def mended_tracks(workspace: Workspace, run: Run) -> Tracks:
    """The stored table with the edits applied. `views.load_tracks` adds the metres, and caches."""
    return with_edits(workspace, run, workspace.stored_tracks(run.id))


def add_step(workspace: Workspace, run: Run, step: Step) -> None:
    _change(workspace, run, lambda old: ((*old.done, step), ()))


def undo(workspace: Workspace, run: Run) -> None:
    _change(workspace, run, lambda old: (old.done[:-1], old.undone + old.done[-1:]))


def redo(workspace: Workspace, run: Run) -> None:
    _change(workspace, run, lambda old: (old.done + old.undone[-1:], old.undone[:-1]))


def _change(workspace: Workspace, run: Run, steps: Callable[[History], tuple[Steps, Steps]]) -> None:
    def changed(old: History) -> History:
        done, undone = steps(old)
        return History(done=done, undone=undone, inherited=old.inherited)

    workspace.documents.update(workspace.run(run.id).id, EDITS, History, changed)
