"""Files that are either whole or absent, whenever the writer dies."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a name beside `path` to write to, and move it into place when the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        if partial.is_file():
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
        partial.replace(path)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def size_on_disk(path: Path | str) -> int:
    """Of a file, or of all that a folder holds. A job may remove files meanwhile."""
    try:
        with os.scandir(path) as entries:
            return sum(size_on_disk(entry.path) for entry in entries if not entry.is_symlink())
    except NotADirectoryError:
        with suppress(FileNotFoundError):
            return Path(path).stat().st_size
    except FileNotFoundError:
        pass
    return 0
