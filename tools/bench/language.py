"""Prompts and tokens through a Decoder, beside ONNX Runtime and llama.cpp. See docs/performance.md for the method.

python -m bench.language FOLDER, where FOLDER has the exported models smol_genai_int4, smol and, for --llama, smol_gguf.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np

_MODELS, _PROMPTS, _TOKENS = ("smol_genai_int4", "smol"), (128, 896), 32
Ids = np.ndarray[Any, Any]


class _Runtime(Protocol):
    def truncate(self, length: int) -> None: ...

    def feed(self, ids: Ids) -> Ids: ...


class _OnnxRuntime:
    """A file with GroupQueryAttention gets one buffer for each past and its present, as in onnxruntime-genai."""

    def __init__(self, path: Path, threads: int, capacity: int) -> None:
        import onnxruntime as ort

        options = ort.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        self._session = ort.InferenceSession(path, options)
        self._names = {x.name for x in self._session.get_inputs()}
        self._presents = {x: x.replace("past_key_values", "present") for x in self._names if x.startswith("past")}
        self._binding: Any = None if "position_ids" in self._names else self._session.io_binding()
        self._length = 0
        self._cache = {x: np.zeros((1, 3, capacity if self._binding else 0, 64), np.float32) for x in self._presents}
        if not self._binding:
            return
        for past, present in self._presents.items():
            self._binding.bind_ortvalue_input(past, value := ort.OrtValue.ortvalue_from_numpy(self._cache[past]))
            self._binding.bind_ortvalue_output(present, value)

    def truncate(self, length: int) -> None:
        self._length = length
        if not self._binding:
            self._cache = {name: x[:, :, :length].copy() for name, x in self._cache.items()}

    def feed(self, ids: Ids) -> Ids:
        start, self._length = self._length, self._length + ids.shape[1]
        inputs = {"input_ids": ids, "attention_mask": np.ones((1, self._length), np.int64)}
        if self._binding:
            for name, value in inputs.items():
                self._binding.bind_cpu_input(name, value)
            self._binding.bind_output("logits")
            self._session.run_with_iobinding(self._binding)
            return np.asarray(self._binding.get_outputs()[-1].numpy()[:, -1])
        inputs["position_ids"] = np.arange(start, self._length)[None]
        logits, *presents = self._session.run(["logits", *self._presents.values()], inputs | self._cache)
        self._cache = dict(zip(self._presents, presents))
        return np.asarray(logits[:, -1])


def _ours(path: Path, threads: int, capacity: int) -> _Runtime:
    import armnn_py as ann

    return ann.Decoder(ann.load(path, threads))


def _ids(count: int) -> Ids:
    return np.random.default_rng(0).integers(100, 40000, (1, count))


def _turn(runtime: _Runtime, prompt: int) -> tuple[float, float, Ids]:
    """The seconds of the prompt and of the median token, and the prompt's logits."""
    ids, times, results = _ids(prompt + _TOKENS), [], []
    runtime.truncate(0)
    time.sleep(0.25)
    for part in np.split(ids, range(prompt, prompt + _TOKENS), 1):
        start = time.perf_counter()
        results.append(runtime.feed(part))
        times.append(time.perf_counter() - start)
    return times[0], statistics.median(times[1:]), results[0]


def _beside_onnxruntime(path: Path, threads: int, turns: int) -> Iterator[float]:
    runtimes = [make(path, threads, max(_PROMPTS) + _TOKENS) for make in (_ours, _OnnxRuntime)]
    for prompt in _PROMPTS:
        ours, theirs = zip(*([_turn(runtime, prompt) for runtime in runtimes] for _ in range(turns)))
        if not np.corrcoef(ours[0][2][0], theirs[0][2][0])[0, 1] > 0.99:
            raise SystemExit(f"{path}: differs from ONNX Runtime")
        for index, (name, count) in enumerate([("prompt of", prompt), ("token after", 1)]):
            own, peer = (min(turn[index] for turn in side) for side in (ours, theirs))
            label, rates = f"{path.parent.name}, {name} {prompt}", f"{count / own:.0f}/s against {count / peer:.0f}/s"
            print(
                f"  {label:<34}{own * 1e3:8.2f} ms  {peer / own:5.2f}×  {rates}",
                flush=True,
            )
            yield peer / own


def _beside_llama(folder: Path, program: Path, threads: int, turns: int) -> None:
    """As llama-bench does: a prompt of 128, and 32 tokens from an empty cache, in their mean time."""
    import armnn_py as ann

    model, ids = ann.load(folder / "smol_genai_int4/model.onnx", threads), _ids(128)
    decoder, held = ann.Decoder(model), model.compiled.runner.program.native.constant_bytes
    weights = np.ones(held // 8, np.int64)

    def rate(count: int, work: Callable[[], object]) -> float:
        decoder.truncate(0)
        start = time.perf_counter()
        work()
        return count / (time.perf_counter() - start)

    def tokens() -> None:
        for token in ids[0, :_TOKENS]:
            decoder.feed([[token]])

    command: list[Any] = [
        program,
        "-m",
        folder / "smol_gguf/model.gguf",
        *f"-t {threads} -p 128 -n {_TOKENS} -r 3 -o json".split(),
    ]
    rows = []
    for _ in range(turns):
        ours = [max(rate(*case) for _ in range(3)) for case in ((128, lambda: decoder.feed(ids)), (_TOKENS, tokens))]
        read = max(rate(8, lambda: [weights.max() for _ in range(8)]) for _ in range(3))
        report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        rows.append([*ours, *(max(test["samples_ts"]) for test in report), read])
    prompt, token, their_prompt, their_token, read = np.max(rows, 0)
    print(f"  prompt {prompt:.0f}/s, {prompt / their_prompt:.2f}× llama.cpp's {their_prompt:.0f}/s")
    print(f"  token {token:.0f}/s, {token / their_token:.2f}× llama.cpp's {their_token:.0f}/s")
    print(f"  a plain read of {held / 1e6:.0f} MB on one thread {read:.0f}/s; a token has {token / read:.0%} of that")


def print_peak(name: str, path: str) -> None:
    """Of a process that runs this file alone, and so imports only the one runtime."""

    def status(field: str) -> float:
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6

    __import__("armnn_py.importers.onnx" if name == "armnn_py" else name)
    before = status("VmRSS")
    _turn((_ours if name == "armnn_py" else _OnnxRuntime)(Path(path), 1, 128 + _TOKENS), 128)
    print(f"  {name}: a peak of {status('VmHWM'):.0f} MB, {status('VmHWM') - before:.0f} MB more than after the import")


def main() -> None:
    parser = argparse.ArgumentParser("bench.language", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=[*_MODELS, "memory"], help="models, and 'memory'")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--llama", type=Path, metavar="PROGRAM", help="llama-bench, to compare with")
    options = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    print(f"{options.threads} thread(s); ratio = the peer's time / ours", flush=True)
    paths = [options.folder / name / "model.onnx" for name in options.parts if name != "memory"]
    if ratios := [x for path in paths for x in _beside_onnxruntime(path, options.threads, options.turns)]:
        print(f"  geometric mean {math.prod(ratios) ** (1 / len(ratios)):.2f}×, lowest {min(ratios):.2f}×")
    if options.llama:
        _beside_llama(options.folder, options.llama, options.threads, options.turns)
    child = "import runpy, sys; runpy.run_path(sys.argv[1])['print_peak'](*sys.argv[2:])"
    for name in ("armnn_py", "onnxruntime") if "memory" in options.parts else ():
        model = options.folder / "smol_genai_int4/model.onnx"
        subprocess.run([sys.executable, "-c", child, __file__, name, model], check=True)


if __name__ == "__main__":
    main()
