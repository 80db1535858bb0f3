"""A list of windows, and the chosen one playing."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl
import streamlit as st

from touchline.core.activity.sets import WindowSet
from touchline.core.activity.traits import as_tracks, ball_heights, ball_speeds
from touchline.core.domain.actions import ACTIONS
from touchline.core.domain.clip import Clip, Moment, Run, clock
from touchline.core.domain.windows import EVENT_SAMPLE, OFFSETS, SAMPLE_SECONDS, SAMPLES, Windows
from touchline.core.workspace.activities import predictions, set_revision, set_windows
from touchline.core.workspace.activity_store import ActivitySet
from touchline.core.workspace.playback import Substitute
from touchline.dashboard.charts.activities import course_figure, probability_figure
from touchline.dashboard.context import workspace
from touchline.dashboard.player import STEPS, Cue, Curve, Layer, Marker, player_state, show_player
from touchline.dashboard.widgets.address import link_is_stale, set_address
from touchline.dashboard.widgets.chart import show_chart
from touchline.dashboard.widgets.files import csv_download
from touchline.dashboard.widgets.page import moment_link, plain
from touchline.dashboard.wording import counted

_PLAYER = "activity-window"
_LISTED = 500
_FRAMES_A_SAMPLE = 6
_FPS = _FRAMES_A_SAMPLE / SAMPLE_SECONDS
_SAMPLE_OF_FRAME = np.arange((SAMPLES - 1) * _FRAMES_A_SAMPLE + 1) / _FRAMES_A_SAMPLE
_Measures = dict[tuple[str, str], np.ndarray]
_SIZE = (398, 224)
_WIDE = np.linspace(0, _SIZE[1] - 1, _SIZE[0]).round().astype(int)
"""The benchmark squashes a 16:9 picture to a square; these columns stretch it back."""


def choose(**selection: str) -> None:
    """Keep what is selected in the address, so that it can be linked to. A new list starts at its first window."""
    cleared = ["window", "list", "measure"] if "predicted" in selection else ["window"]
    set_address(**dict.fromkeys(cleared, "") | selection)


def window_panel(stored: ActivitySet, title: str, rows: pl.DataFrame) -> None:
    """`rows` have the columns of a verdict's table. They are listed most confident first."""
    rows = rows.sort("confidence", descending=True, nulls_last=True, maintain_order=True)
    asked = st.query_params.get("window")
    if asked is not None and asked not in rows["id"]:
        link_is_stale("window")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{title}** &nbsp; :gray[{counted(len(rows), 'window')}]", width="stretch")
        csv_download(rows.select("id", "label", "predicted", "confidence"), f"{stored.title}-windows")
    if not len(rows):
        st.info("There are no such windows. Click another cell or bar.", icon=":material/touch_app:")
        return
    step = player_state(_PLAYER).step
    place = ((rows["id"].index_of(asked or "") or 0) + step) % len(rows)
    item = rows.row(place, named=True)
    if step:
        choose(window=item["id"])
    _list(stored, rows, place)
    if item["has_positions"] or item["has_frames"]:
        _play(stored, item)
    else:
        st.caption("These labels came without their clips, so there is nothing to play.")
    _probabilities(stored, item)


def _list(stored: ActivitySet, rows: pl.DataFrame, place: int) -> None:
    first = place // _LISTED * _LISTED
    page = rows.slice(first, _LISTED)
    key = f"windows-{stored.id}-{page['id'].hash().sum()}"

    def picked() -> None:
        # The browser may echo the selection that it was given, along with a click that has chosen another list.
        for row in set(st.session_state[key]["selection"]["rows"]) - {place - first}:
            choose(window=page["id"][row])

    st.session_state[key] = {"selection": {"rows": [place - first]}}
    times = pl.Series([None if seconds is None else clock(seconds) for seconds in page["seconds"]], dtype=pl.String)
    shown = page.select(
        Window="id",
        Match="match",
        Time=times,
        Label="label",
        Predicted="predicted",
        Confidence=100 * pl.col("confidence"),
    )
    st.dataframe(
        shown.select(column.name for column in shown if column.null_count() < len(shown)),
        key=key,
        on_select=picked,
        selection_mode="single-row-required",
        hide_index=True,
        height=min(len(page), 4) * 28 + 38,
        row_height=28,
        column_config={"Confidence": st.column_config.ProgressColumn(format="%.0f%%", min_value=0, max_value=100)},
    )
    if len(rows) > _LISTED:
        st.caption(f"Windows {first + 1:,} to {first + len(page):,}. The CSV has them all.")


def _play(stored: ActivitySet, item: dict) -> None:
    windows, only = set_windows(workspace(), stored).where(pl.col("id") == item["id"]), np.array([0])
    window = windows.positions(only) if item["has_positions"] else Windows.blank(1)
    measures = {("Ball height", "m"): ball_heights(window), ("Ball speed", "m/s"): ball_speeds(window)}
    measures = {name: values for name, values in measures.items() if np.isfinite(values).any()}
    if stored.run and item["has_frames"]:
        _play_footage(workspace().run(stored.run), item["frame"], measures)
    else:
        name = f"{stored.id}-{set_revision(workspace(), stored)}-{windows.items['id'].hash()[0]}"
        width, height = _SIZE if item["has_frames"] else (0, 0)
        details: dict[str, Any] = {"fps": _FPS, "frame_count": len(_SAMPLE_OF_FRAME), "width": width, "height": height}
        clip = Clip(id=name, name=item["id"], simulated=stored.simulated, **details)
        _play_samples(clip, window, partial(_widened, windows) if item["has_frames"] else None, measures)
    if stored.run:
        moment = Moment(clip=workspace().run(stored.run).clip, run=stored.run, frame=item["frame"])
        moment_link("Open this moment on the match page", moment, "match")


def _widened(window: WindowSet) -> np.ndarray:
    return window.frames(np.array([0]))[0][:, :, _WIDE][np.rint(_SAMPLE_OF_FRAME).astype(int)]


def _play_samples(clip: Clip, window: Windows, footage: Substitute | None, measures: _Measures) -> None:
    tracks, roster = as_tracks(window, _FRAMES_A_SAMPLE)
    touch = [Marker(EVENT_SAMPLE * _FRAMES_A_SAMPLE, "The event")]
    curves = [
        Curve(
            title,
            {title: np.interp(_SAMPLE_OF_FRAME, range(SAMPLES), values[0])},
            unit=unit,
            markers=touch,
            limits=(0, max(3, np.ceil(np.nanmax(values)))),
        )
        for (title, unit), values in measures.items()
    ]
    layers = [Layer(tracks, "Players", key=clip.id, roster=roster)] if len(tracks) else []
    _show(clip, layers, 0, clip.frame_count, footage=footage, markers=touch, curves=curves)


def _play_footage(run: Run, event: int, measures: _Measures) -> None:
    """A library clip plays in full quality. Its timeline is too long for the curves, which get their own charts."""
    clip = workspace().clip(run.clip)
    start, stop = (round(event + seconds * clip.fps) for seconds in OFFSETS[[0, -1]])
    _show(clip, [Layer(run)], max(0, start), min(stop + 1, clip.frame_count), markers=[Marker(event, "The event")])
    if courses := {f"{title} ({unit})": {title: values} for (title, unit), values in measures.items()}:
        show_chart(course_figure(courses), "window-course")


def _show(clip: Clip, layers: list[Layer], start: int, stop: int, **extras: Any) -> None:
    cue = Cue(start, play=True, loop=(start, stop))
    show_player(
        workspace(),
        clip,
        layers,
        key=_PLAYER,
        cue=cue,
        pitch=True,
        graph="roles",
        actions=STEPS,
        listen=False,
        height=300,
        **extras,
    )


def _probabilities(stored: ActivitySet, item: dict) -> None:
    """A file with only the top class and its confidence gives a single bar."""
    models, unsure = {}, []
    for entry in stored.entries:
        for answer in predictions(workspace(), stored, entry).table.filter(id=item["id"]).iter_rows(named=True):
            top = [answer["confidence"] if action == answer["label"] else None for action in ACTIONS]
            models[entry.name] = np.array(answer["probabilities"] or top, float)
            if answer["confidence"] is None:
                unsure.append(f"{plain(entry.name)} says {answer['label'] or 'nothing'}.")
    if len(models) > len(unsure):
        show_chart(probability_figure(models, item["label"], stored.definitions), "activity-probabilities")
    if unsure:
        st.caption(" ".join(unsure))
