"""How long work reports, whoever is listening."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done (0 to 1) and the stage in plain words. It may raise, to stop the work."""


def silent(done: float, stage: str) -> None:
    """Report to nobody."""


def portion(progress: Progress, start: float, stop: float) -> Progress:
    """The progress of a stage that takes the whole from `start` to `stop`."""
    return lambda done, stage: progress(start + done * (stop - start), stage)
