"""Traffic whose sizes vary. Each request is timed once, so this has a method of its own: see docs/performance.md.

python -m bench.sizes FOLDER, where FOLDER has the exported models minilm_xenova, smol and whisper.
"""

import argparse
import mmap
import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import armnn_py as ann
from armnn_py.tensor import Array
from bench import peers, text_models
from bench.harness import difference, duration, random

Inputs = dict[str, Array]
Run = Callable[[Inputs], dict[str, Array]]
_WARM_UP, _PROMPT, _TOKENS = 3, 16, 20


class Traffic(NamedTuple):
    name: str
    source: Path | bytes
    # Given a runtime's `run`, for what a request takes over from the one before.
    requests: Callable[[Run], Iterator[Inputs]]
    tolerance: float = 1e-3


def _shuffled(items: Sequence[Any]) -> list[Any]:
    return [items[index] for index in np.random.default_rng(0).permutation(len(items))]


def _sentences(run: Run) -> Iterator[Inputs]:
    for length in _shuffled(range(5, 55)):
        ids = np.random.default_rng(length).integers(1000, 30000, (1, length))
        yield {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def _pictures(sizes: Sequence[tuple[int, int]]) -> Callable[[Run], Iterator[Inputs]]:
    return lambda run: ({"x": random(1, 3, *size)} for size in _shuffled(sizes))


def _tokens(path: Path, extra: Callable[[int, int], Inputs]) -> Traffic:
    """`extra` gives the inputs besides the tokens and the cache, from the numbers of old and new tokens."""
    shapes = {name: info.shape for name, info in ann.load(path).inputs.items() if name.startswith("past")}

    def requests(run: Run) -> Iterator[Inputs]:
        cache: Inputs = {
            name: np.zeros((1, heads, 0, depth), np.float32) for name, (_, heads, _, depth) in shapes.items()
        }
        past = 0
        for count in [_PROMPT, *[1] * (_WARM_UP - 1 + _TOKENS)]:
            inputs: Inputs = {"input_ids": np.arange(past, past + count)[None] + 100, **cache, **extra(past, count)}
            yield inputs
            outputs = run(inputs)
            # The cache of the encoder's keys and values is made by the first step alone.
            fresh = (name for name in cache if not past or "encoder" not in name)
            cache |= {name: outputs[name.replace("past_key_values", "present")] for name in fresh}
            past += count

    return Traffic(f"{path.parent.name}, tokens", path, requests)


def _positions(past: int, count: int) -> Inputs:
    return {"attention_mask": np.ones((1, past + count), np.int64), "position_ids": np.arange(past, past + count)[None]}


def _audio(past: int, count: int) -> Inputs:
    return {"encoder_hidden_states": random(1, 1500, 384), "use_cache_branch": np.array([past > 0])}


def _traffic(folder: Path) -> Iterator[Traffic]:
    yield Traffic("MiniLM", folder / "minilm_xenova/model.onnx", _sentences)
    yield Traffic("MiniLM int8", folder / "minilm_xenova/model_quantized.onnx", _sentences, tolerance=0.2)
    yield Traffic("ppocr_cls", peers.ASSETS / "models/ppocr_cls.onnx", _pictures([(48, w) for w in range(64, 261, 4)]))
    pages = [(height, width) for height in range(256, 641, 96) for width in range(256, 641, 64)]
    yield Traffic("text detector", text_models.detector(), _pictures(pages))
    yield Traffic("text recogniser", text_models.recogniser(), _pictures([(48, w) for w in range(64, 641, 16)]))
    yield _tokens(folder / "smol/model.onnx", _positions)
    yield _tokens(folder / "whisper/decoder_model_merged.onnx", _audio)


def _onnxruntime(source: Path | bytes, threads: int) -> Run:
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = ort.InferenceSession(source, options)
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(None, inputs)))


def _timed(run: Run, inputs: Inputs) -> tuple[float, Inputs]:
    start = time.perf_counter()
    outputs = run(inputs)
    return time.perf_counter() - start, outputs


def _measure(traffic: Traffic, threads: int) -> str:
    ours, theirs = ann.load(traffic.source, threads).run, _onnxruntime(traffic.source, threads)
    requests, times = list(traffic.requests(theirs)), []
    # A session that has not seen these sizes either.
    theirs = _onnxruntime(traffic.source, threads)
    for before, inputs in zip([requests[0], *requests], requests):
        # Each runtime first repeats the request before, so that its weights are as warm as when it runs alone.
        (_, _), (peer, want) = _timed(theirs, before), _timed(theirs, inputs)
        (_, _), (new, got), (again, _) = _timed(ours, before), _timed(ours, inputs), _timed(ours, inputs)
        if not difference(got, want) <= traffic.tolerance:
            raise SystemExit(f"{traffic.name}: differs from ONNX Runtime")
        times.append((new, peer, again))
    new, peer, again = np.array(times[_WARM_UP:]).T
    return (
        f"  {traffic.name:<20}{duration(np.median(new)):>11}  {np.median(peer / new):5.2f}×"
        f"  new size / same size again {np.median(new / again):.2f}, {duration(np.median(new - again))} more"
    )


def _resident_mb(path: Path, widths: Sequence[int]) -> float:
    model = ann.load(path, threads=1)
    for width in widths:
        model.run({"x": np.zeros((1, 3, 48, width), np.float32)})
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def _memory() -> str:
    """Each in a new process."""
    path, widths = peers.ASSETS / "models/ppocr_cls.onnx", range(64, 1064)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        alone, many = (pool.apply(_resident_mb, (path, each)) for each in (widths[-1:], _shuffled(widths)))
    return f"ppocr_cls holds {many:.1f} MB after {len(widths):,} widths, and {alone:.1f} MB after the largest alone"


def main() -> None:
    parser = argparse.ArgumentParser("bench.sizes", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases with this in their name")
    arguments = parser.parse_args()
    print(f"A new size each time, {arguments.threads} thread(s); ratio = ONNX Runtime's time / ours")
    for traffic in _traffic(arguments.folder):
        if arguments.only in traffic.name:
            print(_measure(traffic, arguments.threads), flush=True)
    if arguments.only in "memory":
        print(_memory())


if __name__ == "__main__":
    main()
