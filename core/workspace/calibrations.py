"""Each clip's current calibration."""

from touchline.core.domain.calibration import Calibration
from touchline.core.workspace.store import Workspace

CALIBRATION = "calibration"


def load_calibration(workspace: Workspace, clip_id: str) -> Calibration | None:
    stored = workspace.documents.read(clip_id, CALIBRATION)
    return Calibration.from_bytes(stored) if stored else None


def save_calibration(workspace: Workspace, clip_id: str, calibration: Calibration) -> None:
    workspace.documents.write(clip_id, CALIBRATION, calibration.to_bytes())
