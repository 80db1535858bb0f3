"""The frames that scores were measured on. Two scores can be ranked or subtracted only where those are the same."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from touchline.core.domain.clip import Clip
from touchline.core.workspace.scores import RunScore

Scored = TypeVar("Scored")


def frames_in(scores: Iterable[RunScore]) -> int:
    return sum(stop - start for start, stop in (score.frames for score in scores))


def on_same_frames(items: Iterable[Scored], scores_of: Callable[[Scored], Sequence[RunScore]]) -> list[list[Scored]]:
    """Groups whose members cover exactly the same frames, the one with the most first. Each keeps the given order."""
    groups = defaultdict(list)
    for item in items:
        groups[frozenset((score.clip.id, score.frames) for score in scores_of(item))].append(item)
    return sorted(groups.values(), key=lambda group: -frames_in(scores_of(group[0])))


def shortfall(scores: Sequence[RunScore], clips: Sequence[Clip]) -> str:
    """In words, how little of the clips the scores cover. Empty where they cover all."""
    parts = []
    if len(scores) < len(clips):
        parts.append(f"{len(scores):,} of {len(clips):,} clips")
    if any(score.is_partial for score in scores):
        parts.append(f"{frames_in(scores):,} of {sum(clip.frame_count for clip in clips):,} frames")
    return f"only {', '.join(parts)}" if parts else ""


def paired(first: Iterable[RunScore], second: Iterable[RunScore]) -> tuple[list[RunScore], list[RunScore]]:
    """Two trackers' scores, clip by clip, both narrowed to the frames that they have in common."""
    by_clip = {score.clip.id: score for score in second}
    own, others = [], []
    for score in first:
        if other := by_clip.get(score.clip.id):
            start, stop = max(score.frames[0], other.frames[0]), min(score.frames[1], other.frames[1])
            if start < stop:
                own.append(replace(score, frames=(start, stop)))
                others.append(replace(other, frames=(start, stop)))
    return own, others
