"""The list of moments behind a number, and the player that shows one."""

import re
from typing import Any

import polars as pl
import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Moment, clock
from touchline.core.domain.tracks import BOX
from touchline.core.metrics.mot import Outcome
from touchline.core.metrics.mot.attributes import ATTRIBUTES
from touchline.core.metrics.mot.errors import BEFORE_BOX
from touchline.core.workspace.leaderboard import worst_moments
from touchline.core.workspace.scores import RunScore
from touchline.dashboard.context import workspace
from touchline.dashboard.player import STEPS, Cue, Layer, crop_url, cue_player, player_state, show_player
from touchline.dashboard.widgets.address import address_is_shown, drop_choice
from touchline.dashboard.widgets.clickable import Card, card_list
from touchline.dashboard.widgets.errors.columns import OUTCOME_TITLES, moments_table
from touchline.dashboard.widgets.errors.focus import Focus, Selection, Study, adjust, moment_key, selection
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.files import csv_download
from touchline.dashboard.widgets.page import moment_link, plain
from touchline.dashboard.widgets.workbench import LIST_HEIGHT
from touchline.dashboard.wording import counted

_PLAYER = "errors-player"
_PAGE = 30
_LONGEST_LOOP_SECONDS = 5

Episode = dict[str, Any]


@st.fragment
def show_moments(study: Study) -> None:
    with contained():
        _moments(study)
    address_is_shown()


def _moments(study: Study) -> None:
    focus = Focus.read()
    chosen = selection(study, focus)
    errors = chosen.errors.filter(outcome=focus.show) if focus.show else chosen.errors
    moments = worst_moments(errors)
    place = _place(moments, focus.moment)
    if focus.moment and place is None:
        drop_choice("moment")
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(f"**{plain(chosen.title)}**", width="content")
        _pick_outcome(chosen, focus)
    if moments.is_empty():
        st.success("No errors of this kind here.", icon=":material/check:")
        return

    if step := player_state(_PLAYER).step:
        place = ((place or 0) + step) % moments.height
        adjust(moment=_key(moments.row(place, named=True)))
    episode = moments.row(place or 0, named=True)
    score = chosen.scores[episode["run"]]
    cue = _cue(episode, score, play=place is not None)
    if st.session_state.pop("replay-error", False):
        cue_player(_PLAYER, cue)
    layers = _layers(score, chosen.beside.get(score.run.id))
    show_player(workspace(), score.clip, layers, key=_PLAYER, cue=cue, actions=STEPS, listen=False, height=340)

    first = (place or 0) // _PAGE * _PAGE
    page = moments.slice(first, _PAGE).rows(named=True)
    cards = [_card(each, chosen.scores[each["run"]], len(chosen.scores) > 1) for each in page]
    card_list(cards, "moments", _play, _key(episode), LIST_HEIGHT)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(f"{(place or 0) + 1:,} of {counted(moments.height, 'moment')}")
        for label, icon, start in (
            ("Earlier", "chevron_left", first - _PAGE),
            ("More", "chevron_right", first + _PAGE),
        ):
            if 0 <= start < moments.height:
                target = _key(moments.row(start, named=True))
                st.button(label, icon=f":material/{icon}:", type="tertiary", on_click=_play, args=[target])
        track = episode["track"] if episode["outcome"] == Outcome.FALSE else episode["partner"]
        moment_link("Open in Watch", Moment(clip=score.clip.id, run=score.run.id, frame=episode["frame"], track=track))
        csv_download(lambda: moments_table(moments, chosen.scores.values()), "moments")


def _play(key: str) -> None:
    adjust(moment=key)
    st.session_state["replay-error"] = True


def _pick_outcome(chosen: Selection, focus: Focus) -> None:
    """The counts are in boxes, so they equal the cell's."""
    counts = dict(chosen.errors["outcome"].value_counts().rows())
    labels = {"": "All"} | {str(each): f"{title} {counts.get(each, 0):,}" for each, title in OUTCOME_TITLES.items()}
    key = f"show-{hash((*labels.values(), focus.show))}"
    st.segmented_control(
        "Errors",
        list(labels),
        default=focus.show,
        format_func=labels.__getitem__,
        required=True,
        key=key,
        on_change=lambda: adjust(show=st.session_state[key], moment=""),
        label_visibility="collapsed",
        size="small",
    )


def _key(episode: Episode) -> str:
    return moment_key(episode["run"], episode)


def _place(moments: pl.DataFrame, key: str) -> int | None:
    """Of the episode that holds the error of a `moment_key`. Older links give the run and the episode's number."""
    if error := re.fullmatch(r"(\w+):(\w+):(-?[0-9]{1,10}):([0-9]{1,9})", key):
        run, outcome, track, frame = error.groups()
        is_it = (pl.col("outcome").cast(pl.String) == outcome) & (pl.col("track").cast(pl.Int64) == int(track))
        is_it &= (pl.col("frame") <= int(frame)) & (pl.col("stop") > int(frame))
    elif error := re.fullmatch(r"(\w+):([0-9]{1,9})", key):
        run, is_it = error[1], pl.col("episode") == int(error[2])
    else:
        return None
    return moments.select((is_it & (pl.col("run").cast(pl.String) == run)).index_of(True)).item()


def _cue(episode: Episode, score: RunScore, play: bool) -> Cue:
    fps, frame = score.clip.fps, episode["frame"]
    margin = round(1.5 * fps) if episode["outcome"] == Outcome.SWITCH else round(0.7 * fps)
    stop = min(episode["stop"], frame + round(_LONGEST_LOOP_SECONDS * fps)) + margin
    loop = max(0, frame - margin), min(stop, score.clip.frame_count)
    layer = 0 if episode["outcome"] == Outcome.FALSE else 1
    return Cue(frame, episode["track"], layer, episode["other"], play=play, loop=loop, zoom=True)


def _layers(score: RunScore, other: RunScore | None) -> list[Layer]:
    true, predicted = score.outcomes()
    layers = [
        Layer(score.run, colour="outcome", outcomes=predicted, key=score.key),
        Layer(score.truth, colour="outcome", outcomes=true, key=score.key),
    ]
    return layers + ([Layer(other.run, colour=palette.TEAMS[0])] if other else [])


def _duration(frames: int, fps: float) -> str:
    return counted(frames, "frame") if frames < fps else f"{frames / fps:.1f} s"


def _card(episode: Episode, score: RunScore, name_clip: bool) -> Card:
    clip, outcome, track = score.clip, episode["outcome"], episode["track"]
    colour = palette.OUTCOMES[outcome]
    crops: list[tuple[int, tuple[str, ...], str, str]] = [(episode["frame"], BOX, colour, "")]
    length = counted(episode["boxes"], "frame")
    if outcome == Outcome.SWITCH:
        crops = [(episode["before_frame"], BEFORE_BOX, palette.OUTCOMES["match"], "before"), (*crops[0][:3], "after")]
        title = episode["cause"]
        what = f"Track {track}: ID {episode['before_id']} became {episode['partner']}"
        what += f" for {_duration(episode['kept'], clip.fps)}"
        if (gap := episode["frame"] - episode["before_frame"] - 1) > 0:
            what += f", after {_duration(gap, clip.fps)} lost"
    elif outcome == Outcome.MISS:
        title, what = f"Missed for {length}", f"Track {track}"
    else:
        title, what = f"False box for {length}", f"ID {track}"
    where = [
        clock(episode["frame"] / clip.fps),
        *(each.label.lower() for name, each in ATTRIBUTES.items() if episode[name]),
    ]
    where += [score.run.condition] * bool(score.run.condition) + [clip.title] * name_clip
    pictures = [
        (crop_url(clip, frame, tuple(episode[name] for name in box), size=120, margin=0.35, outline=outline), caption)
        for frame, box, outline, caption in crops
        if clip.source
    ]
    return Card(_key(episode), title, [what, " · ".join(where)], colour, pictures)
