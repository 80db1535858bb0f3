"""No command writes over what it reads."""

import cv2
import numpy as np
import pytest


@pytest.mark.parametrize(
    "arguments",
    [
        "recognize dataset --out dataset/annotations_test.json",
        "recognize tracks.csv --out tracks.csv",
        "recognize tracks.csv --events events.csv --out events.csv",
        "train activity tracks.csv --out tracks.csv",
        "train detector clip --model base.safetensors --out base.safetensors",
        "forecast tracks.csv --out tracks.csv",
        "follow clip --box 4,4,9,9 --tracker fast --out clip/gt/gt.txt",
        "track clip --out clip/gt/gt.txt",
        "calibrate clip --out clip/img1/1.png",
    ],
)
def test_an_input_is_refused_as_the_output(cli, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    for folder in ("dataset", "clip/gt", "clip/img1"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("dataset/annotations_test.json", "tracks.csv", "events.csv", "base.safetensors", "clip/gt/gt.txt"):
        (tmp_path / name).write_text("1,1,4,4,9,9\n")
    cv2.imwrite("clip/img1/1.png", np.zeros((32, 32, 3), np.uint8))
    out = tmp_path / arguments.split()[-1]
    before = out.read_bytes()
    result = cli(*arguments.split())
    assert result.code == 2 and "one of the" in result.err
    assert out.read_bytes() == before
