"""Deleting, notices and dialogs, which every page shares."""

import pytest
from builders import numbered_video, walking_boxes
from playwright.sync_api import expect

from touchline.core.domain.clip import Origin, Run
from touchline.core.video.source import open_video
from touchline.core.workspace.bookmarks import Bookmark, add_bookmark
from touchline.core.workspace.footage import add_video
from touchline.core.workspace.jobs import Lane
from touchline.dashboard.launch import settle


@pytest.fixture
def clip(workspace, tmp_path):
    clip = add_video(workspace, open_video(numbered_video(tmp_path / "a.mp4")), name="Derby")
    for origin in (Origin.TRUTH, Origin.TRACKED):
        workspace.add_run(Run(clip=clip.id, origin=origin, name=origin.capitalize()), walking_boxes())
    return clip


def texts(page):
    return " ".join(text.value for text in page.markdown).replace("\\", "")


def test_a_clip_is_deleted_with_a_word_on_what_goes_and_put_back_from_the_workspace_page(workspace, clip, open_page):
    add_bookmark(workspace, clip.id, Bookmark(frame=3, label="Goal"))
    library = open_page("library")
    assert "These go too: ground truth, 1 run and bookmarks." in texts(library)
    library.button(f"delete-{clip.id}").click().run()
    assert not workspace.clips()
    assert "Moved the clip Derby to the trash." in texts(library)

    [trashed] = workspace.trash.contents()
    open_page("workspace").button(f"restore-{trashed.id}").click().run()
    assert (workspace.clips(), len(workspace.runs())) == ([clip], 2)


def test_emptying_the_trash_spares_what_was_deleted_since_it_was_listed(workspace, clip, open_page):
    run, truth = workspace.runs()
    workspace.delete_run(run.id)
    page = open_page("workspace")
    workspace.delete_run(truth.id)
    page.button("empty-trash").click().run()
    assert [trashed.runs for trashed in workspace.trash.contents()] == [[truth]]


def test_a_link_to_a_deleted_run_says_so_until_that_is_dismissed(workspace, clip, open_page):
    gone = workspace.add_run(Run(clip=clip.id, origin=Origin.TRACKED, name="Gone"), walking_boxes())
    workspace.delete_run(gone.id)
    page = open_page("watch", clip=clip.id, run=gone.id)
    assert "link's run was deleted" in texts(page.run())
    next(button for button in page.button if button.label == "Dismiss").click().run()
    assert "was deleted" not in texts(page)


def test_a_link_to_a_clips_last_run_says_so_too(workspace, clip, open_page):
    run = workspace.runs()[0]
    workspace.delete_run(run.id)
    assert "link's run was deleted" in texts(open_page("watch", clip=clip.id, run=run.id))


@pytest.mark.browser
def test_a_dialog_outlasts_an_ending_job_a_deletion_and_a_failing_callback(workspace, clip, dashboard, page):
    expect.set_options(timeout=60_000)
    run, truth = workspace.runs()
    with workspace.catalogue.transaction():  # before a worker can claim it
        job = workspace.jobs.submit("add", "Adding", lane=Lane.LIBRARY)
        workspace.jobs.claim(Lane.LIBRARY, "this test")
    page.goto(f"{dashboard.url}/library")
    page.get_by_role("button", name="Edit").click()
    dialog = page.get_by_role("dialog").filter(has_text="Edit clip")
    dialog.get_by_role("tab", name="Runs").click()
    workspace.jobs.cancel(job.id)
    expect(page.get_by_text("Adding", exact=True)).to_have_count(0)

    dialog.get_by_role("button", name="Delete").first.click()
    page.get_by_role("button", name="Move to the trash").click()
    expect(dialog.get_by_text("Moved the run Tracked of Derby to the trash.")).to_be_visible()
    expect(page.get_by_role("button", name="Move to the trash")).to_have_count(0)
    assert workspace.runs() == [truth]
    dialog.get_by_role("button", name="Undo").click()
    expect(dialog.get_by_role("button", name="Rename")).to_be_visible()
    assert workspace.runs() == [run, truth]

    dialog.get_by_role("button", name="Rename").click()
    page.locator(f".st-key-name-{run.id} input").fill(" ")
    page.locator(f".st-key-rename-{run.id} button").click()
    expect(dialog.get_by_text("Give the tracker a name.")).to_be_visible()

    workspace.delete_run(run.id)
    workspace.delete_clip(clip.id)
    page.goto(f"{dashboard.url}/workspace")
    page.get_by_role("button", name="Put back").nth(1).click()
    expect(page.get_by_text("first put back what it belonged to")).to_be_visible()
    expect(page.get_by_role("button", name="Put back")).to_have_count(2)
    expect(page.get_by_role("link", name="Library")).to_be_visible()


@pytest.mark.browser
def test_a_double_click_deletes_one_thing_and_puts_one_back(workspace, clip, dashboard, page):
    def double_click(button, answered):
        """With the page's answer between the two clicks, so that the second lands on something else."""
        button.click()
        answered.wait_for()
        settle(page)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    truth = workspace.truth(clip.id)
    page.goto(f"{dashboard.url}/library")
    page.get_by_role("button", name="Edit").click()
    page.get_by_role("tab", name="Runs").click()
    dialog = page.get_by_role("dialog").filter(has_text="Edit clip")
    dialog.get_by_role("button", name="Delete").first.click()
    double_click(page.get_by_role("button", name="Move to the trash"), dialog.get_by_text("Moved the run Tracked"))
    dialog.get_by_role("button", name="Dismiss").click()
    assert workspace.runs() == [truth]

    workspace.delete_run(truth.id)
    page.goto(f"{dashboard.url}/workspace")
    only_row_left = page.locator("[class*=st-key-trashed-]").first.get_by_text("Tracked")
    double_click(page.get_by_role("button", name="Put back").first, only_row_left)
    page.get_by_role("button", name="Empty the trash").click()
    page.get_by_text("Delete 1 item for good?").wait_for()
    assert workspace.runs() == [truth]
