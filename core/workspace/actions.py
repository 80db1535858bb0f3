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


def submit_search(workspace: Workspace, clip: Clip, run: Run) -> Job:
    return workspace.jobs.submit(FIND_TASK, f"Find the actions in {clip.name}", {"run": run.id}, clip=clip.id)


def found(workspace: Workspace, run: Run) -> Found:
    return workspace.documents.get(run.id, _FOUND, Found)


def store_found(workspace: Workspace, run: Run, actions: Found) -> None:
    with workspace.catalogue.transaction():
        workspace.documents.put(workspace.run(run.id).id, _FOUND, actions)


def is_stale(workspace: Workspace, run: Run) -> bool:
    """The tracks or the calibration have changed since the search."""
    return found(workspace, run).revision not in ("", revision(workspace, run))


def clip_actions(workspace: Workspace, clip: Clip, run: Run) -> pl.DataFrame:
    """In time order: `frame`, `seconds`, `label`, `confidence` (null for the user's own) and `corrected`."""
    corrections = workspace.documents.get(clip.id, _CORRECTIONS, _Corrections).actions
    reach = _reach(clip)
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

    def changed(old: _Corrections) -> _Corrections:
        others = {other: said for other, said in old.actions.items() if abs(other - frame) > _reach(clip)}
        return _Corrections(actions=others | {frame: action})

    workspace.documents.update(clip.id, _CORRECTIONS, _Corrections, changed)


def correction_count(workspace: Workspace, clip: Clip) -> int:
    return len(workspace.documents.get(clip.id, _CORRECTIONS, _Corrections).actions)


def undo_correction(workspace: Workspace, clip: Clip) -> None:
    """Take back the latest."""
    workspace.documents.update(
        clip.id, _CORRECTIONS, _Corrections, lambda old: _Corrections(actions=dict(list(old.actions.items())[:-1]))
    )


def _reach(clip: Clip) -> int:
    return int(_SAME_MOMENT_SECONDS * clip.fps)
