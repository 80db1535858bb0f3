"""The figures of the Datasets page: a table and two charts, each of which lists the boxes behind a click."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl
import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip
from touchline.core.metrics.dataset import SIZE_EDGES, combined
from touchline.core.workspace.datasets import APPEARANCE_FRAMES, APPEARANCE_STEP, Labelled, embedding
from touchline.dashboard.charts.datasets import appearance_map, size_histogram
from touchline.dashboard.widgets.address import distinct, url_value
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.clickable import Column, Row, click_table
from touchline.dashboard.widgets.dataset_examples import Group, filmed_clips, list_boxes, list_neighbours
from touchline.dashboard.widgets.files import csv_download
from touchline.dashboard.widgets.workbench import wait_for
from touchline.dashboard.wording import counted

GROUPINGS = {
    "Clip": lambda clip: clip.title,
    "Sport and view": lambda clip: f"{clip.sport.capitalize()}, {clip.view} view",
    "Dataset": lambda clip: clip.dataset or "No dataset",
    "Split": lambda clip: clip.split.capitalize() or "No split",
}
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
_COLOURINGS = ("Team", "Person", "Clip")
_MOST_SERIES = 7
_CLIPS_UNASKED = 6


def grouped(clips: Sequence[Labelled], grouping: str) -> list[Group]:
    """In name order. Clips go by their IDs, since two may share a name."""
    names, members = {}, defaultdict(list)
    for each in clips:
        name = GROUPINGS[grouping](each.clip)
        key = each.clip.id if grouping == "Clip" else name
        names[key] = name
        members[key].append(each)
    groups = [Group(key, name, members[key]) for key, name in distinct(names).items()]
    return sorted(groups, key=lambda group: group.name)


def show_table(groups: list[Group], grouping: str) -> None:
    rows: list[Row] = []
    for group in [_together(groups), *groups] if len(groups) > 1 else groups:
        clips = group.clips
        distances = [distance for each in clips if (distance := each.appearance_distance()) is not None]
        values = dict(combined([each.statistics() for each in clips]))
        values["distance"] = float(np.mean(distances)) if distances else None
        rows.append(
            Row(
                group.key,
                group.name,
                values,
                counted(len(clips), "clip") * (len(clips) > 1),
                starts_group=len(rows) == 1,
            )
        )
    click_table(
        grouping,
        _COLUMNS,
        rows,
        "dataset-statistics",
        list_boxes,
        (st.query_params.get("group", ""), st.query_params["list"]) if "list" in st.query_params else None,
        height=300,
        caption="TeamTrack's statistics, of labelled people. Click a number for the boxes behind it.",
    )


def show_sizes(groups: list[Group]) -> None:
    if len(groups) > _MOST_SERIES:
        groups = [_together(groups)]
    counts = {group.name: combined([each.statistics() for each in group.clips]).size_counts for group in groups}

    def clicked(point: list[int]) -> None:
        list_boxes(groups[point[0]].key, f"size {point[1]}")

    show_chart(size_histogram(counts), "sizes", clicked)
    csv_download(lambda: pl.DataFrame({"from_px": SIZE_EDGES[:-1], "to_px": SIZE_EDGES[1:], **counts}), "box-sizes")


def show_appearance(clips: Sequence[Labelled]) -> None:
    if not (filmed := filmed_clips(clips)):
        st.caption("Appearance is measured on video, and these clips have none.")
        return
    if (points := embedding(filmed)) is None:
        params = {"clips": [each.clip.id for each in filmed], "appearance": True, "keys": [each.key for each in filmed]}
        unread = sum(not each.has_appearance for each in filmed)
        wait_for("describe_clips", "Measure appearance", params, start=unread <= _CLIPS_UNASKED)
        st.caption(f"This reads the first {APPEARANCE_FRAMES} labelled frames of {counted(unread, 'clip')}.")
        return
    by_id = {each.clip.id: each.clip for each in filmed}
    titles = distinct({clip.id: clip.title for clip in by_id.values()})
    choice = st.pills(
        "Colour by", _COLOURINGS, required=True, label_visibility="collapsed", **url_value("colour", _COLOURINGS)
    )
    rows = points.rows(named=True)
    about = [f"{titles[row['clip']]}, track {row['track']}" for row in rows]
    names = {"Person": about, "Clip": [titles[row["clip"]] for row in rows]}
    groups = names.get(choice) or [_team(by_id[row["clip"]], row["kind"], row["team"]) for row in rows]
    colours = {team.name: team.colour for clip in by_id.values() for team in clip.teams} | {"No team": palette.REFEREE}
    shown = points.with_row_index("row").with_columns(group=pl.Series(groups), about=pl.Series(about))
    show_chart(appearance_map(shown, colours), "appearance", lambda point: list_neighbours(rows[int(point[0])]))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"A t-SNE of people in every {APPEARANCE_STEP}th of the first {APPEARANCE_FRAMES} frames. A point opens "
            "its crop. The features are colours, not the paper's re-identification network, so the distances differ."
        )
        csv_download(lambda: shown.select("about", "frame", "track", "team", "x", "y"), "appearance")


def _together(groups: list[Group]) -> Group:
    return Group("", "All together", [each for group in groups for each in group.clips])


def _team(clip: Clip, kind: str, team: int | None) -> str:
    return clip.teams[team].name if team is not None else "Referee" if kind == "referee" else "No team"
