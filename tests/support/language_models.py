"""Tiny language models with random weights, in the forms that exporters write."""

import functools

import numpy as np
import onnx

from armnn_py.testing import sample
from tests.support.models import onnx_model

VOCABULARY, POSITIONS, WIDTH, LAYERS = 203, 300, 64, 2
ENCODED = sample(3, 11, WIDTH)
_HEADS, _SHARED, _SIZE = 4, 2, 16
_PASTS = [f"past_key_values.{layer}.{kind}" for layer in range(LAYERS) for kind in ("key", "value")]
_MICROSOFT = "com.microsoft"


class _Text:
    """Lines of ONNX's text syntax, with the constants that they name."""

    def __init__(self):
        self.lines, self.constants, self._count, self._random = [], {}, 0, np.random.default_rng(0)

    def __call__(self, operator, *inputs, outputs=None):
        """An input is a tensor's name, None, or a constant's value."""
        names = [self._named(x) for x in inputs]
        self._count += 1
        outputs = outputs or [f"t{self._count}"]
        self.lines.append(f"{_quoted(outputs)} = {operator} ({_quoted(names)})")
        return outputs[0]

    def _named(self, x):
        if x is None or isinstance(x, str):
            return x or ""
        self.constants[name := f"c{len(self.constants)}"] = np.float32(x) if isinstance(x, float) else np.asarray(x)
        return name

    def floats(self, *shape, spread=0.2):
        return self._random.uniform(-spread, spread, shape).astype(np.float32)

    def codes(self, columns, depth):
        return self._random.integers(0, 256, (columns, depth // 32, 16), np.uint8), self.floats(
            columns, depth // 32
        ) / 4

    def taken(self):
        lines, self.lines = self.lines, []
        return "\n".join(lines)

    def model(self, inputs, outputs, opset):
        text = f"g ({', '.join(inputs)}) => ({_quoted(outputs)}) {{ {self.taken()} }}"
        model = onnx.load_model_from_string(onnx_model(text, opset, **self.constants))
        model.opset_import.add(domain=_MICROSOFT, version=1)
        return model.SerializeToString()


def _quoted(names):
    return ", ".join(f'"{name}"' for name in names)


def _presents(pasts):
    return [name.replace("past_key_values", "present") for name in pasts]


def _inputs(*names, pasts=_PASTS, size=_SIZE):
    return [
        *(f"int64[batch, ?] {name}" for name in names),
        *(f'float[batch, {_SHARED}, ?, {size}] "{x}"' for x in pasts),
    ]


def _angles(size=_SIZE):
    """From arithmetic alone, so that the model is the same on every machine."""
    slopes = np.float32(np.arange(POSITIONS)[:, None] * np.arange(1, 1 + size // 2) % 23 - 11) / np.float32(7)
    return (1 - slopes * slopes) / (1 + slopes * slopes), 2 * slopes / (1 + slopes * slopes)


def _gated(op, x, dense, width=WIDTH, inner=96):
    gate = dense(x, width, inner)
    return dense(op("Mul", op("Mul", gate, op("Sigmoid", gate)), dense(x, width, inner)), inner, width)


def genai(level=4, size=_SIZE, inner=96):
    """GroupQueryAttention and 4-bit weights, of which the embeddings are tied. `size` is a head's."""
    op, width = _Text(), _HEADS * size

    def dense(x, depth, columns, weights=None, outputs=None):
        attributes = f"<K = {depth}, N = {columns}, block_size = 32, accuracy_level = {level}>"
        return op(f"{_MICROSOFT}.MatMulNBits {attributes}", x, *(weights or op.codes(columns, depth)), outputs=outputs)

    def normalized(x, skip, name):
        outputs = [name, "", "", f"{name} sum"]
        op(
            f"{_MICROSOFT}.SkipSimplifiedLayerNormalization <epsilon = 1e-5>",
            x,
            skip,
            1 + op.floats(width),
            outputs=outputs,
        )
        return name, outputs[3]

    last = op("Cast <to = 6>", op("Sub", op("ReduceSum <keepdims = 0>", "attention_mask", [1]), [1]))
    total = op("Cast <to = 6>", op("Gather", op("Shape", "attention_mask"), 1))
    codes, scales = op.codes(VOCABULARY, width)
    x = op(f"{_MICROSOFT}.GatherBlockQuantized <block_size = 32>", codes.reshape(VOCABULARY, -1), "input_ids", scales)
    y = op("SimplifiedLayerNormalization", x, 1 + op.floats(width))
    for layer in range(LAYERS):
        pasts, packed = _PASTS[2 * layer :][:2], dense(y, width, (_HEADS + 2 * _SHARED) * size)
        attention = f"{_MICROSOFT}.GroupQueryAttention <num_heads = {_HEADS}, kv_num_heads = {_SHARED}, do_rotary = 1>"
        y = op(
            attention, packed, None, None, *pasts, last, total, *_angles(size), outputs=[f"a{layer}", *_presents(pasts)]
        )
        y, x = normalized(x, dense(y, width, width), f"m{layer}")
        y, x = normalized(x, _gated(op, y, dense, width, inner), f"n{layer}")
    dense(y, width, VOCABULARY, (codes, scales), ["logits"])
    return op.model(_inputs("input_ids", "attention_mask", size="size"), ["logits", *_presents(_PASTS)], 21)


def _in_floats(attend, opset, *inputs):
    """`attend(op, query, key, value, pasts)` gets heads of (batch, heads, tokens, size)."""
    op = _Text()

    def dense(x, depth, columns):
        return op("MatMul", x, op.floats(depth, columns))

    def normalized(x):
        mean = op("ReduceMean", op("Pow", x, 2.0), [-1])
        return op("Mul", op("Div", x, op("Sqrt", op("Add", mean, 1e-5))), 1 + op.floats(WIDTH))

    x = op("Gather", table := op.floats(VOCABULARY, WIDTH), "input_ids")
    for layer in range(LAYERS):
        y = normalized(x)
        heads = [_split(op, dense(y, WIDTH, count * _SIZE), count) for count in (_HEADS, _SHARED, _SHARED)]
        x = op("Add", x, dense(_joined(op, attend(op, *heads, _PASTS[2 * layer :][:2])), WIDTH, WIDTH))
        x = op("Add", x, _gated(op, normalized(x), dense))
    op("MatMul", normalized(x), table.T.copy(), outputs=["logits"])
    return op.model(_inputs("input_ids", *inputs), ["logits", *_presents(_PASTS)], opset)


def _split(op, x, count):
    return op("Transpose <perm = [0, 2, 1, 3]>", op("Reshape", x, [0, 0, count, _SIZE]))


def _joined(op, heads):
    return op("Reshape", op("Transpose <perm = [0, 2, 1, 3]>", heads), [0, 0, WIDTH])


def _written_out(op, query, key, value, pasts, through=None):
    """As optimum has it. The cache may go `through` another operator on its way out."""
    cos, sin = (op("Unsqueeze", op("Gather", np.tile(x, 2), "position_ids"), [1]) for x in _angles())

    def turned(x):
        first, second = (
            op("Slice", x, [start], [end], [3]) for start, end in ((0, _SIZE // 2), (_SIZE // 2, 2**63 - 1))
        )
        return op("Add", op("Mul", x, cos), op("Mul", op("Concat <axis = -1>", op("Neg", second), first), sin))

    def repeated(past, new):
        whole = op("Concat <axis = -2>", past, new, outputs=None if through else _presents([past]))
        if through:
            op(through, whole, whole, outputs=_presents([past]))
        batch, length = (op("Gather", op("Shape", whole), [axis]) for axis in (0, 2))
        spread = op("Concat <axis = 0>", batch, [_SHARED, _HEADS // _SHARED], length, [_SIZE])
        tiled = op("Expand", op("Unsqueeze", whole, [2]), spread)
        return op("Reshape", tiled, op("Concat <axis = 0>", batch, [_HEADS], length, [_SIZE]))

    start, end = (op("Gather", op("Shape", x), axis) for x, axis in ((pasts[0], 2), ("attention_mask", 1)))
    is_earlier = op("LessOrEqual", op("Range", 0, end, 1), op("Unsqueeze", op("Range", start, end, 1), [1]))
    is_seen = op("And", is_earlier, op("Unsqueeze", op("Cast <to = 9>", "attention_mask"), [1, 2]))
    keys = op("Transpose <perm = [0, 1, 3, 2]>", repeated(pasts[0], turned(key)))
    scores = op("MatMul", op("Mul", turned(query), 0.5), op("Mul", keys, 0.5))
    weights = op("Softmax", op("Add", scores, op("Where", is_seen, 0.0, -np.inf)))
    return op("MatMul", op("Where", op("IsNaN", weights), 0.0, weights), repeated(pasts[1], value))


def _standard(op, query, key, value, pasts):
    query, key = (op("RotaryEmbedding", x, *_angles(), "position_ids") for x in (query, key))
    return op(
        "Attention <is_causal = 1>", query, key, value, None, *pasts, outputs=[f"{pasts[0]} y", *_presents(pasts)]
    )


def _merged():
    """An encoder-decoder in one file, as whisper's. Its branch with a past has no causal mask."""
    op, pasts = (
        _Text(),
        [f"past_key_values.0.{side}.{kind}" for side in ("decoder", "encoder") for kind in ("key", "value")],
    )
    table, places = op.floats(VOCABULARY, WIDTH), op.floats(POSITIONS, WIDTH)
    counts = _HEADS, _SHARED, _SHARED, _HEADS, _SHARED, _SHARED
    matrices = [op.floats(WIDTH, count * _SIZE) for count in counts]

    def branch(has_past):
        def heads(x, number):
            return _split(op, op("MatMul", x, matrices[number]), counts[number])

        start = op("Gather", op("Shape", pasts[0]), 2) if has_past else 0
        positions = op("Range", start, op("Add", start, op("Gather", op("Shape", "input_ids"), 1)), 1)
        x = op("Add", op("Gather", table, "input_ids"), op("Gather", places, positions))
        own = [heads(x, 1), heads(x, 2)]
        own = [op("Concat <axis = 2>", *pair) for pair in zip(pasts, own)] if has_past else own
        x = op("Add", x, _joined(op, op(f"Attention <is_causal = {int(not has_past)}>", heads(x, 0), *own)))
        encoded = pasts[2:] if has_past else [heads("encoder_hidden_states", number) for number in (4, 5)]
        x = op("Add", x, _joined(op, op("Attention", heads(x, 3), *encoded)))
        dummies = [op("Identity", np.zeros((0, _SHARED, 1, _SIZE), np.float32)) for _ in encoded]
        outputs = [op("MatMul", x, table.T.copy()), *own, *(dummies if has_past else encoded)]
        return f"b{int(has_past)} () => ({_quoted(outputs)}) {{ {op.taken()} }}"

    outputs = ["logits", *_presents(pasts)]
    op(f"If <then_branch = {branch(True)}, else_branch = {branch(False)}>", "use_cache_branch", outputs=outputs)
    others = [f"float[batch, ?, {WIDTH}] encoder_hidden_states", "bool[1] use_cache_branch"]
    return op.model([*_inputs("input_ids", pasts=pasts), *others], outputs, 23)


_MAKERS = {
    "genai": genai,
    "genai in floats": lambda: genai(0),
    "optimum": lambda: _in_floats(_written_out, 18, "attention_mask", "position_ids"),
    "standard": lambda: _in_floats(_standard, 23, "position_ids"),
    "merged": _merged,
    # No decoder can update this one's cache in place.
    "copying": lambda: _in_floats(functools.partial(_written_out, through="Max"), 18, "attention_mask", "position_ids"),
}
FORMS = list(_MAKERS)


@functools.cache
def language_model(form):
    return _MAKERS[form]()


def plain_inputs(model, ids):
    """For a run of a prompt without a past."""
    given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "position_ids": np.indices(ids.shape)[1]}
    given |= {"encoder_hidden_states": ENCODED[: len(ids)], "use_cache_branch": np.array([False])}
    return {name: given.get(name, np.zeros((len(ids), _SHARED, 0, _SIZE), np.float32)) for name in model.inputs}
