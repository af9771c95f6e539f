import dataclasses
import pickle

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ConvolutionDescriptor as Convolution
from armnn_py import InstanceNormalizationDescriptor as Norm


def test_spellings_of_one_descriptor_are_equal():
    plain = Convolution(
        strides=(2, 1),
        padding=((0, 1), 2),
        data_layout=ann.DataLayout.NHWC,
        activation=ann.ActivationDescriptor(function=ann.ActivationFunction.RELU),
    )
    loose = Convolution(strides=np.array([2, 1]), padding=[[0, 1], np.int8(2)], data_layout="nhwc", activation="ReLU")
    assert len({plain, loose, pickle.loads(pickle.dumps(plain))}) == 1
    assert repr(plain) == repr(loose)
    assert repr(Norm(gamma=np.float32(2), beta=1)) == repr(Norm(gamma=2.0, beta=1.0))


def test_a_descriptor_is_frozen_and_keeps_no_list_of_the_callers():
    strides = [2, 2]
    params = Convolution(strides=strides)
    strides[0] = 3
    assert params.strides == (2, 2)
    with pytest.raises(dataclasses.FrozenInstanceError):
        params.groups = 2
    assert dataclasses.replace(params, padding="same").padding is ann.AutoPadding.SAME


@pytest.mark.parametrize(
    ("descriptor", "field", "value", "expected"),
    [
        (Norm, "eps", "1e-5", "a number"),
        (Norm, "eps", 10**400, "a number"),
        (Norm, "gamma", [1.0, 2.0], "a number"),
        (Norm, "gamma", None, "a number"),
        (Norm, "data_layout", "CHWN", "one of NCHW.*NHWC"),
        (Norm, "data_layout", 1, "one of NCHW"),
        (Norm, "data_layout", ann.AutoPadding.SAME, "one of NCHW"),
        (Norm, "activation", "rellu", "one of .*RELU"),
        (Convolution, "groups", 1.0, "a whole number"),
        (Convolution, "groups", 2**63, "a whole number"),
        (Convolution, "strides", "22", "a whole number or a sequence"),
        (Convolution, "strides", {1, 2}, "a sequence"),
        (Convolution, "padding", [(1, 2, 3)], "a sequence of 2"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_type_names_the_field(descriptor, field, value, expected):
    with pytest.raises(ann.InvalidArgumentError, match=f"^{descriptor.__name__}: {field} is .*; expected .*{expected}"):
        descriptor(**{field: value})


def test_errors_have_one_base():
    assert all(issubclass(e, ann.ArmnnError) for e in (ann.InvalidArgumentError, ann.UnsupportedError, ann.ParseError))
    assert issubclass(ann.InvalidArgumentError, ValueError)
