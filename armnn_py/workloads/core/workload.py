"""The three stages that every workload has: validate, configure (the constructor) and execute."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

import armnn_py
from armnn_py.errors import ArmnnError, InvalidArgumentError, UnsupportedError, with_context
from armnn_py.program import ProgramBuilder, Slot
from armnn_py.program.recipe import NUMPY, Section, Work
from armnn_py.system.caching import cached_property
from armnn_py.system.registry import Registry
from armnn_py.system.target import make_target
from armnn_py.system.tracing import untraced
from armnn_py.tensor import Array, DataType, TensorHandle, TensorInfo
from armnn_py.tensor.data_type import with_plain_bools
from armnn_py.tensor.dimensions import Shape, Unsettled, is_known, maybe, parts_of
from armnn_py.tensor.dlpack import OffersDLPack, from_dlpack
from armnn_py.tensor.handle import memory_for
from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.operator import CATALOG, Operator, WorkloadInfo
from armnn_py.workloads.core.plans import Measures, Plan, Request, plan_for
from armnn_py.workloads.core.queue import QueueDescriptor

# The attributes that configuring makes, which belong to one process and CPU.
_CONFIGURED = ("_request", "_plan", "_repacking_plan", "scratch_size")


@dataclasses.dataclass(frozen=True)
class Status:
    """True if the request is supported. If not, `reason` says why."""

    reason: str = ""

    def __bool__(self) -> bool:
        return not self.reason


class Workload:
    """An operator, configured on one back end for tensors of given infos, whose sizes may be open.

    Several threads may execute it at once, each at sizes of its own.
    """

    operator: ClassVar[Operator]
    # A base class has no operator.
    is_base: ClassVar[bool] = True
    # Whether `emit` writes steps for open sizes. If not, it is called for each set of sizes that comes.
    takes_open_sizes: ClassVar[bool] = False
    # The back end's workloads, by their descriptor.
    by_descriptor: ClassVar[Registry[type[Descriptor], type["Workload"]]]

    def __init_subclass__(cls, operator: Operator | None = None) -> None:
        if operator is not None:
            cls.operator, cls.is_base = operator, False
            cls.by_descriptor[operator.descriptor] = cls

    @classmethod
    @untraced
    def validate(cls, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo], params: Descriptor) -> Status:
        """Whether a workload of these tensors and parameters can be configured."""
        try:
            cls.check(params, WorkloadInfo(_listed("inputs", inputs), _listed("outputs", outputs)))
        except ArmnnError as error:
            return Status(f"{cls.__name__}: {error}")
        return Status()

    @classmethod
    @untraced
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

    @untraced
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
            self._check_alone()
            self._asked_target = isa, threads
            self._inputs, self._outputs = tuple(queue.inputs), tuple(queue.outputs)
            self._constants = {
                index: handle.memory
                for index, handle in enumerate(self._inputs)
                if handle.info.constant and handle.memory is not None
            }
            self._configure()
        except ArmnnError as error:
            raise self._named(error) from None

    @untraced
    def execute(
        self, inputs: Sequence[object] | None = None, outputs: Sequence[object] | None = None, scratch: object = None
    ) -> None:
        """Reads the input handles and writes the output handles, or else other buffers of the same infos.

        None stands for a constant's own buffer. Without `scratch`, the workload uses memory of its own.
        Nothing is written unless all buffers pass their checks.
        """
        try:
            reads = _memories("input", self._inputs, inputs)
            writes = _memories("output", self._outputs, outputs)
            plan = self._plan
            for index, packed in self._constants.items():
                if reads[index] is not packed and not _is_same_memory(reads[index], packed):
                    plan = self._repacking_plan
            plan.run(reads, writes, None if scratch is None else _bytes_of(scratch))
        except ArmnnError as error:
            raise self._named(error) from None

    @untraced
    def infer_outputs(self, inputs: Sequence[object] | None = None) -> list[TensorInfo]:
        """The outputs that `execute` needs for these inputs. Raises unless they fit.

        Each is as for `execute`, or else a `TensorInfo` or a shape.
        """
        shapes = self._measure(self._plan, inputs).outputs
        return [y if is_known(*y.shape) else y.with_shape(shape) for y, shape in zip(self.info.outputs, shapes)]

    @untraced
    def scratch_size_for(self, inputs: Sequence[object] | None = None) -> int:
        """The bytes that a caller's own `scratch` needs for these inputs, which are as for `infer_outputs`."""
        return max(self._measure(plan, inputs).scratch_size for plan in {self._plan, self._repacking_plan})

    @cached_property
    def scratch_size(self) -> int:
        """The same for a workload of fixed sizes."""
        if self.info.has_open_sizes:
            raise self._named(InvalidArgumentError("its sizes are open; ask scratch_size_for(inputs)"))
        return self.scratch_size_for()

    def __copy__(self) -> "Workload":
        """It shares the handles and the packed constants."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> tuple[str, dict[str, Any]]:
        """A pickle or a deep copy holds what the workload was configured from, and is configured again."""
        return armnn_py.__version__, {key: value for key, value in vars(self).items() if key not in _CONFIGURED}

    @untraced
    def __setstate__(self, pickled: tuple[str, dict[str, Any]]) -> None:
        sender, attributes = pickled
        vars(self).update(attributes)
        try:
            if sender != armnn_py.__version__:
                raise UnsupportedError(
                    f"it was pickled by armnn_py {sender}, and this is {armnn_py.__version__}, whose bits may differ;"
                    " install one version everywhere"
                )
            self._configure()
        except ArmnnError as error:
            raise self._named(error) from None

    def _check_alone(self) -> None:
        """`check`, and what it leaves to a graph: all open sizes must come from this workload's inputs."""
        try:
            self.check(self.parameters, self.info)
        except Unsettled:
            shapes = " and ".join(str(x.shape) for x in self.info.inputs)
            raise UnsupportedError(f"an open size of {shapes} decides the outputs' form; give its number") from None
        axes = {size for x in self.info.inputs for size in x.shape}
        if loose := [x for x in parts_of(self.parameters.open_sizes(), but=axes.__contains__) if not x.operands]:
            raise InvalidArgumentError(f"the parameters have the open size {loose[0]}, which no input has")

    def _configure(self) -> None:
        self._request = Request(
            operator=self.operator,
            check=self.check,
            add_to=functools.partial(self.add_to, layer=self.name),
            takes_open_sizes=self.takes_open_sizes,
            params=self.parameters,
            info=self.info,
            constants=self._constants,
            target=make_target(*self._asked_target),
        )
        self._plan = plan_for(self._request)

    @cached_property
    def _repacking_plan(self) -> Plan:
        """For when a constant input comes in another buffer than the one that was packed."""
        return plan_for(dataclasses.replace(self._request, constants={})) if self._constants else self._plan

    def _measure(self, plan: Plan, inputs: Sequence[object] | None) -> Measures:
        try:
            return plan.measure(_each("input", self._inputs, inputs, _shape))
        except ArmnnError as error:
            raise self._named(error) from None

    def _named(self, error: ArmnnError) -> ArmnnError:
        return with_context(type(self).__name__ + (f" {self.name!r}" if self.name else ""), error)


def _listed(role: str, items: Sequence[Any]) -> Sequence[Any]:
    if not isinstance(items, (list, tuple)):
        raise InvalidArgumentError(f"{role} is a {type(items).__name__}; expected a list")
    return items


def _each(
    role: str, handles: Sequence[TensorHandle], given: Sequence[object] | None, read: Callable[[TensorHandle, Any], Any]
) -> list[Any]:
    if given is None:
        given = [None] * len(handles)
    elif len(_listed(f"{role}s", given)) != len(handles):
        raise InvalidArgumentError(f"the number of {role}s is {len(given)}; expected {len(handles)}")
    results: list[Any] = []
    try:
        for handle, item in zip(handles, given):
            results.append(read(handle, item))
    except ArmnnError as error:
        raise with_context(f"{role} {len(results)}", error) from None
    return results


def _memories(role: str, handles: Sequence[TensorHandle], buffers: Sequence[object] | None) -> list[Any]:
    return [handle.memory for handle in handles] if buffers is None else _each(role, handles, buffers, _memory)


def _memory(handle: TensorHandle, buffer: object) -> Array | None:
    return handle.memory if buffer is None and handle.info.constant else memory_for(handle.info, buffer)


def _shape(handle: TensorHandle, given: object) -> Shape:
    declared = handle.info
    if isinstance(given, (tuple, list)):
        given = declared.with_shape(given)
    if not isinstance(given, TensorInfo):
        if is_known(*declared.shape) and given is None:
            return declared.shape
        array = memory_for(declared, handle if given is None else given)
        return array.shape if declared.is_row_major else declared.shape
    if not (is_known(*given.shape) and declared.admits(given.shape) and given.data_type is declared.data_type):
        raise InvalidArgumentError(f"the tensor is {given}; expected {declared}, with a number for each size")
    return given.shape


def _is_same_memory(array: Array | None, other: Array) -> bool:
    """Each use of a tensor of another library gives a new array."""
    return array is not None and array.ctypes.data == other.ctypes.data


def _bytes_of(scratch: Any) -> Array:
    try:
        is_foreign = not isinstance(scratch, np.ndarray) and isinstance(scratch, OffersDLPack)
        return np.frombuffer(from_dlpack(scratch) if is_foreign else scratch, np.uint8)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"scratch must be one contiguous buffer: {error}") from None


class NeonWorkload(Workload):
    """CpuAcc: the native kernels, with the same bits on every instruction set."""

    by_descriptor = Registry(CATALOG)
    takes_open_sizes = True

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

    by_descriptor = Registry(CATALOG)
    takes_open_sizes = True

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
