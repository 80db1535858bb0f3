"""A time range of a run as a video, a still or a table, with the current edits, names and calibration."""

from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pydantic import BaseModel, Field

from touchline.core.domain.clip import Clip, Player, Run, clock
from touchline.core.domain.digest import digest
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.export_format import ExportFormat
from touchline.core.domain.progress import Progress, silent
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.atomic import atomic_path
from touchline.core.formats.motchallenge import mot_text
from touchline.core.formats.parquet import write_parquet
from touchline.core.formats.sportscode import Instance, sportscode_text
from touchline.core.formats.sportslabkit import sportslabkit_text
from touchline.core.formats.tables import csv_text
from touchline.core.pitch.graph import BALL, graph_nodes, nearest_edges, role_edges
from touchline.core.video.export import Composer
from touchline.core.video.overlay import Edges, Overlays, Subject
from touchline.core.workspace.bookmarks import Bookmark, bookmarks
from touchline.core.workspace.calibrations import load_calibration
from touchline.core.workspace.footage import clip_video, frame_times
from touchline.core.workspace.inputs import check_output
from touchline.core.workspace.jobs import Job, Lane
from touchline.core.workspace.match import player_table
from touchline.core.workspace.roster import player_label, roster
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks, revision

TASK = "export"
BOOKMARK_SECONDS = 5.0
"""A bookmark is a moment. In a timeline it gets this long on either side."""
_GRAPH_FRAMES = 250
_NO_POSITIONS = "These tracks have no positions on the pitch. Calibrate the clip first."


class VideoRequest(BaseModel, frozen=True):
    run: str
    start: int = Field(ge=0)
    stop: int
    overlays: Overlays = Overlays()


def unavailable(workspace: Workspace, run: Run, form: ExportFormat, start: int, stop: int) -> str | None:
    """Why frames `start` up to `stop` cannot be exported in this form, if they cannot."""
    clip, tracks = workspace.clip(run.clip), load_tracks(workspace, run)
    if not 0 <= start < min(stop, clip.frame_count):
        return f"The time range holds no frame of {clip.name}, which lasts {clock(clip.seconds)}."
    if clip.fps_assumed and form in (ExportFormat.PLAYERS, ExportFormat.BOOKMARKS):
        return f"{clip.name} states no frame rate, and times depend on it. Give it under Edit in the Library."
    if form is ExportFormat.BOOKMARKS:
        return None if _bookmarks(workspace, clip, start, stop) else "There are no bookmarks in this time range."
    if form in (ExportFormat.MOT, ExportFormat.SPORTSLABKIT_BOXES):
        return (
            "These tracks are positions on the pitch, and have no boxes."
            if len(tracks) and not tracks.has_boxes
            else None
        )
    pitch_only = form is ExportFormat.VIDEO and not clip.source
    needs_positions = pitch_only or form in (ExportFormat.SPORTSLABKIT, ExportFormat.PLAYERS)
    return _NO_POSITIONS if needs_positions and not tracks.has_positions else None


def export(
    workspace: Workspace,
    run: Run,
    form: ExportFormat,
    path: Path,
    start: int = 0,
    stop: int | None = None,
    overlays: Overlays | None = None,
    progress: Progress = silent,
) -> None:
    """Frames keep the clip's own numbers, so that tables still fit the original video."""
    clip = workspace.clip(run.clip)
    stop = clip.frame_count if stop is None else min(stop, clip.frame_count)
    if problem := unavailable(workspace, run, form, start, stop):
        raise TouchlineError(problem)
    check_output(path, workspace=workspace)
    tracks = load_tracks(workspace, run).between(start, stop)
    if form is ExportFormat.VIDEO:
        _composer(workspace, clip, run, overlays or Overlays(), start, stop).write(path, progress)
    elif form is ExportFormat.PARQUET:
        write_parquet(path, tracks, None if clip.fps_assumed else clip.fps, clip.pitch)
    else:
        text = {
            ExportFormat.MOT: lambda: mot_text(tracks.people()),
            ExportFormat.SPORTSLABKIT: lambda: sportslabkit_text(tracks, clip.pitch),
            ExportFormat.SPORTSLABKIT_BOXES: lambda: sportslabkit_text(tracks),
            ExportFormat.PLAYERS: lambda: csv_text(player_table(workspace, run, start, stop)),
            ExportFormat.BOOKMARKS: lambda: sportscode_text(_instances(workspace, clip, start, stop)),
        }[form]()
        with atomic_path(path) as partial:
            partial.write_text(text, encoding="utf-8", newline="\n")


def exported_bytes(workspace: Workspace, run: Run, form: ExportFormat, start: int, stop: int) -> bytes:
    with TemporaryDirectory() as folder:
        export(workspace, run, form, path := Path(folder) / "export", start, stop)
        return path.read_bytes()


def still(workspace: Workspace, run: Run, frame: int, overlays: Overlays) -> np.ndarray:
    """One RGB picture, as in an exported video."""
    if problem := unavailable(workspace, run, ExportFormat.VIDEO, frame, frame + 1):
        raise TouchlineError(problem)
    return next(_composer(workspace, workspace.clip(run.clip), run, overlays, frame, frame + 1).frames())


def submit_video(workspace: Workspace, request: VideoRequest) -> Job:
    """Queue the making of `video_path`."""
    clip = workspace.clip(workspace.run(request.run).clip)
    title = f"Video of {clip.title}, {clock(request.start / clip.fps)} to {clock(request.stop / clip.fps)}"
    return workspace.jobs.submit(TASK, title, request, clip=clip.id, lane=Lane.MEDIA)


def video_path(workspace: Workspace, request: VideoRequest) -> Path:
    """Where the video is once it has been made. The name changes with anything that shows in it."""
    run = workspace.run(request.run)
    clip, truth = workspace.clip(run.clip), workspace.truth(run.clip)
    shown = clip.teams, clip.pitch, clip.periods, sorted(roster(workspace, run).items()), revision(workspace, run)
    return video_folder(workspace, clip) / f"{digest(request, shown, truth and revision(workspace, truth))}.mp4"


def video_folder(workspace: Workspace, clip: Clip) -> Path:
    return workspace.cache(clip.id) / "exports"


def _composer(workspace: Workspace, clip: Clip, run: Run, overlays: Overlays, start: int, stop: int) -> Composer:
    tracks, players = load_tracks(workspace, run), roster(workspace, run)
    if overlays.track is not None and overlays.track not in tracks.table["track"]:
        raise TouchlineError(f"{run.name} has no track {overlays.track}.")
    truth = workspace.truth(clip.id) if overlays.truth else None
    subject = Subject(
        clip,
        tracks,
        overlays,
        {track: _short_label(track, player) for track, player in players.items()},
        load_tracks(workspace, truth) if truth and truth.id != run.id else Tracks.empty(),
        load_calibration(workspace, clip.id),
        _formation_edges(clip, tracks, players, overlays.graph) if overlays.graph else None,
    )
    return Composer(subject, clip_video(workspace, clip) if clip.source else None, start, stop)


def _short_label(track: int, player: Player) -> str:
    return player_label(track, player) if player.name else str(track if player.number is None else player.number)


def _formation_edges(clip: Clip, tracks: Tracks, players: dict[int, Player], rule: str) -> Edges:
    """Those within each team. The ball's, which reach everyone, would hide the shape."""

    @lru_cache(maxsize=1)
    def graphs(chunk: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        nodes = graph_nodes(tracks, players, chunk * _GRAPH_FRAMES + np.arange(_GRAPH_FRAMES), clip.sport.team_size)
        by_role = rule == "roles"
        joined = (
            role_edges(nodes.teams, nodes.roles, nodes.present) if by_role else nearest_edges(nodes.teams, nodes.points)
        )
        return nodes.points[..., :2], np.triu(joined) & (nodes.teams != BALL)[:, None], nodes.teams

    def edges(frame: int) -> list[tuple[np.ndarray, int]]:
        chunk, at = divmod(frame, _GRAPH_FRAMES)
        points, joined, teams = graphs(chunk)
        return [(points[at, pair], int(teams[pair[0]])) for pair in np.argwhere(joined[at])]

    return edges


def _bookmarks(workspace: Workspace, clip: Clip, start: int, stop: int) -> list[Bookmark]:
    return [mark for mark in bookmarks(workspace, clip.id) if start <= mark.frame < stop]


def _instances(workspace: Workspace, clip: Clip, start: int, stop: int) -> list[Instance]:
    times = frame_times(workspace, clip)
    end = float(times[-1]) + 1 / clip.fps
    return [
        Instance(max(0.0, at - BOOKMARK_SECONDS), min(end, at + BOOKMARK_SECONDS), mark.label, mark.note)
        for mark in _bookmarks(workspace, clip, start, stop)
        for at in [float(times[mark.frame])]
    ]
