"""The parts of the team tracker that the ablation turns off, one at a time."""

from enum import Flag, auto


class Part(Flag):
    CAMERA = auto()
    APPEARANCE = auto()
    LOW_SCORES = auto()
    SPLITTING = auto()
    LONG_JOINS = auto()
    PLAYING_AREA = auto()
    TEAM_SIZES = auto()
    FILLING = auto()
    SMOOTHING = auto()


EVERY_PART = ~Part(0)
