"""The browser player. The browser owns playback; Python runs only when the viewer pauses, selects or acts.

    state = show_player(workspace, clip, [Layer(run), Layer(truth)], key="watch", url=True)

Play an error, and step through a list with P and N:

    step = player_state("errors").step
    layers = [Layer(run, colour="outcome", outcomes=table, key=f"{revision}-{matching}"), ...]
    show_player(workspace, clip, layers, key="errors", cue=Cue.replay(moment, clip.fps), actions=STEPS)

Seek from a chart's callback, or anywhere above the player:

    cue_player("match", Cue(frame=1200, track=7))

Play a window that is in no library, beside its small video:

    clip = Clip(id=window_id, name="Window 12", fps=30 / 9, frame_count=16)
    show_player(workspace, clip, [Layer(tracks, key=window_id)], key="window", footage=film, graph="roles",
                cue=Cue(play=True, loop=(0, 16)), curves=[Curve("Ball height", {"Ball": heights}, unit="m")])

`spec` describes each argument's type; `show_player` and `pick_on_frame` describe the rest.
"""

from touchline.dashboard.player.component import cue_player, player_state, show_player
from touchline.dashboard.player.late import late_picture
from touchline.dashboard.player.spec import STEPS, Action, Cue, Curve, Layer, Marker, Pick, Pin, PlayerState, Shape
from touchline.dashboard.player.still import last_pick, pick_on_frame
from touchline.dashboard.player.urls import crop_url, thumbnail_url

__all__ = [
    "STEPS",
    "Action",
    "Cue",
    "Curve",
    "Layer",
    "Marker",
    "Pick",
    "Pin",
    "PlayerState",
    "Shape",
    "crop_url",
    "cue_player",
    "last_pick",
    "late_picture",
    "pick_on_frame",
    "player_state",
    "show_player",
    "thumbnail_url",
]
