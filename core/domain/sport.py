"""The sport's words. Nothing heavy is imported here, since the command line's help needs them."""

from enum import StrEnum


class Sport(StrEnum):
    SOCCER = "soccer"
    BASKETBALL = "basketball"
    HANDBALL = "handball"

    @property
    def team_size(self) -> int:
        return {"soccer": 11, "basketball": 5, "handball": 7}[self]

    @classmethod
    def with_players(cls, count: int) -> "Sport":
        """The sport whose two teams come closest to `count` players."""
        return min(cls, key=lambda sport: abs(2 * sport.team_size - count))

    @property
    def has_goalkeepers(self) -> bool:
        return self is not Sport.BASKETBALL


class View(StrEnum):
    SIDE = "side"
    TOP = "top"
    BROADCAST = "broadcast"


class Kind(StrEnum):
    PLAYER = "player"
    GOALKEEPER = "goalkeeper"
    REFEREE = "referee"
    BALL = "ball"


class Role(StrEnum):
    """SoccerNet-GAR's position groups, from a team's own goal forwards."""

    GOALKEEPER = "GK"
    DEFENDER = "DEF"
    MIDFIELDER = "MID"
    FORWARD = "FWD"


PEOPLE = (Kind.PLAYER, Kind.GOALKEEPER, Kind.REFEREE)
