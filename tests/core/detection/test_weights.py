import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file

from touchline.core.detection.candidates import decode
from touchline.core.detection.devices import choose_device
from touchline.core.detection.graph import Graph
from touchline.core.detection.runtime import ultralytics
from touchline.core.detection.settings import STARTER
from touchline.core.detection.weights import class_groups, load_network, save_network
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


def test_class_names_of_common_models():
    assert class_groups({0: "person", 32: "sports ball", 34: "baseball bat"}) == ([0], [32])
    assert class_groups({0: "ball", 1: "goalkeeper", 2: "football-players", 3: "referee", 4: "rim"}) == ([1, 2, 3], [0])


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
