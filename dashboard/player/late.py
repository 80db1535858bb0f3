"""A picture that is made when the browser asks for it, so that the page does not wait."""

from collections.abc import Callable
from functools import cache
from html import escape

import numpy as np
import streamlit as st

from touchline.core.domain.digest import digest
from touchline.core.video.stills import jpeg
from touchline.dashboard.player.shelf import Shelf
from touchline.dashboard.player.urls import PREFIX

PICTURES: Shelf[Callable[[], bytes]] = Shelf()


def late_picture(make: Callable[[], np.ndarray], content: object, about: str, shape: float = 16 / 9) -> None:
    """`make` gives RGB pixels, and `content` names them for good. `shape` is width over height, until they arrive."""
    name = digest(content)
    PICTURES.put(name, cache(lambda: jpeg(make())))
    style = f"display:block;width:100%;aspect-ratio:auto {shape:.4f};border-radius:8px;background:rgb(128 140 136/15%)"
    st.html(f'<img src="{PREFIX}/pictures/{name}.jpg" alt="{escape(about)}" style="{style}">')
