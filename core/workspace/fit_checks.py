"""Whether labels, results or positions belong to a clip."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from touchline.core.domain.clip import Clip
from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_SHARE_OUTSIDE
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.tracks import NO_TRACK, Tracks
from touchline.core.formats.track_file import TrackFile
from touchline.core.formats.track_files import ball_note
from touchline.core.metrics.box_contrast import boxes_miss_people
from touchline.core.metrics.mot.advice import overlap
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.store import Workspace

_SPARE_FRAMES = 2
"""Labelling tools and decoders disagree by a frame or two about where a video ends."""
_FAR_OUTSIDE_METRES = 5
_SHARE_OF_LABELS_FOUND = 0.5


def check_fit(clip: Clip, file: TrackFile, path: Path) -> None:
    """Refuse what cannot be this clip's."""
    tracks = file.tracks
    if len(tracks.where(pl.col("track") == NO_TRACK)):
        raise InputError(
            path, "rows with ID -1 are detections, not tracks. Give them to `touchline track --detections`."
        )
    if tracks.frame_count > clip.frame_count + _SPARE_FRAMES:
        raise InputError(
            path,
            f"it runs to frame {tracks.frame_count - 1 + file.first_frame:,}, but {clip.name} has {clip.frame_count:,} "
            "frames. It belongs to a longer clip, or to another frame rate.",
        )
    x, y = pl.col("left") + pl.col("width") / 2, pl.col("top") + pl.col("height") / 2
    outside = len(tracks.where(~x.is_between(0, clip.width) | ~y.is_between(0, clip.height)))
    if clip.source and outside > MAX_SHARE_OUTSIDE * len(tracks):
        raise InputError(
            path,
            f"{outside / len(tracks):.0%} of its boxes lie outside the {clip.width}x{clip.height} picture of "
            f"{clip.name}. It belongs to another camera, or to another resolution.",
        )


def doubts(workspace: Workspace, clip: Clip, tracks: Tracks, path: Path, is_truth: bool) -> Iterator[str]:
    """What may be wrong with a file that fits."""
    if is_truth and tracks.frame_count < 0.9 * clip.frame_count:
        yield (
            f"{path.name} ends at frame {tracks.frame_count:,} of the clip's {clip.frame_count:,}. "
            "If it was made at another frame rate, it does not fit this video."
        )
    if is_truth and (note := ball_note(tracks)):
        yield note
    worth_decoding = clip.source and (is_truth or not _lies_on_labels(workspace, clip, tracks))
    # A video that is missing or damaged says so where it is played.
    with suppress(InputError):
        if worth_decoding and boxes_miss_people(clip_video(workspace, clip), tracks):
            yield (
                f"The boxes of {path.name} do not lie on the people in this video. "
                "They may belong to another camera, another clip or another resolution."
            )


def _lies_on_labels(workspace: Workspace, clip: Clip, result: Tracks) -> bool:
    truth = workspace.truth(clip.id)
    labels = workspace.stored_tracks(truth.id) if truth else Tracks.empty()
    if not (labels.has_boxes and result.has_boxes):
        return False
    return overlap(labels, result) > _SHARE_OF_LABELS_FOUND * overlap(labels, labels)


def off_pitch_note(tracks: Tracks, pitch: Pitch) -> str | None:
    """For positions that a file gave: a sign of the wrong sport, size or unit."""
    far_x, far_y = pitch.length / 2 + _FAR_OUTSIDE_METRES, pitch.width / 2 + _FAR_OUTSIDE_METRES
    share = tracks.table.select(((pl.col("x").abs() > far_x) | (pl.col("y").abs() > far_y)).mean()).item()
    if share is None or share <= MAX_SHARE_OUTSIDE:
        return None
    return (
        f"{share:.0%} of the positions lie well outside a {pitch.sport} pitch of {pitch.length:g} × {pitch.width:g} m, "
        "so distances are lost. Correct the sport or the size under Edit in the Library."
    )
