"""The frame of a page: its heading, its empty state, and ways to other pages."""

import re
from typing import NoReturn

import streamlit as st

from touchline.core.domain.clip import Clip, Moment


def plain(text: object) -> str:
    """Users' text, made safe for anything that Streamlit reads as Markdown: labels, captions, messages."""
    # Streamlit finds icons, emoji and links after unescaping, so a word joiner goes inside what would be one.
    unlinked = re.sub(r"(:(?=\S)|@|www(?=\.))", "\\1\u2060", str(text)).replace("\n", " ")
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", unlinked)


def header(title: str, purpose: str = "") -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.title(title, anchor=False, width="content")
        if purpose:
            st.caption(purpose)


def empty_state(
    title: str, how: str, page: str | None = "library", action: str = "Open the Library", **query: str
) -> None:
    """Say what is missing and how to get it. `title` and `how` are Markdown."""
    with st.container(border=True, horizontal_alignment="center"):
        st.space("small")
        st.subheader(title, anchor=False, text_alignment="center")
        st.caption(how, text_alignment="center")
        if page and st.button(action, type="primary", key=f"empty-{title}"):
            st.switch_page(page_script(page), query_params=query)
        st.space("small")


def simulated_badge(clip: Clip) -> None:
    if clip.simulated:
        st.badge("Simulated", color="violet", icon=":material/science:", help="Made by Touchline's simulator.")


def page_script(name: str) -> str:
    return f"pages/{name}.py"


def open_moment(moment: Moment, page: str = "watch") -> NoReturn:
    st.switch_page(page_script(page), query_params=moment.query())


def moment_link(label: str, moment: Moment, page: str = "watch", icon: str = ":material/play_arrow:") -> None:
    st.page_link(page_script(page), label=label, icon=icon, query_params=moment.query())
