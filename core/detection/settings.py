"""What can be chosen about detection. Light enough for the server to import."""

import hashlib
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel, Field

STARTER = Path(str(files("touchline.assets") / "models" / "starter-yolo11n.safetensors"))


class DetectSettings(BaseModel, frozen=True, extra="forbid"):
    scale: float | None = Field(default=None, ge=0.05, le=4)
    """Network pixels for each source pixel. By default it follows the size of the people in view."""
    every_frame: bool = False
    """Scan the whole of every frame, instead of looking only near known people between scans."""
    augment: bool = False
    """Test-time augmentation: look at the mirror image too, and average the two answers."""
    min_score: float = Field(default=0.05, ge=0.01, le=0.95)


def model_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
