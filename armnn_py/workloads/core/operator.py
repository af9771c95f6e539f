"""An operator's definition, which its workloads, the graph and the docs all work from."""

import functools
import importlib.util
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.lowering.conversions import Configure
from armnn_py.system.registry import Registry
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import Order, is_known
from armnn_py.workloads.core.checks import check_count, check_shape
from armnn_py.workloads.core.descriptor import Descriptor


@dataclass(frozen=True)
class WorkloadInfo:
    """The tensors that a workload is configured for."""

    inputs: Sequence[TensorInfo]
    outputs: Sequence[TensorInfo]

    def __post_init__(self) -> None:
        vars(self).update(inputs=tuple(self.inputs), outputs=tuple(self.outputs))

    @property
    def has_open_sizes(self) -> bool:
        return not all(is_known(*tensor.shape) for tensor in (*self.inputs, *self.outputs))

    def at(self, sizes: Callable[[int], int]) -> "WorkloadInfo":
        """With each open size replaced by what `sizes` gives for it."""
        return WorkloadInfo(*([tensor.at(sizes) for tensor in side] for side in (self.inputs, self.outputs)))


class Relayout(NamedTuple):
    """The same layer on transposed tensors."""

    params: Descriptor
    inputs: Sequence[Order]  # for the leading inputs; the others stay as they are
    output: Order


class Manual(NamedTuple):
    """An operator's row in docs/operators.md."""

    types: str
    covers: str
    ops: str = ""  # its functions in `armnn_py.ops`, with spaces between them


def same_as_inferred(params: Descriptor, info: WorkloadInfo, inferred: Sequence[TensorInfo]) -> None:
    for index, (output, expected) in enumerate(zip(info.outputs, inferred)):
        check_shape(f"output {index}", output, expected.shape)
        if (output.data_type, output.quantization) != (expected.data_type, expected.quantization):
            raise InvalidArgumentError(f"output {index} is {output}; expected {expected}")


def all_row_major(params: Descriptor, info: WorkloadInfo) -> WorkloadInfo:
    return WorkloadInfo(*([tensor.with_format(None) for tensor in side] for side in (info.inputs, info.outputs)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Operator:
    name: str
    descriptor: type[Descriptor]
    input_counts: Collection[int]
    # Checks the parameters and inputs, and gives the outputs. Sizes may be open: see tensor/dimensions.py.
    infer: Callable[[Any, Sequence[TensorInfo]], Sequence[TensorInfo]]
    # Adds CpuAcc's native steps to a program. They serve all sizes, and are skipped where every output is empty.
    configure: Configure
    # CpuRef, in NumPy, on logical arrays. Floats come as float64; results are rounded to the outputs' types.
    reference: Callable[[Any, Sequence[Array], WorkloadInfo], Sequence[Array]]
    # None for an operator that only passes and importers make.
    manual: Manual | None = None
    # For an operator whose caller chooses something about the outputs, such as their quantisation.
    check_outputs: Callable[[Any, WorkloadInfo, Sequence[TensorInfo]], None] = same_as_inferred
    # Given the order that the data arrives in, how the layer would like its tensors; None for as declared.
    relayout: Callable[[Any, Sequence[TensorInfo], Order], Relayout | None] = lambda params, inputs, order: None
    # The same tensors in formats that `configure` takes: each as it came if it can stay so, else (and for "any") in the
    # format to reorder it to. Asked after the other checks. Row-major is always taken, whatever this says.
    formats: Callable[[Any, WorkloadInfo], WorkloadInfo] = all_row_major
    # Inputs may be quantised per channel, and `infer` looks after their axis.
    takes_per_channel: bool = False
    # CpuAcc runs it on float64 too. It may depend on the parameters.
    takes_float64: bool | Callable[[Any], bool] = False
    # It takes the storage types too, since it only moves or converts its elements.
    takes_storage_types: bool = False
    # The first output may be the very buffer of one of this many leading inputs. It may depend on the parameters.
    in_place: int | Callable[[Any], int] = 0
    # How much work it is, for `inspect`. A multiply-add counts 2; by default each element written counts 1.
    operations: Callable[[Any, WorkloadInfo], int] = lambda params, info: sum(y.size for y in info.outputs)
    # This is the form that the descriptor's operator takes when its first input is quantised: see ../quantization.
    is_quantized: bool = False

    def __post_init__(self) -> None:
        (_QUANTIZED_FORMS if self.is_quantized else OPERATORS)[self.descriptor] = self

    def form_for(self, inputs: Sequence[TensorInfo]) -> "Operator":
        is_quantized = bool(inputs) and inputs[0].quantization is not None
        return (_quantized_form(cast(Any, self.descriptor)) or self) if is_quantized else self

    def outputs_for(self, params: Descriptor, inputs: Sequence[TensorInfo]) -> Sequence[TensorInfo]:
        if type(params) is not self.descriptor:
            raise InvalidArgumentError(f"the parameters are {params!r}; expected {self.descriptor.__name__}")
        check_count("inputs", len(inputs), self.input_counts)
        form = self.form_for(inputs)
        for index, tensor in enumerate(inputs):
            if tensor.quantization and tensor.quantization.axis is not None and not form.takes_per_channel:
                raise UnsupportedError(f"input {index} is quantised per channel; accepted: one scale for the tensor")
        self._check_storage_types("input", inputs)
        outputs = form.infer(params, inputs)
        self._check_storage_types("output", outputs)
        return outputs

    def _check_storage_types(self, role: str, tensors: Sequence[TensorInfo]) -> None:
        for index, tensor in enumerate(() if self.takes_storage_types else tensors):
            if tensor.data_type.is_storage:
                raise UnsupportedError(
                    f"{role} {index} has data type {tensor.data_type}, which only stores numbers; compute in a wider"
                    " type, and cast or dequantise"
                )

    def check(self, params: Descriptor, info: WorkloadInfo) -> None:
        """The one body of checks behind both `validate` and configuring."""
        self._check_tensors(params, info)
        if all(tensor.is_row_major for tensor in (*info.inputs, *info.outputs)):
            return
        taken = self.form_for(info.inputs).formats(params, info)
        for role, given, wanted in (("input", info.inputs, taken.inputs), ("output", info.outputs, taken.outputs)):
            for index, (tensor, choice) in enumerate(zip(given, wanted, strict=True)):
                _check_format(role, index, tensor, choice)

    def choose_formats(self, params: Descriptor, info: WorkloadInfo) -> WorkloadInfo:
        """Replaces each format "any"."""
        self._check_tensors(params, info)
        taken = self.form_for(info.inputs).formats(params, info)
        inputs, outputs = (
            [choice if tensor.format.kind == "any" else tensor for tensor, choice in zip(given, wanted, strict=True)]
            for given, wanted in ((info.inputs, taken.inputs), (info.outputs, taken.outputs))
        )
        return WorkloadInfo(inputs, outputs)

    def _check_tensors(self, params: Descriptor, info: WorkloadInfo) -> None:
        for tensor in (*info.inputs, *info.outputs):
            if not isinstance(tensor, TensorInfo):
                raise InvalidArgumentError(f"a tensor is described by a {type(tensor).__name__}; expected TensorInfo")
            if tensor.format.kind == "undef":
                raise InvalidArgumentError("a tensor has format 'undef'; leave out one that is not there")
        inferred = self.outputs_for(params, info.inputs)
        check_count("outputs", len(info.outputs), [len(inferred)])
        self._check_storage_types("output", info.outputs)
        self.form_for(info.inputs).check_outputs(params, info, inferred)


def _check_format(role: str, index: int, tensor: TensorInfo, choice: TensorInfo) -> None:
    if tensor.format.kind == "any":
        raise InvalidArgumentError(f"{role} {index} has format 'any'; pass the infos that choose_formats returns")
    if tensor.is_row_major or tensor.lies_like(choice):
        return
    found, wanted = (info.format.describe(info.shape) for info in (tensor, choice))
    remedy = (
        f"reorder it first, with ops.reorder(tensor, {wanted})"
        if role == "input"
        else f"use format {wanted}, then reorder the result with ops.reorder(tensor, {found})"
    )
    raise UnsupportedError(f"{role} {index} has format {found}, which is not accepted; {remedy}")


CATALOG = "armnn_py.workloads.catalog"
OPERATORS: Registry[type[Descriptor], Operator] = Registry(CATALOG)
_QUANTIZED_FORMS: dict[type[Descriptor], Operator] = {}


@functools.cache
def _quantized_form(descriptor: type[Descriptor]) -> Operator | None:
    """It is in the module `quantized` of the operator's family, which floats never need."""
    family = descriptor.__module__.rpartition(".")[0]
    if family.startswith("armnn_py.workloads.") and importlib.util.find_spec(f"{family}.quantized"):
        importlib.import_module(f"{family}.quantized")
    return _QUANTIZED_FORMS.get(descriptor)


def operator_of(params: object) -> Operator:
    if type(params) not in OPERATORS:
        raise InvalidArgumentError(f"the parameters are {params!r}; expected an operator's descriptor")
    return OPERATORS[type(params)]  # type: ignore[index]
