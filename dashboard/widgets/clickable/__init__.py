"""A table in which every number is a button, and a list of moments with their crops."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl
import streamlit as st

from touchline.dashboard.widgets.files import csv_download


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    meaning: str = ""
    decimals: int = 0
    bar: bool = False
    """A bar from 0 to 100 behind the value."""
    tint: str = ""
    """A colour, as strong as the value is high for the row's `weight`."""
    better: int = 0
    """For a change: 1 if a rise is good, -1 if a fall is."""


@dataclass(frozen=True)
class Row:
    key: str
    label: str
    values: Mapping[str, float | None]
    note: str = ""
    meaning: str = ""
    weight: float = 1
    starts_group: bool = False
    doubtful: bool = False


@dataclass(frozen=True)
class Card:
    key: str
    title: str
    details: Sequence[str]
    colour: str
    pictures: Sequence[tuple[str, str]] = ()
    """Each crop's address and caption."""


def click_table(
    heading: str,
    columns: Sequence[Column],
    rows: Sequence[Row],
    key: str,
    on_click: Callable[[str, str], None],
    selected: tuple[str, str] | None = None,
    height: int = 430,
    caption: str | None = "",
) -> None:
    """`on_click` gets the row's key and the column's name, which is empty for the row's label.

    Under the table go `caption` and a CSV button, unless `caption` is None.
    """
    highest = {
        column.name: max(((row.values[column.name] or 0) / row.weight for row in rows if not row.doubtful), default=0)
        for column in columns
        if column.tint
    }
    data = {
        "heading": heading,
        "columns": [vars(column) for column in columns],
        "rows": [
            {name: getattr(row, name) for name in ("key", "label", "note", "meaning", "starts_group", "doubtful")}
            | {"cells": [_cell(column, row, highest.get(column.name, 0)) for column in columns]}
            for row in rows
        ],
        "selected": selected,
        "height": height,
    }
    _mount("table", key, data, lambda clicked: on_click(*clicked))
    if caption is not None:
        values = {column.title: [row.values[column.name] for row in rows] for column in columns}
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="right"):
            st.caption(caption)
            csv_download(lambda: pl.DataFrame({heading: [row.label for row in rows], **values}, strict=False), key)


def card_list(
    cards: Sequence[Card], key: str, on_click: Callable[[str], None], selected: str | None, height: str
) -> None:
    """`height` is the most that the list may take, in CSS."""
    _mount("cards", key, {"cards": [vars(card) for card in cards], "selected": selected, "height": height}, on_click)


def _cell(column: Column, row: Row, highest: float) -> dict[str, Any]:
    if (value := row.values[column.name]) is None:
        return {"text": "–"}
    shown = round(value, column.decimals) + 0
    cell: dict[str, Any] = {
        "text": f"{shown:{'+' if column.better and shown else ''},.{column.decimals}f}".replace("-", "−")
    }
    if column.bar:
        cell["bar"] = max(0, value)
    if column.tint and highest:
        cell["tint"] = min(1, value / row.weight / highest)
    if column.better and shown:
        cell["change"] = "better" if math.copysign(1, shown) == column.better else "worse"
    return cell


def _mount(name: str, key: str, data: dict[str, Any], on_click: Callable[[Any], None]) -> None:
    def clicked() -> None:
        if (value := st.session_state[key].get("clicked")) is not None:
            on_click(value)

    _component(name)(key=key, data=data, on_clicked_change=clicked)


@cache
def _component(name: str) -> Any:
    """Registered once: Streamlit inspects the whole stack to do it."""
    shared, own, style = (
        Path(__file__).with_name(file).read_text(encoding="utf-8") for file in ("element.js", f"{name}.js", "style.css")
    )
    return st.components.v2.component(f"touchline_{name}", js=shared + own, css=style)
