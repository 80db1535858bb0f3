"""The GPU's path, on a stand-in that computes on the CPU and fails in PyTorch's own types and words."""

import os
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest
import torch

from touchline.core.detection import devices
from touchline.core.detection.cuda import CudaNetwork, answers_agree
from touchline.core.detection.detector import Detector
from touchline.core.detection.devices import choose_device, keep_to_device
from touchline.core.detection.gpu_check import known_picture
from touchline.core.detection.gpu_errors import FULL
from touchline.core.detection.graph import Graph
from touchline.core.detection.settings import STARTER, DetectSettings
from touchline.core.domain.errors import TouchlineError
from touchline.core.workspace.failures import explain

ADVICE = "\nCUDA kernel errors might be asynchronously reported at some other API call."
OLD_DRIVER = RuntimeError("The NVIDIA driver on your system is too old (found version 12020). Please update your GPU")
NO_KERNEL = torch.AcceleratorError("CUDA error: no kernel image is available for execution on the device" + ADVICE)
NO_CAPTURE = torch.AcceleratorError("CUDA error: operation failed due to a previous error during capture" + ADVICE)
NO_MEMORY = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB. GPU 0 has a total capacity of")


@pytest.fixture
def gpu(two_listed_gpus, monkeypatch):
    """Set `error` or `capture_error` to raise it, `factor` to miscompute, or `stale` for replays that do nothing."""
    gpu = SimpleNamespace(error=None, capture_error=None, factor=1, stale=False, replays=0, recording=None)
    move, forward = torch.Tensor.to, Graph.forward

    def to(tensor, *arguments, **options):
        return move(tensor, *("cpu" if isinstance(a, torch.device) else a for a in arguments), **options)

    def to_gpu(graph, *arguments, **options):
        graph.on_gpu = True  # and stays in single precision, since a CPU is slow at half
        return graph

    def compute(graph, sheet):
        if not hasattr(graph, "on_gpu"):
            return forward(graph, sheet)
        if gpu.error:
            raise gpu.error
        cells, logits, sides = forward(graph, sheet)
        answers = cells, logits * gpu.factor, sides
        if gpu.recording:  # a capture only records
            answers = tuple(map(torch.zeros_like, answers))
            gpu.recording.work = graph, sheet, answers
        return answers

    class Recording:
        def pool(self):
            return None

        def replay(self):
            graph, sheet, answers = self.work
            gpu.replays += 1
            if not gpu.stale:
                torch._foreach_copy_(answers, graph(sheet))

    @contextmanager
    def capture(recording, **options):
        gpu.recording = recording
        yield
        gpu.recording = None
        if gpu.capture_error:
            raise gpu.capture_error

    def stream(*device):
        return SimpleNamespace(wait_stream=lambda other: None)

    monkeypatch.setattr(torch.Tensor, "to", to)
    monkeypatch.setattr(Graph, "to", to_gpu)
    monkeypatch.setattr(Graph, "forward", compute)
    stand_ins = {"Stream": stream, "current_stream": stream, "CUDAGraph": Recording, "graph": capture}
    for name, stand_in in (stand_ins | {"stream": nullcontext, "device": nullcontext}).items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    monkeypatch.setattr(devices, "_problems", {})
    return gpu


def test_a_sound_gpu_is_chosen_and_replays_its_graph(gpu, caplog):
    assert (choose_device(), choose_device("cuda:1")) == ("cuda:0", "cuda:1")
    network, other = CudaNetwork(STARTER, "cuda:0"), known_picture()[:, ::-1].copy()
    network(known_picture())
    assert answers_agree(network(other), CudaNetwork(STARTER, "cuda:0", capture=False)(other))
    assert gpu.replays == 3 and not caplog.messages


def test_half_precision_is_within_the_checks_tolerance():
    picture = torch.from_numpy(known_picture())
    half, full = ([part.numpy() for part in graph(picture)] for graph in (Graph(STARTER).half(), Graph(STARTER)))
    assert answers_agree(half, full) and full[1].max() > 1  # someone is seen


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"error": OLD_DRIVER}, "too old (found version 12020). Update the NVIDIA driver"),
        ({"error": NO_KERNEL}, "execution on the device. Install a PyTorch"),
        ({"error": AssertionError("Torch not compiled with CUDA enabled")}, "not compiled with CUDA"),
        ({"factor": float("nan")}, "differs from the CPU's"),
        ({"factor": 0.5}, "differs from the CPU's"),
    ],
)
def test_a_failing_gpu_gives_way_to_the_cpu_unless_it_was_asked_for(gpu, caplog, fault, words):
    vars(gpu).update(fault)
    assert choose_device() == choose_device() == "cpu"
    (said,) = caplog.messages
    assert "runs on the CPU" in said and words in said
    with pytest.raises(TouchlineError, match="cuda cannot be used"):
        choose_device("cuda")


@pytest.mark.parametrize("fault", [{"capture_error": NO_CAPTURE}, {"stale": True}])
def test_without_graphs_the_network_runs_eagerly(gpu, caplog, fault):
    expected = CudaNetwork(STARTER, "cuda:0")(known_picture())
    vars(gpu).update(fault)
    network = CudaNetwork(STARTER, "cuda:0")
    assert all(answers_agree(network(known_picture()), expected) for _ in range(2))
    (said,) = caplog.messages
    assert "without CUDA graphs" in said


@pytest.mark.parametrize(
    "error",
    [
        NO_MEMORY,
        torch.AcceleratorError("CUDA error: out of memory" + ADVICE),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    ],
)
def test_a_full_gpu_is_named_and_is_used_again_once_it_has_room(gpu, caplog, error):
    gpu.error = error
    assert choose_device() == "cpu" and caplog.messages[0].endswith(FULL)
    with pytest.raises(MemoryError) as raised:
        Detector(CudaNetwork(STARTER, "cuda:0")).scan(known_picture(), 1, DetectSettings())
    assert explain(raised.value) == explain(error) == FULL
    gpu.error = None
    assert choose_device() == "cuda:0"


@pytest.mark.parametrize(("device", "visible"), [("cpu", ""), ("cuda:1", "5"), ("cuda", "3,5")])
def test_the_server_keeps_to_its_device(two_listed_gpus, monkeypatch, device, visible):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    keep_to_device(device)
    assert os.environ["CUDA_VISIBLE_DEVICES"] == visible
    with pytest.raises(TouchlineError, match="cuda:2 cannot be used"):
        keep_to_device("cuda:2")
