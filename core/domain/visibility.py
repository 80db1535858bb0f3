"""AVisT's five attributes of adverse visibility and their 18 scenarios."""

from collections.abc import Iterable

ATTRIBUTES = {
    "Weather Conditions": ("Rain", "Snow", "Fog", "Sandstorm", "Hurricane", "Tornado"),
    "Obstruction Effects": ("Occlusion", "Splashing Water", "Fire", "Smoke", "Sun Glare"),
    "Imaging Effects": ("Low-light", "Archival"),
    "Target Effects": ("Fast Motion", "Small Objects", "Distractor Objects", "Deformation"),
    "Camouflage": ("Camouflage",),
}
SCENARIOS = {scenario: attribute for attribute, scenarios in ATTRIBUTES.items() for scenario in scenarios}
"""The attribute of each scenario."""


def labels_of(tags: Iterable[str], condition: str = "") -> tuple[list[str], list[str]]:
    """The attributes and scenarios that a clip's tags and a run's simulated condition amount to.

    A scenario brings its attribute with it. A tag that is not AVisT's counts as an attribute of its own.
    """
    tags = list(tags)
    simulated = [name for name in SCENARIOS if condition.startswith(name.lower().replace("-", " "))]
    scenarios = [tag for tag in tags if tag in SCENARIOS] + simulated
    attributes = [tag for tag in tags if tag not in SCENARIOS] + [SCENARIOS[name] for name in scenarios]
    return list(dict.fromkeys(attributes)), list(dict.fromkeys(scenarios))
