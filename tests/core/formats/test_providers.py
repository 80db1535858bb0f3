"""Providers' files: their words for "missing", their encodings and their periods."""

import json

import polars as pl
import pytest

from touchline.core.domain.errors import InputError
from touchline.core.formats.providers import find_provider_files, read_provider

PERIOD = '<period iId="1" iStartFrame="100" iEndFrame="103"/>'
KICKED = [1.0, 0.5, 0.1]
FAR = [31.0, 20.0, 0.1]


def metadata(periods=PERIOD):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<MetaData><!-- Köln --><match iId="1" dtDate="2020-02-01 00:00:00" '
        f'iFrameRateFps="25" fPitchXSizeMeters="105" fPitchYSizeMeters="68">{periods}</match></MetaData>'
    )


def second_spectrum(balls, players=None):
    def frame(number, ball, player):
        home = [{"playerId": "a", "number": 9, "xyz": player, "speed": 0}]
        away = [{"playerId": "b", "number": 4, "xyz": [10, 5, 0], "speed": 0}]
        clock = {"period": 1, "frameIdx": number, "gameClock": number / 25, "live": True, "lastTouch": "home"}
        return json.dumps(clock | {"homePlayers": home, "awayPlayers": away, "ball": {"xyz": ball, "speed": 0}})

    rows = zip(balls, players or [FAR] * len(balls), strict=True)
    return {"a.jsonl": "\n".join(frame(number, *row) for number, row in enumerate(rows)), "a.xml": metadata()}


def tracab(frames, periods):
    rows = (f"{frame}:1,1,9,256,-958,0.0;0,2,4,500,100,0.0;:300,200,10,0.0,H,Alive;:\n" for frame in frames)
    return {"a.dat": "".join(rows), "a.xml": metadata(periods)}


def read(folder, files, encoding="utf-8"):
    for name, text in files.items():
        (folder / name).write_text(text, encoding=encoding)
    [found] = find_provider_files(folder)
    return read_provider(found)


def frames_of(file, **which):
    return file.tracks.table.filter(**which)["frame"].to_list()


@pytest.mark.parametrize("missing", [[0, 0, -10], [5, 5, -10], [0, 0, 0], [-9999, -9999, 0], None, [], [None] * 3])
def test_a_placeholder_is_no_ball(tmp_path, missing):
    file = read(tmp_path, second_spectrum([FAR, missing, missing, FAR]))
    assert frames_of(file, kind="ball") == [0, 3]


@pytest.mark.parametrize("missing", [[0, 0, 0], [-9999, -9999, 0], None, [None] * 3])
def test_a_player_may_be_missing_too(tmp_path, missing):
    assert frames_of(read(tmp_path, second_spectrum([FAR] * 3, [KICKED, missing, KICKED])), team=0) == [0, 2]


def test_the_ball_at_a_kick_off_is_kept(tmp_path):
    assert frames_of(read(tmp_path, second_spectrum([FAR, [0, 0, 0], [0, 0, 0], KICKED])), kind="ball") == [0, 1, 2, 3]


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")])
@pytest.mark.parametrize("missing", ["NaN,NaN", ",", "0,0"])
def test_metrica_as_a_spreadsheet_saves_it(tmp_path, encoding, separator, missing):
    def side(name):
        header = f",,,{name},,,\n,,,9,,,\nPeriod,Frame,Time [s],Müller,,Ball,\n"
        rows = f"1,1,0.04,0.25,0.75,0.6,0.6\n1,2,0.08,{missing},{missing}\n1,3,0.12,0.25,0.75,0.6,0.6\n\n"
        return (header + rows).replace(",", separator)

    file = read(tmp_path, {"home.csv": side("Home"), "away.csv": side("Away")}, encoding)
    assert frames_of(file, kind="ball") == frames_of(file, team=0) == [0, 2]
    assert file.tracks.table.filter(team=0).select(pl.col("x", "y").first()).row(0) == (-26.25, 17)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_frames_outside_the_periods_are_counted(tmp_path, encoding):
    file = read(tmp_path, tracab(range(100, 110), PERIOD), encoding)
    assert file.tracks.frame_count == 4
    assert "left out 6 of its frames" in file.notes[0]
    assert read(tmp_path, tracab([100, 103], PERIOD)).notes == ("a.dat gives no positions in 2 of 4 frames.",)


def test_a_period_with_no_end_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.xml: period 2 has a start but no end"):
        read(tmp_path, tracab(range(100, 110), PERIOD + '<period iId="2" iStartFrame="105" iEndFrame="0"/>'))
