"""The one control for renaming."""

from collections.abc import Callable

import streamlit as st

from touchline.dashboard.widgets.dialogs import refresh


def rename_button(name: str, key: str, rename: Callable[[str], object], label: str = "Rename", hint: str = "") -> None:
    """`key` must hold the ID of what is renamed. The field's key is "name-" and `key`, the button's "rename-"."""
    opened, field = f"renaming-{key}", f"name-{key}"

    def save() -> None:
        rename(st.session_state[field])
        st.session_state[opened] = False
        refresh()

    popover = st.popover(label, type="tertiary", key=opened, on_change="rerun")
    with popover, st.form(f"rename-form-{key}", border=False, width=300):
        st.text_input("Name", name, max_chars=60, key=field)
        if hint:
            st.caption(hint)
        st.form_submit_button("Save", key=f"rename-{key}", type="primary", on_click=save)
