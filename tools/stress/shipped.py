"""Runs models as their makers ship them: `tools/python -m stress.shipped FOLDER [NAME...]`.

Each must load, have no Python step, and agree with ONNX Runtime's exact kernels. `TRIALS` has the files that the folder
must hold. The times are CPU times on one thread, taken in turns with its default kernels, and text has 48 tokens.
"""

import argparse
import functools
import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

import armnn_py as ann
from armnn_py.tensor import Array
from stress import kokoro

TOKENS = 48
# "A small boat left the harbour before sunrise, and the people on board watched the lights of the town grow faint."
_STORY = [49, 1165, 9741, 2049, 260, 28899, 1092, 29780, 28, 284, 260, 701, 335, 4411, 12635, 260, 7751, 282, 260, 3102]
_STORY += [1075, 22495, 30]
Inputs = dict[str, Array]


def _floats(*shape: int) -> Array:
    return np.random.default_rng(shape).normal(0, 1, shape).astype(np.float32)


def _ids(low: int, high: int, count: int = TOKENS) -> Array:
    return np.random.default_rng(0).integers(low, high, (1, count))


def _sentence() -> Inputs:
    mask = (np.arange(TOKENS) < TOKENS - 5).astype(np.int64)[None]
    return {"input_ids": _ids(1000, 20000), "attention_mask": mask, "token_type_ids": np.zeros_like(mask)}


def _picture(name: str, size: int) -> Inputs:
    """Blocks of colour, in which a detector finds more than in noise."""
    blocks = np.random.default_rng(0).random((1, 3, 8, 8), np.float32)
    return {name: blocks.repeat(size // 8, 2).repeat(size // 8, 3)}


def _speech() -> Inputs:
    return {"input_ids": np.array([kokoro.PHONEMES]), "style": _floats(1, 256) / 10, "speed": np.ones(1, np.float32)}


def _phonemes() -> Inputs:
    """The first and last scales are those of the noise."""
    return {"input": _ids(1, 100), "input_lengths": np.array([TOKENS]), "scales": np.array([0, 1, 0], np.float32)}


def _transcript(past: int) -> Inputs:
    """For each of Whisper's decoders, which takes the inputs that it knows."""
    inputs = {"input_ids": _ids(0, 50000, 1 if past else TOKENS), "use_cache_branch": np.array([past > 0])}
    inputs["encoder_hidden_states"] = _floats(1, 1500, 384)
    for side, length in (("decoder", past), ("encoder", 1500 if past else 0)):
        caches = iter(_floats(8, 1, 6, length, 64))
        inputs |= {f"past_key_values.{n}.{side}.{role}": next(caches) for n in range(4) for role in ("key", "value")}
    return inputs


def _story(start: int = 0, end: int = len(_STORY)) -> Inputs:
    """For SmolLM2, whose forms each take the inputs that they know. The cache is empty."""
    inputs = {"input_ids": np.array([_STORY[start:end]]), "position_ids": np.arange(start, end)[None]}
    names = (f"past_key_values.{n}.{role}" for n in range(30) for role in ("key", "value"))
    return inputs | {"attention_mask": np.ones((1, end), np.int64)} | dict.fromkeys(names, _floats(1, 3, 0, 64))


def _last_token(model: ann.Model) -> Inputs:
    """With the model's own cache. On a random one, no two runtimes agree closely."""
    outputs = model.run(_known_to(model, _story(0, len(_STORY) - 1)))
    return _story(len(_STORY) - 1) | {name.replace("present", "past_key_values"): y for name, y in outputs.items()}


def _largest_error(ours: Array, theirs: Array) -> float:
    """As a share of the largest value."""
    return float(np.abs(ours.astype(np.float64) - theirs).max(initial=0) / (np.abs(theirs).max(initial=0) or 1))


def _spectral_error(ours: Array, theirs: Array) -> float:
    return float(1 - np.corrcoef([kokoro.log_spectrogram(x).ravel() for x in (ours, theirs)])[0, 1])


def _with_our_durations(path: str) -> bytes:
    """Quantisation noise decides how some of Kokoro's durations round. The peer takes ours where its own are near."""
    model = onnx.load_model_from_string(kokoro.with_real_bins(path))
    graph = model.graph
    [(index, rounding)] = [(index, node) for index, node in enumerate(graph.node) if node.op_type == "Round"]
    [exact], [whole] = rounding.input, rounding.output
    graph.output.add(name=whole)
    ours = ann.load(model.SerializeToString()).run(_speech())[whole]
    del graph.output[-1]
    graph.initializer.extend(map(onnx.numpy_helper.from_array, (ours, np.ones(1, np.float32)), ("ours", "frame")))
    rounding.output[0] = "own"
    choice = f"""g () => () {{
        gap = Sub("{exact}", ours)  size = Abs(gap)  is_near = Less(size, frame)  "{whole}" = Where(is_near, ours, own)
    }}"""
    for offset, node in enumerate(onnx.parser.parse_graph(choice).node, 1):
        graph.node.insert(index + offset, node)
    return bytes(model.SerializeToString())


@dataclass(frozen=True)
class _Trial:
    file: str
    inputs: Callable[[], Inputs] | None  # None for SmolLM2's last token
    tolerance: float = 1e-4
    # The file that this one was made from, and should be as fast as.
    plain: str | None = None
    error: Callable[[Array, Array], float] = _largest_error
    for_peer: Callable[[str], str | bytes] = str

    def given(self, model: ann.Model) -> Inputs:
        return self.inputs() if self.inputs else _last_token(model)

    def inputs_for(self, model: ann.Model) -> Inputs:
        return _known_to(model, self.given(model))


# Once one activation rounds to another byte, all later ones differ by the noise of their quantisation.
_BYTES, _MANY_BYTES, _HALVES = 5e-2, 0.2, 1e-2
_MINILM, _classified = "minilm_variants/model.onnx", functools.partial(_picture, "input", 224)
_prompt, _step = functools.partial(_transcript, 0), functools.partial(_transcript, TOKENS)
TRIALS = [
    _Trial(_MINILM, _sentence),
    *(_Trial(f"minilm_variants/model_O{level}.onnx", _sentence, plain=_MINILM) for level in (1, 2, 3)),
    _Trial("minilm_variants/model_fp16.onnx", _sentence, _HALVES),
    _Trial("minilm_variants/model_qint8_arm64.onnx", _sentence, _BYTES),
    _Trial("minilm_xenova/model_quantized.onnx", _sentence, _BYTES),
    _Trial("minilm_variants/model_q4.onnx", _sentence),
    _Trial("minilm_variants/model_q4_qdq.onnx", _sentence, _BYTES),
    *(
        _Trial(file, inputs, tolerance)
        for file, tolerance in {
            "smol/model.onnx": 1e-4,
            "smol_dynamo/model.onnx": 1e-4,
            "smol_genai_int4/model.onnx": _MANY_BYTES,
            "smol_quantised/model_q4.onnx": 1e-4,
            "smol_quantised/model_q4f16.onnx": _BYTES,
        }.items()
        for inputs in (_story, None)
    ),
    # On a prompt, ONNX Runtime's own levels of optimisation differ by a quarter for this file.
    _Trial("smol_quantised/model_int8.onnx", None, _MANY_BYTES),
    _Trial("kokoro/model.onnx", _speech, 1 - kokoro.LEAST_CORRELATION, None, _spectral_error, kokoro.with_real_bins),
    _Trial("kokoro/model_quantized.onnx", _speech, _BYTES, None, _spectral_error, _with_our_durations),
    _Trial("piper/en_US-ljspeech-medium.onnx", _phonemes, 1e-3),
    _Trial("resnet/model.onnx", _classified),
    _Trial("resnet/model_dynamic.onnx", _classified, _BYTES),
    _Trial("resnet/model_qdq.onnx", _classified, _BYTES),
    _Trial("resnet/model_qoperator.onnx", _classified, _BYTES, "resnet/model_qdq.onnx"),
    _Trial("whisper/encoder_model.onnx", lambda: {"input_features": _floats(1, 80, 3000) / 2}, 1e-3),
    _Trial("whisper/decoder_model.onnx", _prompt),
    _Trial("whisper/decoder_with_past_model.onnx", _step),
    _Trial("whisper/decoder_model_merged.onnx", _prompt, plain="whisper/decoder_model.onnx"),
    _Trial("whisper/decoder_model_merged.onnx", _step, plain="whisper/decoder_with_past_model.onnx"),
    _Trial("yolo/model.onnx", functools.partial(_picture, "x", 640)),
]


def _session(source: str | bytes, is_exact: bool) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    # Otherwise its sums of bytes saturate, on x86 without VNNI.
    options.add_session_config_entry("session.x64quantprecision", str(int(is_exact)))
    return onnxruntime.InferenceSession(source, options)


def _least_times(runs: Sequence[Callable[[], object]], seconds: float) -> list[float]:
    least, end = [np.inf] * len(runs), time.process_time() + seconds
    while np.inf in least or time.process_time() < end:
        for index, run in enumerate(runs):
            start = time.process_time()
            run()
            least[index] = min(least[index], time.process_time() - start)
    return least


def _known_to(model: ann.Model, inputs: Mapping[str, Array]) -> Inputs:
    return {name: inputs[name] for name in model.inputs}


def _check(trial: _Trial, folder: Path, seconds: float) -> tuple[bool, str]:
    model = ann.load(folder / trial.file, threads=1)
    given = trial.given(model)
    if steps := model.compiled.runner.program.python_steps:
        return False, f"{len(steps)} Python step(s)"
    source, inputs = trial.for_peer(str(folder / trial.file)), _known_to(model, given)
    errors = []
    for (name, ours), theirs in zip(model.run(inputs).items(), _session(source, True).run(None, inputs), strict=True):
        if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
            return False, f"{name} is {ours.dtype} {ours.shape}; expected {theirs.dtype} {theirs.shape}"
        errors.append(trial.error(ours, theirs))
    runs = [functools.partial(model.run, inputs), functools.partial(_session(source, False).run, None, inputs)]
    if trial.plain:
        plain = ann.load(folder / trial.plain, threads=1)
        runs.append(functools.partial(plain.run, _known_to(plain, given)))
    own, *others = _least_times(runs, seconds)
    ratios = (f"{own / other:.2f} of {name}'s" for other, name in zip(others, ("ONNX Runtime", trial.plain)))
    return bool(
        np.max(errors) <= trial.tolerance
    ), f"error {np.max(errors):.1e}; {own * 1e3:.1f} ms, {', '.join(ratios)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="only the files whose paths hold one of these")
    parser.add_argument("--seconds", type=float, default=2, help="for timing each file")
    arguments = parser.parse_args()
    trials = [trial for trial in TRIALS if any(name in trial.file for name in arguments.names or [""])]
    failures = 0
    for trial in trials:
        try:
            passes, report = _check(trial, arguments.folder, arguments.seconds)
        except (ann.ArmnnError, OSError) as error:
            passes, report = False, str(error)
        failures += not passes
        print(f"{'ok' if passes else 'FAIL':4} {trial.file}: {report}", flush=True)
    if failures or not trials:
        sys.exit(f"{len(trials) - failures} of {len(trials)} pass")


if __name__ == "__main__":
    main()
