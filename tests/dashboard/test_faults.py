import shutil
import subprocess
import sys

import pytest

from touchline.core.domain.progress import silent
from touchline.dashboard.bench.faults import kill_at_random

FILL_THE_DISK = """
import sys
from pathlib import Path
import numpy as np
from touchline.core.domain.clip import Clip, Run
from touchline.core.domain.tracks import Tracks
from touchline.core.workspace.bookmarks import Bookmark, add_bookmark, bookmarks
from touchline.core.workspace.failures import explain
from touchline.core.workspace.store import Workspace

disk = Path(sys.argv[1])
workspace = Workspace(disk / "workspace")
clip = workspace.add_clip(Clip(name="a", fps=25, frame_count=9000))
tracks = Tracks.of(frame=np.arange(9000), x=np.random.default_rng(0).random(9000))
store = lambda: workspace.add_run(Run(clip=clip.id, origin="imported", name="a"), tracks)
mark = lambda: add_bookmark(workspace, clip.id, Bookmark(frame=1, label="kept"))
store(), mark()
for write in (lambda: (disk / "filler").write_bytes(bytes(4_000_000)), store, mark):
    try:
        write()
    except Exception as error:
        print(explain(error))
reopened = Workspace(workspace.root)
print([len(reopened.stored_tracks(run.id)) for run in reopened.runs()], len(bookmarks(reopened, clip.id)))
(disk / "filler").unlink()
store(), mark()
print(len(reopened.runs()), len(bookmarks(reopened, clip.id)))
"""


def test_killing_worker_server_and_writer_loses_nothing(workspace):
    tally = kill_at_random(workspace, 4, silent)
    assert tally.pop("kills") == 4 and tally.pop("changes saved") > 0
    assert tally == dict.fromkeys(tally, 0)


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    def on_a_small_disk(*command):
        script = 'mount -t tmpfs -o size=1m none "$0" && exec "$@"'
        private = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, tmp_path]
        return subprocess.run([*private, *command], capture_output=True, text=True)

    if not shutil.which("unshare") or on_a_small_disk("true").returncode:
        pytest.skip("This system cannot give a process a small disk of its own.")
    ended = on_a_small_disk(sys.executable, "-P", "-c", FILL_THE_DISK, tmp_path)
    assert ended.returncode == 0, ended.stderr
    *refusals, while_full, afterwards = ended.stdout.splitlines()
    assert [refusal[:16] for refusal in refusals] == ["The disk is full"] * 3
    assert (while_full, afterwards) == ("[9000] 1", "2 2")
