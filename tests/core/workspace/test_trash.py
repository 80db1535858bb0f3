import pytest
from pydantic import BaseModel

from touchline.core.domain.clip import Clip, Origin, Run
from touchline.core.domain.errors import TouchlineError
from touchline.core.domain.pitch import Pitch
from touchline.core.domain.sport import Sport
from touchline.core.domain.tracks import Tracks
from touchline.core.workspace.store import Workspace, clip_deletion, run_deletion
from touchline.core.workspace.trash import Deletion, Item


def add_run(workspace, clip, origin=Origin.TRACKED, x=1.0, **details):
    run = Run(clip=clip.id, origin=origin, name="Run", **details)
    return workspace.add_run(run, Tracks.of(frame=[0], track=[1], x=[x], y=[0.0]))


def stored_x(workspace, run):
    return workspace.stored_tracks(run.id).table["x"][0]


def everything(workspace):
    tables = ("clips", "runs", "documents")
    return [sorted(map(tuple, workspace.catalogue.execute(f"SELECT * FROM {table}"))) for table in tables]


@pytest.fixture
def clip(workspace):
    return workspace.add_clip(Clip(name="Cup final", fps=25, frame_count=10))


def test_a_clip_comes_back_whole_and_in_its_place_also_after_the_workspace_has_moved(workspace, clip, tmp_path):
    later = workspace.add_clip(Clip(name="Later", fps=25, frame_count=10))
    truth, run = add_run(workspace, clip, Origin.TRUTH, 3.0), add_run(workspace, clip)
    workspace.documents.write(clip.id, "bookmarks", b"{}")
    workspace.documents.write(truth.id, "activity-set/1", b"{}")
    before = everything(workspace)

    trashed = workspace.trash.put(clip_deletion([clip]))
    assert trashed.along == ["ground truth", "1 run", "bookmarks", "activity windows with their predictions"]
    assert (workspace.clips(), workspace.runs()) == ([later], [])
    assert not workspace.catalogue.execute("SELECT 1 FROM documents WHERE name LIKE 'activity-set/%'")

    moved = Workspace(workspace.root.rename(tmp_path / "moved"))
    assert moved.trash.restore(trashed.id) is None
    assert everything(moved) == before
    assert (moved.clips(), moved.runs(), stored_x(moved, truth)) == ([clip, later], [run, truth], 3.0)


def test_a_repeated_deletion_does_nothing(workspace, clip):
    truth, run = add_run(workspace, clip, Origin.TRUTH), add_run(workspace, clip)
    assert workspace.trash.put(run_deletion(clip, run))
    assert workspace.trash.put(run_deletion(clip, run)) is None
    assert (workspace.runs(), len(workspace.trash.contents())) == ([truth], 1)


def test_replaced_ground_truth_can_be_put_back_and_its_successor_is_kept(workspace, clip):
    first, second = add_run(workspace, clip, Origin.TRUTH, 1.0), add_run(workspace, clip, Origin.TRUTH, 2.0)
    [trashed] = workspace.trash.contents()
    displaced = workspace.trash.restore(trashed.id)
    assert workspace.runs() == [first]
    workspace.trash.restore(displaced.id)
    workspace.trash.empty()
    assert workspace.runs() == [second]
    assert stored_x(workspace, second) == 2.0
    assert not workspace.files(first.id).exists()


def test_a_run_waits_for_its_clip(workspace, clip):
    run = add_run(workspace, clip)
    first, second = workspace.trash.put(run_deletion(clip, run)), workspace.trash.put(clip_deletion([clip]))
    with pytest.raises(TouchlineError, match="first put back what it belonged to"):
        workspace.trash.restore(first.id)
    workspace.trash.restore(second.id)
    workspace.trash.restore(first.id)
    assert workspace.runs() == [run]


def test_emptying_frees_what_it_said_and_spares_a_run_made_again_under_its_id(workspace, clip):
    again, gone = add_run(workspace, clip), add_run(workspace, clip)
    workspace.delete_run(again.id)
    workspace.delete_run(gone.id)
    add_run(workspace, clip, x=7.0, id=again.id)
    assert workspace.trash.size() == (workspace.files(gone.id) / "tracks.parquet").stat().st_size
    workspace.trash.empty()
    assert stored_x(workspace, again) == 7.0
    assert (workspace.trash.contents(), workspace.files(gone.id).exists()) == ([], False)


def test_emptying_removes_an_upload_but_never_a_users_own_file(workspace, tmp_path):
    upload, own = workspace.files("uploads") / "batch" / "a.mp4", tmp_path / "b.mp4"
    upload.parent.mkdir(parents=True)
    for source in (upload, own):
        source.write_bytes(b"video")
        workspace.delete_clip(workspace.add_clip(Clip(name="C", fps=25, frame_count=1, source=source)).id)
    assert upload.exists()
    workspace.trash.empty()
    assert own.exists()
    assert not upload.parent.exists()


def test_a_file_swaps_places_with_the_one_that_replaced_it(workspace):
    model = workspace.files("models") / "soccer"
    model.parent.mkdir(parents=True)
    model.write_text("first")
    trashed = workspace.trash.put(Deletion(title="the model", files=(model,)))
    assert not model.exists()
    model.write_text("second")
    displaced = workspace.trash.restore(trashed.id)
    assert model.read_text() == "first"
    workspace.trash.restore(displaced.id)
    assert model.read_text() == "second"


def test_an_item_comes_back_beside_those_added_since(workspace, clip):
    class Marks(BaseModel):
        items: list[dict] = []

    workspace.documents.put(clip.id, "marks", Marks(items=[{"id": "a"}, {"id": "b", "note": "High line"}]))
    item = Item(owner=clip.id, name="marks", field="items", having={"id": "b"})
    trashed = workspace.trash.put(Deletion(title="a mark", items=(item,)))
    workspace.documents.update(clip.id, "marks", Marks, lambda old: Marks(items=[*old.items, {"id": "c"}]))
    workspace.trash.restore(trashed.id)
    items = workspace.documents.get(clip.id, "marks", Marks).items
    assert items == [{"id": "a"}, {"id": "c"}, {"id": "b", "note": "High line"}]


def test_a_calibration_comes_back_with_the_pitch_that_it_was_made_for(workspace, clip):
    workspace.documents.write(clip.id, "calibration", b"soccer")
    deletion = Deletion(title="it", documents=((clip.id, "calibration"),), clip_fields=((clip.id, "pitch"),))
    trashed = workspace.trash.put(deletion)
    workspace.update_clip(clip.id, pitch=Pitch.standard(Sport.HANDBALL))
    workspace.trash.restore(trashed.id)
    assert (workspace.clip(clip.id), workspace.documents.read(clip.id, "calibration")) == (clip, b"soccer")
