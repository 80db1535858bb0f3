"""Finding a clip or run of the library by what the user typed."""

from pathlib import Path

from touchline.core.domain.clip import Clip, Run
from touchline.core.domain.errors import NotFoundError, TouchlineError
from touchline.core.workspace.inputs import clips_read_from
from touchline.core.workspace.match import match_runs
from touchline.core.workspace.store import Workspace

_LISTED = 8


def find_clip(workspace: Workspace, words: str) -> Clip:
    """By name or ID, or by the path of a file or folder that it was read from."""
    clips = workspace.clips()
    found = [clip for clip in clips if words in (clip.id, clip.name, clip.title, clip.sequence)]
    if not found and (path := Path(words)).exists():
        found = clips_read_from(workspace, path)
    if len(found) > 1:
        ids = ", ".join(clip.id for clip in found)
        raise TouchlineError(f"Several clips are called {words}. Give the path of one's file, or its ID: {ids}.")
    if not found:
        names = "; ".join(clip.name for clip in clips[:_LISTED]) + ("; ..." if len(clips) > _LISTED else "")
        has = f"It has: {names}" if clips else "It is empty."
        raise NotFoundError(f"The library has no clip called {words}. {has}")
    return found[0]


def find_run(workspace: Workspace, clip: Clip, words: str | None) -> Run:
    """The newest of that name. Without a name, the newest tracker's run, or else the ground truth."""
    runs = match_runs(workspace, clip)
    if not runs:
        raise NotFoundError(f"{clip.name} has no tracks yet. Track it in the dashboard, or attach results to it.")
    if found := next((run for run in runs if words is None or words.lower() in (run.id, run.name.lower())), None):
        return found
    names = "; ".join(dict.fromkeys(run.name for run in runs))
    raise NotFoundError(f"{clip.name} has no run called {words}. It has: {names}")
