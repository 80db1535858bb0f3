"""Words that several pages, the player and the reports share."""

OUTCOME_NAMES = {"match": "Correct", "miss": "Missed", "false": "False box", "switch": "ID switch"}


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
