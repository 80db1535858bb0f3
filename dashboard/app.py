"""Navigation, and what a page shows when it fails."""

from importlib.resources import files

import streamlit as st

from touchline.core.workspace.failures import explain
from touchline.dashboard.widgets.page import page_script, plain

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
[data-testid="stHeader"] { border-bottom: 1px solid rgb(128 140 136 / 22%); }
</style>"""


def show_app() -> None:
    assets = files("touchline.assets")
    st.set_page_config(page_icon=str(assets / "icon.svg"), layout="wide")
    st.logo(str(assets / "logo.svg"), size="large")
    st.html(_STYLE)
    pages = {
        section: [
            st.Page(page_script(name), title=title, url_path=name, default=name == "home")
            for name, title in titles.items()
        ]
        for section, titles in SECTIONS.items()
    }
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · Touchline")
    page.run()


def show_failure(error: Exception) -> bool:
    """One sentence in place of a traceback, which goes to the server's log."""
    fault = "Touchline hit a fault of its own. Nothing was lost; the server's log has the details."
    st.error(plain(explain(error) or fault), icon=":material/error:")
    return True


if __name__ == "__main__":
    show_app()
