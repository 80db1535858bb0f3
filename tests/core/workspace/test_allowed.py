import pytest

from touchline.core.domain.errors import InputError
from touchline.core.formats.text import first_lines, read_text
from touchline.core.formats.track_files import read_truth
from touchline.core.workspace.allowed import allowed_whole, reading_only_allowed
from touchline.core.workspace.following import checked_model


@pytest.fixture
def allowed(tmp_path, monkeypatch):
    """An open folder, beside a file that is not."""
    (tmp_path / "private.ini").write_text("[Sequence]\ntrackletID_1=referee\n")
    (tmp_path / "open" / "gt").mkdir(parents=True)
    monkeypatch.setenv("TOUCHLINE_ALLOW", str(tmp_path / "open"))
    return tmp_path / "open"


def test_no_reader_follows_a_link_out_while_it_works_for_a_browser(workspace, allowed):
    labels, beside, own = allowed / "gt" / "gt.txt", allowed / "gameinfo.ini", workspace.root / "own.txt"
    labels.write_text("1,1,10,10,5,5,1,-1,-1,-1\n")
    beside.symlink_to("../private.ini")
    own.write_text("own")
    with reading_only_allowed(workspace.root):
        with pytest.raises(InputError, match=r"gameinfo\.ini: this is outside"):
            read_truth(labels)
        assert (first_lines(beside), read_text(own)) == ([], "own")
    assert read_truth(labels).tracks.table["kind"].to_list() == ["referee"]


def test_no_link_in_a_models_folder_may_lead_out(allowed):
    model = allowed / "model"
    model.mkdir()
    (model / "loop").symlink_to(".")
    (model / "part").symlink_to("../gt")
    assert allowed_whole(model) == model
    (allowed / "gt" / "config.json").symlink_to("../../private.ini")
    with pytest.raises(InputError, match=r"config\.json: this is outside"):
        checked_model(str(model))
