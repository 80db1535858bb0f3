"""One clip in the Library."""

from collections.abc import Sequence
from urllib.parse import quote

import streamlit as st

from touchline.core.domain import palette
from touchline.core.domain.clip import Clip, Moment, Origin, Run, clock
from touchline.core.workspace.footage import source_problem, video_notes
from touchline.core.workspace.store import clip_deletion
from touchline.core.workspace.tracking import submit_tracking
from touchline.dashboard.charts.pitch_svg import pitch_svg
from touchline.dashboard.context import workspace
from touchline.dashboard.player import thumbnail_url
from touchline.dashboard.widgets.clip_dialog import clip_dialog
from touchline.dashboard.widgets.deleting import delete_button
from touchline.dashboard.widgets.failures import contained
from touchline.dashboard.widgets.page import open_moment, plain
from touchline.dashboard.wording import counted

selection_key = "library-selection"


def clip_card(clip: Clip, runs: Sequence[Run]) -> None:
    origins = [run.origin for run in runs]
    tracked = origins.count(Origin.TRACKED) + origins.count(Origin.IMPORTED)
    missing = source_problem(workspace(), clip) is not None
    with st.container(border=True, height="stretch", gap="xsmall", key=f"card-{clip.id}"):
        _picture(clip, has_video=bool(clip.source) and not missing)
        selection, key = st.session_state[selection_key], f"select-{clip.id}"
        st.session_state[key] = clip.id in selection
        st.checkbox(
            f"**{plain(clip.name)}**", key=key, on_change=selection.symmetric_difference_update, args=[{clip.id}]
        )
        view = f"{clip.view} view" if clip.width else "positions"
        facts = [f"{clip.sport.capitalize()}, {view}", clock(clip.seconds), f"{clip.dataset} {clip.split}".strip()]
        st.caption(plain(" · ".join(filter(None, facts))))
        badges = {
            ":violet-badge[Simulated]": clip.simulated,
            ":red-badge[Video missing]": missing,
            ":orange-badge[Frame rate not given]": clip.fps_assumed,
            ":gray-badge[No video]": not clip.source,
            ":green-badge[Labelled]": clip.width and (Origin.TRUTH in origins or Origin.TARGET in origins),
            f":blue-badge[{counted(tracked, 'run')}]": tracked,
        }
        st.markdown(" ".join(badge for badge, shown in badges.items() if shown) or ":gray-badge[Not tracked yet]")
        for note in video_notes(workspace(), clip):
            st.caption(f":orange[:material/warning:] {plain(note)}")
        st.space("stretch")
        with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
            _actions(clip, origins, can_track=bool(clip.source) and not tracked and not missing)


def _picture(clip: Clip, has_video: bool) -> None:
    source = thumbnail_url(clip) if has_video else f"data:image/svg+xml,{quote(pitch_svg(clip.pitch))}"
    fit = "cover" if has_video else "contain"
    style = f"display:block;width:100%;aspect-ratio:16/9;object-fit:{fit};border-radius:6px"
    st.html(f'<img src="{source}" alt="" loading="lazy" style="{style};background:{palette.PITCH_SURFACE}">')


def _actions(clip: Clip, origins: Sequence[Origin], can_track: bool) -> None:
    page = "visibility" if Origin.TARGET in origins else "watch" if clip.width else "match"
    if can_track and page == "watch" and st.button("Track", key=f"track-{clip.id}", type="primary", size="medium"):
        with contained():
            submit_tracking(workspace(), clip)
            open_moment(Moment(clip=clip.id))
    if st.button("Open", key=f"open-{clip.id}", size="medium"):
        open_moment(Moment(clip=clip.id), page)
    st.space("stretch")
    if st.button("Edit", key=f"edit-{clip.id}", type="tertiary", help="Rename, attach labels or results, see the runs"):
        clip_dialog(clip)
    delete_button(clip_deletion([clip]), clip.id)
