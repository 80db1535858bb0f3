"""Workers give way while someone is using our pages, and otherwise take their share like any program.

Linux shares the cores between sessions before it looks at processes. Each worker has a session, whose niceness, unlike
a process's, anyone may lower again.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NICENESS = 10
_IN_USE_SECONDS = 5
"""After a page's script has ended. The browser still has to draw it, and one click tends to follow another."""
_RETRY_SECONDS = 0.02


class GivingWay:
    def __init__(self) -> None:
        self.workers: dict[str, int] = {}
        """Process IDs by name."""
        self._pages = 0
        self._changed = threading.Condition()
        threading.Thread(target=self._follow_pages, daemon=True).start()

    @contextmanager
    def to_page(self) -> Iterator[None]:
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        with self._changed:
            self._pages += change
            self._changed.notify()

    def _follow_pages(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._pages)
            self._set_niceness(_NICENESS)
            with self._changed:
                while self._changed.wait(_IN_USE_SECONDS) or self._pages:
                    pass
            self._set_niceness(0)

    def _set_niceness(self, niceness: int) -> None:
        for _, pid in sorted(self.workers.items()):
            with suppress(OSError):  # the worker may have ended, and other systems have no such file
                while not _set_session_niceness(pid, niceness):
                    time.sleep(_RETRY_SECONDS)


def _set_session_niceness(pid: int, niceness: int) -> bool:
    try:
        Path(f"/proc/{pid}/autogroup").write_text(str(niceness))
    except BlockingIOError:  # Linux takes ten changes a second
        return False
    return True
