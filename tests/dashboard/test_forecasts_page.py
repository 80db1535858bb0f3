from urllib.parse import parse_qsl

import numpy as np
import polars as pl
import pytest
from builders import add_positions

from touchline.core.domain.clip import clock
from touchline.core.domain.sport import Sport
from touchline.core.forecasting.forecaster import model_path
from touchline.core.metrics.forecast_breakdown import CONDITIONS, breakdown, extreme_windows
from touchline.core.simulation.match import simulate_match
from touchline.core.workspace import forecasts
from touchline.core.workspace.worker import drain
from touchline.dashboard.charts.forecast import forecast_shapes


def add_play(workspace, seed=0, **details):
    match = simulate_match(Sport.BASKETBALL, 13, seed, 25)
    return add_positions(workspace, match.tracks, roster=match.roster, pitch=match.pitch, **details)


def test_the_page_scores_real_clips_apart_from_simulated_ones(workspace, open_page):
    add_play(workspace, name="Cup final")
    add_play(workspace, 1, name="Drill", simulated=True)
    page = open_page("forecasts")
    next(button for button in page.button if button.label == "Score them").click().run()
    drain(workspace)
    page.run()
    assert not page.exception and not page.error
    summary, windows = (table.value for table in page.dataframe[:2])
    assert summary["Model"].tolist() == ["Constant velocity", "LSTM", "Team"]
    assert set(windows["Clip"]) == {"Cup final"}
    assert any("simulated" in text.value for text in page.markdown), "it says what the models learned from"


def test_breakdowns_add_up_and_lead_to_their_windows(workspace):
    clip, run = add_play(workspace, simulated=True, dataset="Demo")
    workspace.jobs.submit("demo_forecast", "Demo")
    drain(workspace)
    errors = forecasts.load_scored((forecasts.errors_path(workspace, clip, run),)).table.filter(model="team")
    for condition in CONDITIONS:
        table = breakdown(errors, condition)
        assert (table["FDE"] * table["forecasts"]).sum() == pytest.approx(errors["final"].sum(), rel=1e-4)
    assert breakdown(errors.with_columns(speed=pl.lit(4.5)), "Speed")["group"].to_list() == ["4 to 6 m/s"]
    worst = extreme_windows(errors, True, {clip.id: 80})
    assert np.diff(worst["frame"].sort()).min(initial=80) >= 80
    windows, forecast = forecasts.forecast_at(workspace, run, worst["frame"][0], "team")
    misses = np.linalg.norm(forecast.paths - windows.future, axis=-1)[windows.scored()][:, -1]
    assert misses.mean() == pytest.approx(worst["miss"][0], abs=0.01)


@pytest.mark.parametrize("frame", [0, 100, 324])
def test_a_paused_frame_gives_shapes_that_start_at_the_players(workspace, frame):
    clip, run = add_play(workspace)
    shapes = forecast_shapes(clip, *forecasts.forecast_at(workspace, run, frame, "team"), selected=3)
    own = {shape.group: shape for shape in shapes if shape.track == 3}
    now = workspace.stored_tracks(run.id).table.filter(frame=frame, track=3).select("x", "y").row(0)
    assert all(own[group].points[0] == pytest.approx(now) for group in ("Past", "Real", "Forecast"))
    assert own["Forecast"].travel == (frame, frame + 120)
    assert {shape.track for shape in shapes if shape.group == "80% region"} == {3}


def test_a_model_trained_in_the_workspace_joins_the_others(workspace):
    runs = [add_play(workspace, seed, name=f"Game {seed}")[1] for seed in range(2)]
    before = forecasts.errors_path(workspace, workspace.clip(runs[0].clip), runs[0])
    forecasts.submit_training(workspace, runs, steps=3)
    drain(workspace)
    assert {"Game 0", "Game 1"} <= set(forecasts.model_card(workspace, "own", Sport.BASKETBALL).clips)
    assert forecasts.errors_path(workspace, workspace.clip(runs[0].clip), runs[0]) != before


def test_a_replaced_or_deleted_forecaster_can_be_put_back(workspace, open_page):
    add_play(workspace)
    for model in ("lstm", "team"):
        _, replaced = forecasts.adopt_model(workspace, model_path(model, Sport.BASKETBALL))
    page = open_page("forecasts")
    next(button for button in page.button if button.label == "Move to the trash").click().run()
    assert "own" not in forecasts.model_names(workspace, Sport.BASKETBALL)
    workspace.trash.restore(replaced.id)
    assert forecasts.model_card(workspace, "own", Sport.BASKETBALL).architecture == "lstm"


def test_a_wrong_forecaster_file_leaves_the_page_whole(workspace, open_page, tmp_path):
    forecasts.score_run(workspace, add_play(workspace)[1])
    (wrong := tmp_path / "notes.safetensors").write_text("not a model")
    page = open_page("forecasts")
    tables = len(page.dataframe)
    page = page.text_input("forecaster-path").set_value(str(wrong)).run()
    page = next(button for button in page.button if button.label == "Use this model").click().run()
    assert "not a forecaster" in page.error[0].value and len(page.dataframe) == tables == 3


def test_a_linked_window_leads_to_the_same_forecast_in_the_match(workspace, open_page):
    clip, run = add_play(workspace)
    forecasts.score_run(workspace, run)
    errors = forecasts.load_scored((forecasts.errors_path(workspace, clip, run),)).table.filter(model="lstm")
    frame = errors["frame"].max()
    page = open_page("forecasts", model="lstm", run=run.id, frame=str(frame))
    query = dict(parse_qsl(page.get("page_link")[0].proto.query_string))
    shown = {metric.label: metric.value for metric in open_page("match", **query).metric}
    assert shown["Average miss"] == f"{errors.filter(frame=frame)['final'].mean():.1f} m"
    assert f"From {clock(frame / clip.fps)}" in shown
