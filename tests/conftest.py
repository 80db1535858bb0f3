import os
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import HealthCheck, settings

from touchline.core.workspace.store import Workspace
from touchline.dashboard import launch
from touchline.dashboard.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Real datasets, which belong to other people and are kept outside the repository."""
    folder = Path(os.environ.get("TOUCHLINE_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("No real data: name its folder in TOUCHLINE_TEST_DATA.")
    return folder


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("TOUCHLINE_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.setenv("TOUCHLINE_ALLOW", str(tmp_path))
    monkeypatch.delenv("TOUCHLINE_TOKEN", raising=False)


@pytest.fixture
def workspace():
    return Workspace()


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run `touchline` in this process, on the test's workspace."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["touchline", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def dashboard(workspace):
    """A real server with its workers on the test's workspace; `.url` is its address. It may read `tmp_path`."""
    with launch.running_server(workspace.root, "--no-demo") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    if not launch.find_chromium():
        pytest.skip("No Chromium was found: install it, or name it in TOUCHLINE_CHROMIUM.")
    with launch.running_browser() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A Playwright page. The test fails if it contacts another host or throws."""
    page = browser.new_page(viewport={"width": 1366, "height": 900})
    page.set_default_timeout(90_000)
    hosts, errors = set(), []
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    page.context.close()
    assert hosts <= {"127.0.0.1", None}
    assert not errors


@pytest.fixture
def open_page(workspace, monkeypatch):
    """Run a page without a browser: `open_page("match", clip=clip.id)` gives Streamlit's `AppTest`."""
    from streamlit.runtime.pages_manager import PagesManager
    from streamlit.testing.v1 import AppTest

    from touchline.dashboard import app, context

    # Or AppTest would run the pages without the app round them.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)

    def run(name, **query):
        context.workspace.cache_clear()
        test = AppTest.from_file(app.__file__, default_timeout=120)
        test.run()
        test.switch_page(f"pages/{name}.py")
        test.query_params.update(query)
        return test.run()

    return run


@pytest.fixture
def two_listed_gpus(tmp_path, monkeypatch):
    """A driver's tool that lists GPUs which are not there."""
    tool = tmp_path / "tools" / "nvidia-smi"
    tool.parent.mkdir()
    tool.write_text("#!/bin/sh\necho 98\necho 99\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tool.parent), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
