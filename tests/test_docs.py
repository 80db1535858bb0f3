import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("assets/models/*.md"))]


def test_the_researchers_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/researchers.md").read_text(), re.DOTALL)[1], {})
    assert float(re.search(r"HOTA ([\d.]+)", capsys.readouterr().out)[1]) > 50


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, section in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if section:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert section in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_help_loads_no_heavy_library():
    code = (
        "import atexit, sys; atexit.register(lambda: print({'numpy', 'streamlit', 'torch'} & set(sys.modules)));"
        "from touchline.dashboard.cli import main; main()"
    )
    shown = subprocess.run(
        [sys.executable, "-P", "-c", code, "--help"], capture_output=True, text=True, check=True
    ).stdout
    assert "track" in shown and shown.endswith("set()\n")
