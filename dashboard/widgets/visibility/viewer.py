"""Followed runs on one target: their boxes with the truth, above each one's overlap through time."""

from collections.abc import Mapping, Sequence

import numpy as np
import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Run
from touchline.core.domain.target import TARGET_TRACK, Target, box_rows, followed_tracks, spans
from touchline.core.metrics.sot import METRICS, first_loss
from touchline.core.video.treatment import Treatment
from touchline.core.workspace.sot_scores import labels_run, run_overlaps
from touchline.core.workspace.views import revision
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Action, Cue, Curve, Layer, Marker, cue_player, show_player
from touchline.dashboard.widgets.clickable import Column

METRIC_TITLES = dict(zip(METRICS, ("AUC", "OP50", "OP75", "Precision", "Norm. precision"), strict=True))
METRIC_COLUMNS = [Column(name, METRIC_TITLES[name], METRICS[name], 1, bar=name == "AUC") for name in METRICS]
_SMALL_SHARE = 0.12


def play_followed(
    clip: Clip,
    runs: Mapping[str, Run],
    colours: Mapping[str, str],
    key: str,
    *,
    frame: int | None = None,
    play: bool = False,
    actions: Sequence[Action] = (),
    height: int = 440,
) -> None:
    """The runs, by the names to show, share a target and a range.

    It opens at `frame`, or else shortly before the first run's first loss.
    """
    (lead_name, lead), truth = next(iter(runs.items())), labels_run(workspace(), clip)
    layers = [Layer(run, name, colours[name]) for name, run in runs.items()]
    lines, loss = {}, None
    own = workspace().stored_tracks(lead.id)
    stop = lead.stop or clip.frame_count
    reported = box_rows(own, lead.start, stop)[:, 2] == 0
    markers = _shaded(reported, lead.start, f"{lead_name} says it is lost", palette.OUTCOMES["miss"])
    if truth and lead.settings.get("track") is not None:
        for name, run in runs.items():
            overlap, target = run_overlaps(workspace(), run, truth)
            lines[name] = np.where(overlap < 0, np.nan, overlap)
            if (lost := first_loss(overlap)) is not None:
                markers.append(Marker(run.start + lost, f"{name} first loses the target", colours[name]))
                loss = run.start + lost if run is lead else loss
        markers += _shaded(target.occluded, lead.start, "Fully occluded", palette.OUTCOMES["switch"])
        markers += _shaded(target.out_of_view, lead.start, "Out of view", palette.OUTCOMES["ignored"])
        layers.append(_truth_layer(target, lead, truth))
        title, followed_layer = "Overlap with the true box", len(runs)
    else:
        lines[lead_name] = np.full(stop - lead.start, np.nan)
        lines[lead_name][own.table["frame"].to_numpy() - lead.start] = own.table["score"].to_numpy()
        title, followed_layer = "The tracker's confidence", 0
    curve = Curve(title, lines, [colours[name] for name in lines], limits=(0, 1), start=lead.start, markers=markers)
    if frame is None:
        frame = lead.start if loss is None else max(lead.start, loss - round(clip.fps / 2))
    small = bool(len(own)) and own.table["height"][0] < _SMALL_SHARE * clip.height and clip.width > 1000
    loop = (lead.start, stop) if stop - lead.start < clip.frame_count else None
    cue = Cue(frame, TARGET_TRACK if small else None, followed_layer, play=play, loop=loop, zoom=small)
    show_player(
        workspace(),
        clip,
        layers,
        key=key,
        cue=cued(key, cue),
        footage=shown_treatment(Treatment(**lead.settings.get("treatment") or {})),
        curves=[curve],
        actions=actions,
        listen=False,
        height=height,
    )


def replay(key: str) -> None:
    """For a click's callback: the player comes into view and follows its next cue, even if that is the same again."""
    st.session_state[f"{key}-replay"] = True


def cued(key: str, cue: Cue) -> Cue:
    if st.session_state.pop(f"{key}-replay", False):
        cue_player(key, cue)
    return cue


def shown_treatment(treatment: Treatment) -> Treatment | None:
    return treatment if treatment.changes_picture else None


def _truth_layer(target: Target, run: Run, truth: Run) -> Layer:
    seen = followed_tracks(np.where(target.visible[:, None], target.boxes, 0), run.start)
    return Layer(seen, "Ground truth", palette.TRUTH, dashed=True, key=f"{revision(workspace(), truth)}-{run.id}")


def _shaded(flags: np.ndarray, start: int, label: str, colour: str) -> list[Marker]:
    return [Marker(start + first, label, colour, start + stop) for first, stop in spans(flags)]
