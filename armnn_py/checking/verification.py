"""Records a model's run on one machine, and verifies it on another."""

import dataclasses
import itertools
import math
import platform
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

import armnn_py
from armnn_py.checking import recording
from armnn_py.checking.recording import FileName, LayerDigest, Recording, digest_of_all
from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.model import Model
from armnn_py.model.exported.opening import ExportedFile
from armnn_py.model.model import first_run
from armnn_py.model.origin import BUILT_IN_CODE
from armnn_py.program.profiling import Observer, ProfileEvent
from armnn_py.system import storage
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conform import conform
from armnn_py.tensor.difference import Difference, difference
from armnn_py.tensor.digest import digest

# Relative to an output's largest magnitude.
_TOLERANCES = {DataType.FLOAT64: 1e-10, DataType.FLOAT32: 1e-4, DataType.FLOAT16: 2**-7, DataType.BFLOAT16: 2**-4}


@dataclass(frozen=True)
class Verdict:
    """True if the model passed. `message` says in words what was compared and found."""

    passed: bool
    bit_identical: bool  # false if only the outputs were compared, by tolerance
    layer: str | None  # the first that differs
    message: str

    def __bool__(self) -> bool:
        return self.passed


def record(model: Model, inputs: Mapping[str, ArrayLike], path: FileName) -> dict[str, Array]:
    """Runs the model, and stores the inputs, the outputs and a digest of each workload's. Returns the outputs."""
    check_model(model)
    storage.check_writable(path := recording.path_of(path))
    with _Digests() as seen:
        outputs = first_run(model, inputs)
    recorded = Recording(
        package_version=armnn_py.__version__,
        model_hash=model.compiled.origin.hash(),
        machine=_machine(model),
        backends=_backends(model),
        winograd=bool(model.compiled.settings.winograd),
        shapes=model.compiled.settings.shapes,
        seed=model.compiled.settings.seed,
        signature=model.compiled.settings.signature,
        inputs={name: conform(inputs[name], info.data_type) for name, info in model.inputs.items()},
        outputs=outputs,
        layers=seen.layers,
    )
    recording.write(recorded, path)
    return outputs


def verify(model: Model, path: FileName, tolerance: float | None = None) -> Verdict:
    """Runs the model on a recording's inputs, and compares every workload's bits.

    If the version, the back ends, `winograd`, `shapes`, `seed` or `signature` are not the recording's, only the
    outputs are compared: within `tolerance` of each one's largest magnitude, or by default what suits its type.
    """
    check_model(model)
    return verify_against(model, recording.read(recording.path_of(path)), tolerance)


def verify_against(model: Model, recorded: Recording, tolerance: float | None) -> Verdict:
    check_tolerance(tolerance)
    if recorded.signature is None:
        recorded = _with_names_of(model, recorded)
    _check_same_model(model, recorded)
    settings = [
        ("armnn_py {}", recorded.package_version, armnn_py.__version__),
        ("the back ends {}", ",".join(recorded.backends), ",".join(_backends(model))),
        ("winograd={}", recorded.winograd, bool(model.compiled.settings.winograd)),
        ("shapes={}", recorded.shapes, model.compiled.settings.shapes),
        ("seed={}", recorded.seed, model.compiled.settings.seed),
        ("signature={}", recorded.signature, model.compiled.settings.signature),
    ]
    if changes := [f"{what.format(then)}, not {now}" for what, then, now in settings if then != now]:
        return _by_tolerance(model, recorded, tolerance, "; ".join(changes))
    with _Digests() as seen:
        outputs = first_run(model, recorded.inputs)
    machines = f"Recorded on {recorded.machine}; this is {_machine(model)}."
    changed = [
        f"Output {name!r} {_in_words(difference(y, recorded.outputs[name]))}."
        for name, y in outputs.items()
        if digest(y) != digest(recorded.outputs[name])
    ]
    for number, (now, then) in enumerate(itertools.zip_longest(seen.layers, recorded.layers), start=1):
        if now != then:
            layer, workload, _ = now or then
            found = f"The first layer that differs is {layer!r} ({workload}), number {number} of {len(seen.layers)}."
            if not (now and then and now[:2] == then[:2]):
                found += " The recording has other workloads from there on."
            return Verdict(False, False, layer, " ".join([found, *(changed or ["The outputs agree."]), machines]))
    if changed:
        return Verdict(False, False, None, " ".join(["The layers agree with their digests.", *changed, machines]))
    found = f"bit-identical: {len(seen.layers)} workload(s) and {len(outputs)} output(s)."
    return Verdict(True, True, None, f"{found} {machines}")


def check_model(model: object) -> None:
    if not isinstance(model, Model):
        raise InvalidArgumentError(f"the model is a {type(model).__name__}; expected a Model, such as load returns")
    if isinstance(model.compiled.origin, ExportedFile):
        raise UnsupportedError(
            "the model is an exported file; `export --record` adds a recording, and `verify FILE.annx` checks it"
        )
    if model.compiled.signature.has_containers:
        raise UnsupportedError(
            "an input or output of the model is a sequence or an optional; only Model.run takes those"
        )


def check_tolerance(tolerance: float | None) -> None:
    if tolerance is not None and not (isinstance(tolerance, (int, float)) and 0 <= tolerance < math.inf):
        raise InvalidArgumentError(f"the tolerance is {tolerance!r}; expected a finite number, 0 or above")


class _Digests(Observer):
    def __init__(self) -> None:
        self.layers: list[LayerDigest] = []
        self._thread = threading.get_ident()

    def observe(self, event: ProfileEvent, results: Callable[[], Sequence[Array]]) -> None:
        if event.thread == self._thread:
            self.layers.append(LayerDigest(event.layer, event.workload, digest_of_all(results())))


def _machine(model: Model) -> str:
    return f"{platform.machine()} with {model.isa}"


def _backends(model: Model) -> list[str]:
    return [backend.name for backend in model.compiled.planner.optimizer.backends]


def _with_names_of(model: Model, recorded: Recording) -> Recording:
    """One that was made without a signature has the tensors' own names."""
    aliases = model.compiled.signature.aliases
    inputs, outputs = (
        {name: arrays[own] for name, own in aliases[role].items() if own in arrays} if aliases else arrays
        for role, arrays in (("inputs", recorded.inputs), ("outputs", recorded.outputs))
    )
    return dataclasses.replace(recorded, inputs=inputs, outputs=outputs)


def _check_same_model(model: Model, recorded: Recording) -> None:
    hashes = recorded.model_hash, model.compiled.origin.hash()
    is_moot = recorded.package_version != armnn_py.__version__ and all(h.startswith(BUILT_IN_CODE) for h in hashes)
    if hashes[0] != hashes[1] and not is_moot:
        raise InvalidArgumentError(f"the recording is of another model: its hash is {hashes[0]}, not {hashes[1]}")
    if recorded.signature not in (None, signature := model.compiled.settings.signature):
        raise InvalidArgumentError(f"the recording is of signature={recorded.signature!r}, not {signature!r}")
    for role, then, now in (("inputs", recorded.inputs, model.inputs), ("outputs", recorded.outputs, model.outputs)):
        if then.keys() != now.keys():
            raise InvalidArgumentError(f"the recording has the {role} {list(then)}, and the model {list(now)}")


def _by_tolerance(model: Model, recorded: Recording, tolerance: float | None, changes: str) -> Verdict:
    verdict = compare_outputs(model, first_run(model, recorded.inputs), recorded.outputs, tolerance)
    opening = f"Recorded with {changes}, so only the outputs are compared, by tolerance."
    return dataclasses.replace(verdict, message=f"{opening} {verdict.message}")


def compare_outputs(
    model: Model, outputs: Mapping[str, Array], expected: Mapping[str, Array], tolerance: float | None
) -> Verdict:
    """Of those that are expected."""
    lines, passed = [], True
    for name in filter(expected.__contains__, outputs):
        found = difference(outputs[name], expected[name])
        is_within, bound = _judge(found, model.outputs[name], tolerance)
        how = _in_words(found) if found.largest else "is equal"
        lines.append(f"Output {name!r} {how}: {'within' if is_within else 'beyond'} {bound}.")
        passed &= is_within
    return Verdict(passed, False, None, " ".join(lines))


def _judge(found: Difference, info: TensorInfo, tolerance: float | None) -> tuple[bool, str]:
    tolerance = _TOLERANCES.get(info.data_type) if tolerance is None else tolerance
    if tolerance is not None:
        return found.relative <= tolerance, f"{tolerance:g}"
    steps = 1 if info.quantization else 0
    return found.largest <= steps, f"{steps} step(s)"


def _in_words(found: Difference) -> str:
    if found.worst_index is None:
        return "has another shape" if found.largest else "differs in its type or in the sign of a zero"
    return f"differs by {found.largest:.3g} at index {found.worst_index}, or {found.relative:.3g} of its largest value"
