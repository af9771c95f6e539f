"""Quantised nodes, and float nodes between a DequantizeLinear and a QuantizeLinear."""

from typing import Any

import numpy as np

from armnn_py.tensor import Array
from stress.random_graphs.draft import Draft, Misfit, Value, recipe
from stress.random_graphs.layers import groups_and_filters, window_for

_BYTES = ("int8", "uint8")
Quantized = tuple[Value, Value, Value]  # with its scale and zero point


def _parameters(g: Draft, dtype: str, scale: float, shape: tuple[int, ...] = (), centred: bool = False) -> list[Value]:
    middle, reach = 128 * (dtype == "uint8"), 0 if centred else 40
    arrays = g.array(shape, "float32", scale / 2, scale), g.array(shape, dtype, middle - reach, middle + reach)
    return [g.given(array, as_input=0.01) for array in arrays]


def _quantized(g: Draft, x: Value) -> Quantized:
    scale, zero = _parameters(g, g.one_of(*_BYTES), 0.03)
    return g.add("QuantizeLinear", x, scale, zero), scale, zero


def _weights(g: Draft, shape: list[int], axis: int) -> Quantized:
    dtype, channels = g.one_of("int8", "int8", "uint8"), (shape[axis],) * (g.opset >= 13 and g.chance())
    scale, zero = _parameters(g, dtype, 0.004, channels, centred=dtype == "int8" or bool(channels))
    return g.given(g.array(shape, dtype, 0, 256), as_input=0.05), scale, zero


def _real(g: Draft, tensor: Quantized, axis: int = 0) -> Value:
    return g.add("DequantizeLinear", *tensor, **({"axis": axis} if tensor[1].rank else {}))


def _finish(g: Draft, y: Value) -> None:
    _real(g, _quantized(g, g.add("Relu", y) if g.chance(0.3) else y))


def _product(g: Draft, op_type: str, x: Quantized, weights: Quantized, axis: int, **named: Any) -> None:
    form, scales = g.one_of("float", "float", "linear", "integer"), _values(g, x[1]) * _values(g, weights[1])
    bias = g.array([weights[0].shape[0]], "int32", -3000, 3000) if op_type == "Conv" and g.chance() else None
    if form == "integer":
        g.add(f"{op_type}Integer", x[0], weights[0], x[2], None if weights[2].rank else weights[2], **named)
    elif form == "linear":
        scale, zero = _parameters(g, x[0].dtype, 0.1)
        _real(g, (g.add(f"QLinear{op_type}", *x, *weights, scale, zero, bias, **named), scale, zero))
    else:
        steps = {"axis": 0} if scales.ndim else {}
        real_bias = None if bias is None else g.add("DequantizeLinear", bias, np.asarray(scales), **steps)
        _finish(g, g.add(op_type, _real(g, x), _real(g, weights, axis), real_bias, **named))


def _values(g: Draft, given: Value) -> Array:
    return {**g.inputs, **g.constants}[given.name]


@recipe(3)
def quantized_convolution(g: Draft) -> None:
    x = g.pick(("float32",), (3, 4, 4, 4))
    window, (groups, filters) = window_for(g, x), groups_and_filters(g, x.shape[1])
    weights = _weights(g, [filters, x.shape[1] // groups, *window["kernel_shape"]], 0)
    _product(g, "Conv", _quantized(g, x), weights, 0, group=groups, **window)


@recipe(2)
def quantized_mat_mul(g: Draft) -> None:
    x = g.pick(("float32",), range(2, 5))
    weights = _weights(g, [x.shape[-1], g.size()], 1)
    if g.chance(0.7):
        _product(g, "MatMul", _quantized(g, x), weights, 1)
        return
    if 0 in x.shape:
        raise Misfit
    steps, scale, zero = g.add_with_outputs(3, "DynamicQuantizeLinear", x)
    sums = g.add("Cast", g.add("MatMulInteger", steps, weights[0], zero, weights[2]), to=1)
    g.add("Add", g.add("Mul", sums, g.add("Mul", scale, weights[1])), g.array(sums.shape[-1:], "float32"))


@recipe(2)
def between_quantizations(g: Draft) -> None:
    x = _real(g, _quantized(g, g.pick(("float32",), [4])))
    op_type = g.one_of(
        "Add", "AveragePool", "Concat", "GlobalAveragePool", "MaxPool", "Mul", "Sigmoid", "Softmax", "Transpose"
    )
    others = [_real(g, _quantized(g, g.like(x.shape, x.dtype)))] if op_type in ("Add", "Concat", "Mul") else []
    named = window_for(g, x, dilates=False) if "Pool" in op_type else {"axis": 1} if op_type == "Concat" else {}
    _finish(g, g.add(op_type, x, *others, **({} if op_type.startswith("Global") else named)))
