"""The ten group activities of SoccerNet-GAR, and the two things that their names can mean."""

from enum import StrEnum


class Action(StrEnum):
    """In the benchmark's order, which is also the order of every model's outputs."""

    PASS = "PASS"
    HEADER = "HEADER"
    HIGH_PASS = "HIGH PASS"
    OUT = "OUT"
    CROSS = "CROSS"
    THROW_IN = "THROW IN"
    SHOT = "SHOT"
    TACKLE = "TACKLE"
    FREE_KICK = "FREE KICK"
    GOAL = "GOAL"


ACTIONS = tuple(action.value for action in Action)
BENCHMARK_TACKLE = "PLAYER SUCCESSFUL TACKLE"


def action_named(name: str) -> Action | None:
    """The action that a label names, whatever its case and separators."""
    words = " ".join(name.upper().replace("_", " ").replace("-", " ").split())
    if words == BENCHMARK_TACKLE:
        return Action.TACKLE
    return Action(words) if words in ACTIONS else None


class Definitions(StrEnum):
    """What a set of labels, or a model, means by the ten names."""

    EVERYDAY = "everyday"
    BENCHMARK = "benchmark"

    @property
    def phrase(self) -> str:
        return "everyday meanings" if self is Definitions.EVERYDAY else "SoccerNet-GAR's meanings"

    def meaning(self, action: str) -> str:
        return _BENCHMARK.get(action, _EVERYDAY[action]) if self is Definitions.BENCHMARK else _EVERYDAY[action]


_EVERYDAY: dict[str, str] = {
    Action.PASS: "A pass along the ground or below head height, goal kicks and kick-offs included.",
    Action.HEADER: "A pass or a clearance with the head.",
    Action.HIGH_PASS: "A lofted pass: kicked so that it rises to 2 m or more.",
    Action.OUT: "The ball crosses a touchline or a goal line, and no goal is scored.",
    Action.CROSS: "A ball played from a wide area into the penalty area, corners included.",
    Action.THROW_IN: "A throw from the touchline that restarts play.",
    Action.SHOT: "An attempt on goal, by foot or head, that does not score.",
    Action.TACKLE: "A challenge that takes the ball from an opponent.",
    Action.FREE_KICK: "The kick that restarts play after a foul, unless it scores.",
    Action.GOAL: "A shot that scores, timed at the shot.",
}
_BENCHMARK: dict[str, str] = {
    Action.PASS: "Any pass played from below head height, lofted ones included.",
    Action.HEADER: "A pass, a clearance or a shot with the head, unless it scores.",
    Action.HIGH_PASS: "A pass played from above head height, but not with the head.",
    Action.OUT: "Any stop in play: the ball crossing a line, a whistle, or the stop after a goal.",
    Action.SHOT: "An attempt on goal, not with the head, that does not score.",
    Action.TACKLE: "Any challenge that has a winner.",
}
DIFFERENTLY_DEFINED = tuple(str(action) for action in _BENCHMARK)


class Architecture(StrEnum):
    POSITIONS = "positions"
    REFERENCE = "reference"
    PIXELS = "pixels"
    SPOTTER = "spotter"
    """The positions network with two outputs: whether or not an action happens at the middle of a window."""

    @property
    def label(self) -> str:
        """What the pages call the shipped model."""
        return "Reference graph network" if self is Architecture.REFERENCE else self.capitalize()
