"""Navigation, and what every page has."""

from importlib.resources import files

import streamlit as st

from touchline.dashboard.widgets.dialogs import forget_dialog
from touchline.dashboard.widgets.notices import show_page_notices
from touchline.dashboard.widgets.page import page_script
from touchline.dashboard.widgets.pickers import check_link

SECTIONS = {
    "": {
        "home": "Home",
        "library": "Library",
        "watch": "Watch",
        "match": "Match",
        "errors": "Tracking errors",
        "forecasts": "Forecasts",
        "activities": "Activities",
        "visibility": "Visibility",
    },
    "More": {
        "calibrate": "Calibrate",
        "datasets": "Datasets",
        "models": "Models",
        "report": "Report",
        "workspace": "Workspace",
    },
}
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-inline: 2.2rem; max-width: 1880px; }
[data-testid="stElementContainer"]:has(> .stHtml > script) { display: none; }
[data-testid="stHeader"] { border-bottom: 1px solid rgb(128 140 136 / 22%); }
</style>"""
_GESTURES = (files("touchline.dashboard.widgets") / "gestures.js").read_text()


def show_app() -> None:
    assets = files("touchline.assets")
    st.set_page_config(page_icon=str(assets / "icon.svg"), layout="wide")
    st.logo(str(assets / "logo.svg"), size="large")
    st.html(_STYLE)
    st.html(f"<script>{_GESTURES}</script>", unsafe_allow_javascript=True)
    pages = {
        section: [
            st.Page(page_script(name), title=title, url_path=name, default=name == "home")
            for name, title in titles.items()
        ]
        for section, titles in SECTIONS.items()
    }
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · Touchline")
    forget_dialog()
    show_page_notices(page.url_path)
    check_link()
    page.run()


if __name__ == "__main__":
    show_app()
