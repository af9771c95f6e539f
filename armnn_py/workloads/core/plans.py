"""What a configured workload runs: one program for fixed sizes, one for all sizes, or one for each set of sizes."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from armnn_py import _native
from armnn_py.errors import InvalidArgumentError
from armnn_py.program import Program, ProgramBuilder, Slot
from armnn_py.program.constants import DerivedConstants
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.conditions import Condition, noting
from armnn_py.tensor.dimensions import Shape, Substitution, Unsettled, is_known, variable
from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.operator import Operator, WorkloadInfo

# How many sets of sizes a `PlanForEachSize` keeps.
_MOST_KEPT = 32


@dataclasses.dataclass(frozen=True)
class Request:
    """All that a plan is made from."""

    operator: Operator
    check: Callable[[Descriptor, WorkloadInfo], None]
    add_to: Callable[[ProgramBuilder, Descriptor, Sequence[Slot], Sequence[Slot]], None]
    takes_open_sizes: bool
    params: Descriptor
    info: WorkloadInfo
    constants: Mapping[int, Array]  # by the input's number
    target: _native.Target


class Measures(NamedTuple):
    outputs: Sequence[Sequence[int]]  # their shapes
    scratch_size: int


class Plan(Protocol):
    def measure(self, shapes: Sequence[Shape]) -> Measures:
        """Raises unless inputs of these shapes fit."""

    def run(self, inputs: list[Array], outputs: list[Array], scratch: Array | None, /) -> None: ...


def plan_for(request: Request) -> Plan:
    if not request.info.has_open_sizes:
        return FixedPlan(request)
    if request.takes_open_sizes:
        try:
            return OpenPlan(request)
        except Unsettled:
            pass
    return PlanForEachSize(request)


class FixedPlan:
    def __init__(self, request: Request) -> None:
        self.program = _program(request)
        self.run = self.program.run

    def measure(self, shapes: Sequence[Shape]) -> Measures:
        return Measures(*self.program.native.measure(shapes))


class OpenPlan:
    """The program reshapes itself, natively."""

    def __init__(self, request: Request) -> None:
        self._info = request.info
        shapes = [tuple(size if is_known(size) else variable() for size in x.shape) for x in self._info.inputs]
        self.program = _program(request, shapes)

    def measure(self, shapes: Sequence[Shape]) -> Measures:
        return Measures(*self.program.native.measure(shapes))

    def run(self, inputs: list[Array], outputs: list[Array], scratch: Array | None, /) -> None:
        shapes = _shapes("input", self._info.inputs, inputs)
        _check_outputs(self._info, shapes, outputs, self.measure(shapes))
        self.program.run(inputs, outputs, scratch, shapes=shapes)


class PlanForEachSize:
    """For a back end, or a form of an operator, that needs numbers. Its programs share their derived constants."""

    def __init__(self, request: Request) -> None:
        self._info = request.info
        self._program_for = functools.lru_cache(_MOST_KEPT)(
            functools.partial(_program, request, derived=DerivedConstants())
        )

    def measure(self, shapes: Sequence[Shape]) -> Measures:
        return Measures(*self._program_for(tuple(shapes)).native.measure(shapes))

    def run(self, inputs: list[Array], outputs: list[Array], scratch: Array | None, /) -> None:
        shapes = _shapes("input", self._info.inputs, inputs)
        _check_outputs(self._info, shapes, outputs, self.measure(shapes))
        program = self._program_for(tuple(shapes))
        try:
            program.run(inputs, outputs, scratch)
        finally:
            program.native.release()  # or each would keep working memory of its own


def _shapes(role: str, infos: Sequence[TensorInfo], arrays: Sequence[Array | None]) -> list[Shape]:
    for index, array in enumerate(arrays):
        if array is None:
            raise InvalidArgumentError(f"{role} {index} has no buffer; bind one to its handle")
    return [array.shape if info.is_row_major else info.shape for info, array in zip(infos, arrays) if array is not None]


def _check_outputs(info: WorkloadInfo, inputs: Sequence[Shape], outputs: Sequence[Array], measures: Measures) -> None:
    for index, (found, expected) in enumerate(zip(_shapes("output", info.outputs, outputs), measures.outputs)):
        if found != tuple(expected):
            given = " and ".join(map(str, inputs))
            raise InvalidArgumentError(f"output {index} has shape {found}; expected {tuple(expected)}, for {given}")


def _program(
    request: Request, shapes: Sequence[Shape] | None = None, derived: DerivedConstants | None = None
) -> Program:
    """`shapes` take the place of the inputs' own. A size in them is a number, or a variable that occurs once."""
    params, info, conditions = request.params, request.info, list[Condition]()
    builder = ProgramBuilder(request.target, derived)
    with noting(lambda holds, message: conditions.append(Condition.of(holds, "", message))):
        if shapes is not None:
            params, info = _at_shapes(request, shapes)
            request.check(params, info)
        inputs = [builder.input(x) for x in info.inputs]
        for index, array in request.constants.items():
            inputs[index] = builder.constant(array, inputs[index].info)
        outputs = [builder.output(y) for y in info.outputs]
        with _native.StandardFloatMode():
            request.add_to(builder, params, inputs, outputs)
    builder.check(conditions)
    in_place = request.operator.in_place
    sharers = info.inputs[: in_place(params) if callable(in_place) else in_place]
    return builder.finish(len(sharers) if all(x.lies_like(outputs[0].info) for x in sharers) else 0)


def _at_shapes(request: Request, shapes: Sequence[Shape]) -> tuple[Descriptor, WorkloadInfo]:
    """The outputs' open sizes become what the operator infers."""
    inputs = [x if x.shape == shape else x.with_shape(shape) for x, shape in zip(request.info.inputs, shapes)]
    sizes: dict[int, int] = {}
    for declared, shape in zip(request.info.inputs, shapes):
        for old, new in zip(declared.shape, shape):
            sizes.setdefault(old, new)
    by_variables = Substitution(sizes.__getitem__)
    params = request.params.at(lambda size: sizes[size] if size in sizes else by_variables(size))
    outputs = [
        y if is_known(*y.shape) else y.with_shape(a if is_known(a) else b for a, b in zip(y.shape, inferred.shape))
        for y, inferred in zip(request.info.outputs, request.operator.outputs_for(params, inputs))
    ]
    return params, WorkloadInfo(inputs, outputs)
