"""A run as the user sees it: with their edits applied, and in metres by the clip's current calibration."""

from collections.abc import Callable
from functools import lru_cache, partial

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.digest import digest
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.track_file import recentred
from touchline.core.pitch.positions import locate
from touchline.core.tracking.registry import DEFAULT_TRACKER
from touchline.core.workspace.calibrations import CALIBRATION, load_calibration
from touchline.core.workspace.edits import EDITS, with_edits
from touchline.core.workspace.store import Workspace

_recentred = lru_cache(maxsize=2)(recentred)


def predictions(workspace: Workspace, clip: Clip) -> list[Run]:
    """The clip's multi-object runs: on undegraded video first, then whole, then the default tracker's, then new."""

    def rank(run: Run) -> tuple[bool, ...]:
        return bool(run.condition), not run.covers(clip), run.settings.get("tracker") != DEFAULT_TRACKER

    return sorted(workspace.runs(clip.id, [Origin.TRACKED, Origin.IMPORTED]), key=rank)


def revision(workspace: Workspace, run: Run) -> str:
    """Changes whenever `load_tracks` would give another table. Key caches on it."""
    return _revision(workspace.documents.revision, run, workspace.clip(run.clip))


def revisions(workspace: Workspace) -> Callable[[Run, Clip], str]:
    """`revision` as it stands now, for many runs: the catalogue is asked once, and not for each."""
    stored = {name: workspace.documents.revisions(name) for name in (EDITS, CALIBRATION)}
    return partial(_revision, lambda owner, name: stored[name].get(owner, ""))


def load_tracks(workspace: Workspace, run: Run) -> Tracks:
    tracks, pitch = anchored_tracks(workspace, run), workspace.clip(run.clip).pitch
    # The record may have learned its corner since the caller read it.
    corner_pitch = workspace.run(run.id).corner_pitch
    return _recentred(tracks, corner_pitch, pitch) if corner_pitch and corner_pitch != pitch else tracks


def anchored_tracks(workspace: Workspace, run: Run) -> Tracks:
    """`load_tracks` with a file's positions as they were stored, whatever the pitch. Edits and names hold to these."""
    clip = workspace.clip(run.clip)
    geometry = _geometry(workspace.documents.revision, clip)
    if edits := workspace.documents.revision(run.id, EDITS):
        return _mended(workspace, run.id, geometry, edits, clip.fps)
    return _located(workspace, run.id, geometry)


def _revision(revision_of: Callable[[str, str], str], run: Run, clip: Clip) -> str:
    measures = digest(clip.fps, clip.pitch.length, clip.pitch.width)
    return f"{run.id}-{revision_of(run.id, EDITS)}-{_geometry(revision_of, clip)}-{measures}"


def _geometry(revision_of: Callable[[str, str], str], clip: Clip) -> str:
    return f"{revision_of(clip.id, CALIBRATION)}-{clip.view}"


@lru_cache(maxsize=4)
def _mended(workspace: Workspace, run_id: str, geometry: str, edits: str, fps: float) -> Tracks:
    """Edits move nobody, so a new one costs no reading and no metres."""
    return with_edits(workspace, workspace.run(run_id), _located(workspace, run_id, geometry))


@lru_cache(maxsize=8)
def _located(workspace: Workspace, run_id: str, geometry: str) -> Tracks:
    clip = workspace.clip(workspace.run(run_id).clip)
    tracks = workspace.stored_tracks(run_id)
    calibration = load_calibration(workspace, clip.id)
    # Positions that came with the table, a provider's or the simulator's, are better than any derived from boxes.
    return locate(tracks, calibration, clip.view) if calibration and not tracks.has_positions else tracks
