"""How work tells its caller what it left out or did not use."""

import warnings
from collections.abc import Callable

Remark = Callable[[str], None]
"""Takes one whole sentence for the user."""


def warn(sentence: str) -> None:
    """For a caller that does not listen: nothing goes unsaid."""
    warnings.warn(sentence, stacklevel=2)
