import polars as pl
import pytest
from builders import add_positions, walking_boxes

from touchline.core.domain.tracks import Tracks
from touchline.core.video.source import open_video
from touchline.dashboard.launch import settle


@pytest.mark.browser
def test_a_clip_without_video_exports_its_pitch_which_plays_and_downloads(workspace, dashboard, page):
    places = walking_boxes(20).table.select("frame", "track", team=0, x=pl.col("frame") / 10, y=5 * pl.col("track"))
    clip, _ = add_positions(workspace, Tracks.of(places))
    page.goto(f"{dashboard.url}/match?clip={clip.id}")
    page.get_by_role("tab", name="Export").click()
    page.get_by_role("button", name="Trails").last.click()
    settle(page)
    page.get_by_role("button", name="Make the video").click()
    video = page.locator("video[src^='/exports/']")
    made = video.get_attribute("src")
    page.get_by_role("tab", name="Bookmarks").click()
    video.wait_for(state="detached")
    page.get_by_role("tab", name="Export").click()
    assert video.get_attribute("src") == made
    assert video.evaluate("async video => { video.muted = true; await video.play(); return video.videoWidth }") == 1280
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download the video").click()
    assert open_video(saved.value.path()).frame_count == 20
    assert page.get_by_role("button", name="MOTChallenge").first.is_disabled()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Player table").first.click()
    assert pl.read_csv(saved.value.path())["ID"].to_list() == [1, 2, 3]
    assert page.request.get(f"{dashboard.url}/exports/{clip.id}/other.mp4").status == 404
