"""Names that are shown to people. Things are known by their IDs."""

from collections.abc import Iterable
from itertools import count


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, or where that is taken "wanted (2)" and so on. Store it, so that it never passes to another."""
    names = set(taken)
    if wanted not in names:
        return wanted
    return next(name for number in count(2) if (name := f"{wanted} ({number})") not in names)
