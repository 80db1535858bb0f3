"""Why a prediction may fit its labels badly for reasons other than its tracking. Advice never changes a score."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from touchline.core.domain.tracks import Tracks
from touchline.core.metrics.mot.assign import best_matches
from touchline.core.metrics.mot.pairs import THRESHOLD, Boxes, Matching, Pairs, shared_areas, similar_pairs

_SAMPLED_FRAMES = 40
_WELL_CENTRED = 0.75
_POOR_RECALL = 0.5
_CLEARLY_BETTER = 1.3
_OFFSETS = (-3, -2, -1, 1, 2, 3)
_RATES = (2, 1 / 2, 30 / 25, 25 / 30, 60 / 25, 25 / 60)


def centre_advice(truth: Tracks, prediction: Tracks) -> str | None:
    """A reason to use centre matching, where boxes sit on the labels but are of another size."""
    true = _sample(Boxes.of(truth))
    predicted = _in_frames(Boxes.of(prediction), true.frame)
    matches = _matches(true, predicted, Matching.CENTRE)
    centred = matches.take(matches.similarity >= _WELL_CENTRED)
    if len(centred) < max(10, len(true) / 10):
        return None
    areas = true.areas[centred.truth], predicted.areas[centred.prediction]
    shared = shared_areas(true, centred.truth, predicted, centred.prediction)
    failing = np.mean(shared < THRESHOLD * (areas[0] + areas[1] - shared))
    ratio = np.median(areas[1] / areas[0])
    if failing < 0.1 or 0.8 < ratio < 1.25:
        return None
    return (
        f"Predicted boxes have {ratio:.0%} of the labels' area, so IoU rejects {failing:.0%} of those that are "
        "well centred on a person. Centre matching suits these labels."
    )


def overlap(truth: Tracks, prediction: Tracks) -> float:
    """How well the boxes coincide, in a sample of frames: for choosing between two alignments."""
    true = _sample(Boxes.of(truth))
    return _matches(true, _in_frames(Boxes.of(prediction), true.frame), Matching.CENTRE).similarity.sum()


def misfit(truth: Tracks, prediction: Tracks, found: float, offset: int = 0) -> str | None:
    """What suggests that the two are not of the same footage or clock.

    `found` counts the matched boxes, and `offset` has already been applied.
    """
    if not len(truth) or not len(prediction):
        return None if len(prediction) else "The prediction has no boxes, so it scores zero."
    true, predicted = Boxes.of(truth), Boxes.of(prediction)
    spans = (
        f"The labels cover frames {true.frame[0] + 1:,} to {true.frame[-1] + 1:,} "
        f"and the prediction {predicted.frame[0] + 1:,} to {predicted.frame[-1] + 1:,}."
    )
    if found < _POOR_RECALL * min(len(true), len(predicted)):
        return _explanation(true, predicted, spans, offset)
    lengths = [boxes.frame[-1] - boxes.frame[0] + 1 for boxes in (true, predicted)]
    if predicted.frame[-1] > true.frame[-1] or lengths[0] < 0.8 * lengths[1]:
        return f"{spans} Predicted boxes outside the labelled frames count as false."
    return (
        f"{spans} True boxes outside the predicted frames count as missed." if lengths[1] < 0.8 * lengths[0] else None
    )


def _explanation(whole: Boxes, predicted: Boxes, spans: str, offset: int) -> str | None:
    true = _sample(whole)
    wanted = min(len(true), len(true) * len(predicted) / len(whole))

    def fit(frames: np.ndarray = true.frame, scale: np.ndarray | float = 1) -> float:
        moved = Boxes(frames.round().clip(0).astype(np.intp), true.track, true.corners * scale)
        return _matches(moved, _in_frames(predicted, moved.frame), Matching.CENTRE).similarity.sum() / wanted

    if (as_given := fit()) * _CLEARLY_BETTER > 1:
        return None
    stretch = np.tile(np.quantile(predicted.centres, 0.9, axis=1) / np.quantile(whole.centres, 0.9, axis=1).clip(1), 2)
    trials = {
        f"It fits with an offset of {offset + shift} frames.": fit(true.frame - shift)
        for shift in {*_OFFSETS, *_likely_shifts(whole, predicted)}
    }
    trials |= {f"It fits at {rate:.2g} times the labels' frame rate.": fit(true.frame * rate) for rate in _RATES}
    trials[f"It fits an image {stretch[0]:.2g} times the size of the labels'."] = fit(scale=stretch[:, None])
    best = max(trials, key=trials.__getitem__)
    if trials[best] > max(0.4, _CLEARLY_BETTER * as_given):
        return f"Few predicted boxes lie on a true one. {best} {spans}"
    if as_given < 0.25:
        return f"Few predicted boxes lie on a true one: the labels may be of another clip or camera. {spans}"
    return None


def _likely_shifts(true: Boxes, predicted: Boxes) -> Iterator[int]:
    """For a few predicted frames, how far away the labelled frame is in which people stand most alike."""
    reach = np.hypot(*true.sizes).clip(1)
    for frame in np.quantile(predicted.frame, [0.1, 0.3, 0.5, 0.7, 0.9], method="nearest"):
        away, _ = KDTree(predicted.centres[:, predicted.frame == frame].T).query(true.centres.T)
        yield int(np.bincount(true.frame, (1 - away / reach).clip(0)).argmax() - frame)


def _sample(boxes: Boxes) -> Boxes:
    frames = np.unique(boxes.frame)
    return _in_frames(boxes, frames[:: max(1, len(frames) // _SAMPLED_FRAMES)])


def _in_frames(boxes: Boxes, frames: np.ndarray) -> Boxes:
    return boxes.take(np.isin(boxes.frame, frames))


def _matches(true: Boxes, predicted: Boxes, matching: Matching) -> Pairs:
    pairs = similar_pairs(true, predicted, matching).close()
    return best_matches(true, predicted, pairs, pairs.similarity)
