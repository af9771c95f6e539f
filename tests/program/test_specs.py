"""What a recipe must be for C++ to build it."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.program import ProgramBuilder, specs
from armnn_py.program.recipe import Work
from armnn_py.system.target import make_target

FIELDS = {"element_bytes": 4, "shape": [3], "input_strides": [1], "output_strides": [1]}


def run(spec, backwards=False):
    builder, info = ProgramBuilder(make_target(None, 1)), ann.TensorInfo([3])
    operands = [builder.input(info)], [builder.output(info)]
    builder.begin(Work("Copy", "first"))
    builder.add(spec, *(operands[::-1] if backwards else operands))
    result = np.zeros(3, np.float32)
    builder.finish(name_steps=True).run([np.float32([1, 2, 3])], [result])
    return result.tolist()


def test_fields_go_by_name_and_sizes_may_be_numpy_integers():
    assert run(specs.StridedCopySpec(**FIELDS | {"shape": np.array([3])})) == [1, 2, 3]
    with pytest.raises(TypeError, match="StridedCopySpec lacks element_bytes"):
        run(specs.StridedCopySpec(shape=[3]))
    with pytest.raises(TypeError, match=r"StridedCopySpec has no such field.*strides=1"):
        run(specs.StridedCopySpec(**FIELDS, strides=1))


@pytest.mark.parametrize(
    ("change", "backwards", "reason"),
    [
        ({"shape": [4]}, False, "a step reaches outside its buffer"),
        ({"element_bytes": 3}, False, "elements have 1, 2, 4 or 8 bytes"),
        ({}, True, "a step writes to an input or a constant"),
    ],
)
def test_an_error_carries_its_layer_and_its_reason(change, backwards, reason):
    with pytest.raises(ann.InvalidArgumentError) as raised:
        run(specs.StridedCopySpec(**FIELDS | change), backwards)
    assert (raised.value.layer, raised.value.reason) == ("layer 'first' (Copy)", reason)
    assert str(raised.value) == f"layer 'first' (Copy): {reason}"
