"""Reading a user's text file, within the limits."""

import gzip
import logging
import re
import zlib
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from bs4.dammit import UnicodeDammit

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_COLUMNS, MAX_ROWS, MAX_TEXT_BYTES, check_limit
from touchline.core.formats.paths import permitted

_START_BYTES = 65_536
_CHUNK_BYTES = 2**20
_BINARY = re.compile("[\x00-\x08\x0e-\x19]")
_NOT_TEXT = "this is not a text file. If it is a spreadsheet, save it as CSV."
_TOO_BIG = f"the file holds more than {MAX_TEXT_BYTES >> 30} GB of text, which is the limit."

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It warns of lost characters when a file is empty.


def read_text(path: Path, most_rows: int = MAX_ROWS, table: bool = False) -> str:
    """UTF-8, or Excel's cp1252 or UTF-16, gzipped if so named. Every line end becomes a line feed.

    The rows of a `table` are limited in length too, whereas JSON or XML may be one line.
    """
    if not permitted(path).is_file():
        raise InputError(
            path, "this is a folder, where a file was expected." if path.is_dir() else "there is no such file."
        )
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(path, _TOO_BIG)
    try:
        with _open(path) as stream:
            if _BINARY.search(_decoded(stream.read(_START_BYTES))):
                raise InputError(path, _NOT_TEXT)
            _check_size(path, stream, most_rows, table)
            text = _decoded(stream.read())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(path, "this is not a whole gzip file.") from error
    if "\0" in text:
        raise InputError(path, _NOT_TEXT)
    return text


def first_lines(path: Path) -> list[str]:
    """The start of a file, for telling its format. Empty if it cannot be read: its reader will say why."""
    try:
        with _open(permitted(path)) as stream:
            start = _decoded(stream.read(_START_BYTES))
    except (InputError, OSError, EOFError, zlib.error):
        return []
    return [] if _BINARY.search(start) else start.split("\n")[:30]


def _open(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _check_size(path: Path, stream: BufferedIOBase, most_rows: int, table: bool) -> None:
    """A piece at a time, so that too large a file never fills the memory. Leaves the stream at its start."""
    stream.seek(0)
    rows = 0
    while chunk := stream.read(_CHUNK_BYTES):
        line_end = b"\n" if b"\n" in chunk else b"\r"
        if table and len(chunk) == _CHUNK_BYTES and line_end not in chunk:
            raise InputError(path, f"this row is too long: the limit is {MAX_COLUMNS:,} columns and 1 MB.", rows + 1)
        rows += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(line_end)))  # `bytes.count` is slower
        check_limit(path, rows, most_rows, "rows")
        if stream.tell() > MAX_TEXT_BYTES:
            raise InputError(path, _TOO_BIG)
    stream.seek(0)


def _decoded(content: bytes) -> str:
    # Statistical detectors misread short files. Latin-1 has the five bytes that cp1252 lacks, so none is asked.
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
