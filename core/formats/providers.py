"""Tracking data from Metrica, Second Spectrum, SkillCorner, Sportec and Tracab, through kloppy."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from touchline.core.domain.errors import InputError
from touchline.core.formats.delimited import read_numbers
from touchline.core.formats.kloppy_tracks import from_kloppy
from touchline.core.formats.text import first_lines, read_text
from touchline.core.formats.track_file import TrackFile

_SUFFIXES = (".csv", ".txt", ".xml", ".json", ".jsonl", ".dat")
_FOURTH_CELL = r'(?m)^(?:[ "]*[,;\t]){3}[ "]*'
# For each provider, what the start of its data file holds, and what the start of the file that goes with it holds.
_SIGNATURES = {
    "Metrica": (rf"{_FOURTH_CELL}Home\b", rf"{_FOURTH_CELL}Away\b"),
    "Metrica EPTS": (r"\A\d+:[^:\n]*;[^:\n]*:[^:;\n]*\n", "FIFADataTransferFormatEPTS"),
    "Second Spectrum": (r'"frameIdx"', r'fPitchXSizeMeters|"pitchLength"'),
    "SkillCorner": (r'"ball_data"|"trackable_object".*"x"', r'"home_team_score"'),
    "Sportec": (r"<Positions\b", r"<MatchInformation\b"),
    "Tracab": (r'\A\d+:[^:\n]*;:[^:\n]*,(Alive|Dead)|"PlayerPositions"', r"fPitchXSizeMeters|PitchLongSide"),
}
_NULL_POINT = re.compile(rb'"xyz":\s*(?:null|\[\s*(?:null[^\]]*)?\])')
_NULL_BALL = re.compile(rb'"ball":\s*(?:null|\{\s*\})')


@dataclass(frozen=True)
class ProviderFiles:
    provider: str
    data: Path
    companion: Path | None
    """The match's metadata, or in Metrica's CSV the away team."""
    line_up: Path | None = None
    """Second Spectrum keeps names and roles in a JSON file beside its XML metadata."""

    def paths(self) -> list[Path]:
        return list(filter(None, [self.data, self.companion, self.line_up]))


def find_provider_files(folder: Path, including: Path | None = None) -> Iterator[ProviderFiles]:
    """Recognised by content. A data file goes with the companion whose name is most like its own."""
    if including and including.suffix.lower() not in _SUFFIXES:
        return
    files = [file for file in sorted(folder.iterdir()) if file.suffix.lower() in _SUFFIXES and file.is_file()]
    starts = {file: "\n".join(first_lines(file)[:12]) for file in files}
    for provider, (data_signature, companion_signature) in _SIGNATURES.items():
        data_files = [file for file in files if re.search(data_signature, starts[file])]
        if not data_files:
            continue
        companions = [file for file in files if re.search(companion_signature, "\n".join(first_lines(file)))]
        for data in data_files:
            companion, *others = [*sorted(companions, key=partial(_likeness, data), reverse=True), None]
            line_up = next((file for file in others if file and companion and file.stem == companion.stem), None)
            if including in (None, data, companion, line_up):
                yield ProviderFiles(provider, data, companion, line_up)


def read_provider(files: ProviderFiles) -> TrackFile:
    return load_provider(files)[0]


def load_provider(files: ProviderFiles) -> tuple[TrackFile, Any]:
    """The match's tracks, and kloppy's `TrackingDataset` of it, dead-ball frames included."""
    if files.companion is None:
        needed = "the away team's file" if files.provider == "Metrica" else "the match's metadata file"
        raise InputError(files.data, f"this is {files.provider} tracking data, which needs {needed} beside it.")
    spelled = {"Metrica": _metrica_csv, "Second Spectrum": _second_spectrum}.get(files.provider, for_kloppy)
    data, companion = spelled(files.data), spelled(files.companion)
    line_up = for_kloppy(files.line_up) if files.line_up else None
    with kloppy_errors(files.data, f"{files.provider} data with {files.companion.name}"):
        dataset = _load(files.provider, BytesIO(data), BytesIO(companion), line_up)
    dataset.records = [record for record in dataset.records if record.period]
    read = {record.period.id for record in dataset.records}
    for period in dataset.metadata.periods:
        if period.id not in read and period.end_timestamp < period.start_timestamp:
            cause = f"period {period.id} has a start but no end, so its frames cannot be read. Give its last frame."
            raise InputError(files.companion, cause)
    file = from_kloppy(dataset, files.data)
    if files.provider == "Metrica":
        # kloppy's reader of Metrica's CSV turns y over, yet declares the axis as it was: the match would be mirrored.
        file = replace(file, tracks=file.tracks.with_columns(-pl.col("y")))
    # Where a line is a frame's number and positions, only the metadata says which frames are of the match.
    if data[:1].isdigit() and (outside := data.count(b"\n") + 1 - len(dataset.records)):
        note = f"{files.data.name}: left out {outside:,} of its frames, outside the periods in {files.companion.name}."
        file = replace(file, notes=(*file.notes, note))
    return file, dataset


def for_kloppy(path: Path) -> bytes:
    """A file's text as UTF-8, without blank lines or an XML declaration, which might name another encoding."""
    return re.sub(r"\n\s*\n", "\n", re.sub(r"\A\s*<\?xml[^>]*>", "", read_text(path), count=1)).strip().encode()


@contextmanager
def kloppy_errors(path: Path, expected: str) -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"):
        try:
            yield
        except Exception as error:  # kloppy lets its parsers' own errors through.
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise InputError(path, f"it cannot be read as {expected} ({cause:.200}).") from error


def _second_spectrum(path: Path) -> bytes:
    """kloppy stumbles over a position of null."""
    return _NULL_BALL.sub(b'"ball":{"xyz":[]}', _NULL_POINT.sub(b'"xyz":[NaN,NaN,NaN]', for_kloppy(path)))


def _metrica_csv(path: Path) -> bytes:
    """As Metrica wrote it, which is all that kloppy reads, however a spreadsheet has saved it since."""
    numbers = read_numbers(path, numeric_header=True)
    titles = numbers.header[-1] if len(numbers.header) >= 3 else []
    if "Ball" not in titles or (width := titles.index("Ball") + 2) > numbers.values.shape[1]:
        raise InputError(path, "expected Metrica's three header rows, then rows of positions that end with the ball's.")
    numbers.refuse((numbers.values[:, :2] % 1 != 0).any(axis=1), "the period and the frame must be whole numbers.")
    teams, shirts = (",".join([*row, "", ""][:width]) for row in numbers.header[-3:-1])
    rows = pl.DataFrame(numbers.values[:, :width], orient="row").with_columns(pl.nth(0, 1).cast(pl.Int64, strict=False))
    return f"{teams}\n{shirts}\n\n{rows.write_csv(include_header=False)}".encode()


def _load(provider: str, data: BytesIO, companion: BytesIO, line_up: bytes | None) -> Any:
    """From streams, since kloppy would take some names for URLs or for the data itself."""
    from kloppy import metrica, secondspectrum, skillcorner, sportec, tracab

    if provider == "Metrica":
        return metrica.load_tracking_csv(home_data=data, away_data=companion)
    loaders: dict[str, Any] = {
        "Metrica EPTS": metrica.load_tracking_epts,
        "Second Spectrum": partial(secondspectrum.load, additional_meta_data=line_up, only_alive=False),
        "SkillCorner": skillcorner.load,
        "Sportec": partial(sportec.load_tracking, only_alive=False),
        "Tracab": partial(tracab.load, only_alive=False),
    }
    return loaders[provider](meta_data=companion, raw_data=data)


def _likeness(data: Path, companion: Path) -> tuple[int, float, bool]:
    own, other = (set(re.findall(r"[a-z]*\d[a-z\d]*", file.stem.lower())) for file in (data, companion))
    return len(own & other), SequenceMatcher(None, data.stem, companion.stem).ratio(), companion.suffix == ".xml"
