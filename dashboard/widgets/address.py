"""Choices that live in the page's address, by ID, so that a link shows what its sender saw.

Tabs, switches and text need none of this: Streamlit's `bind="query-params"` keeps them there, by their labels.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NoReturn

import streamlit as st

from touchline.dashboard.widgets.notices import Notice, just_deleted, notify

_SHOWN = "address-shown"
_PLAIN = "box clip dataset detector group model moment run sequence sport split target test tracker window"
_NOUNS = {name: name for name in _PLAIN.split()} | {
    "range": "time range",
    "rival": "second model",
    "set": "set of windows",
    "trackers": "tracker",
    "versus": "second tracker",
}
"""What a reader would call each parameter. Any other is a "choice"."""


def url_value(
    name: str, options: Collection[Any], default: Any = None, dependents: Sequence[str] = ()
) -> dict[str, Any]:
    """Arguments that tie a widget for one choice to a query parameter: `st.radio("By", BY, **url_value("by", BY))`.

    Options go by their `str`, and the default is the first. A new choice clears the parameters in `dependents`.
    """
    key, by_text = f"pick-{name}", {str(option): option for option in options}
    asked = st.query_params.get(name)
    if asked is not None and asked not in by_text:
        link_is_stale(name, dependents)
    st.session_state[key] = by_text[asked] if asked else next(iter(options), None) if default is None else default

    def follow() -> None:
        chosen = st.session_state[key]
        _set(name, [] if chosen is None else [chosen], dependents)

    return {"key": key, "on_change": follow}


def url_values(
    name: str, options: Collection[Any], default: Iterable[Any] = (), dependents: Sequence[str] = ()
) -> dict[str, Any]:
    """`url_value` for a widget that takes several choices."""
    key, by_text = f"pick-{name}", {str(option): option for option in options}
    asked, default = st.query_params.get_all(name), list(default)
    known = [text for text in asked if text in by_text]
    if set(asked) - {*known, ""}:
        link_is_stale(name, dependents, keep=known)
    st.session_state[key] = [by_text[text] for text in dict.fromkeys(known)] if asked else default

    def follow() -> None:
        # An empty value tells "none" from a default that has some.
        _set(name, st.session_state[key] or ([""] if default else []), dependents)

    return {"key": key, "on_change": follow}


def bound_choice(label: str, name: str, labels: Mapping[str, str], dependents: Sequence[str], width: int) -> str:
    """A select box for a key of `labels`. The address always names it, and it follows the user from page to page."""
    memory = f"last-{name}"
    if name not in st.query_params:
        remembered = st.session_state.get(memory, "")
        st.query_params[name] = remembered if remembered in labels else next(iter(labels))
    shown = distinct(labels)
    st.selectbox(label, shown, format_func=shown.__getitem__, width=width, **url_value(name, labels, None, dependents))
    st.session_state[memory] = st.query_params[name]
    return st.query_params[name]


def link_is_stale(name: str, dependents: Sequence[str] = (), keep: Sequence[str] = ()) -> NoReturn:
    """Say that what a query parameter names is not there, and draw the page without it."""
    if not just_deleted():
        noun = _NOUNS.get(name, "choice")
        text = f"This link's {noun} was deleted or cannot be shown here, so you are seeing something else."
        notify(Notice(text, "warning"))
    _set(name, keep, dependents)
    st.rerun()


def set_address(**values: str) -> None:
    """An empty value removes its parameter."""
    for name, value in values.items():
        if not value:
            st.query_params.pop(name, None)
        elif value != st.query_params.get(name):
            st.query_params[name] = value


def address_is_shown() -> None:
    """Call it once the page has drawn all that its address asks for."""
    st.session_state[_SHOWN] = st.query_params.to_dict()


def drop_choice(name: str, dependents: Sequence[str] = ()) -> NoReturn:
    """`link_is_stale`, but silent about a choice that was on show until the viewer's next choice ruled it out."""
    if st.session_state.get(_SHOWN, {}).get(name) != st.query_params.get(name):
        link_is_stale(name, dependents)
    set_address(**dict.fromkeys([name, *dependents], ""))
    st.rerun()


def asked_choice(name: str, options: Collection[Any], dependents: Sequence[str] = ()) -> str:
    """What the address chooses among options that depend on other choices. Empty where it does not say."""
    if (asked := st.query_params.get(name, "")) and asked not in map(str, options):
        drop_choice(name, dependents)
    return asked


def dependent_value(
    name: str, options: Collection[Any], default: Any = None, dependents: Sequence[str] = ()
) -> dict[str, Any]:
    """`url_value` for such options."""
    asked_choice(name, options, dependents)
    return url_value(name, options, default, dependents)


def distinct(labels: Mapping[str, str]) -> dict[str, str]:
    """Number the repeats, since a select box tells its options apart by their labels."""
    seen: Counter[str] = Counter()
    numbered = {}
    for key, label in labels.items():
        seen[label] += 1
        numbered[key] = label if seen[label] == 1 else f"{label} ({seen[label]})"
    return numbered


def _set(name: str, values: Sequence[Any], dependents: Sequence[str]) -> None:
    for cleared in (name, *dependents):
        st.query_params.pop(cleared, None)
    if values:
        st.query_params[name] = [str(value) for value in values]
