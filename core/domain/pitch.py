"""Pitches and their markings.

Positions are metres from the centre spot. Seen from the main camera, x runs to the right along the length and y
towards the camera, so y points down in every drawing, as it does in an image.
"""

import numpy as np
from pydantic import BaseModel, Field

from touchline.core.domain.sport import Sport

STANDARD_SIZES = {Sport.SOCCER: (105.0, 68.0), Sport.BASKETBALL: (28.0, 15.0), Sport.HANDBALL: (40.0, 20.0)}
GOAL_WIDTHS = {Sport.SOCCER: 7.32, Sport.HANDBALL: 3.0}


class Pitch(BaseModel, frozen=True):
    sport: Sport
    length: float = Field(ge=10, le=130)
    width: float = Field(ge=8, le=100)

    @classmethod
    def standard(cls, sport: Sport) -> "Pitch":
        length, width = STANDARD_SIZES[sport]
        return cls(sport=sport, length=length, width=width)

    def contains(self, points: np.ndarray, margin: float = 0.0) -> np.ndarray:
        return (np.abs(points) <= (self.length / 2 + margin, self.width / 2 + margin)).all(axis=-1)

    def grid(self, along: int, across: int) -> np.ndarray:
        """Evenly spaced places from corner to corner."""
        shares = np.meshgrid(np.linspace(-0.5, 0.5, along), np.linspace(-0.5, 0.5, across))
        return np.stack(shares, axis=-1).reshape(-1, 2) * (self.length, self.width)

    def markings(self) -> list[np.ndarray]:
        """Every painted line as a polyline, by the IFAB, FIBA and IHF rules."""
        x, y = self.length / 2, self.width / 2
        lines = [np.array([(-x, -y), (x, -y), (x, y), (-x, y), (-x, -y)]), np.array([(0, -y), (0, y)])]
        if radius := self._centre_radius:
            lines.append(_arc(0, 0, radius, 0, 360))
        for line in self._end_markings():
            left = line - (x, 0)
            lines += [left, left * (-1, 1)]
        return lines

    def landmarks(self) -> dict[str, tuple[float, float]]:
        """Named points that a person can find on a frame."""
        x, y = self.length / 2, self.width / 2
        marks = {"Centre spot": (0.0, 0.0)}
        for side, down in (("far", -1), ("near", 1)):
            marks[f"Halfway line, {side} end"] = (0.0, down * y)
            if radius := self._centre_radius:
                marks[f"Centre circle, {side} side"] = (0.0, down * radius)
        for end, right in (("Left", -1), ("Right", 1)):
            # A camera on the kick-off sees nothing else that is off the halfway line.
            if radius := self._centre_radius:
                marks[f"{end} tip of the centre circle"] = (right * radius, 0.0)
            for name, (depth, across) in {"corner": (0.0, y), **self._end_landmarks()}.items():
                sides = {"": 0} if across == 0 else {", far": -1, ", near": 1}
                for side, down in sides.items():
                    marks[f"{end} {name}{side}"] = (right * (x - depth), down * across)
        return marks

    def landmarks_to_click(self) -> list[str]:
        """The corners first, then always the landmark farthest from those before it, since spread points fit best."""
        places = self.landmarks()
        order = [name for name in places if name.split(",")[0] in ("Left corner", "Right corner", "Halfway line")]
        order.sort(key=lambda name: "Halfway" in name)
        while rest := [name for name in places if name not in order]:
            gaps = np.linalg.norm(np.array([places[n] for n in rest])[:, None] - [places[n] for n in order], axis=-1)
            # A spot or a place on an arc is harder to click than a corner of two straight lines.
            clarity = [1 if "," in name and "arc" not in name else 0.1 for name in rest]
            order.append(rest[int(np.argmax(gaps.min(axis=1) * clarity))])
        return order

    @property
    def _scale(self) -> float:
        """Markings keep their size on any legal pitch, and shrink with a small-sided one."""
        length, width = STANDARD_SIZES[self.sport]
        smallest_legal = {Sport.SOCCER: (90, 45), Sport.BASKETBALL: (26, 14), Sport.HANDBALL: (38, 18)}[self.sport]
        legal = self.length >= smallest_legal[0] and self.width >= smallest_legal[1]
        return 1.0 if legal else min(self.length / length, self.width / width)

    @property
    def _centre_radius(self) -> float:
        return {Sport.SOCCER: 9.15, Sport.BASKETBALL: 1.8, Sport.HANDBALL: 0.0}[self.sport] * self._scale

    def _end_landmarks(self) -> dict[str, tuple[float, float]]:
        """As distances from the goal line and from the long axis."""
        by_sport: dict[Sport, dict[str, tuple[float, float]]] = {
            Sport.SOCCER: {
                "penalty area at the goal line": (0, 20.16),
                "penalty area corner": (16.5, 20.16),
                "goal area at the goal line": (0, 9.16),
                "goal area corner": (5.5, 9.16),
                "penalty arc end": (16.5, 7.312),
                "goal post": (0, 3.66),
                "penalty spot": (11, 0),
            },
            Sport.BASKETBALL: {
                "key at the baseline": (0, 2.45),
                "free-throw line end": (5.8, 2.45),
                "three-point line at the baseline": (0, 6.6),
                "top of the three-point arc": (8.325, 0),
            },
            Sport.HANDBALL: {
                "goal post": (0, 1.5),
                "goal area at the goal line": (0, 7.5),
                "middle of the 6 m line": (6, 0),
                "7 m mark": (7, 0),
                "middle of the 9 m line": (9, 0),
            },
        }
        marks = by_sport[self.sport]
        return {name: (depth * self._scale, across * self._scale) for name, (depth, across) in marks.items()}

    def _end_markings(self) -> list[np.ndarray]:
        """One end's lines, with x measured from its goal line."""
        side = self.width / 2 / self._scale
        if self.sport is Sport.SOCCER:
            lines = [_box(16.5, 20.16), _box(5.5, 9.16), _arc(11, 0, 9.15, -53.05, 53.05), _arc(11, 0, 0.12, 0, 360)]
            lines += [_arc(0, -side, 1, 0, 90), _arc(0, side, 1, -90, 0)]
        elif self.sport is Sport.BASKETBALL:
            three_point = np.vstack([(0, -6.6), _arc(1.575, 0, 6.75, -77.9, 77.9), (0, 6.6)])
            lines = [_box(5.8, 2.45), _arc(5.8, 0, 1.8, -90, 90), three_point, _arc(1.575, 0, 1.25, -90, 90)]
        else:
            reach = float(np.degrees(np.arcsin(min(1, (side - 1.5) / 9))))
            lines = [
                np.vstack([_arc(0, -1.5, 6, -90, 0), _arc(0, 1.5, 6, 0, 90)]),
                np.vstack([_arc(0, -1.5, 9, -reach, 0), _arc(0, 1.5, 9, 0, reach)]),
                np.array([(7, -0.5), (7, 0.5)]),
                np.array([(4, -0.075), (4, 0.075)]),
            ]
        return [line * self._scale for line in lines]


def _box(depth: float, half_width: float) -> np.ndarray:
    return np.array([(0, -half_width), (depth, -half_width), (depth, half_width), (0, half_width)])


def _arc(x: float, y: float, radius: float, first_degree: float, last_degree: float) -> np.ndarray:
    angles = np.radians(np.linspace(first_degree, last_degree, 2 + int((last_degree - first_degree) / 6)))
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])
