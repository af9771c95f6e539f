"""The base of the workloads that other packages write."""

import functools
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from armnn_py.errors import ArmnnError, BackendError, InvalidArgumentError, UnsupportedError
from armnn_py.program.recipe import PythonFunction
from armnn_py.tensor import Array, DataType
from armnn_py.tensor.dimensions import LONGEST, Dimension, is_known
from armnn_py.workloads.core import Descriptor, ProgramBuilder, Slot, Workload, WorkloadInfo
from armnn_py.workloads.core.operator import OPERATORS


@dataclass(frozen=True)
class WorkloadContext:
    """What is known when a workload is configured, besides its parameters and infos."""

    constants: Sequence[Array | None]  # for each input, its contents if they never change
    isa: str
    threads: int


class _Varying(Dimension):
    """An open size as `check_support` sees it, so that a test of a size refuses nothing before the size is known."""

    def __init__(self, size: object) -> None:
        super().__init__("variable", (), 0, LONGEST, str(size))

    def _unknown(self, *operands: object) -> Any:
        return _Varying("?")

    def _false(self, other: object) -> bool:
        return False

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = _unknown
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _unknown
    __lt__ = __le__ = __gt__ = __ge__ = __ne__ = _false

    def __bool__(self) -> bool:
        return True


class ExternalWorkload(Workload):
    """One operator on another package's back end: `class Mine(ExternalWorkload, descriptor=XDescriptor)`.

    A subclass implements `configure`, and `check_support` unless it takes all that the operator allows.
    """

    # What it computes floats in, whatever the tensors' type. These three only tell the test kit what to expect.
    precision: ClassVar[DataType | str] = DataType.FLOAT32
    sum_precision: ClassVar[DataType | str] = DataType.FLOAT32
    keeps_denormals: ClassVar[bool] = True

    def __init_subclass__(cls, descriptor: type[Descriptor] | None = None) -> None:
        if descriptor is None:
            return
        if descriptor not in OPERATORS:
            raise InvalidArgumentError(f"{cls.__name__}: descriptor is {descriptor!r}; expected a descriptor's class")
        cls.operator, cls.is_base = OPERATORS[descriptor], False

    @classmethod
    def check_support(cls, params: Descriptor, info: WorkloadInfo) -> None:
        """Raises `UnsupportedError` for what this workload lacks. The operator's own checks have passed.

        While a model loads, every comparison with a size that varies is false. It asks again with the real sizes.
        """

    @classmethod
    def configure(cls, params: Descriptor, info: WorkloadInfo, context: WorkloadContext) -> PythonFunction:
        """Returns `execute(inputs, outputs)`, which gets two lists of contiguous arrays and fills the outputs.

        Several threads may call it at once. Where the operator works in place, the first output may be an input.
        """
        raise NotImplementedError(f"{cls.__name__} has no configure")

    @classmethod
    def check(cls, params: Descriptor, info: WorkloadInfo) -> None:
        super().check(params, info)
        if not all(tensor.is_row_major for tensor in (*info.inputs, *info.outputs)):
            raise UnsupportedError("a tensor is not row-major; reorder it")
        varying: Any = functools.cache(lambda size: size if is_known(size) else _Varying(size))
        sides = ([tensor.at(varying) for tensor in side] for side in (info.inputs, info.outputs))
        cls.check_support(params.at(varying), WorkloadInfo(*sides))

    @classmethod
    def emit(cls, params: Descriptor, inputs: Sequence[Slot], outputs: Sequence[Slot], program: ProgramBuilder) -> None:
        info = WorkloadInfo([slot.info for slot in inputs], [slot.info for slot in outputs])
        context = WorkloadContext([slot.value for slot in inputs], program.target.isa.name, program.target.threads)
        execute = _called("configure", cls.configure, params, info, context)
        if not callable(execute):
            raise InvalidArgumentError(f"configure returned {execute!r}; expected a function of inputs and outputs")
        stage = f"execute of {cls.operator.name} on {', '.join(map(str, info.inputs))}"
        program.add_python(functools.partial(_called, stage, execute), inputs, outputs, kernel="external")


def _called(stage: str, function: Callable[..., Any], *arguments: object) -> Any:
    """A failure becomes one of our errors, so that each caller on the way puts its layer in front."""
    try:
        return function(*arguments)
    except ArmnnError:
        raise
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__)[1:])
        raise BackendError(f"{stage} raised {type(error).__name__}: {error}\n{frames}".rstrip()) from error
