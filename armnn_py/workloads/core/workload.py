"""The three stages that every workload has: validate, configure (the constructor) and execute."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from armnn_py import _native
from armnn_py.errors import ArmnnError, InvalidArgumentError, UnsupportedError, with_context
from armnn_py.program import Program, ProgramBuilder, Slot
from armnn_py.program.recipe import NUMPY, Section, Work
from armnn_py.system.caching import cached_property
from armnn_py.system.target import make_target
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.data_type import with_plain_bools
from armnn_py.tensor.dimensions import maybe
from armnn_py.tensor.handle import OffersDLPack, memory_for
from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.operator import Operator, WorkloadInfo
from armnn_py.workloads.core.queue import QueueDescriptor


@dataclass(frozen=True)
class Status:
    """True if the request is supported. If not, `reason` says why."""

    reason: str = ""

    def __bool__(self) -> bool:
        return not self.reason


class Workload:
    """An operator, configured on one back end for tensors of fixed infos. Several threads may execute it at once."""

    operator: ClassVar[Operator]
    # A base class has no operator.
    is_base: ClassVar[bool] = True
    # The back end's workloads, by their descriptor.
    by_descriptor: ClassVar[dict[type[Descriptor], type["Workload"]]]

    def __init_subclass__(cls, operator: Operator | None = None) -> None:
        if operator is not None:
            cls.operator, cls.is_base = operator, False
            cls.by_descriptor[operator.descriptor] = cls

    @classmethod
    def validate(cls, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo], params: Descriptor) -> Status:
        """Whether a workload of these tensors and parameters can be configured."""
        try:
            cls.check(params, WorkloadInfo(_listed("inputs", inputs), _listed("outputs", outputs)))
        except ArmnnError as error:
            return Status(f"{cls.__name__}: {error}")
        return Status()

    @classmethod
    def choose_formats(
        cls, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo], params: Descriptor
    ) -> WorkloadInfo:
        """The same tensors, with each format "any" replaced by the one that this workload uses as it is."""
        try:
            info = cls.operator.choose_formats(
                params, WorkloadInfo(_listed("inputs", inputs), _listed("outputs", outputs))
            )
            cls.check(params, info)
        except ArmnnError as error:
            raise with_context(cls.__name__, error) from None
        return info

    @classmethod
    def check(cls, params: Descriptor, info: WorkloadInfo) -> None:
        cls.operator.check(params, info)

    @classmethod
    def emit(cls, params: Descriptor, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
        """Adds the steps that compute the outputs. This is what a back end implements."""
        raise NotImplementedError

    @classmethod
    def add_to(
        cls,
        program: ProgramBuilder,
        params: Descriptor,
        inputs: Sequence[Slot],
        outputs: Sequence[Slot],
        layer: str,
        backend: str = "",
    ) -> None:
        program.begin(cls.work(params, layer, backend), inputs, outputs)
        if any(maybe(output.info.size) for output in outputs):
            cls.emit(params, inputs, outputs, program)

    @classmethod
    def work(cls, params: Descriptor, layer: str, backend: str) -> Work:
        return Work(cls.__name__, layer, backend, params, cls._count_operations)

    @classmethod
    def _count_operations(cls, section: Section) -> int:
        return cls.operator.operations(section.work.params, WorkloadInfo(section.inputs, section.outputs))

    def __init__(
        self,
        queue: QueueDescriptor,
        info: WorkloadInfo | None = None,
        *,
        name: str = "",
        threads: int | None = None,
        isa: str | None = None,
    ) -> None:
        """Configures: checks, picks kernels and packs constants. `name` is the layer's, for profiles and errors."""
        self.name = name
        try:
            if not isinstance(queue, QueueDescriptor):
                raise InvalidArgumentError(f"the queue is a {type(queue).__name__}; expected a queue descriptor")
            self.parameters, self.info = queue.parameters, queue.info
            if info is not None and info != self.info:
                raise InvalidArgumentError(f"the info is {info}, but the handles have {self.info}")
            self.check(self.parameters, self.info)
            self._target = make_target(isa, threads)
            self._inputs, self._outputs = tuple(queue.inputs), tuple(queue.outputs)
            self._constants = {
                index: handle.memory
                for index, handle in enumerate(self._inputs)
                if handle.info.constant and handle.memory is not None
            }
            self._program = self._build(self._constants)
        except ArmnnError as error:
            raise self._named(error) from None

    @cached_property
    def scratch_size(self) -> int:
        """The bytes that a caller's own `scratch` needs."""
        return max(self._program.native.scratch_size(), self._repacking_program.native.scratch_size())

    def execute(
        self, inputs: Sequence[object] | None = None, outputs: Sequence[object] | None = None, scratch: object = None
    ) -> None:
        """Reads the input handles and writes the output handles, or else other buffers of the same infos.

        Without `scratch`, the workload uses memory of its own. Nothing is written unless all buffers pass their checks.
        """
        try:
            reads: list[Any] = (
                [handle.memory for handle in self._inputs]
                if inputs is None
                else _memory("input", self.info.inputs, inputs)
            )
            writes: list[Any] = (
                [handle.memory for handle in self._outputs]
                if outputs is None
                else _memory("output", self.info.outputs, outputs)
            )
            program = self._program
            if self._constants and any(reads[index] is not packed for index, packed in self._constants.items()):
                program = self._repacking_program
            program.run(reads, writes, None if scratch is None else _bytes_of(scratch))
        except ArmnnError as error:
            raise self._named(error) from None

    @cached_property
    def _repacking_program(self) -> Program:
        """For when a constant input comes in another buffer than the one that was packed."""
        return self._build({}) if self._constants else self._program

    def _build(self, constants: dict[int, Array]) -> Program:
        program = ProgramBuilder(self._target)
        inputs = [program.input(info) for info in self.info.inputs]
        for index, array in constants.items():
            inputs[index] = program.constant(array, inputs[index].info)
        outputs = [program.output(info) for info in self.info.outputs]
        with _native.StandardFloatMode():
            self.add_to(program, self.parameters, inputs, outputs, self.name)
        in_place = self.operator.in_place
        sharers = self.info.inputs[: in_place(self.parameters) if callable(in_place) else in_place]
        return program.finish(len(sharers) if all(x.lies_like(outputs[0].info) for x in sharers) else 0)

    def _named(self, error: ArmnnError) -> ArmnnError:
        return with_context(type(self).__name__ + (f" {self.name!r}" if self.name else ""), error)


def _listed(role: str, items: Sequence[Any]) -> Sequence[Any]:
    if not isinstance(items, (list, tuple)):
        raise InvalidArgumentError(f"{role} is a {type(items).__name__}; expected a list")
    return items


def _memory(role: str, infos: Sequence[TensorInfo], buffers: Sequence[object]) -> list[Array]:
    if len(_listed(f"{role}s", buffers)) != len(infos):
        raise InvalidArgumentError(f"the number of {role}s is {len(buffers)}; expected {len(infos)}")
    arrays: list[Array] = []
    try:
        for info, buffer in zip(infos, buffers):
            arrays.append(memory_for(info, buffer))
    except ArmnnError as error:
        raise with_context(f"{role} {len(arrays)}", error) from None
    return arrays


def _bytes_of(scratch: Any) -> Array:
    try:
        is_foreign = not isinstance(scratch, np.ndarray) and isinstance(scratch, OffersDLPack)
        return np.frombuffer(np.from_dlpack(scratch) if is_foreign else scratch, np.uint8)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"scratch must be one contiguous buffer: {error}") from None


class NeonWorkload(Workload):
    """CpuAcc: the native kernels, with the same bits on every instruction set."""

    by_descriptor: ClassVar[dict[type[Descriptor], type[Workload]]] = {}

    @classmethod
    def check(cls, params: Descriptor, info: WorkloadInfo) -> None:
        super().check(params, info)
        takes_float64 = cls.operator.form_for(info.inputs).takes_float64
        if cls.has_float64(*info.inputs, *info.outputs) and not (
            takes_float64(params) if callable(takes_float64) else takes_float64
        ):
            raise UnsupportedError("a tensor has data type float64, in which only CpuRef computes this; use float32")

    @staticmethod
    def has_float64(*tensors: TensorInfo) -> bool:
        """That is the only reason for which CpuAcc refuses a valid layer."""
        return any(tensor.data_type is DataType.FLOAT64 for tensor in tensors)

    @classmethod
    def emit(cls, params: Descriptor, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
        cls.operator.form_for([slot.info for slot in inputs]).configure(params, inputs, outputs, program)


class RefWorkload(Workload):
    """CpuRef: short NumPy in float64 or exact integers, which shares no arithmetic with CpuAcc."""

    by_descriptor: ClassVar[dict[type[Descriptor], type[Workload]]] = {}

    @classmethod
    def emit(cls, params: Descriptor, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
        declared = WorkloadInfo([slot.info for slot in inputs], [slot.info for slot in outputs])
        reference = cls.operator.form_for(declared.inputs).reference

        def compute(sources: Sequence[Array], targets: Sequence[Array], sizes: Callable[[int], int]) -> None:
            info = declared.at(sizes)
            with np.errstate(all="ignore"):
                results = reference(params.at(sizes), list(map(_read_exactly, sources, info.inputs)), info)
                for target, output, result in zip(targets, info.outputs, results, strict=True):
                    if output.is_row_major:
                        target[...] = result
                    else:
                        output.format.write(target, np.broadcast_to(result, output.shape))

        program.add_sized_python(compute, inputs, outputs, NUMPY)


def _read_exactly(buffer: Array, info: TensorInfo) -> Array:
    values = buffer if info.is_row_major else info.format.read(buffer, info.shape)
    return values.astype(np.float64) if info.data_type.is_float else with_plain_bools(values)
