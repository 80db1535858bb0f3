"""Where windows come from: a dataset in the benchmark's layout, tracks with events, or the simulator."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import polars as pl

from touchline.core.activity.cutting import Play
from touchline.core.activity.sets import WindowSet
from touchline.core.domain.actions import Definitions
from touchline.core.domain.clip import Player
from touchline.core.domain.errors import InputError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.remarks import Remark, warn
from touchline.core.domain.sport import Kind, Sport
from touchline.core.domain.windows import FRAME_SIDE, NODE_TEAMS, OFFSETS, UNKNOWN, Windows
from touchline.core.formats import gar, gar_clips
from touchline.core.formats.databallpy import TRACKING, is_databallpy, read_databallpy, saved_files
from touchline.core.formats.events import is_provider_events, read_events, read_provider_events
from touchline.core.formats.frame_rate import frame_rate, unused_rate_note
from touchline.core.formats.providers import ProviderFiles, find_provider_files, load_provider
from touchline.core.formats.track_file import TrackFile
from touchline.core.formats.track_files import read_tracks
from touchline.core.pitch.roles import infer_roles
from touchline.core.video.source import Video, open_video

Pictures = Callable[[np.ndarray], Iterator[np.ndarray]]
"""Gives the RGB pictures at rising frame numbers."""
_ROLE_BY_DEPTH = np.repeat([0, 1, 2, 3], [1, 4, 4, 2])


def dataset_root(path: Path) -> Path:
    return path.parent if path.suffix == ".json" else path


def is_dataset(path: Path) -> bool:
    return gar.is_annotation_file(path) or bool(gar.annotation_files(path))


def open_dataset(path: Path, split: str | None = None) -> WindowSet:
    """From a dataset's folder, by default its test split, or from one annotation file."""
    root = dataset_root(path)
    splits = gar.annotation_files(root)
    if path == root and not splits:
        raise InputError(path, "expected SoccerNet-GAR's layout, with test/test.json or annotations_test.json.")
    if path == root and split and split not in splits:
        raise InputError(path, f"there is no {split} split. The splits are: {', '.join(splits)}.")
    read = gar.read_split(root, splits[split or next(iter(splits))] if path == root else [path])
    return WindowSet(read.name, read.definitions, read.simulated, read.items, *dataset_readers(root))


def dataset_readers(root: Path) -> tuple[Callable[[pl.DataFrame], Windows], Callable[[pl.DataFrame], np.ndarray]]:
    return (
        lambda items: _with_roles(gar_clips.read_positions(root, items["positions"].to_list())),
        lambda items: gar_clips.read_frames(root, items["frames"].to_list()),
    )


def input_files(path: Path) -> list[Path]:
    """What a dataset or a match's tracks are read from."""
    if is_dataset(path):
        root = dataset_root(path)
        annotations = [file for split in gar.annotation_files(path).values() for file in split] or [path]
        clips: list[Path] = []
        for file in annotations:
            with suppress(InputError):  # it may be of a split that is not asked for
                clips += gar.clip_files(root, gar.read_split(root, [file]).items)
        return annotations + clips
    if not path.exists():
        return []
    folder = path if path.is_dir() else path.parent
    if is_databallpy(folder):
        return [path, *saved_files(folder)]
    files = [path] if path.is_file() else []
    for provider in find_provider_files(folder, None if path == folder else path):
        files += [*provider.paths(), *_provider_events(folder, provider)]
    return files


def open_play(
    path: Path, events: Path | None = None, fps: float | None = None, remark: Remark = warn, beside: bool = True
) -> tuple[Play, pl.DataFrame | None]:
    """Tracks in metres, with the events in the file named or else, if `beside`, in a provider's file beside them."""
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    folder, listed = (path if path.is_dir() else path.parent), None
    if is_databallpy(folder) and (path == folder or path.name == TRACKING):
        file = read_databallpy(folder)
    elif providers := list(find_provider_files(folder, None if path == folder else path)):
        provider, *others = providers
        if others:
            raise InputError(path, "the folder holds several matches. Name one's tracking file.")
        file, tracking = load_provider(provider)
        if events and is_provider_events(events, provider.provider):
            listed = read_provider_events(events, provider, tracking, remark)
        elif beside and not events and len(own := _provider_events(folder, provider)) == 1:
            listed = read_provider_events(own[0], provider, tracking, remark)
    elif path.is_dir():
        raise InputError(path, "found neither SoccerNet-GAR's annotation files nor tracking data in this folder.")
    else:
        file = read_tracks(path)
    play = _play(path, file, fps, remark)
    if events and listed is None:
        listed = read_events(events, play.fps, frame_count=play.tracks.frame_count, remark=remark)
    return play, listed


def labelled_play(
    path: Path, events: Path | None, fps: float | None, remark: Remark = warn
) -> tuple[Play, pl.DataFrame]:
    play, listed = open_play(path, events, fps, remark)
    if listed is None:
        raise InputError(path, "found no single file of events beside these tracks. Name one with --events.")
    return play, listed


def training_sets(
    path: Path, events: Path | None, video: Path | None, fps: float | None, remark: Remark = warn
) -> tuple[WindowSet, WindowSet]:
    """What to learn from and what to check on. A dataset's test split is neither."""
    if not is_dataset(path):
        return cut_set(path.resolve().name, *labelled_play(path, events, fps, remark), footage(video)).held_out()
    learned = open_dataset(path, "train")
    return (learned, open_dataset(path, "valid")) if "valid" in gar.annotation_files(path) else learned.held_out()


def unfit(play: Play) -> str | None:
    """Why actions cannot be recognised in these tracks, if they cannot."""
    if play.pitch.sport is not Sport.SOCCER:
        return f"the ten actions are soccer's, and this is {play.pitch.sport}."
    if not play.tracks.has_positions:
        return "the tracks have no positions in metres. Calibrate the clip, or track it with --keypoints."
    if not play.tracks.of_kinds([Kind.BALL]).has_positions:
        return "the tracks have no ball."
    return None


def cut_set(
    name: str,
    play: Play,
    events: pl.DataFrame,
    pictures: Pictures | None = None,
    simulated: bool = False,
) -> WindowSet:
    """A window for each row of `frame` and `label` that lies within the tracks."""
    repeat = pl.format("_{}", pl.int_range(pl.len()).over("frame")).replace("_0", "")
    by_frame = pl.format("frame_{}{}", pl.col("frame").cast(pl.String).str.zfill(7), repeat)
    items = events.filter(pl.col("frame") < play.tracks.frame_count).select(
        id="id" if "id" in events.columns else by_frame,
        label=pl.col("label").cast(pl.String),
        match=pl.lit(name),
        seconds=pl.col("frame") / play.fps,
        has_positions=pl.lit(True),
        has_frames=pl.lit(pictures is not None),
        frame="frame",
    )
    return WindowSet(name, Definitions.EVERYDAY, simulated, items, *cut_readers(play, pictures))


def cut_readers(
    play: Play, pictures: Pictures | None
) -> tuple[Callable[[pl.DataFrame], Windows], Callable[[pl.DataFrame], np.ndarray]]:
    def frames(items: pl.DataFrame) -> np.ndarray:
        """As in the benchmark: the whole picture squashed to a square, and black outside the video."""
        clips = np.zeros((len(items), *gar_clips.FRAMES_SHAPE), np.uint8)
        for clip, event in zip(clips, items["frame"], strict=True):
            wanted = np.rint(event + OFFSETS * play.fps).astype(int)
            inside = np.flatnonzero((wanted >= 0) & (wanted < play.tracks.frame_count))
            for sample, picture in zip(inside, pictures(wanted[inside]) if pictures else (), strict=False):
                clip[sample] = cv2.resize(picture, (FRAME_SIDE, FRAME_SIDE), interpolation=cv2.INTER_AREA)
        return clips

    return lambda items: play.windows(items["frame"].to_numpy()), frames


def footage(path: Path | None) -> Pictures | None:
    return video_pictures(open_video(path)) if path else None


def video_pictures(video: Video) -> Pictures:
    def pictures(frames: np.ndarray) -> Iterator[np.ndarray]:
        decoded = video.frames(int(frames[0]), int(frames[-1]) + 1, size=(FRAME_SIDE, FRAME_SIDE))
        for frame, picture in enumerate(decoded, int(frames[0])):
            yield from [picture] * int((frames == frame).sum())

    return pictures


def _provider_events(folder: Path, provider: ProviderFiles) -> list[Path]:
    return [file for file in sorted(folder.iterdir()) if file.is_file() and is_provider_events(file, provider.provider)]


def _play(path: Path, file: TrackFile, fps: float | None, remark: Remark) -> Play:
    play = Play(file.tracks, 0, file.pitch or Pitch.standard(Sport.SOCCER), file.roster)
    if cause := unfit(play):
        raise InputError(path, cause)
    play = replace(play, fps=frame_rate(path, file, fps))
    for note in filter(None, [*file.notes, unused_rate_note(path, play.fps, fps)]):
        remark(note)
    if any(player.role for player in file.roster.values()):
        return play
    roles = infer_roles(play.tracks, play.pitch, play.fps, file.periods)
    return replace(play, roster={track: Player(role=role) for track, role in roles.items()})


def _with_roles(windows: Windows) -> Windows:
    """Windows without roles get a 4-4-2's, by how deep each player stands: coarse, but blind to the event."""
    present = windows.present
    depth = np.where(present, windows.positions[..., 0], 0).sum(axis=1) / np.maximum(present.sum(axis=1), 1)
    seen, roles = present.sum(axis=1) > 0, windows.roles.copy()
    home, away = (
        (depth * seen)[:, team == NODE_TEAMS].sum(1) / np.maximum(seen[:, team == NODE_TEAMS].sum(1), 1)
        for team in (0, 1)
    )
    for team, attacks_right in enumerate((home < away, home >= away)):
        nodes = np.flatnonzero(team == NODE_TEAMS)
        forwards = np.where(seen[:, nodes], depth[:, nodes] * np.where(attacks_right, 1, -1)[:, None], np.inf)
        guessed = np.where(seen[:, nodes], _ROLE_BY_DEPTH[forwards.argsort(axis=1).argsort(axis=1)], UNKNOWN)
        roles[:, nodes] = np.where((windows.roles == UNKNOWN).all(axis=1, keepdims=True), guessed, roles[:, nodes])
    return Windows(windows.positions, roles)
