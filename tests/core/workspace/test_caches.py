import os
import time

import pytest
from builders import add_positions, walking_boxes

from touchline.core.workspace.caches import GB, keep_caches, mark_used, set_cache_limit, trim_caches
from touchline.core.workspace.jobs import Lane
from touchline.core.workspace.storage import clear_caches, usage


def cached(workspace, owner, name="playback/0.mp4", hours_ago=1):
    path = workspace.cache(owner) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(100))
    for aged in (path, path.parent, path.parent.parent):
        os.utime(aged, (time.time() - 3600 * hours_ago,) * 2)
    return path


def start(workspace, **job):
    started = workspace.jobs.submit("trial", "Trial", **job)
    workspace.jobs.claim(Lane.DEVICE, "one")
    return started


@pytest.mark.parametrize(
    ("limit", "kept"), [(400, [True] * 4), (399, [True, False, True, True]), (200, [True, False, False, True])]
)
def test_the_least_recently_used_goes_first_until_the_rest_fits(workspace, limit, kept):
    files = [
        cached(workspace, "replayed", hours_ago=9),
        cached(workspace, "first", "observations/key/0.npz", hours_ago=8),
        cached(workspace, "second", hours_ago=7),
        cached(workspace, "first", hours_ago=6),
    ]
    mark_used(files[0])
    set_cache_limit(workspace, (limit + 0.5) / GB)
    trim_caches(workspace)
    assert [file.exists() for file in files] == kept


def test_what_a_job_or_an_open_page_needs_stays_even_past_the_limit(workspace):
    clip, run = add_positions(workspace, walking_boxes())
    needed = [cached(workspace, owner) for owner in (clip.id, run.id, "named", "open", "detectors")]
    needed += [cached(workspace, "open", "table.parquet"), cached(workspace, "fresh", hours_ago=0)]
    spare = cached(workspace, "spare")
    start(workspace, clip=clip.id, params={"runs": ["named"]})
    keep_caches(workspace, {"open"})
    set_cache_limit(workspace, 0)
    trim_caches(workspace)
    assert all(file.exists() for file in needed) and not spare.exists()


def test_clearing_during_a_job_removes_all_but_its_own(workspace, open_page):
    clip, run = add_positions(workspace, walking_boxes())
    own, other = cached(workspace, clip.id), cached(workspace, "other", hours_ago=0)
    job = start(workspace, clip=clip.id)
    page = open_page("workspace")
    next(button for button in page.button if button.label == "Clear the caches").click().run()
    assert own.exists() and not other.exists()
    assert any("except for 100 bytes" in text.value for text in page.markdown)
    workspace.jobs.cancel(job.id)
    assert clear_caches(workspace) == 0
    assert (usage(workspace).caches, len(workspace.stored_tracks(run.id))) == (0, 120)


def test_the_trash_is_counted_apart(workspace):
    clip, _ = add_positions(workspace, walking_boxes())
    before = usage(workspace)
    workspace.delete_clip(clip.id)
    after = usage(workspace)
    assert (after.runs, after.other, after.trash) == (0, before.other, before.runs)
