"""The statistics with which TeamTrack (Scott et al., 2024, section 3) describes a set of labelled clips."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from touchline.core.domain.boxes import centres, iou
from touchline.core.domain.tracks import BOX, Tracks
from touchline.core.metrics.mot.assign import previous_of

SIZE_EDGES = 2 ** np.arange(1, 10.1, 0.25)
"""The bins of box sizes, which are square roots of areas in pixels."""
_EXAMPLES = 12
_EXAMPLES_PER_BIN = 6
_CELLS_AT_ONCE = 4_000_000


class Example(BaseModel, frozen=True):
    frame: int
    track: int
    box: tuple[float, float, float, float]
    value: float


class Statistics(BaseModel, frozen=True):
    """Of one clip's labelled people. A motion statistic is None where no track spans two adjacent frames."""

    frames: int = 0
    boxes: int = 0
    tracks: int = 0
    mean_width: float | None = None
    mean_height: float | None = None
    adjacent_iou: float | None = None
    position_switches: float | None = None
    size_counts: list[int] = []
    examples: dict[str, list[Example]] = {}
    """The boxes behind a figure: `adjacent_iou`, `position_switches`, `crowd`, `size` and `size <bin>`."""


def labelled_people(truth: Tracks) -> Tracks:
    return truth.people().where(~pl.col("ignore"), pl.col("left").is_not_null())


def statistics(truth: Tracks) -> Statistics:
    people = labelled_people(truth)
    if not len(people):
        return Statistics()
    boxes, frame, track = people.boxes(), people.table["frame"].to_numpy(), people.table["track"].to_numpy()
    previous = previous_of(track)
    later = np.flatnonzero((previous >= 0) & (frame[previous] == frame - 1))
    before, after = boxes[previous[later]], boxes[later]
    overlaps = iou(before, after)
    swaps, pairs = _position_swaps(frame[later], centres(before), centres(after))
    sizes = np.sqrt(boxes[:, 2] * boxes[:, 3])
    bins = np.digitize(sizes, SIZE_EDGES[1:-1])

    def examples(rows: np.ndarray, values: np.ndarray) -> list[Example]:
        found = zip(people.table[rows].select("frame", "track", *BOX).rows(), values.tolist(), strict=True)
        return [Example(frame=row[0], track=row[1], box=row[2:], value=value) for row, value in found]

    def extremes(rows: np.ndarray, values: np.ndarray, descending: bool = False) -> list[Example]:
        """Each from another track and stretch of the clip, so that one event does not fill the list."""
        ranked = pl.DataFrame({"row": rows, "value": values, "track": track[rows], "stretch": frame[rows] // 25})
        best = ranked.bottom_k(20_000, by="value", reverse=descending).sort(
            "value", "row", descending=[descending, False]
        )
        best = best.unique("stretch", keep="first", maintain_order=True).head(_EXAMPLES)
        return examples(best["row"].to_numpy(), best["value"].to_numpy())

    every = np.arange(len(people))
    found = {
        "adjacent_iou": extremes(later, overlaps),
        "position_switches": extremes(later[swaps > 0], swaps[swaps > 0], descending=True),
        "crowd": extremes(every, np.bincount(frame)[frame], descending=True),
        "size": extremes(every, sizes),
    }
    for size_bin in np.unique(bins):
        rows = np.flatnonzero(bins == size_bin)
        rows = rows[np.unique(np.linspace(0, len(rows) - 1, _EXAMPLES_PER_BIN).astype(int))]
        found[f"size {size_bin}"] = examples(rows, sizes[rows])
    return Statistics(
        frames=people.table["frame"].n_unique(),
        boxes=len(people),
        tracks=people.table["track"].n_unique(),
        mean_width=boxes[:, 2].mean(),
        mean_height=boxes[:, 3].mean(),
        adjacent_iou=overlaps.mean() if len(later) else None,
        position_switches=swaps.sum() / (2 * pairs) if pairs else None,
        size_counts=np.bincount(bins, minlength=len(SIZE_EDGES) - 1).tolist(),
        examples=found,
    )


def appearance_distance(frames: np.ndarray, features: np.ndarray) -> float:
    """The paper's V: the mean over frames of the summed cosine distances between N people, divided by N squared."""
    units = unit_vectors(features)
    return float(np.mean([1 - np.square(units[frames == frame].mean(axis=0)).sum() for frame in np.unique(frames)]))


def look_alikes(people: pl.DataFrame) -> list[Example]:
    """The people whose `features` are nearest to those of another in the same frame, each track once."""
    units, frames = unit_vectors(people["features"].to_numpy()), people["frame"].to_numpy()
    rivals = (frames[:, None] == frames) & ~np.eye(len(frames), dtype=bool)
    nearest = people.with_columns(value=np.where(rivals, 1 - units @ units.T, np.inf).min(axis=1))
    best = nearest.filter(pl.col("value").is_finite()).sort("value").unique("track", keep="first", maintain_order=True)
    return [Example(**row) for row in best.with_columns(box=pl.concat_list(BOX)).head(_EXAMPLES).rows(named=True)]


def unit_vectors(features: np.ndarray) -> np.ndarray:
    return features / np.linalg.norm(features, axis=1, keepdims=True).clip(1e-9)


def embed(features: np.ndarray) -> np.ndarray:
    """A t-SNE of appearance features: two coordinates for each row."""
    from sklearn.manifold import TSNE  # a second to import, which only the job that embeds should pay

    if len(np.unique(features, axis=0)) < 4:
        return np.zeros((len(features), 2))
    perplexity = min(30, (len(features) - 1) / 3)
    # Its threads spin while they wait for each other, which beside a tracking job is many times slower than one.
    with threadpool_limits(1):
        return TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(unit_vectors(features))


def combined(parts: Sequence[Statistics]) -> Statistics:
    """Counts add up and sizes are means over boxes. The motion statistics are means over clips, as in the paper."""

    def mean(name: str, by_boxes: bool = False) -> float | None:
        known = [part for part in parts if getattr(part, name) is not None]
        weights = [part.boxes if by_boxes else 1 for part in known]
        return float(np.average([getattr(part, name) for part in known], weights=weights)) if known else None

    return Statistics(
        frames=sum(part.frames for part in parts),
        boxes=sum(part.boxes for part in parts),
        tracks=sum(part.tracks for part in parts),
        mean_width=mean("mean_width", by_boxes=True),
        mean_height=mean("mean_height", by_boxes=True),
        adjacent_iou=mean("adjacent_iou"),
        position_switches=mean("position_switches"),
        size_counts=[sum(counts) for counts in zip(*(part.size_counts for part in parts if part.boxes), strict=True)],
    )


def _position_swaps(frame: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, int]:
    """With how many others each box changes its left-right or top-down order, and how many ordered pairs there are."""
    _, first, step, counts = np.unique(frame, return_index=True, return_inverse=True, return_counts=True)
    slot, swaps = np.arange(len(frame)) - first[step], np.zeros(len(frame), int)
    width = counts.max(initial=1)
    steps_at_once = max(1, _CELLS_AT_ONCE // width**2)
    for start in range(0, len(first), steps_at_once):
        rows = slice(*np.searchsorted(step, [start, start + steps_at_once]))
        place = step[rows] - start, slot[rows]
        grid = np.full((2, 2, place[0][-1] + 1, width), np.nan)  # empty slots are neither left nor right of anything
        grid[:, :, *place] = np.stack([before[rows].T, after[rows].T])
        ahead = grid[..., :, None] < grid[..., None, :]
        swaps[rows] = (ahead[0] != ahead[1]).any(axis=0).sum(axis=-1)[place]
    return swaps, int((counts * (counts - 1)).sum())
