"""What CpuAcc does in float64, and the powers of integers that rest on it."""

import decimal
import io
import random

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import awkward, sample
from armnn_py.testing.cases import SWEEPS
from armnn_py.testing.checks import run_case
from armnn_py.testing.sweep import Case
from armnn_py.workloads.elementwise.activation_formulas import FORMULAS
from tests.support.bits import check
from tests.support.data_types import ALL_TYPES
from tests.support.models import onnx_model, peer, run_model, run_onnxruntime
from tests.workloads.test_open_sizes import Opened, is_weight

SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 1e308, -1e308, 0.5, 1, -1, 2, -2, 2.5, 3, -3, 2.0**63, 1e-310]
VALUES = np.concatenate([SPECIAL, np.random.default_rng(0).normal(0, 3, 19)])


def test_casts():
    for data_type in ALL_TYPES:
        check(ann.CastDescriptor(data_type=data_type), VALUES, tolerance=0)
        check(ann.CastDescriptor(data_type="float64"), awkward(data_type), tolerance=0)
    assert ann.ops.cast([2.0**24 + 1, 1e300], "int32").tolist() == [2**24 + 1, 2**31 - 1]


def test_float16_is_rounded_once():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(float)
    ties = (halves + np.append(halves[1:], 65536)) / 2
    x = np.stack([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf)])
    check(ann.CastDescriptor(data_type="float16"), x, tolerance=0)


def test_arithmetic_and_comparisons_are_exact():
    for name in ("add", "sub", "mul", "div", "minimum", "maximum", "squared_difference"):
        check(ann.ElementwiseBinaryDescriptor(operation=name), VALUES[:, None].copy(), VALUES, tolerance=0)
    for operation in ann.ComparisonOperation:
        check(ann.ComparisonDescriptor(operation=operation), VALUES[:, None].copy(), VALUES, tolerance=0)
    for name in ("relu", "bounded_relu", "abs", "neg", "sign", "floor", "ceil", "round", "square", "sqrt", "rsqrt"):
        check(ann.ActivationDescriptor(function=name), VALUES, tolerance=0)
    check(ann.ElementwiseBinaryDescriptor(operation="mul", activation="reciprocal"), VALUES, VALUES, tolerance=0)
    check(ann.PreluDescriptor(), VALUES, VALUES[::-1].copy(), tolerance=0)


def test_powers_are_within_half_a_step():
    power, rng = ann.ElementwiseBinaryDescriptor(operation="power"), np.random.default_rng(1)
    [got] = check(power, VALUES[:, None].copy(), VALUES)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(got, VALUES[:, None] ** VALUES, rtol=1e-15, atol=5e-324)
    x = np.concatenate([np.ldexp(rng.uniform(1, 2, 200), rng.integers(-1000, 1000, 200)), rng.uniform(0.6, 1.5, 200)])
    y = np.concatenate([rng.uniform(-1, 1, 200), rng.uniform(-1300, 1300, 200)])
    for base, exponent, result in zip(x, y, *check(power, x, y)):
        exact = decimal.Decimal(base) ** decimal.Decimal(exponent)
        assert abs(decimal.Decimal(result) - exact) <= 0.51 * np.spacing(result)


def test_remainders_are_exact():
    for name in ("remainder", "modulo"):
        check(ann.ElementwiseBinaryDescriptor(operation=name), VALUES[:, None].copy(), VALUES, tolerance=0)


@pytest.mark.parametrize("function", [name for name in FORMULAS if FORMULAS[name].in_float64], ids=lambda x: x.name)
def test_functions_are_within_a_few_steps(function):
    sizes = np.ldexp(sample(2000, dtype=float, mean=1.5, spread=0.28), np.arange(2000) % 70 - 60)
    x = np.concatenate(
        [VALUES, sizes, -sizes, 1 + sizes, sizes - 1, sample(2000, dtype=float, spread=4), [709.7, 710.4]]
    )
    params = ann.ActivationDescriptor(function=function)
    [got], [want] = check(params, x), run_case("CpuRef", params, x)
    # Where a function cancels or falls steeply, the rounding of its argument decides.
    floor = 0.125 if function.name in ("GELU", "GELU_TANH", "HARD_SIGMOID") else 1e-300
    is_finite = np.isfinite(want)
    assert (abs(got[is_finite] - want[is_finite]) <= 6 * np.spacing(np.maximum(abs(want[is_finite]), floor))).all()


def test_parameters_keep_every_digit():
    check(ann.ActivationDescriptor(function="bounded_relu", a=0.1, b=-1e300), VALUES, tolerance=0)
    check(ann.ActivationDescriptor(function="leaky_relu", a=0.1), VALUES, tolerance=0)


def in_float64(descriptor):
    """Some of each sweep's float32 cases."""
    for sweep in SWEEPS[descriptor]:
        cases = []
        for case in sweep.own_cases():
            is_plain = all(x.is_row_major and not x.quantization for x in (*case.info.inputs, *case.info.outputs))
            if is_plain and case.info.inputs[0].data_type is ann.DataType.FLOAT32:
                arrays = [x.to_numpy() if isinstance(x, ann.TensorHandle) else x for x in case.inputs]
                wide = [x.astype(float) if x.dtype == np.float32 else x for x in arrays]
                cases.append(Case(case.params, *wide, in_place=case.in_place))
        accepted = [case for case in cases if case.status(ann.CpuAcc)]
        yield from random.Random(sweep.name).sample(accepted, min(len(accepted), 16))


@pytest.mark.parametrize(
    "name",
    [
        *("ArgMinMax", "CumulativeSum", "Pooling", "Reduce", "Resampling", "TopK", "Softmax"),
        *(f"{kind}Normalization" for kind in ("Batch", "Group", "Instance", "Layer", "LocalResponse", "Lp")),
        *("BatchMatMul", "FullyConnected", "Convolution", "TransposeConvolution"),
    ],
)
def test_the_sweeps_of_float32(name):
    cases = list(in_float64(getattr(ann, f"{name}Descriptor")))
    assert cases
    for case in cases:
        check(case.params, *case.inputs, tolerance=1e-10, in_place=case.in_place)
    for case in cases[::3]:
        fixed = [index for index in range(len(case.inputs)) if is_weight(case, index)]
        workload = Opened(case.params, *case.inputs, fixed=fixed).configure()
        assert not workload.program.python_steps
        if not getattr(case.params, "residual", False):
            workload.check_around(3)


def test_special_values_along_an_axis():
    x = np.stack(np.meshgrid(VALUES[:6], VALUES[:6], [-np.inf, 2.0]), -1).reshape(-1, 3)
    for operation in ann.ReduceOperation:
        check(ann.ReduceDescriptor(operation=operation, axes=1), x)
        check(ann.ReduceDescriptor(operation=operation, axes=1), x[:, :0])
    for flag in (False, True):
        check(ann.SoftmaxDescriptor(logarithm=flag), x)
        check(ann.TopKDescriptor(k=2, largest=flag), x)
        for function in ann.ArgMinMaxFunction:
            check(ann.ArgMinMaxDescriptor(function=function, last=flag), x)


def test_small_terms_are_not_lost():
    assert check(ann.ReduceDescriptor(), np.append(1, np.full(1024, 2.0**-60)))[0] == 1 + 2.0**-50
    assert check(ann.SoftmaxDescriptor(logarithm=True), np.array([0.0, -100]))[0][0] == pytest.approx(
        -np.exp(-100), rel=1e-15, abs=0
    )


@pytest.mark.parametrize(
    "params", [ann.ActivationDescriptor(function="sin"), ann.ActivationDescriptor(function="atan")]
)
def test_what_would_lose_digits_is_refused_by_name(params):
    network = ann.Network()
    network.add_output("y", network.add_layer(params, network.add_input("x", [3], "float64"), name="last"))
    with pytest.raises(ann.UnsupportedError, match=r"'last'.*float64"):
        ann.Model(network)


@pytest.mark.parametrize(
    "body",
    [
        "t = Transpose(x) s = Shape(x) y = Reshape(t, s)",
        "c = Concat<axis=0>(x, x) s = Slice(c, ones, fours) y = Tile(s, fours)",
        "g = Gather<axis=1>(x, ones) y = Pad(g, pads, low)",
        "y = Clip(x, low, high)",
        "y = Trilu(x)",
        "n = IsNaN(x) i = IsInf(x) b = Or(n, i) r = Sqrt(high) y = Where(b, r, x)",
        "a = Add(x, three) c = Clip(a, zero, six) m = Mul(x, c) y = Div(m, six)",
        'y = Resize<mode="nearest">(x, , , fours)',
    ],
)
def test_models_keep_every_digit(body):
    numbers = {"low": -0.1, "high": 0.7, "zero": 0.0, "three": 3.0, "six": 6.0}
    model = onnx_model(f"g (double[N,6] x) => (y) {{ {body} }}", ones=[1, 1], fours=[4, 4], pads=[1] * 4, **numbers)
    x = {"x": VALUES[1:].reshape(6, 6)}
    want = ann.load(model, backends=["CpuRef"]).run(x)["y"]
    np.testing.assert_array_equal(run_model(model, x)["y"], want, strict=True)


def test_a_cast_of_a_constant_may_overflow():
    model = onnx_model("g (float[1] x) => (y) { c = Cast<to=1>(huge) y = Max(x, c) }", huge=1e300)
    assert run_model(model, {"x": [1]})["y"] == np.inf


@pytest.mark.host_only
@pytest.mark.filterwarnings("ignore")
def test_pytorchs_nan_to_num():
    torch, file, x = peer("torch"), io.BytesIO(), np.float32([1, np.inf, -np.inf, np.nan, -2])

    class Clean(torch.nn.Module):
        def forward(self, x):
            return torch.nan_to_num(x)

    torch.onnx.export(Clean(), (torch.tensor(x),), file, input_names=["x"], output_names=["y"], dynamo=False)
    np.testing.assert_array_equal(run_model(file.getvalue(), {"x": x})["y"], np.nan_to_num(x), strict=True)


def powers(x, exponent, is_constant):
    names = {"float32": "float", "float64": "double"}
    kinds = [names.get(array.dtype.name, array.dtype.name) for array in (x, exponent)]
    given = f"{kinds[0]}[N] x" + ("" if is_constant else f", {kinds[1]}[M] p")
    model = onnx_model(f"g ({given}) => (y) {{ y = Pow(x, p) }}", **({"p": exponent} if is_constant else {}))
    return model, {"x": x} | ({} if is_constant else {"p": exponent})


@pytest.mark.parametrize("is_constant", [False, True])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_integers_to_float_powers_are_exact(dtype, is_constant):
    cases = [
        *[(3_000_000_001, 2, 3_000_000_001**2), (-3, 39, -(3**39)), (2**62 + 1, 1, 2**62 + 1), (-1, -3, -1)],
        *[(50_001**2, 0.5, 50_001), (50_001**2 - 1, 0.5, 50_000), (4097**2, 1.5, 4097**3), (4097**4, 0.25, 4097)],
        *[(7, -0.5, 0), (0, 0, 1)],
    ]
    x, exponents, want = zip(*cases)
    assert run_model(*powers(np.array(x), np.array(exponents, dtype), is_constant))["y"].tolist() == list(want)


@pytest.mark.parametrize("is_constant", [False, True])
def test_an_exponent_keeps_the_digits_that_float32_lacks(is_constant):
    assert run_model(*powers(np.float32([-1]), np.array([2**24 + 1]), is_constant))["y"] == -1
    got = run_model(*powers(np.float32([1e30]), np.array([1.1]), is_constant))["y"]
    assert got == np.float32(float(np.float32(1e30)) ** 1.1)


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_powers_of_integers_are_onnxruntimes(dtype):
    x, exponents = np.arange(1, 3001, dtype=dtype) * 7, np.abs(sample(3000)).clip(0, 2.1 if dtype == "int32" else 3.3)
    model, inputs = powers(x, exponents, is_constant=False)
    np.testing.assert_array_equal(run_model(model, inputs)["y"], run_onnxruntime(model, inputs)["y"], strict=True)
