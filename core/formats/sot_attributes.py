"""pytracking's attribute files: two legends, and the codes of each sequence."""

from dataclasses import dataclass
from pathlib import Path

from touchline.core.domain.errors import InputError
from touchline.core.domain.visibility import SCENARIOS
from touchline.core.formats.json_file import read_json


@dataclass(frozen=True)
class AttributeFile:
    names: dict[str, str]
    """The long name of each code."""
    codes: dict[str, list[str]]
    """By sequence."""

    @property
    def holds_scenarios(self) -> bool:
        """AVisT's scenarios come in the same form as attributes; only the legend tells them apart."""
        return set(self.names.values()) <= set(SCENARIOS)


def read_attributes(path: Path) -> AttributeFile:
    content = read_json(path)
    if not isinstance(content, dict) or not {"att_name_short", "att_name_long"} <= content.keys():
        raise InputError(path, "expected pytracking's attribute file, with att_name_short and att_name_long.")
    for key, values in content.items():
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            raise InputError(path, f"{key!r} should be a list of names.")
    short, long = content.pop("att_name_short"), content.pop("att_name_long")
    if len(set(short)) != len(long) or len(short) != len(long):
        raise InputError(path, "att_name_short needs one code of its own for each name in att_name_long.")
    # pytracking's own file for OTB has an empty code.
    content = {sequence: [code for code in codes if code] for sequence, codes in content.items()}
    for sequence, codes in content.items():
        if unknown := set(codes) - set(short):
            raise InputError(path, f"{sequence} has the code {min(unknown)!r}, which att_name_short does not list.")
    return AttributeFile(dict(zip(short, long, strict=True)), content)
