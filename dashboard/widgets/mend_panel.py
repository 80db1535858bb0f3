"""The panel beside the player while mending: the review queue, the selected player and the result."""

from html import escape
from typing import Literal

import polars as pl
import streamlit as st

from touchline.core.domain.clip import clock
from touchline.core.domain.sport import Kind
from touchline.core.formats.motchallenge import mot_text
from touchline.core.tracking.base import Doubt
from touchline.core.workspace import carrying, edits, mending
from touchline.core.workspace.views import load_tracks, revision
from touchline.dashboard.context import workspace
from touchline.dashboard.player import PlayerState, crop_url, player_state
from touchline.dashboard.widgets.files import download_name
from touchline.dashboard.widgets.mend import Mending
from touchline.dashboard.widgets.notices import Notice, notify
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.wording import counted

_NO_TEAM = -1
_LOOKS = "display: grid; grid: auto-flow / 28px 100px 100px; gap: 4px; place-items: center; font-size: 13px"
_CROP = "width: 100%; aspect-ratio: 1; border-radius: 6px"


def show_panel(work: Mending) -> None:
    state = player_state(work.player)
    _offer_carry(work)
    _show_queue(work, state)
    _show_selected(work, state)
    _show_result(work)


def _offer_carry(work: Mending) -> None:
    if waiting := carrying.waiting_edits(workspace(), work.run):
        st.button(
            f"Carry over {counted(len(waiting), 'mend')}",
            help="From the clip's other runs. A mend does nothing where this run is already right.",
            icon=":material/move_down:",
            width="stretch",
            key="carry",
            on_click=carrying.carry_edits,
            args=[workspace(), work.run],
        )


def _show_queue(work: Mending, state: PlayerState) -> None:
    queue, review = mending.review_queue(workspace(), work.run), work.under_review(state)
    counts = f" :gray[{queue.settled} done, {queue.left} left]" if queue.settled or queue.left else ""
    st.markdown(f"**Review**{counts}")
    if review:
        st.caption(f"{plain(review[1].reason)} Press **K** to keep their IDs, or **S** to swap them.")
        _show_looks(work, review[1])
    elif queue.left:
        st.caption("Where the tracker was least sure who is who. Pick a moment, or press **N**.")
    else:
        st.caption("Every doubt is settled." if queue.settled else "The tracker listed no doubts for this run.")
    with st.container(
        height=(150 if review else 300) if len(queue.next) > 3 else "content", border=False, gap="xxsmall"
    ):
        for index, doubt in queue.next.items():
            label = f"**{clock(doubt.frame / work.clip.fps)}** · IDs {doubt.track} and {doubt.other}"
            kind: Literal["primary", "secondary"] = "primary" if review and review[0] == index else "secondary"
            st.button(label, key=f"review-{index}", type=kind, width="stretch", on_click=work.open, args=[index])


def _show_looks(work: Mending, doubt: Doubt) -> None:
    """Each ID before and after the moment. Where a row shows two people, they were swapped."""
    if work.clip.source is None:
        return
    cells = []
    for track in (doubt.track, doubt.other):
        cells.append(f"<b>{track}</b>")
        for seen in mending.sightings(workspace(), work.run, track, doubt.frame):
            if not seen.has_boxes:
                cells.append("<span>Not seen</span>")
                continue
            frame = seen.table["frame"][0]
            address = escape(crop_url(work.clip, frame, tuple(seen.boxes()[0]), size=192, margin=0.12))
            when = clock(frame / work.clip.fps)
            cells.append(f'<img src="{address}" alt="ID {track} at {when}" title="{when}" style="{_CROP}">')
    st.html(f'<div style="{_LOOKS}"><span>ID</span><span>Before</span><span>After</span>{"".join(cells)}</div>')


def _show_selected(work: Mending, state: PlayerState) -> None:
    table = load_tracks(workspace(), work.run).table.select("track", "team", "kind")
    rows = table.filter(pl.col("track").eq_missing(None if state.layer else state.track))
    if rows.is_empty():
        st.markdown("**Selected player**")
        st.caption("Click a player to mend it. Shift-click a second to swap or merge the two.")
        return
    track, team, kind = rows.row(len(rows) // 2)
    st.markdown(f"**Selected player** :gray[ID {track}]")
    teams = {0: work.clip.teams[0].name, 1: work.clip.teams[1].name, _NO_TEAM: "No team"}
    team_key, kind_key = (f"{name}-{revision(workspace(), work.run)}-{track}" for name in ("team", "kind"))

    def change_team() -> None:
        chosen = st.session_state[team_key]
        work.edit(lambda tracks: tracks.set_team(track, state.frame, None if chosen == _NO_TEAM else chosen))

    def change_kind() -> None:
        work.edit(lambda tracks: tracks.set_kind(track, state.frame, Kind(st.session_state[kind_key])))

    left, right = st.columns(2, gap="xsmall")
    place = 2 if team is None else team
    left.selectbox("Team", teams, place, lambda n: teams[n], key=team_key, on_change=change_team)
    kinds = [each.value for each in Kind]
    right.selectbox("Kind", kinds, kinds.index(kind), str.capitalize, key=kind_key, on_change=change_kind)


def _show_result(work: Mending) -> None:
    space, run = workspace(), work.run
    count = len(edits.history(space, run).edits)
    with st.popover(f"Export ({counted(count, 'edit')})", icon=":material/verified:", width="stretch"):
        st.download_button(
            "Download as ground truth",
            lambda: mot_text(mending.as_labels(space, run).people(), labels=True),
            download_name(work.clip.name, "gt", suffix=".txt"),
            "text/plain",
            help="MOTChallenge text of the people. For teams and the ball too, export Parquet from the Match page.",
            icon=":material/download:",
            on_click="ignore",
            width="stretch",
        )
        st.button("Use as this clip's ground truth", width="stretch", on_click=_adopt, args=[work])
        if space.truth(work.clip.id):
            st.caption("The present ground truth then goes to the trash.")


def _adopt(work: Mending) -> None:
    truth = workspace().truth(work.clip.id)
    if truth and truth.provenance == mending.label_provenance(workspace(), work.run):
        return
    mending.adopt_as_truth(workspace(), work.run)
    trashed = workspace().trash.holding(truth.id) if truth else None
    notify(Notice("The mended run is now this clip's ground truth.", trashed=trashed.id if trashed else None))
