import shutil

import av
import numpy as np
import pytest
from builders import frame_number, numbered_frame, numbered_video

from touchline.core.domain.clip import Clip
from touchline.core.video.source import open_video
from touchline.core.video.treatment import Treatment
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.playback import clip_playback, prepare_if_short, substitute_playback
from touchline.core.workspace.worker import drain


@pytest.fixture
def clip(workspace, tmp_path):
    return add_video(workspace, open_video(numbered_video(tmp_path / "clip.mp4", 160, size=(80, 48))), name="Clip")


def numbers(path):
    with av.open(str(path)) as container:
        return [frame_number(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def test_segments_are_right_in_whatever_order_they_are_asked_for(workspace, clip):
    playback = clip_playback(workspace, clip)
    for index in (1, 2, 0, 5, 4, 3):
        assert numbers(playback.segment(index)) == list(range(160))[30 * index : 30 * index + 30]


def test_the_job_makes_what_is_missing_and_a_cleared_cache_is_made_again(workspace, clip):
    playback = clip_playback(workspace, clip)
    made = playback.segment(2).stat().st_mtime_ns
    prepare_if_short(workspace, clip)
    drain(workspace)
    assert playback.missing() == []
    assert playback.segment(2).stat().st_mtime_ns == made
    prepare_if_short(workspace, clip)
    assert workspace.jobs.active() == []

    shutil.rmtree(workspace.cache(clip.id))
    assert numbers(playback.segment(3))[0] == 90


def test_a_treatment_shows_in_the_copy_and_in_its_stills(workspace, clip):
    dark = substitute_playback(workspace, clip, Treatment(condition="low light", severity=0.9))
    clear = clip_playback(workspace, clip)
    copies = [open_video(playback.segment(0)).frame(3).mean() for playback in (dark, clear)]
    assert copies[0] < 0.7 * copies[1]
    assert dark.still(3).mean() == pytest.approx(copies[0], abs=5)


def test_frames_in_memory_play_without_a_clip_in_the_library(workspace):
    frames = np.stack([numbered_frame(number) for number in range(16)])
    playback = substitute_playback(
        workspace, Clip(id="../window", name="Window", fps=30 / 9, frame_count=16), lambda: frames
    )
    assert numbers(playback.segment(0)) == list(range(16))
    assert playback.folder.resolve().is_relative_to(workspace.root / "cache")
