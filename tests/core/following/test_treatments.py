import numpy as np
import pytest

from touchline.core.domain.visibility import labels_of
from touchline.core.video.treatment import CONDITIONS, ENHANCEMENTS, Treatment

BOX = np.array([[120.0, 60, 40, 60]])


@pytest.fixture
def frame(moving_target):
    return moving_target(BOX)[0]


def distance(one, other):
    return np.abs(one.astype(float) - other).mean()


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_condition_is_seeded_and_grows_with_severity(condition, frame):
    def shown(severity, seed=0):
        treatment = Treatment(condition=condition, severity=severity, seed=seed)
        return np.array([treatment.apply(frame, index, 25, BOX) for index in (0, 45, 90, 135)])

    untouched, strong = frame.copy(), shown(0.9)
    assert (shown(0) == frame).all()
    assert 0 < distance(shown(0.4), shown(0.01)) < distance(strong, shown(0.01))
    assert (strong == shown(0.9)).all() and (frame == untouched).all()
    assert condition == "camouflage" or (strong != shown(0.9, seed=1)).any()
    assert len(labels_of([], Treatment(condition=condition, severity=0.5).label)[1]) == 1


@pytest.mark.parametrize(
    "condition", ["fog", "snow", "sandstorm", "smoke", "splashing water", "sun glare", "occlusion"]
)
def test_a_condition_changes_smoothly_over_time(condition, frame):
    def coarse(index):
        picture = Treatment(condition=condition, severity=0.8).apply(frame, index, 25)
        return picture.reshape(20, 10, 32, 10, 3).mean(axis=(1, 3))

    assert distance(coarse(50), coarse(51)) < 0.5 * distance(coarse(50), coarse(150))


def test_camouflage_hides_the_target_and_nothing_else(frame):
    hidden = Treatment(condition="camouflage", severity=1).apply(frame, 0, 25, BOX)
    inside, grass = np.s_[60:120, 120:160], frame[:, :100].mean(axis=(0, 1))
    assert distance(hidden[inside], grass) < 0.25 * distance(frame[inside], grass)
    assert (hidden[:, :100] == frame[:, :100]).all()


@pytest.mark.parametrize("size", [(2, 2), (9, 400), (301, 17)])
def test_every_treatment_takes_any_shape_of_picture(size):
    frame = np.full((*size, 3), 90, np.uint8)
    for condition, enhancement in zip(CONDITIONS, [*ENHANCEMENTS] * 3, strict=False):
        shown = Treatment(condition=condition, severity=1, enhancement=enhancement).apply(frame, 7, 25, BOX)
        assert (shown.shape, shown.dtype) == (frame.shape, np.uint8)


@pytest.mark.parametrize("enhancement", [name for name in ENHANCEMENTS if name != "white balance"])
def test_an_enhancement_brings_back_contrast_in_the_dark(enhancement, frame):
    assert Treatment(enhancement=enhancement).apply(frame // 6, 0, 25).std() > 1.1 * (frame // 6).std()


def test_white_balance_removes_a_cast():
    grey = np.tile(np.linspace(0, 200, 100)[:, None, None], (1, 50, 3))
    balanced = Treatment(enhancement="white-balance").apply((grey * (1.2, 1, 0.7)).astype(np.uint8), 0, 25)
    assert np.ptp(balanced.mean(axis=(0, 1))) < 2
