"""Mending on the Watch page: the player's keys, and stepping through the review queue."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Moment, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.tracking.base import Doubt
from touchline.core.tracking.corrections import Edit, Mender
from touchline.core.workspace import edits, mending
from touchline.core.workspace.views import anchored_tracks
from touchline.dashboard.context import workspace
from touchline.dashboard.player import Action, Cue, Marker, PlayerState, cue_player, player_state
from touchline.dashboard.widgets.page import plain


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
        elif state.action in ("keep", "swap") and (review := self.under_review(state)):
            index, doubt = review
            verdict = Mender.keep if state.action == "keep" else Mender.swap
            if self.edit(lambda tracks: verdict(tracks, doubt.track, doubt.other, doubt.frame), index):
                self._step(1)
        elif state.action and state.track is not None:
            self._edit_selection(state.action, state.track, state.other, state.frame)

    def actions(self) -> list[Action]:
        history, reviewing = edits.history(workspace(), self.run), self.under_review(player_state(self.player))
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

    @property
    def _open_key(self) -> str:
        return f"doubt-{self.run.id}"

    @property
    def _doubts(self) -> dict[int, Doubt]:
        return mending.review_queue(workspace(), self.run).next

    def under_review(self, state: PlayerState) -> tuple[int, Doubt] | None:
        """The doubt that was opened, for as long as the viewer stays near it with its two players selected."""
        index = st.session_state.get(self._open_key, -1)
        doubt = self._doubts.get(index)
        selected = doubt and state.layer == 0 and {state.track, state.other} == {doubt.track, doubt.other}
        return (index, doubt) if doubt and selected and abs(state.frame - doubt.frame) <= 2 * self.clip.fps else None

    def open(self, index: int) -> None:
        if doubt := self._doubts.get(index):
            st.session_state[self._open_key] = index
            moment = Moment(clip=self.clip.id, frame=doubt.frame, track=doubt.track)
            cue_player(self.player, Cue.replay(moment, self.clip.fps, other=doubt.other))

    def _step(self, direction: int) -> None:
        here, queue = st.session_state.get(self._open_key, -1), list(self._doubts)[::direction]
        if queue:
            self.open(next((index for index in queue if (index - here) * direction > 0), queue[0]))
        else:
            cue_player(self.player, Cue(player_state(self.player).frame))

    def _travel(self, direction: str) -> None:
        history = edits.history(workspace(), self.run)
        if steps := history.done if direction == "undo" else history.undone:
            (edits.undo if direction == "undo" else edits.redo)(workspace(), self.run)
            what = steps[-1].edits[0].description if len(steps[-1].edits) == 1 else "Carried mends"
            st.toast(f"{'Undone' if direction == 'undo' else 'Redone'}: {plain(what)}")
            if steps[-1].doubt is not None and direction == "undo":
                self.open(steps[-1].doubt)

    def edit(self, make: Callable[[Mender], Edit], doubt: int | None = None) -> Edit | None:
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
        if verb in makers and (edit := self.edit(makers[verb])) and verb in ("merge", "delete"):
            survivor = Mender(anchored_tracks(workspace(), self.run), self.clip.fps).track_at(edit.first)
            playing = player_state(self.player).playing
            cue_player(self.player, Cue(frame, survivor if verb == "merge" else None, play=playing))
