"""Elementwise nodes, reductions, and the written-out forms that passes fuse."""

import numpy as np
from onnx import helper

from stress.random_graphs.draft import ALL_TYPES, FLOATS, INTEGERS, NUMBERS, Draft, Value, declared, recipe

_FUNCTIONS = (
    "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Expm1 Floor HardSwish IsNaN Log Log1p Mish Neg "
    "Reciprocal Round Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Tan Tanh"
)
_REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"


def scalar(x: Value, value: float) -> np.ndarray:
    return np.array(value).astype(x.dtype)


@recipe(5)
def function(g: Draft) -> None:
    g.add(g.one_of(*_FUNCTIONS.split()), g.pick())


@recipe(5)
def activation(g: Draft) -> None:
    activated(g, g.pick())


def activated(g: Draft, x: Value) -> Value:
    alpha = g.one_of(0.1, 0.5, 1.5)
    op_type, attributes = g.one_of(
        *[("Relu", g.sometimes())] * 4,
        *((name, g.sometimes(alpha=alpha)) for name in ("Celu", "Elu", "LeakyRelu", "Swish", "ThresholdedRelu")),
        ("Clip", g.sometimes(min=scalar(x, g.one_of(0, -1)), max=scalar(x, g.one_of(6, 0.5)))),
        ("Gelu", g.sometimes(approximate="tanh")),
        ("HardSigmoid", g.sometimes(alpha=alpha, beta=0.4)),
        ("IsInf", g.sometimes(detect_negative=0, detect_positive=0)),
        ("Selu", g.sometimes(alpha=alpha, gamma=1.25)),
        ("Shrink", g.sometimes(bias=0.25, lambd=alpha)),
    )
    return g.add(op_type, x, **attributes)


@recipe(8)
def binary(g: Draft) -> None:
    x = g.pick(NUMBERS)
    operands = [x, g.like(g.broadcasting(x.shape), x.dtype)]
    g.random.shuffle(operands)
    others = ("Div", "Pow") if x.dtype in FLOATS else ("BitwiseAnd", "BitwiseOr", "BitwiseXor")
    g.add(g.one_of("Add", "Add", "Mul", "Mul", "Sub", *others), *operands)


@recipe()
def variadic(g: Draft) -> None:
    x = g.pick(NUMBERS)
    others = [g.like(g.broadcasting(x.shape), x.dtype) for _ in range(g.one_of(0, 1, 1, 3))]
    g.add(g.one_of("Max", "Mean", "Min", "Sum"), x, *others)


@recipe()
def integer_arithmetic(g: Draft) -> None:
    x = g.pick(INTEGERS)
    op_type, attributes = g.one_of(
        *((name, g.sometimes()) for name in ("Div", "Pow")),
        ("Mod", g.sometimes(fmod=1)),
        ("BitShift", {"direction": g.one_of("LEFT", "RIGHT")}),
    )
    y = g.add(op_type, x, g.array(g.broadcasting(x.shape), x.dtype, 1, 4), **attributes)
    g.add(g.one_of("Abs", "BitwiseNot", "Neg", "Relu", "Sign"), y)


@recipe(2)
def comparison(g: Draft) -> None:
    x = g.pick(NUMBERS)
    other = g.like(g.broadcasting(x.shape), x.dtype)
    mask = g.add(g.one_of("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"), x, other)
    if g.chance(0.3):
        mask = g.add(g.one_of("And", "Or", "Xor"), g.add("Not", mask), g.like(g.broadcasting(mask.shape), "bool"))
    g.add("Where", mask, x, g.like(g.broadcasting(mask.shape), x.dtype))


@recipe(2)
def cast(g: Draft) -> None:
    x, dtype = g.pick(ALL_TYPES), np.dtype(g.one_of(*ALL_TYPES))
    if g.chance(0.8):
        g.add("Cast", x, to=helper.np_dtype_to_tensor_dtype(dtype))
    else:
        g.add("CastLike", x, np.zeros(1, dtype))


@recipe()
def with_a_second_float(g: Draft) -> None:
    x = g.pick()
    second = g.like(g.broadcasting(x.shape, may_grow=False), x.dtype)
    g.add("PRelu", x, second) if g.chance(0.8) else g.add("Mod", x, second, fmod=1)


@recipe(4)
def reduction(g: Draft) -> None:
    x = g.pick()
    axes = {"axes": g.axes(x.rank)} if g.chance(0.8) else g.sometimes(noop_with_empty_axes=1)
    kind = g.one_of(*_REDUCTIONS.split())
    # The logarithm of a sum that cancels has no digits to compare.
    g.add(f"Reduce{kind}", g.add("Abs", x) if kind == "LogSum" else x, **axes, **g.sometimes(keepdims=0))


@recipe(0.5)
def integer_reduction(g: Draft) -> None:
    x = g.pick(INTEGERS)
    g.add(g.one_of("ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum"), x, axes=g.axes(x.rank))


@recipe(4)
def along_an_axis(g: Draft) -> None:
    x = g.pick(NUMBERS, range(1, 6))
    axis = g.axis(x.rank)
    op_type, attributes = g.one_of(
        *((name, g.sometimes()) for name in ("Hardmax", "LogSoftmax", "Softmax", "Softmax")),
        *((name, g.sometimes(keepdims=0, select_last_index=1)) for name in ("ArgMax", "ArgMin") if x.shape[axis]),
        ("CumSum", g.sometimes(exclusive=1, reverse=1)),
        ("LpNormalization", g.sometimes(p=1)),
    )
    g.add(op_type, x, axis=axis, **attributes)


@recipe()
def top_k(g: Draft) -> None:
    x = g.pick(NUMBERS, range(1, 6))
    axis = g.axis(x.rank)
    g.add_with_outputs(2, "TopK", x, K=[g.one_of(*range(1, x.shape[axis] + 1))], axis=axis, **g.sometimes(largest=0))


@recipe()
def written_softmax(g: Draft) -> None:
    x = g.pick()
    axes = g.axes(x.rank)
    shifted = g.add("Sub", x, g.add("ReduceMax", x, axes=axes))
    total = g.add("ReduceSum", exponential := g.add("Exp", shifted), axes=axes)
    g.add("Div", exponential, total) if g.chance() else g.add("Sub", shifted, g.add("Log", total))


@recipe(2)
def written_normalization(g: Draft) -> None:
    x = g.pick(ranks=range(1, 6))
    axes = g.one_of([x.rank - 1], [x.rank - 1], list(range(2, x.rank)), list(range(1, x.rank - 1)), g.axes(x.rank))
    centred = g.add("Sub", x, g.add("ReduceMean", x, axes=axes or [0])) if g.chance(0.8) else x
    squares = g.add("Pow", centred, scalar(x, 2)) if g.chance() else g.add("Mul", centred, centred)
    spread = g.add("Sqrt", g.add("Add", g.add("ReduceMean", squares, axes=axes or [0]), scalar(x, 1e-3)))
    y = g.add("Div", centred, spread) if g.chance() else g.add("Mul", centred, g.add("Reciprocal", spread))
    affine = g.one_of(list(x.shape[-1:]), [*x.shape[1:2], *[1] * (x.rank - 2)], g.broadcasting(x.shape))
    for op_type in g.one_of((), ("Mul",), ("Mul", "Add"), ("Mul", "Add")):
        y = g.add(op_type, y, g.array(affine, x.dtype))


@recipe(2)
def written_gate(g: Draft) -> None:
    x, form = g.pick(), g.one_of("gelu", "hard swish", "sigmoid")
    if form == "gelu":
        gate = g.add("Add", g.add("Erf", g.add("Div", x, scalar(x, g.one_of(2**0.5, 2**0.5, 1.5)))), scalar(x, 1))
        g.add("Mul", g.add("Mul", x, gate), scalar(x, 0.5))
    elif form == "hard swish":
        gate = g.add("Clip", g.add("Add", x, scalar(x, 3)), min=scalar(x, 0), max=scalar(x, g.one_of(6, 6, 4)))
        g.add("Div", g.add("Mul", x, gate), scalar(x, 6))
    else:
        g.add("Mul", g.add(g.one_of("Sigmoid", "HardSigmoid"), x), x)


@recipe()
def branch(g: Draft) -> None:
    x = g.pick()
    branches = {}
    for side in ("then_branch", "else_branch"):
        result = f"{side}{len(g.nodes)}"
        op_type, operands = g.one_of(("Identity", 1), ("Relu", 1), ("Tanh", 1), ("Add", 2), ("Mul", 2))
        node = helper.make_node(op_type, [x.name, g.like(x.shape, x.dtype).name][:operands], [result])
        branches[side] = helper.make_graph([node], side, [], [declared(result, x.shape, x.dtype)])
    g.add("If", g.given(np.array(g.chance()), as_input=0.8), **branches)
