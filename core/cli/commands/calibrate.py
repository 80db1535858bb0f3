"""`touchline calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from touchline.core.cli.app import JsonOption, app
from touchline.core.domain.sport import Sport

if TYPE_CHECKING:
    from touchline.core.domain.calibration import Calibration
    from touchline.core.pitch.calibration_report import Report
    from touchline.core.video.source import Video

_OUTPUTS = (".json", ".npz", ".jpg", ".png")


@app.command("calibrate")
def calibrate(
    clip: Annotated[Path, typer.Argument(help="A video, a folder of frames, or a sequence folder.")],
    keypoints: Annotated[Path | None, typer.Option(help="Pitch points as JSON. A top view needs none.")] = None,
    frame: Annotated[int, typer.Option(min=0, help="The frame that the keypoints were marked on, from 0.")] = 0,
    sport: Annotated[Sport | None, typer.Option(help="By default what the path suggests, else soccer.")] = None,
    length: Annotated[float | None, typer.Option(min=10, max=130, help="The pitch's length in metres.")] = None,
    width: Annotated[float | None, typer.Option(min=8, max=100, help="The pitch's width in metres.")] = None,
    snap: Annotated[bool, typer.Option(help="Snap the keypoints' fit to the painted lines.")] = True,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            help="May be repeated. .json: keypoints for `touchline track`; .npz: the calibration of every frame; "
            ".jpg or .png: the frame with the lines drawn on it."
        ),
    ] = None,
    save: Annotated[bool, typer.Option("--save", help="Add the clip to the library, with this calibration.")] = False,
    json: JsonOption = False,
) -> None:
    """Find where the pitch lies in a clip, and say how well the result fits, in metres."""
    from touchline.core.cli.output import print_json, progress_bar
    from touchline.core.domain.errors import InputError
    from touchline.core.domain.pitch import Pitch
    from touchline.core.formats.layouts import find_sequence
    from touchline.core.pitch.calibrate import calibrate_from_file, keypoints_pitch
    from touchline.core.video.images import IMAGE_SUFFIXES
    from touchline.core.workspace.inputs import check_output

    sequence = find_sequence(clip)
    for path in out or []:
        if path.suffix.lower() not in _OUTPUTS:
            raise InputError(path, f"the output must end in one of {', '.join(_OUTPUTS)}.")
        check_output(path, keypoints, *sequence.files())
        among_frames = sequence.footage and path.resolve().parent == sequence.footage.resolve()
        if among_frames and path.suffix.lower() in IMAGE_SUFFIXES:
            raise InputError(path, "a picture here would become one of the clip's frames. Choose another folder.")
    video, usual = sequence.video(), keypoints_pitch(keypoints, sport or sequence.naming.sport or Sport.SOCCER)
    pitch = Pitch(sport=usual.sport, length=length or usual.length, width=width or usual.width)
    with progress_bar("Calibrating") as progress:
        calibration, report = calibrate_from_file(
            video, pitch, keypoints, frame=frame, use_lines=snap, progress=progress
        )
    for path in out or []:
        _write(path, video, calibration, report)
    if save:
        from touchline.core.workspace import calibrations, library, store

        workspace = store.Workspace()
        added = library.add_path(workspace, clip, library.Hints(sport=pitch.sport, fps=None))
        own = [*added.clips, *added.known][0].model_copy(update={"pitch": pitch})
        if keypoints:
            calibrations.import_keypoints(workspace, own, keypoints, frame)
        marks = calibrations.load_marks(workspace, own.id) if keypoints else calibrations.Marks()
        calibrations.store_result(workspace, own, calibration, report, calibrations.Request(marks=marks, snap=snap))
    if json:
        print_json({"error": report.error} | report.model_dump(mode="json"))
    else:
        print("\n".join(report.findings()))


def _write(path: Path, video: "Video", calibration: "Calibration", report: "Report") -> None:
    import cv2

    from touchline.core.domain import palette
    from touchline.core.formats.atomic import atomic_path
    from touchline.core.formats.keypoints import keypoints_text
    from touchline.core.pitch.calibrate import keypoints_of
    from touchline.core.pitch.positions import projected_lines
    from touchline.core.video.pen import Pen

    with atomic_path(path) as partial:
        if path.suffix.lower() == ".npz":
            partial.write_bytes(calibration.to_bytes())
        elif path.suffix.lower() == ".json":
            shown = keypoints_of(calibration, report.pitch, (video.width, video.height), report.frame)
            partial.write_text(keypoints_text(shown, report.pitch))
        else:
            pen = Pen(video.frame(report.frame).copy(), 1)
            for line in projected_lines(calibration, report.pitch, report.frame):
                pen.line(line, palette.FORECAST, 1)
            partial.write_bytes(cv2.imencode(path.suffix, pen.image[..., ::-1])[1].tobytes())
