import numpy as np
import polars as pl
import pytest
from builders import add_positions

from touchline.core.domain.sport import Sport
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
