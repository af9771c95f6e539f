"""Runs models under qemu, and gathers what the plugin saw of each."""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from neon.cores import CORES

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "armnn_py" / "neon"
PEER_WHEELS = ["ai-edge-litert==2.4.1", "onnxruntime==1.32.0", "backports.strenum", "typing_extensions"]


class Trace(NamedTuple):
    about: dict[str, Any]  # as the guest says
    instructions: int
    windows: Sequence[str]  # eight hexadecimal digits to an instruction


def _peers() -> Path:
    if not (folder := CACHE / "peers").exists():
        platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("_2_28", "_2_27", "2014")]
        options = ["--quiet", f"--target={folder}", "--only-binary=:all:", "--no-deps", "--python-version=3.11"]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, *platforms, *PEER_WHEELS], check=True)
    return folder


def traces(core: str, task: str, paths: Sequence[Path]) -> dict[Path, list[Trace]]:
    """The task is "peer", "ours" or "layers". Each model's first trace is of a whole run, and any others of layers."""
    with tempfile.TemporaryDirectory() as folder:
        plugin, output = Path(folder, "trace.so"), Path(folder, "trace.txt")
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", HERE / "trace.c", "-o", plugin], check=True)
        settings = {"QEMU_PLUGIN": f"{plugin},out={output}", "ARMNN_PY_QEMU_CPU": CORES[core].qemu_cpu}
        settings |= {"PYTHONPATH": str(_peers()) if task == "peer" else "", "PYTHONHASHSEED": "0"}
        guest: list[str | Path] = [HERE.parent / "arm", "-m", "neon.guest", core, task, *paths]
        said = subprocess.run(guest, env=os.environ | settings, check=True, stdout=subprocess.PIPE).stdout
        stretches = [line.split() for line in output.read_text().splitlines()]
    found = defaultdict(list)
    for about, (count, *windows) in zip(map(json.loads, said.splitlines()), stretches, strict=True):
        found[Path(about["path"])].append(Trace(about, int(count), windows))
    return found
