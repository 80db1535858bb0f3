"""Mending on the Watch page: the player's keys, the review queue, and the panel beside them."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Literal

import polars as pl
import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Moment, Run, clock
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.sport import Kind
from touchline.core.formats.motchallenge import mot_text
from touchline.core.tracking.base import Doubt
from touchline.core.tracking.corrections import Edit, Mender
from touchline.core.workspace import edits, mending
from touchline.core.workspace.views import load_tracks, revision
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Action, Cue, Marker, PlayerState, crop_url, cue_player, player_state
from touchline.dashboard.widgets.files import download_name
from touchline.dashboard.widgets.page import plain
from touchline.dashboard.wording import counted

_NO_TEAM = -1
_LOOKS = "display: grid; grid: auto-flow / 28px 100px 100px; gap: 4px; place-items: center; font-size: 13px"
_CROP = "width: 100%; aspect-ratio: 1; border-radius: 6px"


@dataclass(frozen=True)
class Mending:
    clip: Clip
    run: Run
    player: str
    """The player's key."""

    def handle_keys(self) -> None:
        """Call above the player, so that it shows the edit at once."""
        state = player_state(self.player)
        if state.action in ("undo", "redo"):
            self._travel(state.action)
        elif state.step:
            self._step(state.step)
        elif state.action in ("keep", "swap") and (review := self._under_review(state)):
            index, doubt = review
            verdict = Mender.keep if state.action == "keep" else Mender.swap
            if self._edit(lambda tracks: verdict(tracks, doubt.track, doubt.other, doubt.frame), index):
                self._step(1)
        elif state.action and state.track is not None:
            self._edit_selection(state.action, state.track, state.other, state.frame)

    def actions(self) -> list[Action]:
        history, reviewing = edits.history(workspace(), self.run), self._under_review(player_state(self.player))
        review = [Action("previous", "Previous", "p"), Action("next", "Next doubt", "n")] if self._doubts else []
        return [
            *review,
            *([Action("keep", "Keep", "k", needs=2)] if reviewing else []),
            Action("swap", "Swap" if reviewing else "Swap from here", "s", needs=2),
            Action("merge", "Merge", "m", needs=2),
            Action("split", "Split", "x", needs=1),
            Action("delete", "Delete", "d", needs=1),
            Action("undo", "Undo", "ctrl+z", enabled=bool(history.done)),
            Action("redo", "Redo", "ctrl+y", enabled=bool(history.undone)),
        ]

    def markers(self) -> list[Marker]:
        doubts = self._doubts.values()
        return [
            *(
                Marker(doubt.frame, f"Doubt about {doubt.track} and {doubt.other}", palette.OUTCOMES["switch"])
                for doubt in doubts
            ),
            *(
                Marker(edit.frame, edit.description, palette.TRUTH)
                for edit in edits.history(workspace(), self.run).edits
            ),
        ]

    def show_panel(self) -> None:
        state = player_state(self.player)
        self._offer_carry()
        self._show_queue(state)
        self._show_selected(state)
        self._show_result()

    @property
    def _open_key(self) -> str:
        return f"doubt-{self.run.id}"

    @property
    def _doubts(self) -> dict[int, Doubt]:
        return mending.review_queue(workspace(), self.run).next

    def _under_review(self, state: PlayerState) -> tuple[int, Doubt] | None:
        """The doubt that was opened, for as long as the viewer stays near it with its two players selected."""
        index = st.session_state.get(self._open_key, -1)
        doubt = self._doubts.get(index)
        selected = doubt and state.layer == 0 and {state.track, state.other} == {doubt.track, doubt.other}
        return (index, doubt) if doubt and selected and abs(state.frame - doubt.frame) <= 2 * self.clip.fps else None

    def _open(self, index: int) -> None:
        if doubt := self._doubts.get(index):
            st.session_state[self._open_key] = index
            moment = Moment(clip=self.clip.id, frame=doubt.frame, track=doubt.track)
            cue_player(self.player, Cue.replay(moment, self.clip.fps, other=doubt.other))

    def _step(self, direction: int) -> None:
        here, queue = st.session_state.get(self._open_key, -1), list(self._doubts)[::direction]
        if queue:
            self._open(next((index for index in queue if (index - here) * direction > 0), queue[0]))
        else:
            cue_player(self.player, Cue(player_state(self.player).frame))

    def _travel(self, direction: str) -> None:
        history = edits.history(workspace(), self.run)
        if steps := history.done if direction == "undo" else history.undone:
            (edits.undo if direction == "undo" else edits.redo)(workspace(), self.run)
            what = steps[-1].edits[0].description if len(steps[-1].edits) == 1 else "Carried edits"
            st.toast(f"{'Undone' if direction == 'undo' else 'Redone'}: {plain(what)}")
            if steps[-1].doubt is not None and direction == "undo":
                self._open(steps[-1].doubt)

    def _edit(self, make: Callable[[Mender], Edit], doubt: int | None = None) -> Edit | None:
        try:
            edit = mending.mend(workspace(), self.run, make, doubt)
        except TouchlineError as error:
            st.toast(plain(error), icon=":material/block:")
            return None
        st.toast(plain(edit.description), icon=":material/check:", duration=2)
        return edit

    def _edit_selection(self, verb: str, track: int, other: int | None, frame: int) -> None:
        second = track if other is None else other
        makers: dict[str, Callable[[Mender], Edit]] = {
            "swap": lambda tracks: tracks.swap(track, second, frame),
            "merge": lambda tracks: tracks.merge(track, second, frame),
            "split": lambda tracks: tracks.split(track, frame),
            "delete": lambda tracks: tracks.delete(track, frame),
        }
        if verb in makers and (edit := self._edit(makers[verb])) and verb in ("merge", "delete"):
            survivor = Mender(load_tracks(workspace(), self.run), self.clip.fps).track_at(edit.first)
            playing = player_state(self.player).playing
            cue_player(self.player, Cue(frame, survivor if verb == "merge" else None, play=playing))

    def _offer_carry(self) -> None:
        history = edits.history(workspace(), self.run)
        source = None if history.done else mending.mended_sibling(workspace(), self.run)
        if source is None:
            return
        count = len(edits.history(workspace(), source).edits)

        def carry() -> None:
            carried = edits.carry_edits(workspace(), source, self.run)
            st.toast(f"Carried over {carried} of {count}. Edits whose players are not in this run are left out.")

        note = f"From the run {plain(source.name)}. An edit does nothing where this run is already right."
        label = f"Carry over {counted(count, 'earlier edit')}"
        st.button(label, help=note, icon=":material/move_down:", width="stretch", on_click=carry)

    def _show_queue(self, state: PlayerState) -> None:
        queue, review = mending.review_queue(workspace(), self.run), self._under_review(state)
        counts = f" :gray[{queue.settled} done, {queue.left} left]" if queue.settled or queue.left else ""
        st.markdown(f"**Review**{counts}")
        if review:
            st.caption(f"{plain(review[1].reason)} Press **K** to keep their IDs, or **S** to swap them.")
            self._show_looks(review[1])
        elif queue.left:
            st.caption("Where the tracker was least sure who is who. Pick a moment, or press **N**.")
        else:
            st.caption("Every doubt is settled." if queue.settled else "The tracker listed no doubts for this run.")
        with st.container(
            height=(150 if review else 300) if len(queue.next) > 3 else "content", border=False, gap="xxsmall"
        ):
            for index, doubt in queue.next.items():
                label = f"**{clock(doubt.frame / self.clip.fps)}** · IDs {doubt.track} and {doubt.other}"
                kind: Literal["primary", "secondary"] = "primary" if review and review[0] == index else "secondary"
                st.button(label, key=f"review-{index}", type=kind, width="stretch", on_click=self._open, args=[index])

    def _show_looks(self, doubt: Doubt) -> None:
        """Each ID before and after the moment. Where a row shows two people, they were swapped."""
        if self.clip.source is None:
            return
        cells = []
        for track in (doubt.track, doubt.other):
            cells.append(f"<b>{track}</b>")
            for seen in mending.sightings(workspace(), self.run, track, doubt.frame):
                if not seen.has_boxes:
                    cells.append("<span>Not seen</span>")
                    continue
                frame = seen.table["frame"][0]
                address = escape(crop_url(self.clip, frame, tuple(seen.boxes()[0]), size=192, margin=0.12))
                when = clock(frame / self.clip.fps)
                cells.append(f'<img src="{address}" alt="ID {track} at {when}" title="{when}" style="{_CROP}">')
        st.html(f'<div style="{_LOOKS}"><span>ID</span><span>Before</span><span>After</span>{"".join(cells)}</div>')

    def _show_selected(self, state: PlayerState) -> None:
        table = load_tracks(workspace(), self.run).table.select("track", "team", "kind")
        rows = table.filter(pl.col("track").eq_missing(None if state.layer else state.track))
        if rows.is_empty():
            st.markdown("**Selected player**")
            st.caption("Click a player to mend it. Shift-click a second to swap or merge the two.")
            return
        track, team, kind = rows.row(len(rows) // 2)
        st.markdown(f"**Selected player** :gray[ID {track}]")
        teams = {0: self.clip.teams[0].name, 1: self.clip.teams[1].name, _NO_TEAM: "No team"}
        team_key, kind_key = (f"{name}-{revision(workspace(), self.run)}-{track}" for name in ("team", "kind"))

        def change_team() -> None:
            chosen = st.session_state[team_key]
            self._edit(lambda tracks: tracks.set_team(track, state.frame, None if chosen == _NO_TEAM else chosen))

        def change_kind() -> None:
            self._edit(lambda tracks: tracks.set_kind(track, state.frame, Kind(st.session_state[kind_key])))

        left, right = st.columns(2, gap="xsmall")
        place = 2 if team is None else team
        left.selectbox("Team", teams, place, lambda n: teams[n], key=team_key, on_change=change_team)
        kinds = [each.value for each in Kind]
        right.selectbox("Kind", kinds, kinds.index(kind), str.capitalize, key=kind_key, on_change=change_kind)

    def _show_result(self) -> None:
        space, run = workspace(), self.run
        count = len(edits.history(space, run).edits)
        with st.popover(f"Export ({counted(count, 'edit')})", icon=":material/verified:", width="stretch"):
            st.download_button(
                "Download as ground truth",
                lambda: mot_text(mending.as_labels(space, run).people(), labels=True),
                download_name(self.clip.name, "gt", suffix=".txt"),
                "text/plain",
                help="MOTChallenge text of the people. For teams and the ball too, export Parquet from the Match page.",
                icon=":material/download:",
                on_click="ignore",
                width="stretch",
            )
            replaces = space.truth(self.clip.id) is not None
            agreed = not replaces or st.checkbox("Replace this clip's ground truth", help="This cannot be undone.")
            st.button("Use as this clip's ground truth", disabled=not agreed, width="stretch", on_click=self._adopt)

    def _adopt(self) -> None:
        mending.adopt_as_truth(workspace(), self.run)
        st.toast("The mended run is now this clip's ground truth.", icon=":material/verified:")
