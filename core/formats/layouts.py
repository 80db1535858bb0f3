"""Finding the sequences under a path, in any of the layouts that datasets come in."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from touchline.core.domain.errors import InputError
from touchline.core.domain.pitch import Pitch
from touchline.core.formats.databallpy import TRACKING, is_databallpy, read_databallpy, saved_files
from touchline.core.formats.label_classes import class_file
from touchline.core.formats.naming import Naming, recognise, sequence_name
from touchline.core.formats.paths import expand_home
from touchline.core.formats.providers import ProviderFiles, find_provider_files, read_provider
from touchline.core.formats.sequence_info import SequenceInfo, read_sequence_info
from touchline.core.formats.sot_datasets import annotations_of
from touchline.core.formats.sportslabkit import is_sportslabkit
from touchline.core.formats.teamtrack_trajectory import is_trajectory, read_trajectories, window_name
from touchline.core.formats.text import first_lines
from touchline.core.formats.track_file import TrackFile
from touchline.core.formats.track_files import TRACK_SUFFIXES, truth_files
from touchline.core.video.images import IMAGE_SUFFIXES
from touchline.core.video.source import VIDEO_SUFFIXES, Video, open_video

MAX_DEPTH = 7
_LABEL_FOLDERS = ("gt", "labels", "annotations")
_SPLITS = ("train", "val", "valid", "test")
_ROW_OF_BOXES = re.compile(r'[\s"]*[0-9]+(\.0*)?([\s,;"]+-?[0-9.]+([eE][-+]?[0-9]+)?){5}')


@dataclass(frozen=True)
class Sequence:
    """One clip's files. Any of them may be missing."""

    name: str
    path: Path
    naming: Naming
    footage: Path | None = None
    labels: Path | None = None
    """Read it with `track_files.read_truth`."""
    windows: tuple[Path, ...] = ()
    provider: ProviderFiles | None = None
    saved_game: bool = False
    """`path` is a folder that DataBallPy saved."""
    info_file: Path | None = None
    labels_expected: bool = False

    def info(self) -> SequenceInfo:
        return read_sequence_info(self.info_file) if self.info_file else SequenceInfo()

    def files(self) -> list[Path]:
        """Everything that reading the sequence opens, with links among its frames and their single-object labels."""
        files = [*filter(None, (self.footage, self.info_file)), *self.track_files()]
        if self.footage and self.footage.is_dir():
            files += [*filter(Path.is_symlink, self.footage.iterdir()), *annotations_of(self.footage)]
        return files

    def track_files(self) -> list[Path]:
        """What its labels or tracking data are read from."""
        if self.provider:
            return self.provider.paths()
        if self.saved_game:
            return saved_files(self.path)
        return truth_files(self.labels) if self.labels else list(self.windows)

    def tracks(self, read_labels: Callable[[Path], TrackFile], pitch: Pitch | None = None) -> TrackFile:
        """Whichever tracking data it has. Overlapping trajectory windows are joined, on `pitch` if one is given."""
        if self.provider:
            return read_provider(self.provider)
        if self.saved_game:
            return read_databallpy(self.path)
        if self.windows:
            joined = read_trajectories(self.windows)
            return joined.on(pitch) if pitch else joined
        if self.labels is None:
            raise InputError(self.path, "this sequence has neither video nor ground truth.")
        labels = read_labels(self.labels)
        return replace(labels, fps=labels.fps or self.info().fps)

    def lacks_rate(self, given: float | None) -> bool:
        """Whether no video file, `seqinfo.ini`, user or dataset says its frame rate."""
        return not (self.footage and self.footage.is_file()) and self._frames_rate(given) is None

    def video(self, fps: float | None = None) -> Video:
        """`fps` is for frames that state no rate."""
        if self.footage is None:
            raise InputError(self.path, "this sequence has no video or frames.")
        return open_video(self.footage, self._frames_rate(fps))

    def _frames_rate(self, given: float | None) -> float | None:
        return self.info().fps or given or self.naming.fps


def find_sequences(path: Path) -> list[Sequence]:
    """In name order. A file that the user named is taken for a video unless it is a table of tracks."""
    path = expand_home(path).absolute()
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    found = (list(_walk(path, MAX_DEPTH)) or _label_files(path)) if path.is_dir() else [_named_file(path)]
    if not found:
        raise InputError(path, "found no video, frames, MOTChallenge sequence or tracking data in this folder.")
    return found


def find_sequence(path: Path) -> Sequence:
    """For work on one clip."""
    first, *others = find_sequences(path)
    if others:
        raise InputError(path, f"this folder holds {1 + len(others)} clips. Name one, such as {first.path}.")
    return first


def find_picked(folder: Path) -> list[Sequence]:
    """Each file of a flat folder as a sequence. A table named like a video, or the only one of each, is its labels."""
    files = sorted(folder.iterdir())
    if all(file.suffix.lower() in IMAGE_SUFFIXES for file in files):
        return [Sequence(files[0].stem, folder, Naming(), footage=folder)]
    class_files = set(map(class_file, files))
    sequences = list(dict.fromkeys(_named_file(file) for file in files if file not in class_files))
    videos = [sequence for sequence in sequences if sequence.footage]
    tables = {sequence.name: sequence for sequence in sequences if sequence.labels and not sequence.footage}
    if len(videos) == len(tables) == 1:
        tables = {videos[0].name: tables.popitem()[1]}
    paired = {video: tables[video.name] for video in videos if video.name in tables}
    unpaired = [sequence for sequence in sequences if sequence not in (*paired, *paired.values())]
    return [replace(video, labels=table.labels) for video, table in paired.items()] + unpaired


def _is_sequence_folder(folder: Path) -> bool:
    return _describes_a_sequence(folder) or (folder / "gt/gt.txt").exists()


def _describes_a_sequence(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("seqinfo.ini", "img1", "img1.mp4"))


def _named_file(path: Path) -> Sequence:
    if path.stem == "img1" and _is_sequence_folder(path.parent):
        return _sequence_folder(path.parent)
    if path.parts[-2:] == ("gt", "gt.txt") and _describes_a_sequence(path.parents[1]):
        return _sequence_folder(path.parents[1])
    for provider in find_provider_files(path.parent, including=path):
        return _provider(provider)
    if path.suffix.lower() in TRACK_SUFFIXES:
        return _table(path)
    return _video(path)


def _walk(folder: Path, depth: int) -> Iterator[Sequence]:
    if folder.name == "img1" or _is_sequence_folder(folder):
        yield _sequence_folder(folder.parent if folder.name == "img1" else folder)
        return
    if is_databallpy(folder):
        yield Sequence(folder.name, folder, Naming(dataset="DataBallPy"), labels=folder / TRACKING, saved_game=True)
        return
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX")))
    files = [entry for entry in entries if entry.is_file()]
    videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
    if not videos and 2 * sum(file.suffix.lower() in IMAGE_SUFFIXES for file in files) > max(len(entries), 2):
        yield Sequence(folder.name, folder, recognise(folder), footage=folder)
        return
    yield from map(_video, videos)
    yield from map(_provider, find_provider_files(folder))
    yield from _tables([file for file in files if file.suffix.lower() in TRACK_SUFFIXES])
    for entry in entries:
        # TeamTrack's viz_results are its videos again, with the labels drawn in.
        if depth and entry.is_dir() and entry.name != "viz_results":
            yield from _walk(entry, depth - 1)


def _label_files(folder: Path) -> list[Sequence]:
    """Tables of boxes in a folder and its splits, or else in its labels. Among sequences they could be results."""
    if folder.name == "gt" and _is_sequence_folder(folder.parent):
        return [_sequence_folder(folder.parent)]
    for place in (folder, *(folder / name for name in _LABEL_FOLDERS)):
        if tables := [file for part in ("", *_SPLITS) for file in loose_tables(place / part)]:
            return list(map(_table, tables))
    return []


def loose_tables(folder: Path) -> list[Path]:
    """The files of boxes directly in a folder."""
    files = sorted(folder.glob("[!.]*"))
    return [file for file in files if file.suffix.lower() in TRACK_SUFFIXES and _holds_tracks(file)]


def _holds_tracks(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() == ".parquet" or any(map(_ROW_OF_BOXES.match, first_lines(path))))


def _sequence_folder(folder: Path) -> Sequence:
    info_file, labels = _existing(folder / "seqinfo.ini"), _existing(folder / "gt" / "gt.txt")
    entries = sorted(folder.iterdir(), key=lambda entry: (entry.stem != "img1", entry.name))
    frames = [entry for entry in [*entries, folder] if entry.is_dir() and _has_images(entry)]
    videos = [entry for entry in entries if entry.suffix.lower() in VIDEO_SUFFIXES]
    footage = next(iter([frame for frame in frames if frame.name == "img1"] + videos + frames), None)
    return Sequence(folder.name, folder, recognise(folder), footage, labels, info_file=info_file, labels_expected=True)


def _video(path: Path) -> Sequence:
    annotations = path.parent.parent / "annotations"
    paired = path.parent.name == "videos" and annotations.is_dir()
    labels = _existing(annotations / f"{path.stem}.csv") if paired else None
    return Sequence(path.stem, path, recognise(path), path, labels, labels_expected=paired)


def _tables(files: list[Path]) -> Iterator[Sequence]:
    windows = defaultdict(list)
    for file in files:
        if file.suffix.lower() == ".txt" and (window_name(file)[0] in windows or is_trajectory(file)):
            windows[window_name(file)[0]].append(file)
        elif is_sportslabkit(file) and _table(file).footage is None:
            yield _table(file)
    for name, paths in windows.items():
        yield Sequence(name, paths[0], recognise(paths[0]), windows=tuple(paths))


def _table(path: Path) -> Sequence:
    name = sequence_name(path)
    videos = [path.parent.parent / "videos" / f"{name}{suffix}" for suffix in VIDEO_SUFFIXES]
    footage = _existing(*videos) if path.parent.name == "annotations" else None
    return Sequence(name, path, recognise(path), footage, labels=path)


def _provider(files: ProviderFiles) -> Sequence:
    return Sequence(sequence_name(files.data), files.data, Naming(dataset=files.provider), provider=files)


def _has_images(folder: Path) -> bool:
    return any(file.suffix.lower() in IMAGE_SUFFIXES for file in folder.iterdir())


def _existing(*paths: Path) -> Path | None:
    return next((path for path in paths if path.is_file()), None)
