import io

import numpy as np

from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.formats.sportslabkit import sportslabkit_text
from touchline.core.workspace.jobs import Lane
from touchline.core.workspace.uploads import keep_uploads
from touchline.core.workspace.worker import drain


def upload_positions(workspace):
    text = sportslabkit_text(
        Tracks.of(frame=np.arange(50), track=1, team=0, x=1.0, y=1.0), Pitch.standard(Sport.SOCCER)
    )
    batch = keep_uploads(workspace, {"game.csv": io.BytesIO(text.encode())})
    job = workspace.jobs.submit("add", "Add", {"batch": batch.name, "hints": {}}, lane=Lane.LIBRARY)
    drain(workspace)
    return job, batch


def test_an_upload_without_a_rate_waits_for_the_answer(workspace, open_page):
    job, batch = upload_positions(workspace)
    page = open_page("library")
    assert not workspace.clips()
    page.number_input(key=f"rate-{job.id}").set_value(10)
    page.button(key=f"answer-{job.id}").click().run()
    drain(workspace)
    assert [(clip.name, clip.seconds) for clip in workspace.clips()] == [("game", 5)]
    assert not batch.exists()


def test_an_upload_that_is_left_out_is_not_kept(workspace, open_page):
    job, batch = upload_positions(workspace)
    open_page("library").button(key=f"dismiss-{job.id}").click().run()
    assert not batch.exists() and not workspace.jobs.recent("add")
