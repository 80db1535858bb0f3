"""The boxes behind whatever was clicked on the Datasets page. The address names the list, and the box that plays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Moment, clock
from touchline.core.domain.tracks import BOX
from touchline.core.metrics.dataset import Example
from touchline.core.workspace.datasets import Labelled, embedding
from touchline.dashboard.context import workspace
from touchline.dashboard.player import STEPS, Cue, Layer, crop_url, player_state, show_player
from touchline.dashboard.widgets.address import address_is_shown, asked_choice, drop_choice, set_address
from touchline.dashboard.widgets.clickable import Card, card_list
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.widgets.workbench import LIST_HEIGHT

LISTED = ("group", "list", "point", "box")
"""The parameters of the address."""
_BEHIND = {"frames": "crowd", "boxes": "crowd", "tracks": "crowd"}
_BEHIND |= {"mean_width": "size", "mean_height": "size", "distance": "alike"}
_LISTS = {
    "crowd": ("The fullest frames", "{:.0f} people in the frame", True),
    "size": ("The smallest boxes", "Size {:.0f} px", False),
    "adjacent_iou": ("The fastest boxes", "IoU {:.2f} with the frame before", False),
    "position_switches": ("The busiest crossings", "Changes order with {:.0f}", True),
    "alike": ("The closest look-alikes", "Distance {:.3f} to another person", False),
}
_MOST_EXAMPLES = 24
_PLAYER = "datasets-player"

Listing = tuple[str, list[tuple[str, Example, str]]]
"""A title, and boxes that each have their clip's ID and a caption."""


@dataclass(frozen=True)
class Group:
    key: str
    """Empty for all the clips together."""
    name: str
    clips: list[Labelled]


def filmed_clips(clips: Sequence[Labelled]) -> list[Labelled]:
    return [each for each in clips if each.clip.source and each.clip.source.exists()]


def list_boxes(group: str, figure: str) -> None:
    """`figure` is a column of the table, or "size" and a bin of the histogram."""
    set_address(group=group, list=figure or "boxes", point="", box="")


def list_neighbours(point: Mapping[str, Any]) -> None:
    set_address(group="", list="", point=_key(point["clip"], point["frame"], point["track"]), box="")


@st.fragment
def show_examples(clips: Sequence[Labelled], groups: Sequence[Group]) -> None:
    with contained():
        _play(clips, _neighbours(clips) if "point" in st.query_params else _behind_figure(clips, groups))
    address_is_shown()


def _play(clips: Sequence[Labelled], listing: Listing) -> None:
    by_id, (title, examples) = {each.clip.id: each for each in clips}, listing
    keys = [_key(clip, example.frame, example.track) for clip, example, _ in examples]
    asked = asked_choice("box", keys)
    st.markdown(f"**{plain(title)}**")
    if not examples:
        st.caption("There is nothing to show for this figure yet.")
        return
    place = keys.index(asked) if asked else 0
    if step := player_state(_PLAYER).step:
        place = (place + step) % len(keys)
        set_address(box=keys[place])
    clip_id, example, _ = examples[place]
    clip, playing = by_id[clip_id].clip, any(name in st.query_params for name in LISTED)
    moment = Moment(clip=clip_id, frame=example.frame, track=example.track)
    cue = Cue.replay(moment, clip.fps) if playing else Cue(example.frame)
    layers = [Layer(by_id[clip_id].truth, dashed=False)]
    show_player(workspace(), clip, layers, key=_PLAYER, cue=cue, actions=STEPS, listen=False, height=340)
    cards = [_card(key, by_id[each[0]].clip, *each[1:]) for key, each in zip(keys, examples, strict=True)]
    card_list(cards, "examples", lambda key: set_address(box=key), keys[place], LIST_HEIGHT)


def _behind_figure(clips: Sequence[Labelled], groups: Sequence[Group]) -> Listing:
    by_key = {group.key: group for group in groups}
    group = by_key.get(asked_choice("group", by_key, LISTED), Group("", "", list(clips)))
    figure = st.query_params.get("list", "adjacent_iou")
    name = _BEHIND.get(figure, figure)
    title, caption, descending = _LISTS.get(name) or ("Boxes of this size", _LISTS["size"][1], False)
    found = [
        (each.clip.id, example, caption.format(example.value))
        for each in group.clips
        for example in (each.look_alikes() if name == "alike" else each.statistics().examples.get(name, []))
    ]
    found.sort(key=lambda item: item[1].value, reverse=descending)
    return " · ".join(filter(None, [title, group.name])), found[:_MOST_EXAMPLES]


def _neighbours(clips: Sequence[Labelled]) -> Listing:
    filmed = filmed_clips(clips)
    points = embedding(filmed) if filmed else None
    is_asked = pl.format("{}:{}:{}", "clip", "frame", "track") == st.query_params["point"]
    if points is None or (at := points.filter(is_asked)).is_empty():
        drop_choice("point", LISTED)
    nearest = points.sort((pl.col("x") - at["x"][0]) ** 2 + (pl.col("y") - at["y"][0]) ** 2).head(_MOST_EXAMPLES)
    return "A point and its neighbours", [
        (
            row["clip"],
            Example.model_validate(row | {"box": [row[side] for side in BOX], "value": 0}),
            "Nearby on the map" if place else "This point",
        )
        for place, row in enumerate(nearest.rows(named=True))
    ]


def _key(clip: str, frame: int, track: int) -> str:
    return f"{clip}:{frame}:{track}"


def _card(key: str, clip: Clip, example: Example, caption: str) -> Card:
    crop = crop_url(clip, example.frame, example.box, size=120, margin=0.15)
    details = [f"Track {example.track} at {clock(example.frame / clip.fps)}", clip.title]
    return Card(key, caption, details, palette.ACCENT, [(crop, "")] if clip.source else [])
