"""Text in the encodings that Excel writes, and files past a limit."""

import gzip
import json
import tracemalloc

import numpy as np
import polars as pl
import pytest

from touchline.core.domain.errors import InputError
from touchline.core.domain.limits import MAX_COLUMNS, MAX_FRAMES, MAX_ROWS, MAX_TRACKS
from touchline.core.formats import text
from touchline.core.formats.activity_labels import read_answers
from touchline.core.formats.databallpy import read_databallpy
from touchline.core.formats.json_file import read_json
from touchline.core.formats.sequence_info import SequenceInfo, read_sequence_info
from touchline.core.formats.tables import csv_text
from touchline.core.formats.track_files import read_tracks

ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16"]
NAMES = ["Müller", "José", "Ødegaard", "Šeško", "O’Neil", "João"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", NAMES)
def test_one_name_is_enough_to_read_any_of_excels_encodings(tmp_path, name, encoding):
    (tmp_path / "a.csv").write_bytes(f"id\tlabel\r\n{name}\tPASS\r\n".encode(encoding))
    assert read_answers(tmp_path / "a.csv").table["id"].to_list() == [name]
    (tmp_path / "a.json").write_bytes(f'["{name}"]'.encode(encoding))
    assert read_json(tmp_path / "a.json") == [name]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_accent_far_into_a_file_is_read(tmp_path, encoding):
    content = "1,2,3\n" * 50_000 + "Šeško"
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(content.encode(encoding)))
    assert text.read_text(tmp_path / "a.csv.gz") == content


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_format_is_told_in_any_encoding(tmp_path, encoding):
    rows = "TeamID,Köln,Köln,Málaga,Málaga\nPlayerID,1,1,1,1\nAttributes,x,y,x,y\nframe,,,,\n1,60,30,70,40\n"
    (tmp_path / "a.csv").write_bytes(rows.encode(encoding))
    assert read_tracks(tmp_path / "a.csv").tracks.table["team"].to_list() == [0, 1]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_seqinfo_may_have_quotes_and_comments(tmp_path, encoding):
    rows = '[Sequence]\nname="Köln"\nframeRate="25" ; PAL\nseqLength=\'750\'\nimWidth=1920 # px\nimHeight=1080\n'
    (tmp_path / "seqinfo.ini").write_bytes(rows.encode(encoding))
    assert read_sequence_info(tmp_path / "seqinfo.ini") == SequenceInfo(25, 750, (1920, 1080))


@pytest.mark.parametrize(
    "content", [b"PK\x03\x04\x14", np.random.default_rng(0).bytes(300), b"1,2\n" * 20_000 + b"\0"], ids=len
)
def test_binary_files_are_refused(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match="not a text file"):
        text.read_text(tmp_path / "a.csv")


def test_our_csv_tells_excel_that_it_is_utf_8_and_reads_back(tmp_path):
    written = csv_text(pl.DataFrame({"id": NAMES, "label": "PASS"})).encode()
    assert written.startswith(b"\xef\xbb\xbfid,")
    (tmp_path / "a.csv").write_bytes(written)
    assert read_answers(tmp_path / "a.csv").table["id"].to_list() == NAMES


@pytest.mark.parametrize(("piece", "cause"), [(b"1", "of text"), (b"\n", f"{MAX_ROWS:,} rows")])
def test_a_gzip_past_a_limit_is_refused_without_being_held(tmp_path, monkeypatch, piece, cause):
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 40 * 2**20)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(piece * 2**20) * 50)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            text.read_text(tmp_path / "a.txt.gz")
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()


def test_too_wide_a_table_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("1," * MAX_COLUMNS + "1\n")
    with pytest.raises(InputError, match="5,000 columns"):
        read_tracks(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"frame": 0, "track": range(MAX_TRACKS + 1)}, "200,000 IDs"),
        ({"frame": [2**40], "track": [1]}, "2,000,000 frames"),
        ({"frame": [0], "track": [1], "left": [1e12]}, "1,000,000 pixels"),
        ({"frame": [0], "track": [1], "width": [-5]}, "negative"),
    ],
)
def test_parquet_has_the_limits_of_text(tmp_path, columns, cause):
    pl.DataFrame(columns).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match=cause):
        read_tracks(tmp_path / "a.parquet")


def test_a_saved_game_has_a_limit_on_its_positions(tmp_path):
    (tmp_path / "metadata.json").write_text(json.dumps({"pitch_dimensions": [105, 68], "tracking_data_frame_rate": 25}))
    players = (pl.lit(True).alias(f"home_{number}_{axis}") for number in range(16) for axis in "xy")
    pl.select(pl.repeat(True, MAX_FRAMES), *players).write_parquet(tmp_path / "tracking_data.parquet")
    with pytest.raises(InputError, match="30,000,000 positions"):
        read_databallpy(tmp_path)
