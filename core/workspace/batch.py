"""Tracking clips straight into files, as `touchline track` does. The workspace lends only its models and its cache."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.progress import Progress, portion, silent
from touchline.core.domain.sport import PEOPLE, Kind, Sport, View
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.formats.frame_rate import unused_rate_note
from touchline.core.formats.layouts import Sequence, find_sequences
from touchline.core.formats.motchallenge import write_mot
from touchline.core.formats.parquet import write_parquet
from touchline.core.formats.track_files import read_tracks
from touchline.core.pitch.calibrate import calibrate, keypoints_pitch
from touchline.core.pitch.positions import locate
from touchline.core.tracking.base import Scene
from touchline.core.tracking.observe import Meter, Survey, observe_chunks, runner_for
from touchline.core.tracking.pipeline import track_chunks
from touchline.core.tracking.registry import load_tracker
from touchline.core.video.images import IMAGE_SUFFIXES
from touchline.core.video.source import VIDEO_SUFFIXES, Video
from touchline.core.workspace.inputs import check_output
from touchline.core.workspace.models import detector_path, model_cache
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.supervisor import JOBS_ON_A_CLUSTER
from touchline.core.workspace.tracking import TrackSettings

MAX_BOXES_A_FRAME = 1000


class Written(BaseModel):
    out: Path
    frames: int
    tracks: int
    boxes: int
    sport: Sport
    seconds: float
    notes: list[str] = []


def parse_kinds(text: str | None) -> tuple[Kind, ...] | None:
    try:
        return None if text is None else tuple(Kind(word.strip().lower()) for word in text.split(","))
    except ValueError as error:
        raise TouchlineError(f"--kinds takes any of {','.join(Kind)}, but was given {text!r}.") from error


@dataclass(frozen=True)
class Batch:
    workspace: Workspace
    settings: TrackSettings
    sport: Sport | None = None
    view: View | None = None
    keypoints: Path | None = None
    detections: Path | None = None
    kinds: tuple[Kind, ...] | None = None
    """By default people in text, and everything in Parquet."""
    ray_address: str | None = None
    fps: float | None = None
    """For frames that state no rate."""

    def run(self, clips: list[Path], out: Path, progress: Progress = silent) -> dict[str, Written]:
        """Every clip is opened before any is tracked, so that a bad one is reported at once."""
        sequences = [sequence for clip in clips for sequence in _with_footage(clip)]
        videos = [sequence.video(self.fps) for sequence in sequences]
        targets = self._targets(sequences, out)
        frames = sum(video.frame_count for video in videos)
        shares, meters = [0.0] * len(videos), [Meter() for _ in videos]

        def one(index: int) -> Written:
            def report(done: float, stage: str) -> None:
                shares[index] = done * videos[index].frame_count / frames
                progress(sum(shares), stage)

            return self.track(sequences[index], videos[index], targets[index], report, meters[index])

        names = [sequence.name for sequence in sequences]
        if not self.ray_address:
            return dict(zip(names, map(one, range(len(names))), strict=True))
        pool = ThreadPoolExecutor(JOBS_ON_A_CLUSTER)
        try:
            return dict(zip(names, pool.map(one, range(len(names))), strict=True))
        finally:
            for meter in meters:
                meter.stopped = True
            pool.shutdown(cancel_futures=True)

    def track(self, sequence: Sequence, video: Video, out: Path, progress: Progress, meter: Meter) -> Written:
        began = time.perf_counter()
        settings, fps, stop = self.settings, float(video.fps), video.frame_count
        pitch = keypoints_pitch(self.keypoints, self.sport or sequence.naming.sport or Sport.SOCCER)
        given = self._given_boxes(sequence, video)
        calibration = None
        if self.keypoints:
            calibration = calibrate(video, pitch, self.keypoints, progress=portion(progress, 0, 0.1))
            progress = portion(progress, 0.1, 1)
        model = detector_path(self.workspace, settings.model)
        survey = Survey(video, model, settings.detection, settings.device, None, given, model_cache(self.workspace))
        cache = self.workspace.cache("command-line")
        chunks = observe_chunks(survey, 0, stop, cache, progress, runner_for(self.ray_address), meter)
        view = self.view or sequence.naming.view
        scene = Scene(video.width, video.height, fps, pitch, calibration)
        tracks = track_chunks(chunks, stop, scene, load_tracker(settings.tracker)).tracks
        if out.suffix.lower() == ".parquet":
            if calibration:
                tracks = locate(tracks, calibration, view or _apparent_view(tracks))
            tracks = tracks.of_kinds(self.kinds or Kind)
            write_parquet(out, tracks, None if sequence.lacks_rate(self.fps) else fps, pitch)
        else:
            tracks = tracks.of_kinds(self.kinds or PEOPLE)
            write_mot(out, tracks)
        counts = {"frames": stop, "tracks": len(tracks.ids()), "boxes": len(tracks)}
        seconds = round(time.perf_counter() - began, 1)
        return Written(out=out, sport=pitch.sport, seconds=seconds, notes=self._notes(sequence, video), **counts)

    def _notes(self, sequence: Sequence, video: Video) -> list[str]:
        if sequence.lacks_rate(self.fps):
            rate = f"No frame rate is stated, so it is tracked as {video.fps} a second. Give the rate with --fps."
        else:
            stating = (video.path.is_dir() and sequence.info_file) or video.path
            rate = unused_rate_note(stating, float(video.fps), self.fps) or ""
        return [note for note in (*video.notes, rate) if note]

    def _targets(self, sequences: list[Sequence], out: Path) -> list[Path]:
        name, count = Counter(sequence.name for sequence in sequences).most_common(1)[0]
        if count > 1:
            raise TouchlineError(f"{count} of the clips are named {name}, so they would write to one file.")
        is_file = not out.is_dir() and (out.exists() or out.suffix.lower() in (".txt", ".csv", ".parquet"))
        if len(sequences) > 1 and is_file:
            raise InputError(out, f"{len(sequences)} clips need a folder, which gets a file for each.")
        if len(sequences) > 1 and self.detections and not self.detections.is_dir():
            raise InputError(self.detections, "several clips need a folder of detections, named by sequence.")
        one_file = len(sequences) == 1 and not out.is_dir() and (is_file or out.suffix)
        targets = [out] if one_file else [out / f"{sequence.name}.txt" for sequence in sequences]
        for sequence, target in zip(sequences, targets, strict=True):
            given = self.keypoints, self._boxes_path(sequence), Path(self.settings.model)
            check_output(target, *sequence.files(), *given, workspace=self.workspace)
            if target.suffix.lower() in VIDEO_SUFFIXES + IMAGE_SUFFIXES:
                raise InputError(target, "the tracks are a table: end the path in .txt or .parquet.")
            target.parent.mkdir(parents=True, exist_ok=True)
        return targets

    def _boxes_path(self, sequence: Sequence) -> Path | None:
        given = self.detections
        return given / f"{sequence.name}.txt" if given and given.is_dir() else given

    def _given_boxes(self, sequence: Sequence, video: Video) -> Tracks | None:
        if (path := self._boxes_path(sequence)) is None:
            return None
        tracks = read_tracks(path).tracks
        if len(tracks) and not tracks.has_boxes:
            raise InputError(path, "the file holds pitch positions, but no boxes.")
        if tracks.frame_count > video.frame_count + 1:  # some datasets' files run one frame past their video
            cause = (
                f"it has boxes up to frame {tracks.frame_count}, but {sequence.name} has {video.frame_count} frames."
            )
            raise InputError(path, f"{cause} Check that they belong to this clip.")
        if len(tracks) and tracks.table["frame"].rle().struct.field("len").to_numpy().max() > MAX_BOXES_A_FRAME:
            raise InputError(path, f"a frame has more than {MAX_BOXES_A_FRAME:,} boxes, which is the limit.")
        left, top, width, height = map(pl.col, BOX)
        in_view = (left < video.width) & (top < video.height) & (left + width > 0) & (top + height > 0)
        return tracks.where(in_view, width > 0, height > 0)


def _apparent_view(tracks: Tracks) -> View:
    """Seen from above, people are about as wide as tall. It decides where in its box a person stands."""
    upright = tracks.people().table.select((pl.col("height") / pl.col("width")).median()).item()
    return View.TOP if upright is not None and upright < 1.5 else View.SIDE


def _with_footage(path: Path) -> list[Sequence]:
    found = [sequence for sequence in find_sequences(path) if sequence.footage]
    if not found:
        raise InputError(path, "there is no video here, nor a folder of frames.")
    return found
