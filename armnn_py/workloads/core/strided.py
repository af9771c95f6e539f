"""The one strided copy behind slicing, joining, repeating and rearranging."""

from collections.abc import Sequence

from armnn_py import _native
from armnn_py.tensor.dimensions import dense_strides
from armnn_py.workloads.core.program_builder import ProgramBuilder, Slot


def read_strided(
    program: ProgramBuilder, source: Slot, shape: Sequence[int], strides: Sequence[int], target: Slot, start: int = 0
) -> None:
    """Gives `target` the elements of a view of `source`, at no cost where they lie together."""
    itemsize, dense = source.info.data_type.itemsize, dense_strides(tuple(shape))
    first = source.viewed_as(target.info, start * itemsize)
    if all(size == 1 or stride == wanted for size, stride, wanted in zip(shape, strides, dense)):
        program.forward(first, target)
    else:
        program.add(_native.StridedCopy(program.target, itemsize, shape, strides, dense), [first], [target])
