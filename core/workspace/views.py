"""A run as the user sees it: with their edits applied, and in metres by the clip's current calibration."""

from functools import lru_cache

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.tracks import Tracks
from touchline.core.pitch.positions import locate
from touchline.core.workspace.calibrations import CALIBRATION, load_calibration
from touchline.core.workspace.edits import EDITS, mended_tracks
from touchline.core.workspace.store import Workspace


def predictions(workspace: Workspace, clip: Clip) -> list[Run]:
    """The clip's multi-object runs, ours and imported: those on undegraded video first, then the newest."""
    return sorted(workspace.runs(clip.id, [Origin.TRACKED, Origin.IMPORTED]), key=lambda run: bool(run.condition))


def revision(workspace: Workspace, run: Run) -> str:
    """Changes whenever `load_tracks` would give another table. Key caches on it."""
    calibration = workspace.documents.revision(run.clip, CALIBRATION)
    return f"{run.id}-{workspace.documents.revision(run.id, EDITS)}-{calibration}-{workspace.clip(run.clip).view}"


def load_tracks(workspace: Workspace, run: Run) -> Tracks:
    return _viewed(workspace, run.id, revision(workspace, run))


@lru_cache(maxsize=8)
def _viewed(workspace: Workspace, run_id: str, revision: str) -> Tracks:
    run = workspace.run(run_id)
    clip = workspace.clip(run.clip)
    tracks = mended_tracks(workspace, run)
    calibration = load_calibration(workspace, clip.id)
    # Positions that came with the table, a provider's or the simulator's, are better than any derived from boxes.
    return locate(tracks, calibration, clip.view) if calibration and not tracks.has_positions else tracks
