"""The CPU time of a new Python that loads a model and runs it once, beside that of one that only imports NumPy.

    tools/python -m bench.start_up [MODEL...]

Each process is timed whole, with all its threads. All use compiled bytecode, as an installed package does.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

_ASSETS = Path(os.environ.get("ARMNN_PY_ASSETS", Path(__file__).parents[3] / "shared"))
_JOB = """
import armnn_py as ann, numpy as np
model = ann.load({path!r})
model.run({{name: np.zeros(x.shape, x.data_type.dtype) for name, x in model.inputs.items()}})
"""


def cpu_seconds(program: str, environment: Mapping[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser("bench.start_up", description=__doc__)
    default = [_ASSETS / "models/mobilenet_v2_int8.tflite"]
    parser.add_argument("models", nargs="*", type=Path, default=default, metavar="MODEL", help="of fixed sizes")
    parser.add_argument("--turns", type=int, default=9)
    arguments = parser.parse_args()
    baseline = "import numpy"
    programs = {baseline: baseline} | {path.name: _JOB.format(path=str(path)) for path in arguments.models}
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        # The first turn compiles.
        _, *turns = (
            {name: cpu_seconds(program, environment) for name, program in programs.items()}
            for _ in range(1 + arguments.turns)
        )
    medians = {name: statistics.median(turn[name] for turn in turns) for name in programs}
    for name, seconds in medians.items():
        print(f"{name:<32}{seconds * 1e3:7.0f} ms{seconds / medians[baseline]:7.2f}×")


if __name__ == "__main__":
    main()
