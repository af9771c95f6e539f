"""An operator's definition, which its workloads, the graph and the docs all work from."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads.core.checks import check_count, check_shape
from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.program_builder import ProgramBuilder, Slot

# A tensor held in an order is `numpy.transpose(tensor, order)`.
Order = tuple[int, ...]

Configure = Callable[[Any, Sequence[Slot], Sequence[Slot], ProgramBuilder], None]


@dataclass(frozen=True)
class WorkloadInfo:
    """The tensors that a workload is configured for."""

    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]

    def __post_init__(self) -> None:
        vars(self).update(inputs=tuple(self.inputs), outputs=tuple(self.outputs))


class Relayout(NamedTuple):
    """The same layer on transposed tensors."""

    params: Descriptor
    inputs: Sequence[Order]  # for the leading inputs; the others stay as they are
    output: Order


def same_as_inferred(params: Descriptor, info: WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    for index, (output, expected) in enumerate(zip(info.outputs, inferred)):
        check_shape(f"output {index}", output, expected.shape)
        if (output.data_type, output.quantization) != (expected.data_type, expected.quantization):
            raise InvalidArgumentError(f"output {index} is {output}; expected {expected}")


@dataclass(frozen=True, kw_only=True, eq=False)
class Operator:
    name: str
    descriptor: type[Descriptor]
    input_counts: Collection[int]
    # Checks the parameters and inputs, and gives the outputs. Sizes may be unknown: see tensor/dimensions.py.
    infer: Callable[[Any, Sequence[TensorInfo]], Sequence[TensorInfo]]
    # Adds CpuAcc's native steps to a program. Not called when every output is empty.
    configure: Configure
    # CpuRef, in NumPy. Floats come as float64, and the results are rounded to the outputs' types.
    reference: Callable[[Any, Sequence[Array], WorkloadInfo], Sequence[Array]]
    # For an operator whose caller chooses something about the outputs, such as their quantisation.
    check_outputs: Callable[[Any, WorkloadInfo, Sequence[TensorInfo]], None] = same_as_inferred
    # Given the order that the data arrives in, how the layer would like its tensors; None for as declared.
    relayout: Callable[[Any, Sequence[TensorInfo], Order], Relayout | None] = lambda params, inputs, order: None
    # The first output may be the very buffer of one of this many leading inputs.
    in_place: int = 0

    def __post_init__(self) -> None:
        OPERATORS[self.descriptor] = self

    def outputs_for(self, params: Descriptor, inputs: Sequence[TensorInfo]) -> Sequence[TensorInfo]:
        if type(params) is not self.descriptor:
            raise InvalidArgumentError(f"the parameters are {params!r}; expected {self.descriptor.__name__}")
        check_count("inputs", len(inputs), self.input_counts)
        return self.infer(params, inputs)

    def check(self, params: Descriptor, info: WorkloadInfo) -> None:
        """The one body of checks behind both `validate` and configuring."""
        for tensor in (*info.inputs, *info.outputs):
            if not isinstance(tensor, TensorInfo):
                raise InvalidArgumentError(f"a tensor is described by a {type(tensor).__name__}; expected TensorInfo")
        inferred = self.outputs_for(params, info.inputs)
        check_count("outputs", len(info.outputs), [len(inferred)])
        self.check_outputs(params, info, inferred)


OPERATORS: dict[type[Descriptor], Operator] = {}


def operator_of(params: object) -> Operator:
    if type(params) not in OPERATORS:
        raise InvalidArgumentError(f"the parameters are {params!r}; expected an operator's descriptor")
    return OPERATORS[type(params)]  # type: ignore[index]
