"""Peak memory beside ONNX Runtime's, growth with the pixels, and the time that qemu takes for the same bits."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from bench import peers, sequence, vision

# Each measurement is a process of its own, on one thread. It prints its peaks in MB, its best time and a digest.
CHILD = """
import hashlib, json, re, sys, time
import numpy as np

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e6

runtime, folder = sys.argv[1:]
inputs = dict(np.load(f"{folder}/inputs.npz"))
if runtime == "onnxruntime":
    import onnxruntime as ort
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    imported = peak()
    session = ort.InferenceSession(f"{folder}/model.onnx", options)
    run = lambda: session.run(None, inputs)[0]
else:
    import armnn_py as ann, armnn_py.importers.onnx
    imported = peak()
    model = ann.load(f"{folder}/model.onnx", threads=1, winograd=runtime == "ours")
    run = lambda: next(iter(model.run(inputs).values()))
times = []
for _ in range(3):
    start = time.perf_counter()
    run()
    times.append(time.perf_counter() - start)
digest = hashlib.sha256(run()).hexdigest()
print(json.dumps({"total": peak(), "added": peak() - imported, "seconds": min(times), "digest": digest}))
"""


def measure(model: bytes, inputs: peers.Inputs, runtime: str = "ours", python: str = sys.executable) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(model)
        np.savez(Path(folder, "inputs.npz"), allow_pickle=False, **inputs)
        return json.loads(subprocess.check_output([python, "-c", CHILD, runtime, folder]))


def memory() -> None:
    print("Peak MB that loading and running add, and (of the whole process): ours, without Winograd, ONNX Runtime")
    for name, (read, inputs) in (vision.models(600, 400, 256) | sequence.models()).items():
        model = read()
        peaks = [measure(model, inputs, runtime) for runtime in ("ours", "direct", "onnxruntime")]
        print(f"  {name:<22}" + "".join(f"{peak['added']:9.1f} ({peak['total']:3.0f})" for peak in peaks), flush=True)


def _style(width: int, height: int) -> tuple[bytes, peers.Inputs]:
    read, inputs = vision.models(width, height, 4)["style_instancenorm"]
    return read(), inputs


def growth() -> None:
    small, large = measure(*_style(600, 400)), measure(*_style(2000, 1200))
    time, peak = (large[key] / small[key] for key in ("seconds", "added"))
    print(f"style_instancenorm at ten times the pixels: {time:.1f}× the time, {peak:.1f}× the memory")


def emulation() -> None:
    host, arm = measure(*_style(96, 64)), measure(*_style(96, 64), python=str(Path(__file__).parents[1] / "arm"))
    if host["digest"] != arm["digest"]:
        sys.exit("NEON under qemu gives other bits")
    print(
        f"style_instancenorm at 96×64, the same bits: {host['seconds'] * 1e3:.2f} ms here, {arm['seconds']:.2f} s"
        f" under qemu, {arm['seconds'] / host['seconds']:.0f}× as long"
    )


if __name__ == "__main__":
    parts = {"memory": memory, "growth": growth, "emulation": emulation}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(f"{__doc__}\nUsage: tools/python -m bench.footprint [{' | '.join(parts)}]...")
    for part in sys.argv[1:] or parts:
        parts[part]()
