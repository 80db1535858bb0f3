"""What is known of a calibration's quality."""

from pydantic import BaseModel

from touchline.core.domain.pitch import Pitch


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
        """The one figure to show. None for four points and no lines, which leave nothing to check against."""
        return self.line_error if self.snapped else self.left_out_error

    def findings(self) -> list[str]:
        """In sentences, the main one first."""
        lines = [f"The pitch is {self.pitch.length:g} x {self.pitch.width:g} m."]
        if self.snapped:
            lines.insert(0, f"The projected lines lie {self.line_error:.2f} m from the painted ones (median).")
        if self.left_out_error is not None:
            lines.insert(
                self.snapped, f"Without the lines, a point left out is missed by {self.left_out_error:.2f} m (median)."
            )
        if self.error is None:
            lines.insert(0, "The error is not known: there are no spare points, and no lines were used.")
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
