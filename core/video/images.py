"""Pictures in files of their own, and the size past which any picture is refused."""

import re
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_FRAME_SIDE

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
MAX_FRAME_PIXELS = 80_000_000
_LIMIT = f"the limit is {MAX_FRAME_SIDE:,} px a side and {MAX_FRAME_PIXELS // 10**6} megapixels."
_UNREADABLE = "this is not a readable image."

# Such a picture is refused here, in one message.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def image_files(folder: Path) -> list[Path]:
    """A folder's frames in counting order: 2.jpg comes before 10.jpg."""
    files = [file for file in folder.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES and file.name[0] != "."]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name.lower()))


def check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_FRAME_SIDE or width * height > MAX_FRAME_PIXELS:
        raise InputError(path, f"its picture is {width}x{height}; {_LIMIT}")


def read_image(file: Path) -> np.ndarray:
    """As RGB. The header is checked first, since a small file can unpack to gigabytes."""
    content = np.fromfile(file, np.uint8)
    try:
        with Image.open(file) as header:
            check_size(file, *header.size)
    except Image.DecompressionBombError as error:
        raise InputError(file, f"its picture is too large; {_LIMIT}") from error
    except (OSError, ValueError) as error:
        raise InputError(file, _UNREADABLE) from error
    image = cv2.imdecode(content, cv2.IMREAD_COLOR_RGB)
    if image is None:
        raise InputError(file, _UNREADABLE)
    return image
