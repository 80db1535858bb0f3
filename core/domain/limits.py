"""Input past these limits is refused. Each is well above what a real match brings."""

from pathlib import Path

from touchline.core.domain.errors import InputError

MAX_FRAME_SIDE = 16_384
MAX_PIXELS = 1_000_000
"""How far a box may reach."""
MAX_FRAMES = 2_000_000
MAX_ROWS = 30_000_000
MAX_COLUMNS = 5_000
MAX_TRACKS = 200_000
MAX_TEXT_BYTES = 2 * 2**30
MAX_UPLOAD_MB = 2_048
MAX_SHARE_OUTSIDE = 0.1
"""Of a file's boxes, outside the picture. With more, it belongs to other footage."""


def check_limit(path: Path | str, count: float, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(path, f"the file has more than {limit:,} {things}, which is the limit.")
