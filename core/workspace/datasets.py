"""Statistics and appearance features of labelled clips, kept for each revision of their ground truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.digest import digest
from touchline.core.domain.tracks import BOX
from touchline.core.formats.atomic import atomic_path
from touchline.core.metrics.dataset import (
    Example,
    Statistics,
    appearance_distance,
    embed,
    labelled_people,
    look_alikes,
    statistics,
)
from touchline.core.tracking import appearance
from touchline.core.workspace.footage import clip_video
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks, revisions

APPEARANCE_FRAMES, APPEARANCE_STEP = 200, 10
MAX_POINTS = 1500
_VERSION = 1


@dataclass(frozen=True, eq=False)
class Labelled:
    workspace: Workspace
    clip: Clip
    truth: Run
    key: str

    @property
    def has_statistics(self) -> bool:
        return self._path("statistics.json").exists()

    @property
    def has_appearance(self) -> bool:
        return self._path("appearance.parquet").exists()

    def statistics(self) -> Statistics:
        if not (path := self._path("statistics.json")).exists():
            found = statistics(load_tracks(self.workspace, self.truth))
            with atomic_path(path) as partial:
                partial.write_text(found.model_dump_json(), encoding="utf-8")
        return _read_statistics(path)

    def appearance(self) -> pl.DataFrame:
        """The people in a sample of the first labelled frames, each with `features`. This decodes video."""
        if not (path := self._path("appearance.parquet")).exists():
            described = self._described()
            with atomic_path(path) as partial:
                described.write_parquet(partial)
        return pl.read_parquet(path, glob=False)

    def appearance_distance(self) -> float | None:
        """None until `appearance` has been measured."""
        return _distance(self._path("appearance.parquet")) if self.has_appearance else None

    def look_alikes(self) -> list[Example]:
        return look_alikes(self.appearance()) if self.has_appearance else []

    def _described(self) -> pl.DataFrame:
        people = labelled_people(load_tracks(self.workspace, self.truth))
        start = people.table["frame"][0]
        images = clip_video(self.workspace, self.clip).frames(start, start + APPEARANCE_FRAMES, APPEARANCE_STEP)
        parts = []
        for place, image in enumerate(images):
            frame = start + place * APPEARANCE_STEP
            if len(present := people.between(frame, frame + 1)):
                features = _features(appearance.describe(image, present.boxes()))
                parts.append(present.table.select("frame", "track", "kind", "team", *BOX, features=pl.Series(features)))
        return pl.concat(parts)

    def _path(self, name: str) -> Path:
        return self.workspace.cache(self.truth.id).joinpath(f"{self.key}-{name}")


def labelled(workspace: Workspace, clips: Sequence[Clip]) -> list[Labelled]:
    truths = {run.clip: run for run in workspace.runs(origins=[Origin.TRUTH])}
    revision = revisions(workspace)
    return [
        Labelled(workspace, clip, truths[clip.id], digest(_VERSION, revision(truths[clip.id], clip)))
        for clip in clips
        if clip.id in truths
    ]


def embedding(clips: Sequence[Labelled]) -> pl.DataFrame | None:
    """What `make_embedding` stored for these clips: boxes with their `clip` and the t-SNE's `x` and `y`."""
    path = _embedding_path(clips)
    return pl.read_parquet(path, glob=False) if path.exists() else None


def make_embedding(clips: Sequence[Labelled]) -> None:
    share = max(1, MAX_POINTS // len(clips))
    tables = [each.appearance().with_columns(clip=pl.lit(each.clip.id)) for each in clips]
    points = pl.concat(table.sample(min(share, table.height), seed=0) for table in tables)
    x, y = embed(points["features"].to_numpy()).T
    with atomic_path(_embedding_path(clips)) as partial:
        points.drop("features").with_columns(x=x, y=y).write_parquet(partial)


def _embedding_path(clips: Sequence[Labelled]) -> Path:
    key = digest(*(each.key for each in clips))
    return clips[0].workspace.cache(clips[0].truth.id) / f"embedding-{key}.parquet"


def _features(described: np.ndarray) -> np.ndarray:
    """Colours from head to boots about mid-grey, and the shirt's histogram. The ground is left out."""
    return np.hstack([described[:, appearance.BANDS] - np.float32(128), described[:, appearance.SHIRT] / np.float32(2)])


@lru_cache(maxsize=2048)
def _read_statistics(path: Path) -> Statistics:
    return Statistics.model_validate_json(path.read_bytes())


@lru_cache(maxsize=2048)
def _distance(path: Path) -> float:
    table = pl.read_parquet(path, glob=False)
    return appearance_distance(table["frame"].to_numpy(), table["features"].to_numpy())
