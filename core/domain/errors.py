"""One error root, so that an interface can tell bad input from a bug."""

from pathlib import Path


class TouchlineError(Exception):
    """A failure whose message is written for the user."""


class InputError(TouchlineError):
    """A file that cannot be used. The message names the file, the line where there is one, and the cause."""

    def __init__(self, path: Path | str, cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path, self.cause, self.line = Path(path), cause, line

    def __str__(self) -> str:
        place = f"{self.path}, line {self.line}" if self.line else str(self.path)
        return f"{place}: {self.cause}"


class NotFoundError(TouchlineError):
    """A clip, run or job that is not in the workspace."""
