"""What to call each tracker's entry where several stand side by side."""

from collections.abc import Mapping, Sequence

from touchline.core.domain.clip import LABELS, Run
from touchline.core.domain.names import free_name


def entry_names(newest_first: Sequence[Run]) -> dict[str, str]:
    """By entry, all different. Older workspaces and the trash can bring two of one name: the later one is numbered."""
    names: dict[str, str] = {}
    for run in reversed(newest_first):
        if run.entry not in names and run.origin not in LABELS:
            names[run.entry] = free_name(run.name, names.values())
    return names


def find_entry(asked: str, names: Mapping[str, str]) -> str:
    """The entry that a link means, or "" if it is none of `names`. Older links give the name in place of the ID."""
    return asked if asked in names else next((entry for entry, name in names.items() if name == asked), "")
