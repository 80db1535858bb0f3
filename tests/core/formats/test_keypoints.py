import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from touchline.core.domain.errors import InputError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.formats.keypoints import keypoints_text, read_keypoints
from touchline.core.pitch.landmark_fit import CalibrationError, fit_landmarks

SOCCER = Pitch.standard(Sport.SOCCER)
CORNERS = {"(0,0)": [10, 10], "(105.0, 0.0)": [600, 10], "(105,68)": [600, 400], "(0, 68)": [10.5, 400]}


def test_points_move_to_the_centre_spot_and_back(tmp_path):
    (path := tmp_path / "points.json").write_text(json.dumps(CORNERS))
    found = read_keypoints(path, SOCCER)
    assert found.points.tolist() == [[-52.5, -34], [52.5, -34], [52.5, 34], [-52.5, 34]]
    path.write_text(keypoints_text(found, SOCCER))
    assert np.array_equal(read_keypoints(path, SOCCER).points, found.points)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("left", [1, 2], "not a place"),
        ("(1,2)", [1], "two numbers"),
        ("(300,2)", [1, 2], "outside"),
        ("(1,2)", [1, 1e9], "no frame"),
    ],
)
def test_a_bad_entry_is_named_with_its_line(tmp_path, key, value, cause):
    (path := tmp_path / "points.json").write_text(json.dumps(CORNERS | {key: value}).replace('], "', '],\n"'))
    with pytest.raises(InputError, match=f"points.json, line 5: .*{cause}"):
        read_keypoints(path, SOCCER)


def test_longitudes_are_not_taken_for_pixels(shared_data):
    with pytest.raises(InputError, match="longitudes"):
        read_keypoints(shared_data / "mot/sportslabkit/keypoints_gnss.json", SOCCER)


places = st.builds("({}, {})".format, st.integers(0, 105), st.integers(0, 68))
pixels = st.lists(st.integers(0, 700), min_size=2, max_size=2)
broken = st.dictionaries(places | st.text(max_size=8), pixels | st.lists(st.floats() | st.none()), min_size=4)


@given(st.binary() | (broken | st.dictionaries(places, pixels, min_size=4)).map(lambda d: json.dumps(d).encode()))
def test_any_file_is_fitted_or_refused(tmp_path, content):
    (path := tmp_path / "points.json").write_bytes(content)
    with suppress(InputError, CalibrationError):
        fit = fit_landmarks(read_keypoints(path, SOCCER), SOCCER, (720, 720))
        assert np.isfinite(fit.projection.homography).all()
        fit.left_out_error()
