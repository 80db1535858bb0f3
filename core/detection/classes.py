"""Which of a model's classes are people and which are the ball, going by their names."""

import re

_PEOPLE = {
    *("person", "people", "pedestrian", "human", "man", "men", "woman", "women", "boy", "girl", "child", "children"),
    *("player", "athlete", "handler", "goalkeeper", "goalie", "keeper", "gk", "referee", "ref", "umpire", "linesman"),
}
_PARTS = {
    *("arm", "beard", "ear", "eye", "face", "feet", "foot", "hair", "hand", "head", "leg", "mouth", "nose", "torso"),
    *("glove", "helmet", "name", "number", "shoe"),
}
_MACHINES = {"cassette", "cd", "dvd", "record"}
"""Other kinds of player."""
_SIDES = {"team", "home", "away", "left", "right", "a", "b"}
_BALLS = {"ball", "football", "soccer", "soccerball", "basketball", "handball", "volleyball"}


def class_groups(names: dict[int, str]) -> tuple[list[int], list[int]]:
    """The classes that are people, and those that are the ball."""
    subjects = {index: _subject(name) for index, name in names.items()}
    people = [index for index, words in subjects.items() if _is_person(words)]
    return people, [index for index, words in subjects.items() if index not in people and words[-1] in _BALLS]


def _subject(name: str) -> list[str]:
    """The singular words that say what a thing is: before any synonym, and before the "in" of "ball-in-basket"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.partition("/")[0]).lower()
    phrase = re.split(r" (?:in|on|of|with) ", " ".join(re.findall(r"[a-z]+", spaced)))[0]
    return [word.removesuffix("s") for word in phrase.split(" ")]


def _is_person(words: list[str]) -> bool:
    if "team" in words and _SIDES.issuperset(words):
        return True
    return not _PEOPLE.isdisjoint(words) and words[-1] not in _PARTS and _MACHINES.isdisjoint(words)
