import itertools

import numpy as np

import armnn_py as ann
from armnn_py import DataLayout
from armnn_py.tensor import Array
from armnn_py.testing.buffers import sample
from armnn_py.testing.cases.common import STORAGE_TYPES, TAILS, image, make, quantized, whole
from armnn_py.testing.sweep import Case, Cases, refuses, sweeps

_SHUFFLE = ann.ChannelShuffleDescriptor
_BLOCKS = ann.DepthToSpaceDescriptor, ann.SpaceToDepthDescriptor
_ALONG_AXES = ann.ConcatDescriptor, ann.GatherDescriptor, ann.SliceDescriptor, ann.TransposeDescriptor
_BATCHES = _TO_BATCH, _TO_SPACE = ann.SpaceToBatchNdDescriptor, ann.BatchToSpaceNdDescriptor
_OTHERS = ann.GatherNdDescriptor, ann.PadDescriptor, ann.ReshapeDescriptor, ann.ReorderDescriptor, ann.TileDescriptor
_MOVERS = *_BLOCKS, *_BATCHES, *_ALONG_AXES, *_OTHERS, ann.SplitterDescriptor, _SHUFFLE


def _moves(x: Array) -> Cases:
    """For a tensor of rank 4 whose second axis is a multiple of 4, and whose first and third are even."""
    yield Case(ann.ConcatDescriptor(axis=3), x, x[..., ::-1].copy(), tolerance=0)
    yield Case(ann.GatherDescriptor(axis=1), x, np.array([3, 0, 3]), tolerance=0)
    yield Case(ann.SliceDescriptor(begin=(1,), end=(None,), axes=(2,)), x, tolerance=0)
    yield Case(ann.TransposeDescriptor(permutation=(0, 2, 3, 1)), x, tolerance=0)
    yield Case(ann.PadDescriptor(padding=((0, 0), (0, 1), (1, 0), (2, 1)), value=7), x, tolerance=0)
    yield Case(ann.ReshapeDescriptor(shape=(x.size,)), x, tolerance=0)
    yield Case(ann.ReorderDescriptor(), x, tolerance=0)
    yield Case(_SHUFFLE(num_groups=2), x, tolerance=0)
    yield Case(ann.DepthToSpaceDescriptor(block_size=2, data_layout=DataLayout.NCHW), x, tolerance=0)
    yield Case(ann.SpaceToDepthDescriptor(block_size=2, data_layout=DataLayout.NHWC), x, tolerance=0)
    yield Case(_TO_BATCH(block_shape=(2, 2), padding=((1, 1), (0, 2)), data_layout=DataLayout.NHWC), x, tolerance=0)
    yield Case(_TO_SPACE(block_shape=(1, 2), crops=((1, 0), (0, 1))), x, tolerance=0)
    yield Case(ann.GatherNdDescriptor(batch_dims=1), x, np.tile([[3, 1], [0, -2]], (len(x), 1, 1)), tolerance=0)
    yield Case(ann.SplitterDescriptor(sizes=(1, x.shape[3] - 1), axis=3), x, tolerance=0)
    yield Case(ann.TileDescriptor(multiples=(1, 2, 1, 3)), x, tolerance=0)


@sweeps(*_MOVERS)
def tails() -> Cases:
    """Rows around each vector size, whose last elements need a shorter step; no rows; and enough for threads."""
    for shape in (*((2, 4, 2, length) for length in TAILS), (0, 4, 2, 3), (2, 8, 62, 67)):
        yield from _moves(sample(*shape))


@sweeps(*_MOVERS)
def types() -> Cases:
    """Elements of each size."""
    for dtype in STORAGE_TYPES:
        yield from _moves(whole(2, 4, 6, 19, dtype=dtype))


@sweeps(*_BLOCKS)
def layouts() -> Cases:
    """`data_layout` says which axis is the depth, and `channels_outermost` how it is counted."""
    for descriptor, layout, outermost, size in itertools.product(_BLOCKS, DataLayout, (False, True), (2, 3)):
        side = 2 * size * size
        params = descriptor(block_size=size, data_layout=layout, channels_outermost=outermost)
        yield Case(params, image(layout, 1, side, side, side), tolerance=0)


@sweeps(*_BATCHES)
def blocks() -> Cases:
    """Blocks of 1 to 3 dimensions, with and without margins. A quantised tensor is padded with its offset."""
    for layout, shape in itertools.product(DataLayout, ((3,), (2, 3), (1, 1), (2, 1, 3))):
        x = image(layout, 6, 2, *[6] * len(shape))
        for margins in (None, tuple((block - 1, 1) for block in shape)):
            yield Case(_TO_BATCH(block_shape=shape, padding=margins, data_layout=layout), x, tolerance=0)
            yield Case(_TO_SPACE(block_shape=shape, crops=margins, data_layout=layout), x, tolerance=0)
    yield Case(_TO_BATCH(block_shape=(2,), padding=((2, 1),)), quantized(whole(1, 2, 5, dtype="uint8"), 0.5, 100))


@sweeps(ann.GatherNdDescriptor)
def coordinates() -> Cases:
    """An index has a coordinate for some or all of the axes after `batch_dims`. All axes have one size."""
    for batch_dims, depth in ((0, 1), (0, 2), (0, 3), (1, 1), (1, 2), (2, 1)):
        indices = whole(*[4] * batch_dims, 5, depth, dtype="int32") % 8 - 4
        yield Case(ann.GatherNdDescriptor(batch_dims=batch_dims), sample(4, 4, 4), indices, tolerance=0)


@sweeps(ann.TileDescriptor)
def multiples() -> Cases:
    """The whole axis repeats, and not each element. One value fills a tensor, and a count of 0 empties it."""
    for shape, counts in (((2, 3), (3, 2)), ((1, 1), (5, 19)), ((2, 3), (1, 1)), ((2, 3), (2, 0)), ((), ())):
        yield Case(ann.TileDescriptor(multiples=counts), sample(*shape), tolerance=0)


@sweeps(*_ALONG_AXES, ann.SplitterDescriptor)
def axes() -> Cases:
    """Any axis, counted from either end. Indices and steps may be negative too. All axes have one size."""
    x = sample(4, 4, 4)
    for axis in (0, 1, 2, -1, -3):
        yield Case(ann.ConcatDescriptor(axis=axis), x, x.take([], axis), x.take([1], axis), tolerance=0)
        yield Case(ann.GatherDescriptor(axis=axis), x, np.array([[-1, 0], [2, -4]], np.int32), tolerance=0)
        yield Case(ann.SplitterDescriptor(sizes=(1, 0, 2, 1, 0), axis=axis), x, tolerance=0)
        yield Case(ann.SliceDescriptor(begin=(-1,), end=(None,), strides=-2, axes=(axis,)), x, tolerance=0)
    yield Case(ann.SliceDescriptor(begin=(1, None, -3), end=(99, 3, -1), strides=(1, 2, 1)), x, tolerance=0)
    for permutation in (None, *itertools.permutations(range(3))):
        yield Case(ann.TransposeDescriptor(permutation=permutation), x, tolerance=0)


@sweeps(ann.GatherDescriptor)
def far_indices() -> Cases:
    """Indices need more than 16 bits, as in a large vocabulary."""
    for dtype, axis in itertools.product(("int32", "int64"), (0, 1)):
        table = sample(*(70_001, 2)[:: 1 - 2 * axis])
        for indices in ([255, 256, 32_768, 65_536, 70_000], [-129, -32_769, -70_001]):
            yield Case(ann.GatherDescriptor(axis=axis), table, np.array(indices, dtype), tolerance=0)


@sweeps(ann.ConcatDescriptor)
def many_inputs() -> Cases:
    """Any number of inputs."""
    for count, axis in itertools.product((1, 9, 70), (0, 1)):
        yield Case(ann.ConcatDescriptor(axis=axis), *(sample(2, 3, seed=n) for n in range(count)), tolerance=0)


@sweeps(_SHUFFLE)
def groups() -> Cases:
    """Any number of groups of any size, along any axis. A quantised tensor keeps its integers."""
    for count, size, dtype in itertools.product((1, 2, 3, 4, 5, 8, 17), (1, 3, 8, 16, 35), STORAGE_TYPES):
        yield Case(_SHUFFLE(num_groups=count, axis=-1), whole(3, count * size, dtype=dtype), tolerance=0)
    for axis in (0, 1, 2, -2):
        yield Case(_SHUFFLE(num_groups=3, axis=axis), sample(6, 6, 6, dtype="float64"), tolerance=0)
    # Threads part in the middle of a pixel.
    yield Case(_SHUFFLE(num_groups=2, axis=3), sample(1, 31, 35, 116), tolerance=0)
    yield Case(_SHUFFLE(num_groups=2), quantized(whole(2, 6, 5, dtype="uint8"), 0.5, 100))


@sweeps(ann.PadDescriptor)
def modes() -> Cases:
    """Each mode. A negative amount crops first, and a quantised tensor is padded with the real `value`."""
    for mode, padding in itertools.product(ann.PaddingMode, (((2, 1), (0, 3)), ((-1, 2), (3, -2)))):
        yield Case(ann.PadDescriptor(padding=padding, mode=mode), sample(5, 7), tolerance=0)
    yield Case(ann.PadDescriptor(padding=((1, 2),), value=3), quantized(whole(5, dtype="uint8"), 0.5, 100))


@sweeps(ann.ReshapeDescriptor)
def shapes() -> Cases:
    """−1 is what is left, and a tuple is the product of those axes. The output may be the input's buffer."""
    for shape, in_place in itertools.product(((4, -1), ((0,), -1), ((1, 2), 1, 2)), (False, True)):
        yield Case(make(ann.ReshapeDescriptor, shape=shape), sample(2, 3, 4), tolerance=0, in_place=in_place)


@sweeps(ann.ReorderDescriptor)
def conversions() -> Cases:
    """Values are scaled along the axes of `mask`, rounded to nearest with ties to even, and saturated."""
    x = (np.arange(2 * 3 * 19, dtype=np.float32).reshape(2, 3, 19) - 50) / 2
    for target in ("int8", "uint8", "int32", "float16", "bfloat16"):
        yield Case(make(ann.ReorderDescriptor, data_type=target), x, tolerance=0)
        yield Case(
            make(ann.ReorderDescriptor, data_type=target, mask=2), x, np.array([1, 8, -0.5], np.float32), tolerance=0
        )


@sweeps(ann.ReorderDescriptor)
def formats() -> Cases:
    """The output's info chooses its memory format. The channels do not fill their last block."""
    for tag in ("nhwc", "nChw8c", "nChw16c"):
        yield Case(ann.ReorderDescriptor(), sample(2, 19, 3, 5), outputs=[ann.TensorInfo((2, 19, 3, 5), format=tag)])


refuses(ann.ReshapeDescriptor(shape=(-1, -1)), (4,), match="at most one -1")
refuses(ann.ReshapeDescriptor(shape=(3, -1)), (4,), match="do not fill")
refuses(ann.ReshapeDescriptor(shape=(0, -1)), (0,), match="any size")
refuses(ann.SliceDescriptor(begin=(0,), end=(1,), strides=0), (4,), match="strides")
refuses(ann.SliceDescriptor(begin=(0,), end=(1, 2)), (4,), match="end is")
refuses(ann.ConcatDescriptor(), (2, 3), (2, 4), match="input 1")
refuses(ann.ConcatDescriptor(), match="at least 1")
refuses(ann.GatherDescriptor(), (2, 3), (2,), match="index tensor")
refuses(ann.DepthToSpaceDescriptor(block_size=2), (1, 6, 2, 2), match="multiple of 4")
refuses(ann.SpaceToDepthDescriptor(block_size=2), (1, 6, 3, 2), match="multiples of 2")
refuses(ann.SpaceToDepthDescriptor(block_size=0), (1, 6, 2, 2), match="block_size")
refuses(_TO_BATCH(block_shape=(2, 2)), (1, 1, 4, 3), match="expected multiples of")
refuses(_TO_BATCH(block_shape=(2,)), (1, 1, 4, 4), match="block_shape")
refuses(_TO_BATCH(block_shape=(2,), padding=((-1, 1),)), (1, 1, 4), match="amounts of at least 0")
refuses(_TO_SPACE(block_shape=(2, 0)), (4, 1, 4, 4), match="at least 1")
refuses(_TO_SPACE(block_shape=(2, 2)), (6, 1, 4, 4), match="6 samples; expected a multiple of 4")
refuses(_TO_SPACE(block_shape=(2,), crops=((4, 3),)), (2, 1, 3), match="beyond the spatial sizes")
refuses(_TO_SPACE(block_shape=(2,), crops=((0, 0), (0, 0))), (2, 1, 3), match="crops is")
refuses(ann.GatherNdDescriptor(), (2, 3), ann.TensorInfo((1, 3), "int32"), match="3 coordinates")
refuses(ann.SplitterDescriptor(sizes=(1, 2)), (4,), match="add up to 4")
refuses(ann.SplitterDescriptor(sizes=(5, -1)), (4,), match="0 or more")
refuses(ann.SplitterDescriptor(sizes=()), (0,), match="sizes is empty")
refuses(ann.TileDescriptor(multiples=(2,)), (2, 3), match="multiples is")
refuses(ann.TileDescriptor(multiples=(-1,)), (2,), match="counts of 0 or more")
refuses(_SHUFFLE(num_groups=4), (1, 6), match="6 channels; expected a multiple of 4")
refuses(_SHUFFLE(num_groups=0), (1, 6), match="num_groups is 0")
refuses(_SHUFFLE(num_groups=2, axis=2), (1, 6), match="ax.s")
refuses(
    _SHUFFLE(num_groups=2),
    ann.TensorInfo((1, 2), "int8", quantization=ann.Quantization((1, 2), axis=1)),
    match="per channel",
)
for _type in ann.DataType:
    if _type.is_storage:
        refuses(ann.ReorderDescriptor(data_type=_type), (4,), match=f"{_type}, which only stores")
