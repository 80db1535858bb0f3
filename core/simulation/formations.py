"""Where each player belongs, for a team that attacks +x."""

from dataclasses import dataclass

import numpy as np

from touchline.core.domain.sport import Role, Sport

SOCCER_FORMATIONS = ("4-4-2", "4-3-3", "3-5-2", "4-5-1", "5-3-2", "3-4-3")
_OUTFIELD = (Role.DEFENDER, Role.MIDFIELDER, Role.FORWARD)
_LINE_WIDTH = {1: 0.0, 2: 0.3, 3: 0.62, 4: 0.9, 5: 1.0}


@dataclass(frozen=True)
class Formation:
    """`slots` are depth + i·across: in soccer as shares of the team's block, on a court in metres from the goal."""

    name: str
    roles: tuple[Role, ...]
    slots: np.ndarray


def soccer_formation(name: str) -> Formation:
    roles, slots = [Role.GOALKEEPER], [-2 + 0j]
    for depth, role, count in zip((-1, 0, 1), _OUTFIELD, map(int, name.split("-")), strict=True):
        for across in np.linspace(-1, 1, count) * _LINE_WIDTH[count]:
            roles.append(role)
            slots.append(complex(depth + (0.2 * across**2 if depth < 1 else -0.2 * across**2), across))
    return Formation(name, tuple(roles), np.array(slots))


COURT_FORMATIONS = {
    Sport.BASKETBALL: Formation(
        "2-2-1",
        (Role.DEFENDER, Role.DEFENDER, Role.MIDFIELDER, Role.MIDFIELDER, Role.FORWARD),
        np.array([-9.2 - 2.6j, -9.2 + 2.6j, -4.6 - 5.8j, -4.6 + 5.8j, -3.0 + 1.8j]),
    ),
    Sport.HANDBALL: Formation(
        "3-2-1",
        (Role.GOALKEEPER, *[Role.DEFENDER] * 3, *[Role.MIDFIELDER] * 2, Role.FORWARD),
        np.array([-37 + 0j, -11 - 6j, -12.5 + 0j, -11 + 6j, -3.2 - 8.7j, -3.2 + 8.7j, -6.8 + 1j]),
    ),
}
