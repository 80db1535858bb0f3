"""Any file of tracks, whatever its format, and ground truth with what its dataset says about it."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.label_classes import class_file
from touchline.core.formats.motchallenge import read_mot
from touchline.core.formats.naming import TEAMTRACK, recognise
from touchline.core.formats.parquet import read_parquet
from touchline.core.formats.sequence_info import with_game_info
from touchline.core.formats.sportslabkit import is_sportslabkit, read_sportslabkit
from touchline.core.formats.teamtrack_trajectory import is_trajectory, read_trajectories
from touchline.core.formats.track_file import TrackFile

TRACK_SUFFIXES = (".txt", ".csv", ".tsv", ".gz", ".parquet")
_BALL_SIZE = 0.6
"""Of the usual track's. A ball's box is well under it."""
_BALL_ASPECT = 1.5
_BALL_SHARE_OF_FRAMES = 0.2
"""Someone cut off by the edge of the picture is small and square too, but not for long."""


def read_tracks(
    path: Path, labels: bool = False, pitch: Pitch | None = None, frames: tuple[int, int] | None = None
) -> TrackFile:
    """MOTChallenge text, SportsLabKit CSV, a TeamTrack trajectory window, or our own Parquet.

    `frames` are the first and last that will be used, as the file numbers them. An ID may repeat in the others.
    """
    if path.suffix.lower() == ".parquet":
        return read_parquet(path)
    if is_sportslabkit(path):
        return read_sportslabkit(path, pitch)
    return read_trajectories([path]) if is_trajectory(path) else read_mot(path, labels, frames)


def read_truth(
    path: Path, teamtrack: bool = False, pitch: Pitch | None = None, frames: tuple[int, int] | None = None
) -> TrackFile:
    """Ground truth, with kinds and teams where `gameinfo.ini` or TeamTrack's order of IDs gives them.

    `teamtrack` says that it is TeamTrack's although its path does not show it, as with an upload.
    """
    sequence = _sequence_of(path)
    labels = read_tracks(path, labels=True, pitch=pitch, frames=frames)
    if (sequence / "gameinfo.ini").is_file():
        return with_game_info(labels, sequence / "gameinfo.ini")
    plain = (pl.col("kind") == Kind.PLAYER.value) & pl.col("team").is_null()
    if (teamtrack or recognise(sequence).dataset == TEAMTRACK) and labels.tracks.table.select(plain.all()).item():
        return replace(labels, tracks=_teamtrack_roles(labels.tracks), labels_referees=False)
    return labels


def truth_files(path: Path) -> list[Path]:
    """Everything that `read_truth` opens."""
    beside = [_sequence_of(path) / "gameinfo.ini", class_file(path)]
    return [path, *(file for file in beside if file and file.is_file())]


def with_ball(tracks: Tracks, ball: int) -> Tracks:
    """Mark one track as the ball."""
    is_ball = pl.col("track") == ball
    return tracks.with_columns(
        kind=pl.when(is_ball).then(pl.lit(Kind.BALL.value)).otherwise(pl.col("kind").cast(pl.String)),
        team=pl.when(~is_ball).then("team"),
    )


def likely_ball(tracks: Tracks) -> int | None:
    """In labels that name no ball, the one track that is far smaller than those around it, and about square."""
    if len(tracks.of_kinds([Kind.BALL])):
        return None
    size, aspect = pl.max_horizontal("width", "height"), pl.col("height") / pl.col("width")
    scored = tracks.table.filter(~pl.col("ignore"), pl.col("width") > 0, pl.col("visibility").fill_null(1) > 0.5)
    shapes = (
        scored.with_columns(size=size / size.median().over("frame"))
        .group_by("track")
        .agg(pl.col("size").median(), aspect=aspect.median(), frames=pl.len())
    )
    balls = shapes.filter(
        pl.col("size") < _BALL_SIZE,
        pl.col("aspect").is_between(1 / _BALL_ASPECT, _BALL_ASPECT),
        pl.col("frames") >= _BALL_SHARE_OF_FRAMES * scored["frame"].n_unique(),
    )
    return balls.sort("size", "track")["track"][0] if len(balls) else None


def ball_note(tracks: Tracks) -> str | None:
    if (ball := likely_ball(tracks)) is None:
        return None
    return (
        f"ID {ball} is small and square like a ball, but counts as a person. If it is the ball, say so with "
        f"--ball-id {ball}, or under Edit in the Library."
    )


def _sequence_of(labels: Path) -> Path:
    folder = labels.absolute().parent
    return folder.parent if folder.name.lower() == "gt" and labels.stem.lower() == "gt" else labels


def _teamtrack_roles(tracks: Tracks) -> Tracks:
    """IDs run team by team. The ball is last, or first in older releases, so it is told by its size."""
    sizes = tracks.table.group_by("track").agg(size=pl.max_horizontal("width", "height").median()).sort("track")
    people = sizes["track"].to_list()
    ball = sizes.filter(
        pl.col("track").is_in(people[:1] + people[-1:]), pl.col("size") < _BALL_SIZE * pl.col("size").median()
    )
    if len(ball):
        ball_id = ball.sort("size")["track"][0]
        tracks = with_ball(tracks, ball_id)
        people.remove(ball_id)
    if len(people) not in [2 * sport.team_size for sport in Sport]:
        return tracks
    teams = {track: 2 * place // len(people) for place, track in enumerate(people)}
    return tracks.with_columns(team=pl.col("track").replace_strict(teams, default=None))
