"""Real worker processes, whose troubles are planted as each starts."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from touchline.core.workspace.jobs import Lane, State
from touchline.core.workspace.worker_notes import worker_notes

SUPERVISE = """
import sys
from touchline.core.workspace import store, supervisor
supervisor._RESTART_SECONDS = 0.05
giving_way = supervisor.start_workers(store.Workspace())
while sys.stdin.readline():
    with giving_way.to_page():
        sys.stdin.readline()
"""
TRIAL = """
import os, pathlib, sys, types
def run(job):
    faults = job.workspace.root / f"faults-{job.id}"
    with faults.open("a") as file:
        print(os.getpid(), file=file)
    if len(faults.read_text().split()) <= job.params["faults"]:
        raise RuntimeError("CUDA error: an illegal memory access was encountered\\nCompile with TORCH_USE_CUDA_DSA")
    return {"processes": len(set(faults.read_text().split())), "session": os.getsid(0), "niceness": os.nice(0)}
sys.modules["touchline.core.workspace.tasks.trial"] = types.SimpleNamespace(run=run)
"""


@contextmanager
def workers(tmp_path, planted=""):
    (tmp_path / "sitecustomize.py").write_text(TRIAL + planted)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-P", "-c", SUPERVISE], stdin=subprocess.PIPE, env=environment) as process:
        yield process


def ended(workspace, faults=0, lane=Lane.DEVICE):
    job = workspace.jobs.submit("trial", "Trial", {"faults": faults}, lane=lane)
    deadline = time.monotonic() + 120
    while (job := workspace.jobs.get(job.id)).active and time.monotonic() < deadline:
        time.sleep(0.05)
    return job


def test_after_a_fault_of_the_gpu_a_new_worker_takes_the_job_up_again(workspace, tmp_path):
    with workers(tmp_path):
        once, always = ended(workspace, faults=1), ended(workspace, faults=99)
    assert (once.state, once.error, once.result["processes"]) == (State.DONE, "", 2)
    assert "died 3 times on this job. The GPU failed. CUDA error: an illegal memory access" in always.error


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="Sessions have no niceness here.")
def test_workers_give_way_only_while_a_page_is_in_use(workspace, tmp_path):
    with workers(tmp_path) as server:
        result = ended(workspace).result
        assert result["niceness"] == min(psutil.Process(server.pid).nice() + 3, 19)
        session = Path(f"/proc/{result['session']}/autogroup")
        assert result["session"] != os.getsid(server.pid) and session.read_text().endswith("nice 0\n")
        for expected in ("nice 10\n", "nice 0\n"):  # a page begins, and ends
            server.stdin.write(b"\n")
            server.stdin.flush()
            deadline = time.monotonic() + 60
            while not session.read_text().endswith(expected):
                assert time.monotonic() < deadline
                time.sleep(0.05)


def test_a_job_fails_with_the_cause_when_its_worker_cannot_start(workspace, tmp_path):
    with workers(tmp_path, "if 'media' in sys.orig_argv: sys.modules['filelock'] = None"):
        failed, other = ended(workspace, lane=Lane.MEDIA), ended(workspace)
    assert "cannot start (ModuleNotFoundError: import of filelock" in failed.error
    assert other.state is State.DONE


def test_a_worker_whose_gpu_fails_uses_the_cpu_and_the_page_says_why(workspace, tmp_path, two_listed_gpus, open_page):
    with workers(tmp_path, "if os.environ.get('CUDA_VISIBLE_DEVICES') == '99': os.kill(os.getpid(), 9)"):
        assert ended(workspace).state is State.DONE
        deadline = time.monotonic() + 120
        while len(worker_notes(workspace)) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
    killed, unusable = (warning.value.replace("\\", "") for warning in open_page("workspace").warning)
    assert "cannot start on its GPU" in killed and "runs on the CPU" in unusable
