import json

import numpy as np
import pytest

from touchline.core.domain.boxes import iou
from touchline.core.domain.errors import TouchlineError
from touchline.core.following.fast import FastFollower
from touchline.core.following.follow import default_follower, load_follower


def followed(starter, frames, box):
    follower = starter(frames[0], np.array(box, float))
    sightings = [follower.update(frame) for frame in frames[1:]]
    return np.array([box, *(sighting.box if sighting else np.zeros(4) for sighting in sightings)])


@pytest.fixture(scope="module")
def accurate():
    try:
        return load_follower("accurate", device="cpu")
    except TouchlineError:
        pytest.skip("SAM 2.1 could not be downloaded from Hugging Face.")


def test_fast_keeps_to_a_target_that_moves_and_grows(moving_target):
    boxes = np.array([[30 + 4 * n, 40 + n, 24 * 1.008**n, 36 * 1.008**n] for n in range(45)])
    assert iou(followed(FastFollower, moving_target(boxes), boxes[0]), boxes).min() > 0.65


def test_fast_says_when_the_target_is_gone_and_finds_it_elsewhere(moving_target):
    boxes = np.array([[40, 60, 24, 36]] * 6 + [[0, 0, 0, 0]] * 8 + [[230, 120, 24, 36]] * 16, float)
    found = followed(FastFollower, moving_target(boxes), boxes[0])
    assert not found[6:14].any()
    assert iou(found[-1], boxes[-1]) > 0.7


@pytest.mark.parametrize("box", [(0, 0, 2, 2), (0, 0, 320, 200), (310, 0, 10, 200)])
def test_fast_copes_with_any_box_on_a_blank_picture(box):
    assert np.isfinite(followed(FastFollower, [np.zeros((200, 320, 3), np.uint8)] * 4, box)).all()


def test_accurate_follows_a_small_target_in_4k_loses_it_and_finds_it_again(accurate, moving_target):
    boxes = np.array([[2000, 900, 20, 32], [2005, 902, 20, 32], [0, 0, 0, 0], [2018, 905, 20, 32]], float)
    found = followed(accurate, moving_target(boxes, (3840, 2160)), boxes[0])
    assert not found[2].any()
    assert iou(found, boxes)[[1, 3]].min() > 0.7


def test_a_model_that_is_not_there_is_named(tmp_path):
    with pytest.raises(TouchlineError, match=r"could not be loaded|not a SAM"):
        load_follower("accurate", str(tmp_path), "cpu")


def test_the_default_suits_the_device():
    assert (default_follower("cpu"), default_follower("cuda:1")) == ("fast", "accurate")


def test_follow_writes_a_line_a_frame_that_score_sot_reads(cli, tmp_path, otb_sequence):
    folder, boxes = otb_sequence
    out = tmp_path / "results" / "Walk.txt"
    assert cli("follow", folder, "--box", "40,60,24,36", "--out", out, "--tracker", "fast").code == 0
    assert json.loads(cli("score", "sot", folder.parent, out.parent, "--json").out)["combined"]["OP75"] == 100
    cli("follow", folder / "img", "--box", "55,65,24,36", "--out", out, "--tracker", "fast", "--start", 5)
    assert iou(np.loadtxt(out, delimiter=","), boxes[5:]).min() > 0.75


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--box", "1,2,3"], "four numbers"),
        (["--box", "400,60,24,36"], "320x200 picture"),
        (["--box", "40,60,nan,36"], "must cover"),
        (["--box", "40,60,24,36", "--start", "12"], "no frame 12"),
    ],
)
def test_follow_refuses_bad_input_before_any_work(cli, tmp_path, otb_sequence, options, cause):
    ended = cli("follow", otb_sequence[0], "--out", tmp_path / "out.txt", *options)
    assert (ended.code, cause in ended.err, (tmp_path / "out.txt").exists()) == (2, True, False)
