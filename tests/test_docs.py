"""The Python blocks of the README and the docs run. The blocks of one page share a namespace."""

import re
from pathlib import Path

import pytest

from tests.support.language_models import language_model
from tests.support.models import ROOT, asset, peer

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.host_only
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_blocks_run(page, tmp_path, monkeypatch):
    content = page.read_text("utf-8")
    blocks = list(BLOCK.finditer(content))
    if any("../shared" in block[1] for block in blocks):
        (tmp_path / "shared").symlink_to(asset("").resolve())
    for name in re.findall(r"^(?:import|from) (torch|dask)\b", content, re.MULTILINE):
        peer(name)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    if "smol/model.onnx" in content:  # in place of the export that the page begins with
        Path("smol").mkdir()
        Path("smol/model.onnx").write_bytes(language_model("genai"))
    namespace = {"__name__": "__main__"}
    for block in blocks:
        # Blank lines in front make a traceback point at the page's own line.
        exec(compile("\n" * content.count("\n", 0, block.start(1)) + block[1], str(page), "exec"), namespace)
