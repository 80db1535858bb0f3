"""Per-frame data in the binary chunks that web/chunks.js and web/shapes.js read. All values are little-endian."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from touchline.core.domain import palette
from touchline.core.domain.calibration import Calibration
from touchline.core.domain.clip import Clip, Player
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.pitch.graph import graph_nodes, nearest_edges, role_edges
from touchline.core.workspace.playback import Playback
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import load_tracks
from touchline.dashboard.player.shelf import Shelf
from touchline.dashboard.player.spec import Edges, Layer

CHUNK_FRAMES = 128
PROJECTION_FRAMES = 32
OUTCOMES = list(palette.OUTCOMES)


@dataclass(frozen=True, eq=False)
class LayerData:
    workspace: Workspace
    clip: Clip
    layer: Layer
    roster: Mapping[int, Player]

    @property
    def tracks(self) -> Tracks:
        source = self.layer.source
        return source if isinstance(source, Tracks) else load_tracks(self.workspace, source)

    @property
    def held_bytes(self) -> float:
        source = self.layer.source
        tables = (source.table if isinstance(source, Tracks) else None, self.layer.outcomes)
        return sum(table.estimated_size() for table in tables if table is not None)

    @cached_property
    def contents(self) -> dict[str, Any]:
        """What the legend must explain."""
        tracks, outcomes = self.tracks, self.layer.outcomes
        table = tracks.table
        seen = set() if outcomes is None else set(outcomes["outcome"].unique())
        return {
            "hasBoxes": tracks.has_boxes,
            "hasPositions": tracks.has_positions,
            "hasFilled": table["filled"].any(),
            "single": len(tracks) > 0 and table["track"].min() == table["track"].max() == table["track"].abs()[0],
            "kinds": table["kind"].unique().to_list(),
            "teams": [team for team in (0, 1) if (table["team"] == team).any()],
            "outcomes": [index for index, name in enumerate(OUTCOMES) if name in seen],
        }

    def rows(self, chunk: int) -> bytes:
        """Ten values a row: frame, track and a packed code as integers, then the box and x, y, z as floats."""
        start, stop = chunk * CHUNK_FRAMES, (chunk + 1) * CHUNK_FRAMES
        table = self.tracks.between(start, stop).table
        outcome = pl.lit(0)
        if self.layer.outcomes is not None:
            known = (
                self.layer.outcomes.filter(pl.col("frame").is_between(start, stop - 1))
                .select(pl.col("frame", "track").cast(pl.Int32), pl.col("outcome").cast(pl.String))
                .unique(["frame", "track"])
            )
            table = table.join(known, on=["frame", "track"], how="left")
            codes = {name: index for index, name in enumerate(OUTCOMES)}
            outcome = pl.col("outcome").replace_strict(codes, default=codes["ignored"])
        team = pl.col("team").clip(-1, 2).fill_null(-1).cast(pl.Int32) + 1
        faint = (pl.col("filled") | pl.col("ignore")).cast(pl.Int32)
        code = pl.col("kind").to_physical().cast(pl.Int32) + 4 * team + 16 * faint + 32 * outcome
        whole = table.select("frame", "track", code).to_numpy().astype("<i4")
        real = table.select(*BOX, "x", "y", "z").to_numpy().astype("<f4")
        return np.hstack([whole, real.view("<i4")]).tobytes()

    def graph(self, rule: Edges, chunk: int) -> bytes:
        """Four integers a row: frame, two tracks, and the team. An absent node has -1 for its tracks."""
        frames = np.arange(chunk * CHUNK_FRAMES, (chunk + 1) * CHUNK_FRAMES)
        nodes = graph_nodes(self.tracks, self.roster, frames, self.clip.sport.team_size)
        if rule == "roles":
            joined = role_edges(nodes.teams, nodes.roles, nodes.present)
        else:
            joined = nearest_edges(nodes.teams, nodes.points)
        at, one, other = np.nonzero(np.triu(joined))
        edges = np.column_stack([frames[at], nodes.tracks[at, one], nodes.tracks[at, other], nodes.teams[one]])
        at, slot = np.nonzero(~nodes.present)
        absent = np.column_stack([frames[at], np.full((len(at), 2), -1), nodes.teams[slot]])
        return np.vstack([edges, absent]).astype("<i4").tobytes()


@dataclass(frozen=True, eq=False)
class Projection:
    """Points on the pitch, to be drawn on the video."""

    calibration: Calibration
    points: np.ndarray
    frame_count: int

    def pixels(self, chunk: int) -> bytes:
        """x and y as floats for each frame and point; one frame serves a fixed camera."""
        start = chunk * PROJECTION_FRAMES
        frames = np.arange(start, min(start + PROJECTION_FRAMES, self.frame_count))
        if self.calibration.is_fixed:
            frames = np.zeros(1, int)
        points = np.tile(self.points, (len(frames), 1))
        return self.calibration.to_image(points, frames.repeat(len(self.points))).astype("<f4").tobytes()


LAYERS: Shelf[LayerData] = Shelf(lambda data: data.held_bytes)
PROJECTIONS: Shelf[Projection] = Shelf(lambda projection: projection.calibration.homographies.nbytes)
SUBSTITUTES: Shelf[Callable[[], Playback]] = Shelf()
