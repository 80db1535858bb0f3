"""Mounts the player in a page, and keeps track of where Python last sent it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import streamlit as st

from touchline.core.domain.clip import Clip, new_id
from touchline.core.domain.errors import NotFoundError
from touchline.core.video.treatment import Treatment
from touchline.core.workspace.footage import source_problem
from touchline.core.workspace.playback import Substitute
from touchline.core.workspace.store import Workspace
from touchline.core.workspace.views import predictions
from touchline.dashboard.player import payload
from touchline.dashboard.player.mount import widget
from touchline.dashboard.player.spec import Action, Cue, Curve, Edges, Layer, Marker, PlayerState, Shape


@dataclass
class _Orders:
    """What one player has been told."""

    clip: str = ""
    given: Cue | None = None
    """The last `cue` argument."""
    sent: Cue | None = None
    serial: str = field(default_factory=new_id)
    """Names `sent`. The browser follows each serial once, and quotes it in its reports."""
    insistent: bool = False
    """`sent` came from `cue_player`, so the user asked for it and should see it."""
    waiting: bool = False

    def send(self, cue: Cue | None, insistent: bool = False) -> None:
        self.sent, self.serial, self.insistent, self.waiting = cue, new_id(), insistent, insistent


def show_player(
    workspace: Workspace,
    clip: Clip,
    layers: Sequence[Layer] = (),
    *,
    key: str,
    cue: Cue | None = None,
    url: bool = False,
    pitch: bool = False,
    graph: Edges | None = None,
    linked: bool = False,
    footage: Substitute | None = None,
    shapes: Sequence[Shape] = (),
    markers: Sequence[Marker] = (),
    curves: Sequence[Curve] = (),
    actions: Sequence[Action] = (),
    listen: bool = True,
    before_controls: bool = False,
    height: int = 560,
) -> PlayerState:
    """Play a clip with its layers. Put the layer that the page is about first: clicks and the graph prefer it.

    Args:
        key: One player lives on under a key while its arguments change, so a rerun never interrupts playback.
        cue: Followed when it differs from the last one given. `cue_player` follows one in any case.
        url: Keep frame and track in the address, beside the pickers' clip and run, and open there. Do not make a
            `cue` from those two yourself.
        pitch: Show the live top view, where a layer has positions. A clip with no video always shows it.
        graph: Start with these formation edges on the pitch. The viewer can change them.
        linked: Also play `clip.linked`, where there is one.
        footage: Played in place of the clip's video: a `Treatment` of it, a video file with the same frames, or a
            function that gives RGB frames of the clip's size. The clip's `id` must then name their content.
        markers: The clip's periods are added to them.
        listen: Rerun the page when the viewer pauses, seeks or selects. Actions always rerun it.
        before_controls: Also report just before a click on the page, for controls that act on a playing clip. Not
            inside a fragment: the click would rerun only that, and be lost.
        height: The most that the picture may take, in pixels.
    """
    orders = _orders(key)
    if orders.clip != clip.id or key not in st.session_state:
        orders.clip, orders.given = clip.id, None
        if not orders.waiting:
            orders.send(None)
    if cue is not None and cue != orders.given and not orders.waiting:
        orders.send(cue)
    orders.given, orders.waiting = cue, False

    problem = source_problem(workspace, clip) if isinstance(footage, Treatment | None) else None
    data = payload.shapes_json(workspace, clip, shapes) | {
        "key": key,
        "serial": orders.serial,
        "cue": payload.cue_json(orders.sent) if orders.sent else None,
        "reveal": orders.insistent,
        "clip": payload.clip_json(clip),
        "condition": _condition(footage),
        "footage": None if problem else payload.footage_json(workspace, clip, footage),
        "problem": problem,
        "linked": _linked_json(workspace, clip) if linked else None,
        "pitch": payload.pitch_json(clip.pitch),
        "palette": payload.PALETTE,
        "layers": [payload.layer_json(workspace, clip, layer, first=n == 0) for n, layer in enumerate(layers)],
        "markers": payload.markers_json(markers),
        "periods": payload.markers_json([Marker(part.start, part.name, stop=part.stop) for part in clip.periods]),
        "curves": [payload.curve_json(curve) for curve in curves],
        "actions": [asdict(action) for action in actions],
        "options": {"pitch": pitch, "graph": graph or ""},
        "url": url,
        "listen": listen,
        "beforeControls": before_controls,
        "height": height,
    }
    widget("player")(key=key, data=data, on_position_change=lambda: None, on_action_change=lambda: None)
    return player_state(key)


def player_state(key: str) -> PlayerState:
    """What `show_player` is about to return, for code that runs above it.

    A widget's callback must ask anew: a state from when the widget was drawn is out of date if the clip has played on.
    """
    orders, reported = _orders(key), st.session_state.get(key) or {}
    position = dict(reported.get("position") or {})
    if position.pop("serial", None) == orders.serial:
        state = PlayerState(**position)
    elif cue := orders.sent:
        state = PlayerState(cue.frame, cue.play, cue.track, cue.layer, cue.other)
    else:
        state = PlayerState()
    return replace(state, action=reported.get("action"))


def cue_player(key: str, cue: Cue) -> None:
    """Send the player there the next time it is shown, even if it was sent there before, and scroll to it."""
    _orders(key).send(cue, insistent=True)


def _orders(key: str) -> _Orders:
    return st.session_state.setdefault(f"{key}/orders", _Orders())


def _condition(footage: Substitute | None) -> str:
    if not isinstance(footage, Treatment):
        return ""
    return f"Simulated {footage.label}" if footage.degrades else f"With {footage.enhancement}"


def _linked_json(workspace: Workspace, clip: Clip) -> payload.Json | None:
    if clip.linked is None:
        return None
    try:
        other = workspace.clip(clip.linked.clip)
    except NotFoundError:
        return None
    if other.source is None:
        return None
    run = next(iter(predictions(workspace, other)), None) or workspace.truth(other.id)
    return {
        "clip": payload.clip_json(other),
        "footage": payload.footage_json(workspace, other),
        "layer": payload.layer_json(workspace, other, Layer(run), first=True) if run else None,
        "offset": clip.linked.offset,
    }
