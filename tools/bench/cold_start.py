"""A new process's way to its first result: `tools/python -m bench.cold_start [MODEL.tflite] [TURNS]`.

armnn-run's time is its whole life, from the start of the process to its exit. LiteRT's is only that of loading the
model and running it once, in a new Python that has imported it already. Both have one thread, and the files are cached.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

import armnn_py as ann
from tests.support.exported import built
from tests.support.models import asset

_LITERT = """
import sys, time
import numpy as np
from ai_edge_litert.interpreter import Interpreter

x = np.load(sys.argv[2])
start, cpu = time.perf_counter(), time.process_time()
model = Interpreter(model_path=sys.argv[1], num_threads=1)
model.allocate_tensors()
model.set_tensor(model.get_input_details()[0]["index"], x)
model.invoke()
model.get_tensor(model.get_output_details()[0]["index"])
print(time.perf_counter() - start, time.process_time() - cpu)
"""


def _ours(file: Path, data: Path) -> tuple[float, ...]:
    start, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([built("armnn-run"), "run", file, data, "--threads", "1"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def _theirs(source: Path, data: Path) -> tuple[float, ...]:
    output = subprocess.check_output([sys.executable, "-c", _LITERT, source, data], stderr=subprocess.DEVNULL)
    return tuple(map(float, output.split()))


def main(source: Path, turns: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (model := ann.load(source)).export(file := Path(folder, "model.annx"))
        [info] = model.inputs.values()
        pixels = np.random.default_rng(0).integers(0, 128, info.shape)
        np.save(data := Path(folder, "x.npy"), pixels.astype(info.data_type.dtype))
        times = [(*_ours(file, data), *_theirs(source, data)) for _ in range(turns)]
    ours, our_cpu, theirs, their_cpu = (1e3 * statistics.median(column) for column in zip(*times))
    print(f"{source.name}, the median of {turns} in ms, with CPU time in brackets:")
    print(f"  armnn-run {ours:.1f} ({our_cpu:.1f}), LiteRT {theirs:.1f} ({their_cpu:.1f})")


if __name__ == "__main__":
    given = Path(sys.argv[1]) if sys.argv[1:] else asset("models/mobilenet_v2_int8.tflite")
    main(given, int(sys.argv[2]) if sys.argv[2:] else 15)
