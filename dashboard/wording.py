"""Words that several pages, the player and the reports share."""

from collections.abc import Sequence

OUTCOME_NAMES = {"match": "Correct", "miss": "Missed", "false": "False box", "switch": "ID switch"}


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(words: Sequence[str]) -> str:
    """As in a sentence: "runs, names and bookmarks"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
