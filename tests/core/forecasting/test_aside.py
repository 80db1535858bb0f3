import numpy as np
import pytest

from touchline.core.domain.errors import InputError
from touchline.core.domain.sport import Sport
from touchline.core.forecasting.aside import forecast_aside, start_aside
from touchline.core.forecasting.forecaster import forecast_with
from touchline.core.forecasting.windows import Play
from touchline.core.simulation.match import simulate_match


@pytest.fixture(scope="module")
def observed():
    match = simulate_match(Sport.SOCCER, 10)
    return Play.of(match.tracks, match.fps, match.pitch).windows([100]).observed


def test_it_gives_the_same_forecast_also_after_it_was_killed(observed):
    here = forecast_with("team", Sport.SOCCER, observed)
    start_aside().kill()
    start_aside().wait()
    aside = forecast_aside("team", Sport.SOCCER, observed)
    np.testing.assert_allclose(aside.paths, here.paths, atol=1e-3)


def test_a_bad_model_is_named_and_the_next_forecast_works(observed, tmp_path):
    (path := tmp_path / "bad.safetensors").write_text("No weights")
    with pytest.raises(InputError, match=r"bad\.safetensors"):
        forecast_aside(str(path), Sport.SOCCER, observed)
    assert forecast_aside("lstm", Sport.SOCCER, observed).regions is not None
