"""The parts of the Datasets page: a table, two charts, and the boxes behind whatever was clicked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Moment, clock
from touchline.core.domain.tracks import BOX
from touchline.core.metrics.dataset import SIZE_EDGES, Example, combined
from touchline.core.workspace.datasets import APPEARANCE_FRAMES, APPEARANCE_STEP, Labelled, embedding
from touchline.dashboard.charts.datasets import appearance_map, size_histogram
from touchline.dashboard.context import workspace
from touchline.dashboard.player import STEPS, Cue, Layer, crop_url, player_state, show_player
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.clickable import Card, Column, Row, card_list, click_table
from touchline.dashboard.widgets.files import csv_download
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.widgets.workbench import LIST_HEIGHT, wait_for
from touchline.dashboard.wording import counted

GROUPINGS = {
    "Clip": lambda clip: clip.title,
    "Sport and view": lambda clip: f"{clip.sport.capitalize()}, {clip.view} view",
    "Dataset": lambda clip: clip.dataset or "No dataset",
    "Split": lambda clip: clip.split.capitalize() or "No split",
}
_ALL = "All together"
_COLUMNS = (
    Column("frames", "Frames", "Frames in which somebody is labelled."),
    Column("boxes", "Boxes", "Labelled people, without the ball and ignored labels."),
    Column("tracks", "Tracks", "Identities, counted in each clip."),
    Column("mean_width", "Width", "The mean width of a box, in pixels."),
    Column("mean_height", "Height", "The mean height of a box, in pixels."),
    Column("adjacent_iou", "Adj. IoU", "A box's mean IoU with itself one frame later. Low means fast motion.", 3),
    Column(
        "position_switches",
        "Pos. switches",
        "Relative position switches: how often two people change left-right or top-down order.",
        4,
    ),
    Column("distance", "Appearance", "The mean cosine distance between people in a frame. Low means look-alikes.", 3),
)
_BEHIND = {"mean_width": "size", "mean_height": "size", "adjacent_iou": "adjacent_iou"}
_BEHIND |= {"position_switches": "position_switches", "distance": "alike"}
_LISTS = {
    "crowd": ("The fullest frames", "{:.0f} people in the frame", True),
    "size": ("The smallest boxes", "Size {:.0f} px", False),
    "adjacent_iou": ("The fastest boxes", "IoU {:.2f} with the frame before", False),
    "position_switches": ("The busiest crossings", "Changes order with {:.0f}", True),
    "alike": ("The closest look-alikes", "Distance {:.3f} to another person", False),
}
_MOST_EXAMPLES = 24
_MOST_SERIES = 7
_CLIPS_UNASKED = 6
_PLAYER = "datasets-player"

Groups = dict[str, list[Labelled]]


@dataclass(frozen=True)
class Listing:
    title: str
    examples: list[tuple[str, Example, str]]
    """Each with its clip's ID and a caption."""
    cell: tuple[str, str] | None = None


def grouped(clips: Sequence[Labelled], grouping: str) -> Groups:
    groups = defaultdict(list)
    for each in clips:
        groups[GROUPINGS[grouping](each.clip)].append(each)
    return dict(sorted(groups.items()))


def show_table(groups: Groups, grouping: str) -> None:
    if len(groups) > 1:
        groups = {_ALL: [each for clips in groups.values() for each in clips]} | groups
    rows: list[Row] = []
    for name, clips in groups.items():
        distances = [distance for each in clips if (distance := each.appearance_distance()) is not None]
        values = dict(combined([each.statistics() for each in clips]))
        values["distance"] = float(np.mean(distances)) if distances else None
        rows.append(
            Row(name, name, values, counted(len(clips), "clip") * (len(clips) > 1), starts_group=len(rows) == 1)
        )
    click_table(
        grouping,
        _COLUMNS,
        rows,
        "dataset-statistics",
        lambda name, column: _list(_listing(groups[name], _BEHIND.get(column, "crowd"), name, (name, column))),
        listing.cell if (listing := st.session_state.get("datasets-listing")) else None,
        height=300,
        caption="TeamTrack's statistics, of labelled people. Click a number for the boxes behind it.",
    )


def show_sizes(groups: Groups) -> None:
    if len(groups) > _MOST_SERIES:
        groups = {_ALL: [each for clips in groups.values() for each in clips]}
    counts = {name: combined([each.statistics() for each in clips]).size_counts for name, clips in groups.items()}

    def clicked(point: list[int]) -> None:
        name = list(groups)[point[0]]
        _list(_listing(groups[name], f"size {point[1]}", name))

    show_chart(size_histogram(counts), "sizes", clicked)
    csv_download(lambda: pl.DataFrame({"from_px": SIZE_EDGES[:-1], "to_px": SIZE_EDGES[1:], **counts}), "box-sizes")


def show_appearance(clips: Sequence[Labelled]) -> None:
    if not (filmed := [each for each in clips if each.clip.source and each.clip.source.exists()]):
        st.caption("Appearance is measured on video, and these clips have none.")
        return
    if (points := embedding(filmed)) is None:
        params = {"clips": [each.clip.id for each in filmed], "appearance": True, "keys": [each.key for each in filmed]}
        unread = sum(not each.has_appearance for each in filmed)
        wait_for("describe_clips", "Measure appearance", params, start=unread <= _CLIPS_UNASKED)
        st.caption(f"This reads the first {APPEARANCE_FRAMES} labelled frames of {counted(unread, 'clip')}.")
        return
    by_id = {each.clip.id: each.clip for each in filmed}
    choice = st.pills(
        "Colour by", ["Team", "Person", "Clip"], default="Team", required=True, label_visibility="collapsed"
    )
    rows = points.rows(named=True)
    about = [f"{by_id[row['clip']].title}, track {row['track']}" for row in rows]
    names = {"Person": about, "Clip": [by_id[row["clip"]].title for row in rows]}
    groups = names.get(choice or "") or [_team(by_id[row["clip"]], row["kind"], row["team"]) for row in rows]
    colours = {team.name: team.colour for clip in by_id.values() for team in clip.teams} | {"No team": palette.REFEREE}
    shown = points.with_row_index("row").with_columns(group=pl.Series(groups), about=pl.Series(about))

    def clicked(point: list[int]) -> None:
        at = rows[int(point[0])]
        nearest = points.sort((pl.col("x") - at["x"]) ** 2 + (pl.col("y") - at["y"]) ** 2).head(_MOST_EXAMPLES)
        examples = [
            (
                row["clip"],
                Example.model_validate(row | {"box": [row[side] for side in BOX], "value": 0}),
                "Nearby on the map" if n else "This point",
            )
            for n, row in enumerate(nearest.rows(named=True))
        ]
        _list(Listing("A point and its neighbours", examples))

    show_chart(appearance_map(shown, colours), "appearance", clicked)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"A t-SNE of people in every {APPEARANCE_STEP}th of the first {APPEARANCE_FRAMES} frames. A point opens "
            "its crop. The features are colours, not the paper's re-identification network, so the distances differ."
        )
        csv_download(lambda: shown.select("about", "frame", "track", "team", "x", "y"), "appearance")


@st.fragment
def show_examples(clips: Sequence[Labelled]) -> None:
    by_id = {each.clip.id: each for each in clips}
    listing = st.session_state.get("datasets-listing")
    if listing is None or any(clip not in by_id for clip, _, _ in listing.examples):
        listing = _listing(clips, "adjacent_iou", "")
    st.markdown(f"**{plain(listing.title)}**")
    if not listing.examples:
        st.caption("There is nothing to show for this figure yet.")
        return
    step = player_state(_PLAYER).step
    asked = st.session_state.get("datasets-example")
    place = ((asked or 0) + step) % len(listing.examples)
    if step:
        _choose(place)
    clip_id, example, _ = listing.examples[place]
    clip, playing = by_id[clip_id].clip, asked is not None or bool(step)
    moment = Moment(clip=clip_id, frame=example.frame, track=example.track)
    cue = Cue.replay(moment, clip.fps) if playing else Cue(example.frame)
    layers = [Layer(by_id[clip_id].truth, dashed=False)]
    show_player(workspace(), clip, layers, key=_PLAYER, cue=cue, actions=STEPS, listen=False, height=340)
    cards = [_card(str(n), by_id[clip].clip, *rest) for n, (clip, *rest) in enumerate(listing.examples)]
    card_list(cards, "examples", _choose, str(place), LIST_HEIGHT)


def _listing(clips: Sequence[Labelled], name: str, group: str, cell: tuple[str, str] | None = None) -> Listing:
    title, caption, descending = _LISTS.get(name) or ("Boxes of this size", _LISTS["size"][1], False)
    found = [
        (each.clip.id, example, caption.format(example.value))
        for each in clips
        for example in (each.look_alikes() if name == "alike" else each.statistics().examples.get(name, []))
    ]
    found.sort(key=lambda item: item[1].value, reverse=descending)
    return Listing(" · ".join(filter(None, [title, group])), found[:_MOST_EXAMPLES], cell)


def _list(listing: Listing) -> None:
    st.session_state["datasets-listing"] = listing
    _choose(0)


def _choose(place: int | str) -> None:
    st.session_state["datasets-example"] = int(place)


def _team(clip: Clip, kind: str, team: int | None) -> str:
    return clip.teams[team].name if team is not None else "Referee" if kind == "referee" else "No team"


def _card(key: str, clip: Clip, example: Example, caption: str) -> Card:
    crop = crop_url(clip, example.frame, example.box, size=120, margin=0.15)
    details = [f"Track {example.track} at {clock(example.frame / clip.fps)}", clip.title]
    return Card(key, caption, details, palette.ACCENT, [(crop, "")] if clip.source else [])
