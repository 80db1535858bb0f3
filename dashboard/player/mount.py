"""Registers a widget of web/ with Streamlit. Its modules are served by the routes, so there is no build step."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from touchline.dashboard.player.urls import PREFIX

WEB = Path(__file__).with_name("web")


@cache
def widget(name: str) -> Any:
    # Streamlit runs this from a blob, against which no path resolves.
    loader = (
        f"const module = await import(`${{location.origin}}{PREFIX}/web/{name}.js`);\nexport default module.default;"
    )
    return st.components.v2.component(f"touchline_{name}", js=loader, css=(WEB / "player.css").read_text())
