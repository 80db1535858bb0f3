"""Reading a user's text file, within the size limit."""

import gzip
import zlib
from pathlib import Path
from typing import TextIO

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_TEXT_BYTES

_TOO_BIG = f"the file holds more than {MAX_TEXT_BYTES >> 30} GB of text, which is the limit."


def read_text(path: Path) -> str:
    """UTF-8 with or without a byte-order mark, gzipped if so named. Every line end becomes a line feed."""
    if not path.is_file():
        raise InputError(
            path, "this is a folder, where a file was expected." if path.is_dir() else "there is no such file."
        )
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(path, _TOO_BIG)
    try:
        with _open(path) as stream:
            text = stream.read(MAX_TEXT_BYTES + 1)
    except UnicodeDecodeError as error:
        raise InputError(path, "this is not UTF-8 text. If it is a table, save it as CSV UTF-8.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(path, "this is not a whole gzip file.") from error
    if len(text) > MAX_TEXT_BYTES:
        raise InputError(path, _TOO_BIG)
    if "\0" in text:
        raise InputError(path, "this is not UTF-8 text. If it is a table, save it as CSV UTF-8.")
    return text


def first_lines(path: Path) -> list[str]:
    """The start of a file, for telling its format. Empty if it cannot be read: its reader will say why."""
    try:
        with _open(path) as stream:
            return stream.read(65_536).split("\n")[:30]
    except (OSError, EOFError, UnicodeDecodeError, zlib.error):
        return []


def _open(path: Path) -> TextIO:
    return (
        gzip.open(path, "rt", encoding="utf-8-sig") if path.suffix.lower() == ".gz" else path.open(encoding="utf-8-sig")
    )
