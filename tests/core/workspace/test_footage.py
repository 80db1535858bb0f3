import cv2
import pytest
from builders import numbered_frame, numbered_video

from touchline.core.domain.errors import TouchlineError
from touchline.core.video.source import open_video
from touchline.core.workspace.footage import add_video, clip_video, frame_times, set_frame_rate
from touchline.core.workspace.playback import clip_playback


def test_a_corrected_rate_reaches_the_times_and_the_playback_copy(workspace, tmp_path):
    for number in range(5):
        cv2.imwrite(str(tmp_path / f"{number}.png"), numbered_frame(number))
    clip = add_video(workspace, open_video(tmp_path), name="Frames")
    assert open_video(clip_playback(workspace, clip).segment(0)).fps == 25

    clip = set_frame_rate(workspace, clip, 10)
    assert clip.fps == workspace.clip(clip.id).fps == clip_video(workspace, clip).fps == 10
    assert frame_times(workspace, clip) == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert open_video(clip_playback(workspace, clip).segment(0)).fps == 10
    with pytest.raises(TouchlineError, match="not a frame rate"):
        set_frame_rate(workspace, clip, 0)


def test_the_rate_of_a_video_cannot_be_changed(workspace, tmp_path):
    clip = add_video(workspace, open_video(numbered_video(tmp_path / "a.mp4")), name="Video")
    with pytest.raises(TouchlineError, match="states its own rate, 25"):
        set_frame_rate(workspace, clip, 30)
