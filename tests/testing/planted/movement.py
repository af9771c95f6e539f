import numpy as np

import armnn_py as ann
from tests.testing.planted.planting import float32, sound


@sound(ann.TransposeDescriptor, lambda params, x: float32(x))
def transpose(params, info, context):
    return lambda x, y: np.copyto(y, x.transpose(params.permutation))


transpose.bug(
    "inverse_permutation", "axes", "params.permutation", "params.permutation and np.argsort(params.permutation)"
)
transpose.bug(
    "16_bit_offsets",
    "long_axes",
    "x.transpose",
    "x.take(np.arange(x.size).astype(np.uint16)).reshape(x.shape).transpose",
)
transpose.bug("adds_to_zeros", "extreme_values", "x.transpose", "(x + 0).transpose")


@sound(ann.GatherDescriptor, lambda params, x, indices: float32(x))
def gather(params, info, context):
    return lambda x, indices, y: np.copyto(y, x.take(indices, params.axis))


gather.bug("clamps_negative_indices", "axes", "params.axis)", "params.axis, mode='clip')")
gather.bug("16_bit_indices", "far_indices", "take(indices", "take(indices.astype(np.int16)")


@sound(ann.ConcatDescriptor, lambda params, *xs: float32(*xs))
def concat(params, info, context):
    return lambda *tensors: np.concatenate(tensors[:-1], params.axis, tensors[-1])


concat.bug("at_most_8_inputs", "many_inputs", "tensors[:-1]", "[tensors[n % 8] for n in range(len(tensors) - 1)]")


@sound(ann.PadDescriptor, lambda params, x: float32(x) and np.min(params.padding) >= 0)
def pad(params, info, context):
    mode = params.mode.name.lower()
    fill = {"constant_values": params.value} if mode == "constant" else {}
    return lambda x, y: np.copyto(y, np.pad(x, params.padding, mode, **fill))


pad.bug("symmetric_is_reflect", "modes", ".lower()", ".lower().replace('symmetric', 'reflect')")
pad.bug("fills_with_zeros", "tails", "params.value", "0")


@sound(ann.DepthToSpaceDescriptor, lambda params, x: float32(x) and x.rank == 4 and params.data_layout.name == "NCHW")
def depth_to_space(params, info, context):
    (batch, _, rows, columns), size = info.inputs[0].shape, params.block_size

    def kernel(x, y):
        if params.channels_outermost:
            blocks = x.reshape(batch, -1, size, size, rows, columns).transpose(0, 1, 4, 2, 5, 3)
        else:
            blocks = x.reshape(batch, size, size, -1, rows, columns).transpose(0, 3, 4, 1, 5, 2)
        y[...] = blocks.reshape(y.shape)

    return kernel


depth_to_space.bug("one_order_of_depth", "layouts", "params.channels_outermost", "False")


@sound(ann.ChannelShuffleDescriptor, lambda params, x: float32(x))
def shuffle(params, info, context):
    table = np.arange(info.inputs[0].shape[params.axis]).reshape(params.num_groups, -1).T.reshape(-1)
    return lambda x, y: np.copyto(y, x.take(table, params.axis))


shuffle.bug("table_of_bytes", "block_sizes", ".T.reshape(-1)", ".T.reshape(-1).astype(np.uint8)")
