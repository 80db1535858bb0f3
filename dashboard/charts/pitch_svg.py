"""A pitch as SVG, for where no script runs: cards and printed reports."""

from touchline.core.domain import palette
from touchline.core.domain.pitch import Pitch


def pitch_svg(pitch: Pitch, marks: str = "") -> str:
    """`marks` is SVG in metres, drawn over the lines."""
    x, y = 0.54 * pitch.length, pitch.width / 2 + 0.04 * pitch.length
    path = "".join("M" + "L".join(f"{px:.2f} {py:.2f}" for px, py in line) for line in pitch.markings())
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{-x:.2f} {-y:.2f} {2 * x:.2f} {2 * y:.2f}" '
        f'style="background:{palette.PITCH_SURFACE}"><path d="{path}" fill="none" stroke="{palette.PITCH_LINES}" '
        f'stroke-width="{pitch.length / 400:.3f}"/>{marks}</svg>'
    )
