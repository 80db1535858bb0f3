"""Colours and light: of the ground, the kits and the ball."""

from dataclasses import dataclass, replace

from touchline.core.domain.sport import Sport


@dataclass(frozen=True)
class Kit:
    shirt: str
    shorts: str
    socks: str


@dataclass(frozen=True)
class Look:
    surface: str
    painted: str
    """The basketball key and the handball goal area."""
    surround: str
    lines: str
    seats: str
    ball: tuple[str, str]
    """Its colour, and that of its panels."""
    teams: tuple[Kit, Kit]
    goalkeepers: tuple[Kit, Kit] = (Kit("#19B5C9", "#0E6773", "#19B5C9"), Kit("#B23BD1", "#5C1B6E", "#B23BD1"))
    referee: Kit = Kit("#F2DC1F", "#17181C", "#17181C")
    shadow: tuple[float, float] = (0.62, -0.46)
    """Where the shadow of a point 1 m up falls, in metres."""
    shadow_depth: float = 0.46
    shadow_blur: float = 0.06


_WHITE = Kit("#F6F6F2", "#F0F0EC", "#F6F6F2")
_RED = Kit("#D8232F", "#B01824", "#D8232F")
_NAVY = Kit("#1B2F73", "#16245A", "#1B2F73")

_GRASS = Look("#518A3C", "#518A3C", "#3C6F35", "#F2F5EE", "#1D4E7A", ("#FFFFFF", "#7C8494"), (_WHITE, _RED))
_HALL = replace(_GRASS, shadow=(0.16, 0.2), shadow_depth=0.34, shadow_blur=0.2)

USUAL_LOOKS = {
    Sport.SOCCER: _GRASS,
    Sport.BASKETBALL: replace(
        _HALL,
        surface="#D9A869",
        painted="#1E6B66",
        surround="#17494A",
        seats="#7A2630",
        ball=("#E8701F", "#D4621A"),
        teams=(_WHITE, _NAVY),
        referee=Kit("#8D939C", "#17181C", "#17181C"),
    ),
    Sport.HANDBALL: replace(
        _HALL, surface="#3F86C4", painted="#E3AA54", surround="#22456F", seats="#3A4352", ball=("#FFFFFF", "#F0ECD8")
    ),
}

WINTER = replace(
    _GRASS,
    surface="#D5DCE6",
    painted="#B7C3D4",
    surround="#B9C2D0",
    lines="#B8402E",
    ball=("#FF5A14", "#7A2A08"),
    teams=(Kit("#E9EDF2", "#C5CCD8", "#E9EDF2"), Kit("#7C8AA3", "#66738A", "#7C8AA3")),
    shadow=(-1.1, -1.5),
    shadow_depth=0.55,
    shadow_blur=0.03,
)
"""Pale kits on snow under a low sun: unlike anything that the starter detector was trained on."""
