"""The actions found in a soccer clip, and the user's corrections to them."""

import polars as pl
from pydantic import BaseModel

from touchline.core.domain.actions import Action
from touchline.core.domain.clip import Clip, Run
from touchline.core.workspace.jobs import Job
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import revision

FIND_TASK = "find_actions"
_FOUND, _CORRECTIONS = "actions", "action-corrections"
_SAME_MOMENT_SECONDS = 0.24
"""Under half the least gap between two found actions, so that a correction never reaches two."""
_SCHEMA = pl.Schema({"frame": pl.Int64(), "label": pl.String(), "confidence": pl.Float64(), "corrected": pl.Boolean()})


class Found(BaseModel):
    revision: str = ""
    """Of the tracks that they were found in; empty before the first search."""
    provenance: str = ""
    actions: list[tuple[int, Action, float]] = []


class _Corrections(BaseModel):
    """Kept with the clip and by frame, so that they hold for another search and for other tracks."""

    actions: dict[int, Action | None] = {}
    """From workspaces that kept only the corrections in force."""
    later: list[tuple[int, Action | None]] = []

    @property
    def history(self) -> list[tuple[int, Action | None]]:
        """Everything that was said, in order, overruled or not."""
        return [*self.actions.items(), *self.later]


def submit_search(workspace: Workspace, clip: Clip, run: Run) -> Job:
    return workspace.jobs.submit(FIND_TASK, f"Find the actions in {clip.name}", {"run": run.id}, clip=clip.id)


def found(workspace: Workspace, run: Run) -> Found:
    return workspace.documents.get(run.id, _FOUND, Found)


def store_found(workspace: Workspace, run: Run, actions: Found) -> None:
    with workspace.catalogue.transaction():
        workspace.documents.put(workspace.run(run.id).id, _FOUND, actions)


def is_stale(workspace: Workspace, run: Run) -> bool:
    """The tracks or the calibration have changed since the search."""
    return not revision(workspace, run).startswith(found(workspace, run).revision)  # older ones are shorter


def clip_actions(workspace: Workspace, clip: Clip, run: Run) -> pl.DataFrame:
    """In time order: `frame`, `seconds`, `label`, `confidence` (null for the user's own) and `corrected`."""
    corrections: dict[int, Action | None] = {}
    reach = _reach(clip)
    for frame, said in _history(workspace, clip):
        corrections = {other: kept for other, kept in corrections.items() if abs(other - frame) > reach} | {frame: said}
    overruled = {frame + offset for frame in corrections for offset in range(-reach, reach + 1)}
    rows: list[tuple[int, str, float | None, bool]] = [
        (frame, action.value, confidence, False)
        for frame, action, confidence in found(workspace, run).actions
        if frame not in overruled
    ]
    rows += [(frame, action.value, None, True) for frame, action in corrections.items() if action]
    table = pl.DataFrame(rows, _SCHEMA, orient="row").sort("frame")
    return table.insert_column(1, (pl.col("frame") / clip.fps).round(3).alias("seconds"))


def correct(workspace: Workspace, clip: Clip, frame: int, action: Action | None) -> None:
    """Say what happens at a frame, whether or not anything was found there. None says that nothing does."""
    workspace.documents.update(
        clip.id, _CORRECTIONS, _Corrections, lambda old: _Corrections(later=[*old.history, (frame, action)])
    )


def correction_count(workspace: Workspace, clip: Clip) -> int:
    """How many can be undone."""
    return len(_history(workspace, clip))


def undo_correction(workspace: Workspace, clip: Clip) -> None:
    """Take back the latest, which brings back any that it overruled."""
    workspace.documents.update(clip.id, _CORRECTIONS, _Corrections, lambda old: _Corrections(later=old.history[:-1]))


def _history(workspace: Workspace, clip: Clip) -> list[tuple[int, Action | None]]:
    return workspace.documents.get(clip.id, _CORRECTIONS, _Corrections).history


def _reach(clip: Clip) -> int:
    return int(_SAME_MOMENT_SECONDS * clip.fps)
