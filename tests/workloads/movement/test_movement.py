"""Reshape, Slice, Concat, Tile, DepthToSpace, SpaceToDepth and the gathers."""

import itertools

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import run_case, sample
from armnn_py.workloads.movement.gather_nd import GatherNdDescriptor, ScatterNdDescriptor
from armnn_py.workloads.movement.tile import TileDescriptor
from tests.support.bits import check

X = sample(2, 8, 4, 6)
INDICES = np.array([[3, -4, 0], [1, 1, -1]])


def constant(array):
    return ann.TensorHandle(np.array(array), constant=True)


CASES = [
    (ann.ReshapeDescriptor(shape=((0,), -1, (2, 3))), []),
    (ann.SliceDescriptor(begin=[1], end=[None]), []),
    (ann.SliceDescriptor(begin=[1, -5], end=[99, -1], strides=[3, 2], axes=[1, -1]), []),
    (ann.SliceDescriptor(begin=[None, 4], end=[None, 0], strides=[-1, -3], axes=[1, 3]), []),
    (ann.SliceDescriptor(begin=[3], end=[2], axes=[2]), []),
    (TileDescriptor(multiples=[2, 1, 3, 2]), []),
    (ann.GatherDescriptor(axis=1), [INDICES]),
    (ann.GatherDescriptor(axis=-1), [INDICES.astype(np.int32)]),
    (ann.GatherDescriptor(axis=-1), [constant([[1, 2, 3], [3, 4, 5]])]),
    (ann.GatherDescriptor(axis=0), [constant(-1)]),
    (GatherNdDescriptor(), [np.array([[1, -8, 2], [0, 7, 3]])]),
    (GatherNdDescriptor(), [constant([[0, 7], [1, 0]])]),
    (GatherNdDescriptor(batch_dims=1), [INDICES.reshape(2, 1, 3)]),
    *(
        (kind(block_size=2, data_layout=layout, channels_outermost=outermost), [])
        for kind, layout in [(ann.DepthToSpaceDescriptor, "NCHW"), (ann.SpaceToDepthDescriptor, "NHWC")]
        for outermost in (False, True)
    ),
]


@pytest.mark.parametrize(("params", "others"), CASES)
def test_elements_of_every_size(params, others):
    for dtype in (np.int8, np.float16, np.float32, np.int64):
        check(params, (X * 50).astype(dtype), *others)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_concat(axis):
    check(ann.ConcatDescriptor(axis=axis), X, X.take([], axis), X.take([1], axis), X)


@pytest.mark.parametrize("indices", [np.array([[1, 2], [0, -1], [1, 2]]), constant([[0, 6], [0, 7], [1, 0]])])
def test_scatter(indices):
    check(ScatterNdDescriptor(), X, indices, sample(3, 4, 6))


def test_a_gather_large_enough_for_threads():
    check(ann.GatherDescriptor(axis=1), sample(3, 50, 300), np.arange(701) * 7 % 50)


def test_space_to_depth_undoes_depth_to_space():
    for layout, outermost in itertools.product(["NCHW", "NHWC"], [False, True]):
        x, fields = sample(1, 18, 2, 18), {"data_layout": layout, "channels_outermost": outermost}
        wide = ann.ops.depth_to_space(x, 3, **fields)
        np.testing.assert_array_equal(ann.ops.space_to_depth(wide, 3, **fields), x)


def test_ops():
    np.testing.assert_array_equal(ann.ops.concat([X, X[:, :2]], axis=1), np.concatenate([X, X[:, :2]], 1))
    np.testing.assert_array_equal(ann.ops.gather(X, [2, -1], axis=2), X[:, :, [2, -1]])


@pytest.mark.parametrize("backend", [ann.CpuAcc, ann.CpuRef])
@pytest.mark.parametrize("index", [2, -3, 2**62, -(2**63)])
def test_an_index_out_of_range(backend, index):
    for indices in (np.array([0, index]), constant([0, index])):
        with pytest.raises(ann.InvalidArgumentError, match="out of range"):
            run_case(backend, ann.GatherDescriptor(), X, indices)
