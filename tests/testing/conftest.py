from pathlib import Path

import pytest

from tests.support.models import ROOT

FAULTY = ["OnePass", "SkippedTail", "IgnoredLayout", "WritePastEnd", "ReadPastEnd", "NothingAccepted"]
FAULTY += ["RestoresInput", "Raises", "Hangs", "OnDriver"]
ENTRY_POINTS = {
    "Plain": "plain_backend:backend",
    "Broken": "broken_backend:backend",
    "Misnamed": "plain_backend:backend",
    "FastMath": "fast_math:backend",
    "Number": "math:pi",
    "CpuAcc": "broken_backend:backend",
    **{name: f"faulty_backends:{name}Backend" for name in FAULTY},
}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The example's back end and some bad ones, registered as pip would. Child processes find them too."""
    metadata = tmp_path / "site/backends-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: backends\nVersion: 1.0\n")
    entries = (f"{name} = {value}" for name, value in ENTRY_POINTS.items())
    (metadata / "entry_points.txt").write_text("\n".join(["[armnn_py.backends]", *entries]))
    (tmp_path / "site/broken_backend.py").write_text("raise OSError('libvendor.so: cannot open shared object file')")
    (tmp_path / "site/fast_math.py").write_text(
        "import armnn_py as ann\nfrom tests.testing.planted.elementwise import round_towards_zero\n"
        "round_towards_zero()\nbackend = ann.WorkloadFactory('FastMath', [])"
    )
    for folder in (tmp_path / "site", ROOT / "examples/backend", Path(__file__).parent):
        monkeypatch.syspath_prepend(folder)
    monkeypatch.chdir(tmp_path)
