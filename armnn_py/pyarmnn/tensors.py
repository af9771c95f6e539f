"""The inputs and outputs of a run."""

import math
from collections.abc import Sequence

import numpy as np

from armnn_py import InvalidArgumentError
from armnn_py.pyarmnn.errors import check_kind, type_error
from armnn_py.pyarmnn.tensor_info import TensorInfo, TensorShape
from armnn_py.tensor import Array
from armnn_py.tensor.dimensions import Shape, shapes_differ

__all__ = ["ConstTensor", "Tensor", "make_input_tensors", "make_output_tensors", "workload_tensors_to_ndarray"]

Binding = tuple[int, TensorInfo]
_EMPTY = TensorInfo([0])


class BaseTensor:
    def __init__(self, info: TensorInfo, array: Array) -> None:
        self.hold(info, array)

    def hold(self, info: TensorInfo, array: Array) -> None:
        self._info, self.array = TensorInfo(info), array
        self._info.SetShape(array.shape)

    def GetInfo(self) -> TensorInfo:
        return TensorInfo(self._info)

    def GetShape(self) -> TensorShape:
        return TensorShape(self.array.shape)

    def GetDataType(self) -> int:
        return self._info.GetDataType()

    def GetNumDimensions(self) -> int:
        return self.array.ndim

    def GetNumElements(self) -> int:
        return self.array.size

    def GetNumBytes(self) -> int:
        return self.array.nbytes

    def get_memory_area(self) -> Array:
        return self.array.reshape(-1)

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}{{DataType: {self.GetDataType()}, NumBytes: {self.GetNumBytes()}, NumDimensions:"
            f" {self.GetNumDimensions()}, NumElements: {self.GetNumElements()}}}"
        )


class Tensor(BaseTensor):
    """An output: new zeros for an info, or the memory of another tensor.

    `EnqueueWorkload` fills it, and gives it the sizes that the model leaves open.
    """

    def __init__(self, source: "TensorInfo | Tensor" = _EMPTY) -> None:
        if isinstance(source, Tensor):
            super().__init__(source.GetInfo(), source.array)
        elif isinstance(source, TensorInfo):
            super().__init__(source, np.zeros(tuple(source.GetShape()), source.data_type.dtype))
        else:
            raise InvalidArgumentError(f"the argument is a {type(source).__name__}; expected a TensorInfo or a Tensor")


class ConstTensor(BaseTensor):
    """An input: a read-only view of an array with its info, or of another tensor."""

    def __init__(self, source: TensorInfo | BaseTensor | None = None, data: Array | None = None) -> None:
        if data is None and isinstance(tensor := source or Tensor(), BaseTensor):
            source, data = tensor.GetInfo(), tensor.array
        if not isinstance(source, TensorInfo):
            raise InvalidArgumentError(
                f"the first argument is a {type(source).__name__}; expected a TensorInfo and an array, or a tensor"
            )
        if not isinstance(data, np.ndarray) or data.dtype != source.data_type.dtype:
            found = f"an array of {data.dtype}" if isinstance(data, np.ndarray) else f"a {type(data).__name__}"
            raise type_error(f"the data is {found}; expected an array of {source.data_type}")
        super().__init__(source, shaped_for(source, data).view())
        self._info.SetConstant()
        self.array.flags.writeable = False


def shaped_for(info: TensorInfo, data: Array) -> Array:
    """The array has the tensor's shape, apart from axes of size 1, or is flat."""
    shown = tuple(info.GetShape())
    accepted = shown if info.model_shape is None else info.model_shape
    if not shapes_differ(data.shape, accepted):
        return data
    if _without_ones(data.shape) not in (_without_ones(shown), (math.prod(shown),)):
        raise InvalidArgumentError(f"the data has shape {data.shape}; expected {accepted}")
    return data.reshape(shown)


def _without_ones(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)


def make_input_tensors(
    inputs_binding_info: Sequence[Binding], input_data: Sequence[Array]
) -> list[tuple[int, ConstTensor]]:
    if len(inputs_binding_info) != len(input_data):
        raise InvalidArgumentError(f"there are {len(inputs_binding_info)} binding(s) and {len(input_data)} array(s)")
    return [(key, ConstTensor(info, data)) for (key, info), data in zip(_checked(inputs_binding_info), input_data)]


def make_output_tensors(outputs_binding_info: Sequence[Binding]) -> list[tuple[int, Tensor]]:
    return [(key, Tensor(info)) for key, info in _checked(outputs_binding_info)]


def _checked(bindings: Sequence[Binding]) -> Sequence[Binding]:
    """It is easy to pass one binding in place of a list of them."""
    for binding in bindings:
        check_kind("a binding in the list", binding, tuple, list)
    return bindings


def workload_tensors_to_ndarray(workload_tensors: Sequence[tuple[int, BaseTensor]]) -> list[Array]:
    return [tensor.array for _, tensor in workload_tensors]
