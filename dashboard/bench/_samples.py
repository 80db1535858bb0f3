"""Simulated input for benchmarks: as files, and in workspaces that are copied for each trial."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from touchline.core.domain.clip import TRUTH_NAME, Clip, Origin, Run
from touchline.core.domain.sport import Sport, View
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.motchallenge import write_mot
from touchline.core.formats.parquet import write_parquet
from touchline.core.pitch.calibrate import calibrate
from touchline.core.simulation.faults import with_faults
from touchline.core.simulation.film import Film, simulate_film
from touchline.core.simulation.match import simulate_match
from touchline.core.workspace.calibrations import save_calibration
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.library import Hints, add_path
from touchline.core.workspace.store import Workspace

_SEED = 2_027


@dataclass(frozen=True)
class Sample:
    """`files` are what a command reads, and `workspace` has them added."""

    size: str
    folder: Path

    @property
    def workspace(self) -> Path:
        return self.folder / "workspace"

    @property
    def files(self) -> Path:
        return self.folder / "Match"


def filmed(folder: Path, seconds: int) -> Sample:
    """A labelled sequence of handball from above, not calibrated."""
    sample, film = Sample(f"{seconds} s of video", folder), simulate_film(Sport.HANDBALL, View.TOP, seconds, _SEED)
    write_mot(sample.files / "gt" / "gt.txt", film.truth.people(), labels=True)
    film.write(sample.files / "img1.mp4")
    add_path(Workspace(sample.workspace), sample.files, Hints(sport=Sport.HANDBALL, view=View.TOP))
    return sample


def calibrated(folder: Path, source: Sample) -> Sample:
    """A filmed sample whose pitch has been found."""
    workspace = Workspace(shutil.copytree(source.workspace, Sample(source.size, folder).workspace))
    (clip,) = workspace.clips()
    save_calibration(workspace, clip.id, calibrate(clip_video(workspace, clip), clip.pitch))
    return Sample(source.size, folder)


def played(folder: Path, minutes: int) -> Sample:
    """Soccer without video: positions and boxes, and a run with faults."""
    sample = Sample(f"{minutes} min of tracks", folder)
    film = simulate_film(Sport.SOCCER, View.SIDE, 60 * minutes, _SEED)
    faulty = with_faults(film.truth.people())
    add_unfilmed(Workspace(sample.workspace), film, "Faulty", faulty)
    write_mot(sample.files / "gt.txt", film.truth.people(), labels=True)
    write_mot(sample.files / "result.txt", faulty)
    return sample


def add_unfilmed(workspace: Workspace, film: Film, name: str, tracks: Tracks) -> None:
    """A clip without video, with the film's ground truth and one other run."""
    width, height = film.camera.size
    clip = Clip(name="Match", fps=25, frame_count=film.frame_count, width=width, height=height, simulated=True)
    workspace.add_clip(clip)
    workspace.add_run(Run(clip=clip.id, origin=Origin.TRUTH, name=TRUTH_NAME, roster=film.match.roster), film.truth)
    workspace.add_run(Run(clip=clip.id, origin=Origin.IMPORTED, name=name), tracks)


def positions(folder: Path, minutes: int) -> Sample:
    """Soccer as a provider gives it."""
    sample, match = Sample(f"{minutes} min of tracks", folder), simulate_match(Sport.SOCCER, 60 * minutes, _SEED)
    write_parquet(sample.files / "match.parquet", match.tracks, match.fps, match.pitch)
    add_path(Workspace(sample.workspace), sample.files / "match.parquet")
    return sample


def dataset(folder: Path, source: Sample, count: int) -> Sample:
    """Copies of a filmed sample, and an empty workspace."""
    sample = Sample(f"{count} labelled clips", folder)
    for number in range(count):
        for name in ("gt/gt.txt", "img1.mp4"):
            (copy := sample.files / f"clip-{number}" / name).parent.mkdir(parents=True, exist_ok=True)
            copy.hardlink_to(source.files / name)
    Workspace(sample.workspace)
    return sample
