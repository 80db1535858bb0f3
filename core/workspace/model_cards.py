"""The cards of the models that ship with Touchline."""

import re
from dataclasses import dataclass
from pathlib import Path

from touchline.core.detection.settings import STARTER


@dataclass(frozen=True)
class Card:
    title: str
    summary: str
    details: str
    """Markdown, like `summary`."""
    weights: list[Path]


def shipped_cards() -> list[Card]:
    """The starter detector's first. A card covers the weights that start with its name."""
    files = sorted(STARTER.parent.glob("*.md"), key=lambda file: (file.stem != STARTER.stem, file.stem))
    return [_card(file) for file in files]


def _card(file: Path) -> Card:
    # Links to the docs lead nowhere in an installed copy, so only their words are kept.
    text = re.sub(r"\[([^]]+)]\((?!https?:)[^)]+\)", r"\1", file.read_text(encoding="utf-8"))
    heading, summary, details = (*text.split("\n\n", 2), "", "")[:3]
    details = re.sub(r"(?m)^## ", "##### ", details)
    weights = sorted(file.parent.glob(f"{file.stem}*.safetensors"))
    return Card(heading.lstrip("# "), summary, details, weights)
