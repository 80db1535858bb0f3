import os
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file

from touchline.core.detection import weights
from touchline.core.detection.candidates import decode
from touchline.core.detection.classes import class_groups
from touchline.core.detection.devices import choose_device
from touchline.core.detection.graph import Graph
from touchline.core.detection.runtime import ultralytics
from touchline.core.detection.settings import STARTER
from touchline.core.detection.weights import check_saving, download_official, load_network, save_network
from touchline.core.domain.errors import InputError, TouchlineError
from touchline.core.domain.sport import Sport, View
from touchline.core.simulation.film import simulate_film


@pytest.fixture(scope="module")
def image():
    return np.ascontiguousarray(next(simulate_film(Sport.SOCCER, View.BROADCAST, 1, size=(640, 384)).frames(0, 1)))


def checkpoint(path, network):
    torch.save({"model": network, "train_args": {}}, path)
    return path


def candidates(path, image, min_score):
    graph = Graph(path)
    return decode([part.numpy() for part in graph(torch.from_numpy(image))], graph.strides, image.shape, min_score)


def test_the_cut_down_graph_gives_ultralytics_own_boxes(image):
    with torch.no_grad():
        theirs = load_network(STARTER)(torch.from_numpy(image).permute(2, 0, 1)[None] / 255)[0][0].T.numpy()
    theirs = theirs[theirs[:, 4:].max(1) >= 0.25]
    ours = candidates(STARTER, image, 0.25)
    assert len(ours) > 20
    assert ours[:, :2] + ours[:, 2:4] / 2 == pytest.approx(theirs[:, :2], abs=0.01)
    assert ours[:, 2:5] == pytest.approx(np.column_stack([theirs[:, 2:4], theirs[:, 4:].max(1)]), abs=0.01)


def test_a_checkpoint_s_classes_are_mapped_by_name(tmp_path, image):
    network = load_network(STARTER)
    network.names = {0: "sports ball", 1: "Goalkeeper"}
    swapped = candidates(checkpoint(tmp_path / "swapped.pt", network), image, 0.25)
    assert swapped[:, 5] == pytest.approx(1 - candidates(STARTER, image, 0.25)[:, 5])


def named_groups(names):
    return [[names[index] for index in group] for group in class_groups(dict(enumerate(names)))]


@pytest.mark.parametrize(
    ("dataset", "people", "ball"),
    [
        ("coco", ["person"], "sports ball"),
        ("open-images-v7", ["Boy", "Girl", "Human body", "Man", "Person", "Woman"], "Football"),
        ("Objects365", ["Person"], "Soccer"),
        ("lvis", ["person/baby/child/boy/girl/man/woman/human"], "football/football American"),
    ],
)
def test_class_names_of_public_datasets(dataset, people, ball):
    names = ultralytics.utils.YAML.load(ultralytics.utils.ROOT / "cfg" / "datasets" / f"{dataset}.yaml")["names"]
    found, balls = named_groups(list(names.values()))
    assert found == people and ball in balls
    assert not [name for name in balls if re.search("(?i)bat|glove|helmet|board|balloon|meat", name)]


def test_class_names_of_sports_models():
    people = ["football-players", "GoalKeeper", "head referee", "Team A", "team_2", "player-with-ball", "ball handler"]
    balls = ["balls", "ball-in-basket", "SoccerBall"]
    others = ["rim", "Team Points", "player_number", "basketball hoop", "person-head", "0", ""]
    assert named_groups([*others, *people, *balls]) == [people, balls]


def test_a_checkpoint_is_read_from_the_path_that_was_given(tmp_path):
    for folder, name in (("St Mary's?", "player"), ("St Marys?", "person")):
        network = load_network(STARTER)
        network.names = {0: name, 1: "ball"}
        (tmp_path / folder).mkdir()
        checkpoint(tmp_path / folder / "yolo11n.pt", network)
    assert load_network(tmp_path / "St Mary's?" / "yolo11n.pt").names[0] == "player"


def test_an_official_model_is_downloaded_only_to_the_path_that_was_given(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "_RELEASE", str(tmp_path))  # Ultralytics takes a local file for its own download
    (tmp_path / "yolo11n.pt").write_bytes(b"weights")
    download_official("yolo11n.pt", path := tmp_path / "St Mary's" / "yolo11n.pt")
    assert [file for file in tmp_path.rglob("*") if file != path.parent] == [path]


@pytest.mark.parametrize("architecture", ["yolov8n", "yolo12n"])
def test_released_checkpoints_are_saved_and_read_back_whole(tmp_path, architecture):
    """YOLOv8's do not name their architecture, and YOLO12's have biases that it no longer has."""
    network = ultralytics.nn.tasks.DetectionModel(f"{architecture}.yaml", nc=1, verbose=False)
    network.names = {0: "person"}
    del network.yaml["yaml_file"]
    for name, layer in network.named_modules():
        if name.endswith("attn.pe.conv"):
            layer.bias = torch.nn.Parameter(torch.rand(layer.out_channels))
    check_saving(checkpoint(tmp_path / "released.pt", network.half()), saved := tmp_path / "saved.safetensors")
    save_network(load_network(tmp_path / "released.pt"), saved)
    torch.testing.assert_close(load_network(saved).state_dict(), network.float().state_dict())


def test_a_model_whose_layers_are_not_as_described_cannot_be_saved(tmp_path):
    network = load_network(STARTER)
    network.model[0].act = torch.nn.ReLU()
    with pytest.raises(InputError, match="cannot be fine-tuned"):
        check_saving(checkpoint(tmp_path / "relu.pt", network), tmp_path / "saved.safetensors")


def test_another_architecture_is_saved_and_read_back(tmp_path, image):
    network = ultralytics.nn.tasks.DetectionModel("yolo26n.yaml", nc=3, verbose=False)
    network.names = {0: "car", 1: "player", 2: "referee"}
    save_network(network, tmp_path / "model.safetensors")
    assert load_network(tmp_path / "model.safetensors").names == network.names
    found = candidates(tmp_path / "model.safetensors", image, 1e-9)
    assert len(found)
    assert not found[:, 5].any()


def test_a_model_without_people_is_refused(tmp_path):
    network = load_network(STARTER)
    network.names = {0: "cat", 1: "dog"}
    with pytest.raises(InputError, match="cat, dog"):
        load_network(checkpoint(tmp_path / "pets.pt", network))


def test_a_model_file_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    save_file({"x": torch.zeros(1)}, tmp_path / "named.safetensors", {"architecture": str(tmp_path / "mine")})
    for path in (checkpoint(tmp_path / "trap.pt", Trap()), tmp_path / "named.safetensors"):
        with pytest.raises(InputError, match="not a YOLO detector"):
            load_network(path)
    assert not (tmp_path / "ran").exists()


def test_a_model_file_can_describe_only_ultralytics_layers(tmp_path):
    network = load_network(STARTER)
    network.yaml["head"][0] = [-1, 1, "nn.UpsamplingNearest2d", [None, 2]]
    save_network(network, tmp_path / "foreign.safetensors")
    with pytest.raises(InputError, match="not a YOLO detector"):
        load_network(tmp_path / "foreign.safetensors")


@settings(max_examples=15)
@given(st.integers(0, 60_000), st.binary(max_size=20), st.sampled_from([".pt", ".safetensors", ".onnx"]))
def test_a_broken_model_file_gets_one_message(tmp_path, kept, noise, suffix):
    path = tmp_path / f"model{suffix}"
    path.write_bytes(STARTER.read_bytes()[:kept] + noise)
    with pytest.raises(InputError):
        load_network(path)


def test_the_converted_graph_runs_without_torch_and_leaves_the_home_folder_alone(tmp_path):
    script = (
        "import sys, pathlib, numpy; from touchline.core.detection.detector import *; "
        "detector = load_detector(device='cpu', cache=pathlib.Path(sys.argv[1])); "
        "detector.scan(numpy.zeros((64, 64, 3), 'uint8'), 1.0, DetectSettings()); print('torch' in sys.modules)"
    )
    (home := tmp_path / "home").mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "CI"} | {"HOME": str(home)}
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "cache"], env=environment) == b"False\n"
    assert not list(home.iterdir())


@pytest.mark.parametrize("device", ["tpu", "cuda:99", "cuda:"])
def test_a_device_that_is_not_there_is_refused(device):
    with pytest.raises(TouchlineError, match=device):
        choose_device(device)
