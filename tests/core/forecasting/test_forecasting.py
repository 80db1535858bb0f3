import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from touchline.core.domain.clip import Period
from touchline.core.domain.errors import InputError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.forecasting.forecaster import MODELS, load_forecaster, model_path, read_card
from touchline.core.forecasting.training import split
from touchline.core.forecasting.windows import BALL, Observed, Play, bridge
from touchline.core.formats.parquet import write_parquet
from touchline.core.metrics.forecast import score_play
from touchline.core.simulation.match import simulate_match

SOCCER = Pitch.standard(Sport.SOCCER)


@pytest.fixture(scope="module")
def match():
    return simulate_match(Sport.SOCCER, 12, 0, 25)


@pytest.fixture(scope="module")
def observed(match):
    return Play.of(match.tracks, 25, SOCCER).windows([150]).observed


def forecast(observed, model="team"):
    return load_forecaster(model, Sport.SOCCER).forecast(observed)


def runner(fps, seconds=9, push=0.0):
    times = np.arange(round(seconds * fps)) / fps
    return Tracks.of(frame=np.arange(len(times)), track=1, x=2 * times + push * times**2 / 2 - 20, y=0.0)


@pytest.mark.parametrize("fps", [10, 25, 30, 60])
def test_any_frame_rate_gives_the_same_times(fps):
    windows = Play.of(runner(fps), fps, SOCCER).windows([4 * fps])
    assert windows.observed.past[0, 0, [0, -1], 0] == pytest.approx([2 * (4 - 95 / 30) - 20, -12], abs=1e-4)
    assert forecast(windows.observed, "constant-velocity").paths == pytest.approx(windows.future, abs=1e-2)


def test_rmse_is_per_coordinate_and_fde_a_distance():
    play = Play.of(runner(30, push=0.5), 30, SOCCER)
    assert play.moments().tolist() == [95, 107, 119]
    scores = score_play(play, play.moments(), {"cv": load_forecaster(MODELS[0], Sport.SOCCER)})["cv"].scores()
    miss = 0.5 * 4.8 * (4.8 + 1 / 30) / 2
    assert (scores["FDE"], scores["RMSE@144"]) == pytest.approx((miss, miss / 2**0.5), abs=0.01)


def test_no_window_spans_two_periods():
    play = Play.of(runner(30, seconds=17), 30, SOCCER)
    halves = [Period(name="1", start=0, stop=250), Period(name="2", start=260, stop=510)]
    assert play.moments(halves).tolist() == [95, 355]


def test_gaps_are_bridged_from_the_past_alone():
    past = np.arange(96, dtype=np.float32)[None, None, :, None].repeat(2, axis=-1)
    past[:, :, [0, 1, 40, 41, 94, 95]] = np.nan
    assert bridge(past)[0, 0, :, 0] == pytest.approx([2, 2, *range(2, 96)])


@pytest.mark.parametrize("model", MODELS)
def test_changing_the_future_leaves_the_forecast_unchanged(match, model):
    """Also through rows that a tracker filled in from the future, and through resampling."""
    frame = pl.col("frame")
    tracks = match.tracks.with_columns(filled=(pl.col("track") <= 5) & frame.is_between(143, 160))
    later = (frame > 150) | pl.col("filled")
    changed = tracks.with_columns(
        x=pl.when(later).then(pl.col("x") + 0.7).otherwise("x"), team=pl.when(later).then(1).otherwise("team")
    )
    results = [
        forecast(Play.of(each, 25, SOCCER).windows([150]).observed, model)
        for each in (tracks, changed, tracks.between(0, 151))
    ]
    assert np.isfinite(results[0].paths).all()
    assert all(np.array_equal(results[0].paths, other.paths) for other in results[1:])


def test_the_order_of_players_and_teams_does_not_matter(observed):
    order = np.random.default_rng(0).permutation(23)
    swapped = np.where(observed.sides == BALL, BALL, 1 - observed.sides)
    shuffled = forecast(Observed(observed.past[:, order], swapped[:, order], SOCCER))
    assert np.abs(shuffled.paths - forecast(observed).paths[:, order]).max() < 1e-3


@pytest.mark.parametrize("signs", [(-1, 1), (1, -1), (-1, -1)])
def test_the_direction_of_play_does_not_matter(observed, signs):
    plain, turned = forecast(observed), forecast(replace(observed, past=observed.past * np.float32(signs)))
    assert np.abs(turned.paths * signs - plain.paths).max() < 1e-3
    assert turned.regions * (1, np.prod(signs), 1) == pytest.approx(plain.regions, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("nodes", [[3], [0, 5, 14], list(range(22)), [22]])
def test_any_cast_is_forecast_and_empty_slots_change_nothing(observed, nodes):
    past = observed.past.copy()
    past[:, ::2, 30:60] = past[:, ::3, -5:] = np.nan
    few = forecast(Observed(past[:, nodes], observed.sides[:, nodes], SOCCER))
    past[:, np.setdiff1d(np.arange(23), nodes)] = np.nan
    padded = forecast(replace(observed, past=past))
    assert np.abs(few.paths - padded.paths[:, nodes]).max() < 1e-3
    assert np.isfinite(padded.paths).all(axis=(2, 3)).sum() == len(nodes)


def test_only_the_team_model_looks_at_the_others(observed):
    alone = Observed(observed.past[:, 5:6], observed.sides[:, 5:6], SOCCER)
    change = {m: np.abs(forecast(alone, m).paths - forecast(observed, m).paths[:, 5:6]).max() for m in ("lstm", "team")}
    assert change["lstm"] < 1e-3 < 0.1 < change["team"]


@pytest.mark.parametrize("sport", Sport)
@pytest.mark.parametrize("model", MODELS[1:])
def test_each_shipped_model_says_what_it_learned_from(sport, model):
    path = model_path(model, sport)
    card = read_card(path)
    assert card.architecture == model and ("simulated" in card.trained_on) == (card.sport is not Sport.SOCCER)
    assert "D_20220220_1_0000_0030" not in card.clips


def test_a_file_that_is_no_forecaster_is_refused(tmp_path):
    whole = model_path("lstm", Sport.SOCCER).read_bytes()
    for content in (b"", whole[:999], whole.replace(b"lstm\\", b"team\\")):
        (path := tmp_path / f"{len(content)}.safetensors").write_bytes(content)
        with pytest.raises(InputError):
            load_forecaster(str(path), Sport.SOCCER)


def test_no_frame_is_both_trained_on_and_held_out(match):
    play = Play.of(match.tracks, 25, SOCCER)
    [early], [late] = split([play])
    assert early.frames.max() < late.frames.min()
    training, held = split([replace(play) for _ in range(12)])
    assert (len(training), len(held)) == (10, 2) and not set(training) & set(held)


def test_a_model_is_trained_and_used_from_the_command_line(tmp_path, cli):
    for seed in range(2):
        match = simulate_match(Sport.HANDBALL, 10, seed, 25)
        write_parquet(tmp_path / "clips" / f"{seed}.parquet", match.tracks, match.fps, match.pitch)
    model, out = tmp_path / "own.safetensors", tmp_path / "out.csv"
    assert cli("train", "forecaster", tmp_path / "clips", "--out", model, "--steps", 20, "--model", "lstm").code == 0
    held_out = json.loads(cli("score", "forecast", tmp_path / "clips/0.parquet", "--model", model, "--json").out)
    assert held_out["models"][str(model)]["coverage"] == pytest.approx(80, abs=3)
    clip = tmp_path / "clips/0.parquet"
    assert cli("forecast", clip, "--out", out, "--model", model, "--frame", 100).code == 0
    table = pl.read_csv(out)
    assert len(table) == 15 * 144 and (table["region_long"] >= table["region_short"]).all()
    now = pl.read_parquet(clip).filter(frame=100).join(table.filter(step=1), on="track")
    assert (now["x"] - now["x_right"]).abs().max() < 0.6
    refused = cli("forecast", clip, "--out", out, "--frame", 9999)
    assert refused.code == 2 and "no frame 9999" in refused.err


def test_each_trajectory_file_is_one_window(tmp_path, cli):
    for window in range(3):
        rows = 5 + window + np.arange(240)[:, None] * np.linspace(0.001, 0.02, 20)
        rows[100, :2] = 0
        np.savetxt(tmp_path / f"Q1_side_0-30_{window}.txt", rows, delimiter=",")
    result = json.loads(cli("score", "forecast", tmp_path, "--model", MODELS[0], "--json").out)
    assert (result["windows"], result["forecasts"], list(result["sports"])) == (3, 27, ["basketball"])
    assert result["models"][MODELS[0]]["FDE"] < 0.01


def test_the_benchmark_on_real_play(shared_data, cli):
    scores = json.loads(cli("score", "forecast", shared_data / "trajectories/soccer_top/val", "--json").out)["models"]
    constant, lstm, team = (scores[model] for model in MODELS)
    assert constant["RMSE@144"] == pytest.approx(7.81, abs=0.005)
    assert lstm["RMSE@144"] <= 0.81 * constant["RMSE@144"]
    assert team["RMSE@144"] <= 5.0 and team["RMSE@1"] <= constant["RMSE@1"]
    assert 75 <= team["coverage"] <= 85
