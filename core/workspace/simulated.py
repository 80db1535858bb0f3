"""Simulated films as clips of a workspace."""

from typing import Any

from touchline.core.domain.clip import TRUTH_NAME, Clip, Origin, Run, new_id
from touchline.core.domain.progress import Progress, silent
from touchline.core.formats.atomic import atomic_path
from touchline.core.simulation.film import Film
from touchline.core.video.source import open_video
from touchline.core.workspace.calibrations import save_calibration
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.store import Workspace


def add_film(workspace: Workspace, film: Film, name: str, progress: Progress = silent, **details: Any) -> Clip:
    """Store the film's video, ground truth and calibration. `details` are further fields of `Clip`."""
    details = {"id": new_id(), "sequence": name, "pitch": film.match.pitch, "view": film.view} | details
    path = workspace.files(str(details["id"])) / "simulated.mp4"
    with atomic_path(path) as partial:
        film.write(partial, progress)
    video, truth = open_video(path), film.truth
    with workspace.catalogue.transaction():
        clip = add_video(workspace, video, name=name, simulated=True, **details)
        save_calibration(workspace, clip.id, film.calibration)
        workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name=TRUTH_NAME, roster=film.match.roster), truth)
    return clip
