"""What is known of a calibration's quality."""

from pydantic import BaseModel

from touchline.core.domain.pitch import Pitch

EXACT_METRES = 0.005
"""A smaller miss among points says only that they were computed."""


class Report(BaseModel, frozen=True):
    """How a calibration was made and how good it is. Errors are medians in metres."""

    pitch: Pitch
    """The one that was asked for, unless a top view showed another size."""
    frame: int = 0
    points: int = 0
    outvoted: tuple[str, ...] = ()
    left_out_error: float | None = None
    """At marked points that were kept out of the fit to the others."""
    snapped: bool = False
    lines_missed: bool = False
    """The painted lines were looked for, and are not where the points put them."""
    lines_found: float = 0.0
    """The share of the projected lines that lie on paint."""
    line_error: float | None = None
    """From the projected lines to the painted ones."""
    snap_shift: float | None = None
    """From the marked points to where the snapped fit puts them."""
    moving: bool = False
    lost: tuple[tuple[int, int], ...] = ()

    @property
    def error(self) -> float | None:
        """The one figure to show. None where nothing bears the points out, or the picture contradicts them."""
        if self.snapped:
            return self.line_error
        return None if self.lines_missed else self._point_error

    @property
    def _point_error(self) -> float | None:
        return self.left_out_error if (self.left_out_error or 0) >= EXACT_METRES else None

    def findings(self) -> list[str]:
        """In sentences, the main one first."""
        lines = []
        if self.snapped:
            lines.append(f"The projected lines lie {self.line_error:.2f} m from the painted ones (median).")
        elif self.lines_missed:
            lines.append("The error is not known: the painted lines were not found where the points put them.")
        elif self.error is None:
            lines.append("The error is not known: no lines were used, and these points cannot check each other.")
        if self._point_error is not None:
            lines.append(f"Without the lines, a point left out is missed by {self._point_error:.2f} m (median).")
        lines.append(f"The pitch is {self.pitch.length:g} x {self.pitch.width:g} m.")
        if self.points_are_off:
            lines.append(f"The points lie {self.snap_shift:.1f} m from the painted lines, so the lines were followed.")
        if self.outvoted:
            lines.append(f"Outvoted and left out: {'; '.join(self.outvoted)}.")
        lines.append("The camera moves, and is followed." if self.moving else "The camera is fixed.")
        return lines + [f"Hold was lost on frames {start} to {stop - 1}." for start, stop in self.lost]

    @property
    def points_are_off(self) -> bool:
        """As when they were marked before the camera was nudged, or at another moment of a flight."""
        return (self.snap_shift or 0) > max(0.004 * self.pitch.length, 2 * (self.left_out_error or 0))
