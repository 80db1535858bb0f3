"""Mounts the player in a page."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from touchline.core.domain.clip import Clip
from touchline.core.workspace.store import Workspace
from touchline.dashboard.player.spec import Action, Cue, Curve, Edges, Layer, Marker, PlayerState, Shape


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
    footage: Path | np.ndarray | None = None,
    shapes: Sequence[Shape] = (),
    markers: Sequence[Marker] = (),
    curves: Sequence[Curve] = (),
    actions: Sequence[Action] = (),
    listen: bool = True,
    height: int = 560,
) -> PlayerState:
    """Play a clip with its layers. Put the layer that the page is about first: clicks and the graph prefer it.

    Args:
        key: One player lives on under a key while its arguments change, so a rerun never interrupts playback.
        cue: Followed when it differs from the last one given. `cue_player` follows one in any case.
        url: Keep clip, run, frame and track in the address, and open at the address's frame and track. Do not make a
            `cue` from those two yourself.
        pitch: Show the live top view, where a layer has positions. A clip with no video always shows it.
        graph: Start with these formation edges on the pitch. The viewer can change them.
        linked: Also play `clip.linked`, where there is one.
        footage: Played in place of the clip's video: a video file in the workspace with the clip's frames, or RGB
            frames as an array of (frame, y, x, 3). With an array, the clip's `id` must name its content.
        markers: The clip's periods are added to them.
        listen: Rerun the page when the viewer pauses, seeks or selects. Actions always rerun it.
        height: The most that the picture may take, in pixels.
    """
    return PlayerState()


def player_state(key: str) -> PlayerState:
    """What `show_player` is about to return, for code that runs above it."""
    return PlayerState()


def cue_player(key: str, cue: Cue) -> None:
    """Send the player there the next time it is shown, even if it was sent there before."""
