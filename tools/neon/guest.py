"""The half that runs under qemu. It marks stretches of warm runs for trace.c, and prints a line of JSON for each."""

import contextlib
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from neon.cores import CORES

START, STOP, START_NATIVE = 1000001, 1000002, 1000003
Inputs = dict[str, Any]


def mark(signal: int) -> None:
    with contextlib.suppress(OSError):
        os.close(signal)


@contextlib.contextmanager
def linux_describes(core: str) -> Iterator[None]:
    """Peers choose kernels by these files. qemu looks for them under the guest's root before the host's."""
    root = Path(os.environ["PYTHONHOME"]).parent
    fields = {"processor": 0, "Features": CORES[core].features, "CPU implementer": "0x41", "CPU architecture": 8}
    fields |= {"CPU variant": "0x1", "CPU part": hex(CORES[core].part), "CPU revision": 0}
    files = {"proc/cpuinfo": "".join(f"{key}\t: {value}\n" for key, value in fields.items())}
    files |= {f"sys/devices/system/cpu/{name}": "0" for name in ("possible", "present", "online", "kernel_max")}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    try:
        yield
    finally:
        shutil.rmtree(root / "proc")
        shutil.rmtree(root / "sys")


def litert(path: str, inputs: Inputs) -> Callable[[], object]:
    from ai_edge_litert.interpreter import Interpreter

    engine = Interpreter(path, num_threads=1)
    engine.allocate_tensors()
    for detail, value in zip(engine.get_input_details(), inputs.values(), strict=True):
        engine.set_tensor(detail["index"], value)
    run: Callable[[], object] = engine.invoke
    return run


def onnxruntime(path: str, inputs: Inputs) -> Callable[[], object]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(path, options)
    return lambda: session.run(None, inputs)


def trace_whole(path: str, run: Callable[[], object]) -> None:
    run()
    mark(START)
    run()
    mark(STOP)
    print(json.dumps({"path": path}))


def trace_ours(path: str, inputs: Inputs, by_layer: bool) -> None:
    import armnn_py

    model = armnn_py.load(path, threads=1)
    outputs = model.run(inputs)
    trace_whole(path, lambda: model.run(inputs, out=outputs))
    program = model.compiled.runner.program

    def drive(run: Any) -> None:
        for section in program.sections_of(run):
            count = len(section.steps)
            mark(START_NATIVE)
            run.advance(count, None)
            mark(STOP)
            shown, kernel, *_ = program.described(run, section)
            names = {"layer": shown.work.layer, "workload": shown.work.workload, "kernel": kernel}
            sizes = {"operations": shown.operations, "bytes": shown.nbytes}
            shapes = [[list(x.shape) for x in side[:2]] for side in (shown.inputs, shown.outputs)]
            print(json.dumps({"path": path, **names, **sizes, "shapes": shapes}))

    if by_layer:
        model.compiled.runner.run(inputs, outputs, driver=drive)


def main(core: str, task: str, *paths: str) -> None:
    for path in paths:
        inputs = dict(np.load(f"{path}.npz"))
        if task == "peer":
            with linux_describes(core):
                trace_whole(path, (litert if path.endswith(".tflite") else onnxruntime)(path, inputs))
        else:
            trace_ours(path, inputs, by_layer=task == "layers")


if __name__ == "__main__":
    main(*sys.argv[1:])
