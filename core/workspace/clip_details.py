"""Correcting what was said of a clip, so that everything measured on it follows."""

from touchline.core.domain.clip import Clip, Origin
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.workspace.calibrations import remove_calibration, resize_pitch
from touchline.core.workspace.footage import set_frame_rate
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.trash import Trashed

ASSUMED_NOTE = "The file states no frame rate, so 30 a second is assumed."
"""Older tracking data carries it."""


def rate_is_fixed(clip: Clip) -> bool:
    """A video file states its own."""
    return clip.simulated or bool(clip.source and not clip.source.is_dir())


def change_rate(workspace: Workspace, clip: Clip, fps: float) -> Clip:
    with workspace.catalogue.transaction():
        set_frame_rate(workspace, clip, fps)
        if (truth := workspace.truth(clip.id)) and ASSUMED_NOTE in truth.notes:
            workspace.update_run(truth.id, notes=[note for note in truth.notes if note != ASSUMED_NOTE])
        return workspace.update_clip(clip.id, fps_assumed=False)


def change_sport(workspace: Workspace, clip: Clip, sport: Sport) -> Trashed | None:
    """Give a clip the sport's standard pitch. The calibration, which was for the other one, goes to the trash."""
    with workspace.catalogue.transaction():
        _record_corners(workspace, clip)
        trashed = remove_calibration(workspace, clip.id)
        workspace.update_clip(clip.id, pitch=Pitch.standard(sport))
    return trashed


def change_size(workspace: Workspace, clip: Clip, length: float, width: float) -> None:
    _record_corners(workspace, clip)
    resize_pitch(workspace, clip, length, width)


def _record_corners(workspace: Workspace, clip: Clip) -> None:
    """Give older runs their `corner_pitch` before the pitch changes.

    Text files of positions measure from a corner, except providers', which are told by their roster.
    """
    for run in workspace.runs(clip.id, [Origin.TRUTH, Origin.IMPORTED]):
        is_text = run.provenance.get("file", "").lower().endswith((".txt", ".csv", ".tsv", ".gz"))
        if is_text and not (run.corner_pitch or run.roster) and workspace.stored_tracks(run.id).has_positions:
            workspace.update_run(run.id, corner_pitch=clip.pitch)
