"""The activity and forecast commands say what they leave out, assume no rate, and spare their inputs."""

import json
import shutil

import polars as pl
import pytest

from touchline.core.activity.sources import open_dataset
from touchline.core.domain.errors import InputError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.events import read_events
from touchline.core.formats.parquet import write_parquet
from touchline.core.formats.sportslabkit import sportslabkit_text

PITCH = Pitch.standard(Sport.SOCCER)
FRAME, TRACK = pl.col("frame"), pl.col("track")
PLAY = Tracks.of(
    pl.DataFrame({"frame": range(250)})
    .join(pl.DataFrame({"track": range(23)}), how="cross")
    .with_columns(
        kind=pl.when(TRACK == 22).then(pl.lit("ball")).otherwise(pl.lit("player")),
        team=pl.when(TRACK < 22).then(TRACK // 11),
        x=3 * TRACK - 40 + FRAME / 25,
        y=TRACK - 10,
    )
)


@pytest.fixture
def tracks(tmp_path):
    """Ten seconds, at a stated 25 frames a second."""
    write_parquet(tmp_path / "play.parquet", PLAY, 25, PITCH)
    (tmp_path / "events.csv").write_text("id,label,seconds\na,PASS,0:03\nb,FOUL,0:04\nc,SHOT,5\nd,GOAL,1:30\n")
    return tmp_path / "play.parquet"


@pytest.fixture
def download(cli, tracks, tmp_path):
    """As SoccerNet-GAR's downloader lays a split out."""
    cli("windows", tracks, "--events", tmp_path / "events.csv", "--out", tmp_path / "own", "--split", "test")
    split = tmp_path / "gar" / "tracking" / "test"
    shutil.copytree(tmp_path / "own" / "tracking_parquet" / "test", split / "test")
    annotations = (tmp_path / "own" / "annotations_test.json").read_text()
    (split / "test.json").write_text(annotations.replace("tracking_parquet/test/", "test/"))
    return tmp_path / "gar"


@pytest.mark.parametrize(
    ("column", "cell", "frame"),
    [("seconds", "0:03", 75), ("seconds", "1:02,4", 1560), ("time", "1:00:00", 90_000), ("time_s", "105:00", 157_500)],
)
def test_a_time_may_be_as_on_a_clock(tmp_path, column, cell, frame):
    (tmp_path / "a.csv").write_text(f"label;{column}\nPASS;{cell}\n")
    assert read_events(tmp_path / "a.csv", 25).rows() == [(frame, "PASS")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("label,seconds\nPASS,0:75\n", "is not a time"),
        ("label,time\nPASS,45\n", "is not a time"),
        ("label,seconds\nFOUL,3\n", "'FOUL' is not one of"),
        ("label,seconds\nPASS,3000\n", "every event lies outside"),
    ],
)
def test_events_of_no_use_are_refused(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_events(tmp_path / "a.csv", 25, frame_count=250)


def test_events_that_are_left_out_are_named_and_the_stated_rate_holds(cli, tracks, tmp_path):
    done = cli("windows", tracks, "--events", tmp_path / "events.csv", "--out", tmp_path / "set", "--fps", 50)
    assert open_dataset(tmp_path / "set").items.select("label", "seconds").rows() == [("PASS", 3), ("SHOT", 5)]
    assert "'FOUL' in line 3" in done.err
    assert "outside the clip's 10.0 seconds (1:30 in line 5)" in done.err
    assert "states 25 frames a second" in done.err


def test_events_with_a_foul_serve_as_labels_but_not_as_predictions(cli, tracks, tmp_path):
    (tmp_path / "named.csv").write_text("id,label\na,PASS\nc,SHOT\nd,GOAL\n")
    result = json.loads(cli("score", "activity", tmp_path / "events.csv", tmp_path / "named.csv", "--json").out)
    assert result["combined"]["windows"] == 3
    assert "'FOUL' in line 3" in result["notes"][0]
    assert cli("score", "activity", tmp_path / "named.csv", tmp_path / "events.csv").code == 2


def test_a_forecast_takes_the_stated_rate_or_asks_for_one(cli, tracks, tmp_path):
    def forecast(source, *options):
        done = cli("forecast", source, "--model", "constant-velocity", "--out", tmp_path / "out.csv", *options)
        return done.err if done.code else pl.read_csv(tmp_path / "out.csv")["x"].max()

    (tmp_path / "play.csv").write_text(sportslabkit_text(PLAY, PITCH))
    assert "Give it with --fps" in forecast(tmp_path / "play.csv")
    furthest = 3 * 22 - 40 + 249 / 25 + 4.8
    assert forecast(tmp_path / "play.csv", "--fps", 25) == pytest.approx(furthest, abs=0.05)
    assert forecast(tracks, "--fps", 50) == pytest.approx(furthest, abs=0.05)


def test_every_clip_of_a_folder_is_scored_or_named(cli, tracks, tmp_path):
    (tmp_path / "short.csv").write_text(sportslabkit_text(PLAY.between(0, 50), PITCH))
    assert "short is left out" in cli("score", "forecast", tmp_path, "--model", "constant-velocity", "--fps", 25).err


@pytest.mark.parametrize("part", ["", "tracking", "tracking/test", "tracking/test/test.json"])
def test_the_downloaders_layout_opens_from_any_level(download, part):
    windows = open_dataset(download / part)
    assert windows.items["label"].to_list() == ["PASS", "SHOT"]
    assert windows.all_positions().present.all()


@pytest.mark.parametrize("name", ["test.json", "test/clip_000001.parquet"])
def test_predictions_never_land_on_their_dataset(cli, download, name):
    file = download / "tracking" / "test" / name
    before = file.read_bytes()
    assert "one of the inputs" in cli("recognize", download, "--out", file).err
    assert file.read_bytes() == before
