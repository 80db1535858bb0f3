"""The labelled real clips of a data folder, and how tracks on each are scored."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Kind, Sport, View
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.layouts import find_sequences
from touchline.core.formats.naming import TEAMTRACK
from touchline.core.formats.track_files import read_truth, with_ball
from touchline.core.metrics.mot.protocol import score_people
from touchline.core.video.source import Video


@dataclass(frozen=True, eq=False)
class LabelledClip:
    name: str
    video: Video
    truth: Tracks
    labels_referees: bool
    view: View
    pitch: Pitch
    keypoints: Path | None
    matching: str
    """By centre on TeamTrack, whose boxes are too loose for IoU."""

    def score(self, tracks: Tracks) -> dict[str, float]:
        return score_people(self.truth, tracks, self.matching, self.labels_referees).summary


def labelled_clips(data: Path | None) -> list[LabelledClip]:
    """Every labelled sequence with footage under `data`/clips. A side view takes clips/keypoints/<sport>_side.json."""
    if data is None or not (data / "clips").is_dir():
        return []
    clips = []
    for sequence in find_sequences(data / "clips"):
        if not (sequence.footage and sequence.labels):
            continue
        naming, video, labels = sequence.naming, sequence.video(), read_truth(sequence.labels)
        sport, view = naming.sport or Sport.SOCCER, naming.view or View.SIDE
        keypoints = data / "clips" / "keypoints" / f"{sport}_{view}.json"
        clips.append(
            LabelledClip(
                sequence.name,
                video,
                _with_known_ball(labels.tracks.between(0, video.frame_count)),
                labels.labels_referees,
                view,
                Pitch.standard(sport),
                keypoints if view is View.SIDE and keypoints.is_file() else None,
                "centre" if naming.dataset == TEAMTRACK else "iou",
            )
        )
    return clips


def _with_known_ball(truth: Tracks) -> Tracks:
    """A SoccerNet sequence without its gameinfo.ini does not name the ball: it is by far the smallest track."""
    heights = truth.table.group_by("track").agg(pl.col("height").median()).sort("height")
    small = heights.filter(pl.col("height") < 0.3 * pl.col("height").median())
    return with_ball(truth, small["track"][0]) if len(small) and not len(truth.of_kinds([Kind.BALL])) else truth
