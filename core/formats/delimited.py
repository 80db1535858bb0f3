"""Tables as people save them: any usual separator, decimal commas, empty rows, and titles above the header."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_COLUMNS, MAX_FRAMES, check_limit
from touchline.core.formats.text import read_text

MAX_HEADER_LINES = 100
_SEPARATORS = (";", "\t", "|", ",", " ")
_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[-+]?[0-9]+)?|nan|inf)", re.IGNORECASE)
_SPACES = " \t\u00a0"
_Remarks = Callable[[list[list[str]]], Container[int]]
_Parsed = tuple[np.ndarray, dict[int, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Numbers:
    path: Path
    values: np.ndarray
    """Float64, a row for each line of data, NaN in empty cells. A file without data gives shape (0, 0)."""
    lines: np.ndarray
    """Each row's line in the file, from 1."""
    header: list[list[str]]
    """The cells of the lines above the data, empty lines left out."""
    words: dict[int, np.ndarray] = field(default_factory=dict)
    """By column, where text was let pass: each row's text, or an empty string."""

    def refuse(self, bad_rows: np.ndarray, cause: str) -> None:
        """Raise an error that names the first row that the mask marks, if it marks any."""
        if bad_rows.any():
            raise InputError(self.path, cause, int(self.lines[bad_rows.argmax()]))


def read_numbers(path: Path, numeric_header: bool = False, remarks: _Remarks = lambda _: ()) -> Numbers:
    """Read a table of numbers. With `numeric_header`, a line is a header whenever its first cell is no number.

    `remarks` is given the header's rows, and says in which columns, counted from 0, text is let pass, into `words`.
    """
    text = read_text(path, table=True)
    above, separator, offset = _find_data(path, text, remarks)
    header = {number: _cells(line, separator) for number, line in above.items()}
    if offset == len(text):
        if len(above) > 1 and not numeric_header:
            raise InputError(path, "expected rows of numbers, but found none.", max(above))
        return Numbers(path, np.empty((0, 0)), np.empty(0, int), list(header.values()))
    first_line = text.count("\n", 0, offset) + 1
    body = _normalised(path, text[offset:], separator, first_line)
    values, words = _parse(path, body, "," if separator == "," else ";", first_line, remarks(list(header.values())))
    used = ~np.isnan(values).all(axis=1)
    filled = np.flatnonzero(~np.isnan(values).all(axis=0))
    width = max(filled[-1] + 1 if len(filled) else 0, values.shape[1] if numeric_header else 0)
    for number, cells in header.items():
        # A damaged first row must not pass for a title.
        numbers = sum(map(_is_number, cells))
        if not numeric_header and sum(map(bool, cells)) >= width - 1 and numbers >= max(1, width / 3):
            culprit = next((cell for cell in cells if not _is_number(cell)), "")
            raise InputError(path, f"{culprit[:40]!r} is not a number.", number)
    words = {column: cells[used] for column, cells in words.items()}
    return Numbers(path, values[used, :width], np.flatnonzero(used) + first_line, list(header.values()), words)


def read_records(path: Path, required: Sequence[str]) -> pl.DataFrame:
    """Read a table with named columns as trimmed text, plus a `line` column. Names come back in `column_key` form."""
    text = read_text(path, most_rows=MAX_FRAMES, table=True)
    for number, (offset, line) in enumerate(islice(_lines(path, text), MAX_HEADER_LINES), 1):
        for separator in _SEPARATORS:
            names = [column_key(cell) for cell in _cells(line, separator)]
            if set(required) <= set(names):
                return _records(path, text[offset + len(line) + 1 :], separator, names, number)
    raise InputError(path, f"expected a header row with the columns {', '.join(required)}.", 1)


def column_key(name: str) -> str:
    """A column's name without the ways of typing it: "Track ID" gives "track_id"."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def _records(path: Path, body: str, separator: str, names: list[str], header_line: int) -> pl.DataFrame:
    if repeated := {name for name in names if name and names.count(name) > 1}:
        raise InputError(path, f"the column {min(repeated)!r} appears twice.", header_line)
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    rows, lines = [], []
    first = next(column for column, name in enumerate(names) if name)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                cause = f"this row has {len(cells)} cells, but the header has {len(names)}."
                raise InputError(path, cause, header_line + reader.line_num)
            cells += [""] * (len(names) - len(cells))
            if any(cells) and column_key(cells[first]) != names[first]:  # joined files repeat their header
                rows.append(cells)
                lines.append(header_line + reader.line_num)
    except csv.Error as error:
        raise InputError(path, f"a quotation mark is out of place ({error}).", header_line + reader.line_num) from error
    columns = {name: pl.Series([row[n] for row in rows], dtype=pl.String) for n, name in enumerate(names) if name}
    return pl.DataFrame(columns | {"line": pl.Series(lines, dtype=pl.Int64)})


def _lines(path: Path, text: str) -> Iterator[tuple[int, str]]:
    """Each with its offset. One that is too wide is refused before it is split."""
    for line in re.finditer(r"^.*$", text, re.MULTILINE):
        columns = 1 + max(text.count(separator, *line.span()) for separator in _SEPARATORS if separator != " ")
        check_limit(path, columns, MAX_COLUMNS, "columns")
        yield line.start(), line[0]


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line and separator != " ":
        # A separator with an odd number of quotation marks before it is inside a cell.
        parts = line.split('"')
        parts[::2] = [part.replace(separator, "\n") for part in parts[::2]]
        line, separator = '"'.join(parts), "\n"
    return [cell.strip().strip('"').strip() for cell in line.split(separator if separator != " " else None)]


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _find_data(path: Path, text: str, remarks: _Remarks) -> tuple[dict[int, str], str, int]:
    """The lines above the first row of numbers, that row's separator, and its offset in the text."""
    above: dict[int, str] = {}
    for number, (offset, line) in enumerate(_lines(path, text), 1):
        if not line.strip(_SPACES + ',;|"'):
            continue
        for separator in _SEPARATORS:
            cells = _cells(line, separator)
            numbers = sum(map(_is_number, cells))
            if numbers < 2 or 2 * numbers <= sum(map(bool, cells)):
                continue
            if _is_number(cells[0]) or 0 in remarks([_cells(earlier, separator) for earlier in above.values()]):
                return above, separator, offset
        if len(above) == MAX_HEADER_LINES:
            raise InputError(path, "expected rows of numbers, but found none.", min(above))
        above[number] = line
    return above, ",", len(text)


def _normalised(path: Path, body: str, separator: str, first_line: int) -> str:
    """Without padding and with decimal points, split by commas if it was, else by semicolons."""
    if separator == " ":
        body = re.sub(f"[{_SPACES}]+", ";", re.sub(f"(?m)^[{_SPACES}]+", "", body))
    elif separator != ",":
        # A row that was mended by hand may have spaces for separators, as one of OTB's has.
        body = re.sub(f"(?m)^[^{separator}\n#]+$", lambda row: ";".join(row[0].split()), body) if " " in body else body
        body = body.replace(separator, ";")
    else:
        body = body.replace(", ", ",")  # SportsMOT's spacing, which the search below would take far longer over
    if any(space in body for space in _SPACES):
        body = re.sub(f'(?<![^,;\n"])[{_SPACES}]+|(?<![{_SPACES}])[{_SPACES}]+(?![^,;\n"])', "", body)
    if separator == "," or "," not in body:
        return body
    # Digit grouping cannot give these, unless a pixel or metre value is 20,000 or more.
    decimal_comma = re.search(r"(?<![0-9])0,|[0-9]{4},|;-?(?:[2-9]|[0-9]{2})[0-9],|,(?![0-9]{3}(?![0-9]))", body)
    if "." in body or not decimal_comma:
        line = first_line + body.count("\n", 0, body.index(","))
        raise InputError(path, "a comma here could mark decimals or thousands. Save it without digit grouping.", line)
    return body.replace(",", ".")


def _parse(path: Path, body: str, separator: str, first_line: int, remarks: Container[int]) -> _Parsed:
    width = len(_cells(body.partition("\n")[0], separator))
    check_limit(path, width, MAX_COLUMNS, "columns")
    body = body.rstrip()
    # Gaps are filled only where there are some, since looking for them takes as long as parsing.
    for fill in (False, True):
        text = (_gaps_filled(body, separator, width) if fill else body).encode()
        with suppress(ValueError):
            values = np.loadtxt(io.BytesIO(text), delimiter=separator, comments=None, quotechar='"', ndmin=2)
            if len(values) == body.count("\n") + 1:
                return values, {}
    return _parse_by_line(path, body, separator, width, first_line, remarks)


def _gaps_filled(body: str, separator: str, width: int) -> str:
    """With NaN in empty cells and lines. Neighbouring gaps share a separator, so it takes two passes."""
    fills = {a + b: f"{a}nan{b}" for a, b in [(separator, separator), (separator, "\n"), ("\n", separator)]}
    fills["\n\n"] = f"\n{separator.join(['nan'] * width)}\n"
    body += "\n"
    for gap, filled in fills.items():
        body = body.replace(gap, filled).replace(gap, filled)
    return body


def _parse_by_line(
    path: Path, body: str, separator: str, width: int, first_line: int, remarks: Container[int]
) -> _Parsed:
    """The slow way, which can name the line at fault, and lets comments and empty surplus cells pass."""
    lines = body.split("\n")
    values = np.full((len(lines), width), np.nan)
    words: dict[int, np.ndarray] = defaultdict(lambda: np.full(len(lines), "", object))
    for row, line in enumerate(lines):
        cells = [] if line.startswith("#") else _cells(line, separator)
        if any(cells[width:]):
            raise InputError(path, f"this row has {len(cells)} cells, but the first has {width}.", first_line + row)
        for column, cell in enumerate(cells[:width]):
            if _is_number(cell) and "," not in cell:
                values[row, column] = float(cell)
            elif cell and column not in remarks:
                raise InputError(path, f"{cell[:40]!r} in column {column + 1} is not a number.", first_line + row)
            elif cell:
                words[column][row] = cell
    return values, words
