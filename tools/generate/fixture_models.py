"""The small exported files that the fixture is chosen from."""

import functools
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import armnn_py as ann
from armnn_py import _native
from armnn_py.graph.definition import Signature
from armnn_py.graph.graph import Graph, Tensor
from armnn_py.model.compiled import Settings, planner_for
from armnn_py.model.decoding.preparation import Prepared
from armnn_py.model.exported.writing import parts_for
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.program.recipe import Work
from armnn_py.tensor import Array, TensorInfo
from armnn_py.testing import sample
from armnn_py.testing.cases import SWEEPS
from armnn_py.testing.sweep import Case
from generate import ROOT

sys.path.insert(0, str(ROOT))

from tests.support import tflite_subgraphs
from tests.support.language_models import language_model, plain_inputs
from tests.support.models import onnx_model

# So many of each sweep's cases are tried, from among those whose tensors have at most so many bytes.
_CASES, _CASE_BYTES = 6, 12_000
Emit = Callable[[ProgramBuilder, Sequence[Slot], Sequence[Slot]], None]


class Candidate(NamedTuple):
    name: str
    content: bytes
    is_wanted: bool = True  # even if it uses no field that those before it do not


def candidates() -> Iterator[Candidate]:
    yield from models()
    yield from single_specs()
    for sweep in (sweep for family in SWEEPS.values() for sweep in family):
        cases = list(filter(_suits, sweep.own_cases()))
        for number, case in enumerate(cases[:: len(cases) // _CASES + 1]):
            if case.status(ann.CpuAcc):
                yield Candidate(f"{sweep.name}-{number}", _file_of_case(case), is_wanted=False)


def models() -> Iterator[Candidate]:
    """With open sizes, control flow and state, and with the operators that only importers make."""
    for name in ("doubling", "branches_in_a_loop", "variables_in_a_loop"):
        yield _exported(name, *getattr(tflite_subgraphs, name)())
    language = language_model("genai")
    yield _exported("language", language, plain_inputs(ann.load(language), np.array([[1, 2, 3]])))

    def onnx(name: str, body: str, shape: str = "N, 2, H, W", **constants: Any) -> Candidate:
        model = onnx_model(f"g (float[{shape}] x) => (y) {{ {body} }}", **constants)
        return _exported(name, model, {"x": sample(1, 2, 5, 6)})

    floats, places = functools.partial(np.array, dtype=np.float32), np.array([[[[2, 0, -1]]]])
    resized = 'c = Conv <pads = [1, 1, 1, 1]> (x, w)  y = Resize <mode = "linear"> (c, "", scales)'
    yield onnx("open_sizes", resized, w=sample(3, 2, 3, 3), scales=floats([1, 1, 1.5, 2]))
    chain = "e = Conv(x, widen)  d = Conv <group = 8, pads = [1, 1, 1, 1]> (e, taps)  y = Conv(d, points)"
    yield onnx("chain", chain, widen=sample(8, 2, 1, 1), taps=sample(8, 1, 3, 3), points=sample(3, 8, 1, 1))
    yield onnx("any_rank", "y = Relu(x)", shape="")
    yield onnx("non_zero", "r = Relu(x)  y = NonZero(r)")
    yield onnx("unique", "r = Round(x)  y = Unique(r)")
    yield onnx("gather_elements", "y = GatherElements <axis = 3> (x, at)", at=places)
    scattered = 'y = ScatterElements <axis = 3, reduction = "add"> (x, at, more)'
    yield onnx("scatter_elements", scattered, at=places, more=sample(1, 1, 1, 3))
    quantized = "q, scale, zero = DynamicQuantizeLinear(x)"
    yield onnx("dynamic_quantize", f"{quantized}  y = DequantizeLinear(q, scale, zero)")
    weights = (sample(6, 4) * 30).astype(np.int8)
    product = "p = MatMulInteger(q, w, zero)  f = Cast <to = 1> (p)  both = Mul(scale, step)  y = Mul(f, both)"
    yield onnx("dynamic_product", f"{quantized}  {product}", "N, 2, H, 6", w=weights, step=floats(0.1))
    yield onnx("determinant", "t = Transpose <perm = [0, 1, 3, 2]> (x)  p = MatMul(x, t)  y = Det(p)")
    yield onnx("fourier", "r = Reshape(x, rows)  y = DFT <axis = 1> (r)", rows=[2, -1, 1])
    yield onnx("random", "r = RandomNormalLike(x)  f = Flatten(r)  y = Multinomial <sample_size = 3> (f)")
    yield onnx("pooling_indices", "p, y = MaxPool <kernel_shape = [2, 2]> (x)")
    aligned = "y = RoiAlign <output_height = 2, output_width = 2> (x, regions, pictures)"
    yield onnx("roi_align", aligned, regions=floats([[0, 0, 4, 3]]), pictures=[0])
    suppressed = "b = Reshape(x, rows)  y = NonMaxSuppression(b, scores, most, overlap)"
    yield onnx("suppress", suppressed, rows=[1, -1, 4], scores=sample(1, 2, 15), most=[3], overlap=floats([0.3]))


def single_specs() -> Iterator[Candidate]:
    """The operators that neither a sweep nor a model above reaches."""

    def single(spec: specs.Spec, inputs: Sequence[Array], *outputs: tuple[int, str]) -> Candidate:
        def emit(program: ProgramBuilder, sources: Sequence[Slot], targets: Sequence[Slot]) -> None:
            program.begin(Work(spec.operator_name), sources, targets)
            program.add(spec, sources, targets)

        infos = [TensorInfo(x.shape, x.dtype) for x in inputs], [TensorInfo([size], kind) for size, kind in outputs]
        return Candidate(spec.operator_name, _file_of_steps(emit, inputs, *infos))

    numbers = np.arange(-6, 6)
    yield single(specs.CompensateSpec(shape=[3, 4], sum_strides=[1, 0]), [numbers.astype(np.int8)], (3, "int32"))
    yield single(specs.ReorderCheckSpec(count=3, of_scales=True), [np.ones(3, bool)])
    yield single(specs.RnnQuantizeSpec(count=5, grid=specs.ByteGrid(scale=20, shift=9)), [sample(5)], (5, "uint8"))
    yield single(specs.RoundRowsSpec(rows=2, length=3), [sample(6)], (6, "float32"))
    yield single(specs.StoreLongSumsSpec(count=12, inner=1), [numbers.astype(np.float64)], (12, "int32"))
    yield single(specs.WinogradWeightsSpec(transform=sample(4, 3), batch=1, count=2), [sample(18)], (32, "float32"))
    boxes = [sample(6, 4), np.abs(sample(6)), *np.array([[0.5], [0.1], [0.5]], np.float32)]
    yield single(specs.DecayBoxesSpec(boxes=6, most=3), boxes, (3, "int32"), (3, "float32"), (1, "int32"))
    view, bounds = specs.AxisView(outer=2, length=3, inner=2), specs.ByteRange(offset=0, low=-99, high=99)
    product = specs.QuantizedProductSpec(view=view, input_offset=1, input_scale=0.5, output_scale=0.5, range=bounds)
    yield single(product, [numbers.astype(np.int16)], (4, "int16"))


def _exported(name: str, model: bytes, inputs: Mapping[str, Array]) -> Candidate:
    with tempfile.TemporaryDirectory() as folder:
        ann.load(model).export(path := Path(folder, "model.annx"), record=inputs)
        return Candidate(name, path.read_bytes())


def _suits(case: Case) -> bool:
    infos = *case.info.inputs, *case.info.outputs
    is_plain = all(x.size and x.is_row_major for x in infos)
    return is_plain and sum(x.nbytes for x in infos) <= _CASE_BYTES


def _file_of_case(case: Case) -> bytes:
    def emit(program: ProgramBuilder, sources: Sequence[Slot], targets: Sequence[Slot]) -> None:
        ann.CpuAcc.workloads[type(case.params)].add_to(program, case.params, sources, targets, "layer")

    arrays = [x.to_numpy() if isinstance(x, ann.TensorHandle) else np.asarray(x) for x in case.inputs]
    return _file_of_steps(emit, arrays, case.info.inputs, case.info.outputs)


def _file_of_steps(
    emit: Emit, arrays: Sequence[Array], inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo]
) -> bytes:
    """Without a graph, so that no pass or folding can take the steps away."""
    planner = planner_for(Settings(threads=1))
    program = ProgramBuilder(planner.target)
    given = {f"x{n}": x for n, x in enumerate(inputs) if not x.constant}
    results = {f"y{n}": y for n, y in enumerate(outputs)}
    sources = [
        program.constant(np.array(array, order="C"), x) if x.constant else program.input(x, f"x{n}")
        for n, (array, x) in enumerate(zip(arrays, inputs))
    ]
    with _native.StandardFloatMode():
        emit(program, sources, [program.output(y, name) for name, y in results.items()])
    ports = Graph({name: Tensor(x) for name, x in given.items()}, {name: Tensor(y) for name, y in results.items()}, [])
    recorded = {f"x{n}": array for n, array in enumerate(arrays) if f"x{n}" in given}
    return b"".join(parts_for(Signature(given, results, {}), planner, ports, program.recipe(), Prepared(), recorded))
