"""A queue descriptor: an operator's parameters together with its tensors."""

from collections.abc import Iterable
from typing import ClassVar

from armnn_py.errors import ArmnnError, InvalidArgumentError, with_context
from armnn_py.tensor import TensorHandle
from armnn_py.workloads.core.checks import check_count
from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.operator import Operator, WorkloadInfo, operator_of


class QueueDescriptor:
    """Each operator has a subclass. This class itself serves whichever operator the parameters are for."""

    _operator: ClassVar[Operator | None] = None

    def __init__(
        self, parameters: Descriptor, inputs: Iterable[TensorHandle] = (), outputs: Iterable[TensorHandle] = ()
    ) -> None:
        if not (isinstance(inputs, Iterable) and isinstance(outputs, Iterable)):
            raise InvalidArgumentError(f"{type(self).__name__}: inputs and outputs must be lists of TensorHandle")
        self.parameters = parameters
        self.inputs = list(inputs)
        self.outputs = list(outputs)

    def __init_subclass__(cls, operator: Operator) -> None:
        cls._operator = operator

    @property
    def operator(self) -> Operator:
        return self._operator or operator_of(self.parameters)

    @property
    def info(self) -> WorkloadInfo:
        for role, handles in (("input", self.inputs), ("output", self.outputs)):
            for index, handle in enumerate(handles):
                if not isinstance(handle, TensorHandle):
                    raise InvalidArgumentError(
                        f"{role} {index} is a {type(handle).__name__}; wrap it in a TensorHandle"
                    )
        return WorkloadInfo([handle.info for handle in self.inputs], [handle.info for handle in self.outputs])

    def validate_inputs_outputs(self, name: str, n_in: int, n_out: int) -> None:
        """Raises unless there are exactly so many inputs and outputs. `name` opens the message."""
        try:
            check_count("inputs", len(self.inputs), [n_in])
            check_count("outputs", len(self.outputs), [n_out])
        except ArmnnError as error:
            raise with_context(name, error) from None

    def validate(self) -> None:
        """Raises unless the counts, ranks, types and shapes suit the operator, on whichever back end."""
        try:
            self.operator.check(self.parameters, self.info)
        except ArmnnError as error:
            raise with_context(type(self).__name__, error) from None
