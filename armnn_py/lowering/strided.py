"""The one strided copy behind transposing, slicing, joining and repeating."""

from collections.abc import Sequence

from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor.dimensions import Order, Shape, dense_strides


def read_strided(
    program: ProgramBuilder, source: Slot, shape: Sequence[int], strides: Sequence[int], target: Slot, start: int = 0
) -> None:
    """Gives `target` the elements of a view of `source`, at no cost where they lie together."""
    itemsize, dense = source.info.data_type.itemsize, dense_strides(tuple(shape))
    first = source.viewed_as(target.info, start * itemsize)
    if all(size == 1 or stride == wanted for size, stride, wanted in zip(shape, strides, dense)):
        program.forward(first, target)
    else:
        program.add(
            specs.StridedCopySpec(element_bytes=itemsize, shape=shape, input_strides=strides, output_strides=dense),
            [first],
            [target],
        )


def broadcast_strides(shape: Shape) -> Shape:
    """Row-major strides, but 0 along the axes of size 1."""
    return tuple(stride * (size > 1) for size, stride in zip(shape, dense_strides(shape)))


def pair_broadcast(left: Shape, right: Shape, result: Shape) -> specs.Broadcast:
    left_strides, right_strides = (broadcast_strides((1,) * (len(result) - len(own)) + own) for own in (left, right))
    return specs.Broadcast(shape=result, left_strides=left_strides, right_strides=right_strides)


def transpose(program: ProgramBuilder, source: Slot, order: Order, target: Slot) -> None:
    shape = source.info.shape
    moved = [axis for axis in order if shape[axis] != 1]
    if moved == sorted(moved) or source.info.size == 0:
        program.forward(source, target)
        return
    strides = dense_strides(shape)
    copy = specs.StridedCopySpec(
        element_bytes=source.info.data_type.itemsize,
        shape=target.info.shape,
        input_strides=[strides[axis] for axis in order],
        output_strides=dense_strides(target.info.shape),
    )
    program.add(copy, [source], [target])


def transposed(program: ProgramBuilder, source: Slot, order: Order) -> Slot:
    if order == tuple(range(len(order))):
        return source
    info = source.info.transposed(order)
    return program.derive(("transposed", order), [source], info, lambda p, xs, y: transpose(p, xs[0], order, y))
