"""Sportscode's timeline XML, which most video analysis tools import."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from touchline.core.domain import palette

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Instance(NamedTuple):
    start: float
    end: float
    """Seconds of the video."""
    code: str
    note: str = ""


def sportscode_text(instances: Sequence[Instance]) -> str:
    """Each code is a row of the timeline, and a note is a label in the group "Note"."""
    root = ElementTree.Element("file")
    listed, rows = _child(root, "ALL_INSTANCES"), _child(root, "ROWS")
    for number, (start, end, code, note) in enumerate(instances, start=1):
        instance = _child(listed, "instance", ID=number, start=f"{start:.3f}", end=f"{end:.3f}", code=code)
        if note:
            _child(instance, "label", group="Note", text=note)
    for index, code in enumerate(dict.fromkeys(instance.code for instance in instances)):
        red, green, blue = (257 * part for part in palette.rgb(palette.SERIES[index % len(palette.SERIES)]))
        _child(rows, "row", code=code, R=red, G=green, B=blue)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _child(parent: ElementTree.Element, tag: str, **fields: object) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag)
    for name, value in fields.items():
        ElementTree.SubElement(element, name).text = _NOT_IN_XML.sub("", str(value))
    return element
