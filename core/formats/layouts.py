"""Finding the sequences under a path, in any of the layouts that datasets come in."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from touchline.core.domain.errors import InputError
from touchline.core.formats.databallpy import TRACKING, is_databallpy, read_databallpy
from touchline.core.formats.naming import Naming, recognise, sequence_name
from touchline.core.formats.paths import expand_home
from touchline.core.formats.providers import ProviderFiles, find_provider_files, read_provider
from touchline.core.formats.sequence_info import SequenceInfo, read_sequence_info
from touchline.core.formats.sportslabkit import is_sportslabkit
from touchline.core.formats.teamtrack_trajectory import is_trajectory, read_trajectories, window_name
from touchline.core.formats.track_file import TrackFile
from touchline.core.formats.track_files import TRACK_SUFFIXES
from touchline.core.video.source import IMAGE_SUFFIXES, VIDEO_SUFFIXES, Video, open_video

MAX_DEPTH = 7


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
        """Everything that reading the sequence opens, links among its frames included."""
        provider = [self.provider.data, self.provider.companion, self.provider.line_up] if self.provider else []
        folder = self.path if self.saved_game else self.footage
        frames = folder.iterdir() if folder and folder.is_dir() else []
        named = [self.footage, self.labels, self.info_file, _existing(self.path / "gameinfo.ini"), *provider]
        return [*filter(None, named), *self.windows, *(frame for frame in frames if frame.is_symlink())]

    def tracks(self, read_labels: Callable[[Path], TrackFile]) -> TrackFile:
        """Whichever tracking data it has. Overlapping trajectory windows are joined."""
        if self.provider:
            return read_provider(self.provider)
        if self.saved_game:
            return read_databallpy(self.path)
        if self.windows:
            return read_trajectories(self.windows)
        if self.labels is None:
            raise InputError(self.path, "this sequence has neither video nor ground truth.")
        return read_labels(self.labels)

    def video(self, fps: float | None = None) -> Video:
        if self.footage is None:
            raise InputError(self.path, "this sequence has no video or frames.")
        return open_video(self.footage, fps or self.info().fps)


def find_sequences(path: Path) -> list[Sequence]:
    """In name order. A file that the user named is taken for a video unless it is a table of tracks."""
    path = expand_home(path).absolute()
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    found = list(_walk(path, MAX_DEPTH)) if path.is_dir() else [_named_file(path)]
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
    sequences = list(dict.fromkeys(map(_named_file, files)))
    videos = [sequence for sequence in sequences if sequence.footage]
    tables = {sequence.name: sequence for sequence in sequences if sequence.labels and not sequence.footage}
    if len(videos) == len(tables) == 1:
        tables = {videos[0].name: tables.popitem()[1]}
    paired = {video: tables[video.name] for video in videos if video.name in tables}
    unpaired = [sequence for sequence in sequences if sequence not in (*paired, *paired.values())]
    return [replace(video, labels=table.labels) for video, table in paired.items()] + unpaired


def _is_sequence_folder(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("seqinfo.ini", "gt/gt.txt", "img1", "img1.mp4"))


def _named_file(path: Path) -> Sequence:
    if path.stem == "img1" and _is_sequence_folder(path.parent):
        return _sequence_folder(path.parent)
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
