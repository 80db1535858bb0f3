"""The token's way from the workspace to its owner's browser, out of sight of the machine's other accounts."""

import os
import secrets
import stat
from contextlib import suppress
from html import escape
from pathlib import Path

from touchline.core.formats.atomic import atomic_path

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def close_to_others(workspace_root: Path) -> None:
    """A volume that belongs to another account stays as it is. The token's own file is private even there."""
    with suppress(PermissionError):
        workspace_root.chmod(workspace_root.stat().st_mode & ~_OTHERS)


def stored_token(workspace_root: Path) -> str:
    """The same at each start, so that browsers stay signed in, unless another account could have read or written it."""
    path = workspace_root / "token"
    with suppress(FileNotFoundError):
        status = path.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & _OTHERS and (token := path.read_text().strip()):
            return token
    token = secrets.token_urlsafe(24)
    _write_private(path, token)
    return token


def opening_page(workspace_root: Path, link: str) -> Path:
    """A file that leads a browser on to the link, since every account can read a browser's command line."""
    path, address = workspace_root / "open.html", escape(link)
    _write_private(
        path,
        f'<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0; url={address}">'
        f'<title>Touchline</title><a href="{address}">Open Touchline</a>',
    )
    return path


def _write_private(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.touch(mode=0o600, exist_ok=False)
        partial.write_text(text, encoding="utf-8")
