import itertools
from typing import Any

import armnn_py as ann
from armnn_py.tensor import TensorHandle
from armnn_py.testing.buffers import sample
from armnn_py.testing.cases.common import TAILS, constant, quantized
from armnn_py.testing.sweep import SLOW_REFERENCE, Case, Cases, refuses, sweeps

_STEPS, _BATCH, _WIDTH = 3, 2, 7
SLOW_REFERENCE.add(ann.QLstmDescriptor)


def _int8_lstm(units: int = 5, gates: int = 4, **fields: Any) -> Case:
    def weights(*shape: int, scale: float, dtype: str = "int8", per_gate: bool = True) -> TensorHandle:
        scales = [scale * (1 + gate / 4) for gate in range(shape[0])] if per_gate else scale
        values = sample(*shape, seed=sum(shape), spread=60, dtype=dtype)
        return constant(quantized(values, scales, axis=0 if per_gate else None))

    params = ann.QLstmDescriptor(hidden_scale=0.007, hidden_offset=-3, **fields)
    state = 3 if params.projection else units
    rows = (_BATCH, _STEPS) if params.batch_major else (_STEPS, _BATCH)
    inputs = [
        quantized(sample(*rows, _WIDTH, spread=60, dtype="int8"), 0.02, 5),
        weights(gates, units, _WIDTH, scale=0.004),
        weights(gates, units, state, scale=0.003),
        constant(sample(gates, units, spread=5000, dtype="int32")),
        quantized(sample(_BATCH, state, spread=50, dtype="int8"), 0.007, -3),
        quantized(sample(_BATCH, units, spread=2000, dtype="int16"), 2**-11),
    ]
    if params.peephole:
        inputs.append(weights(gates - 1, units, scale=0.005, dtype="int16"))
    if params.gate_scales:
        inputs.append(weights(gates, units, scale=0.01, dtype="int16"))
    if params.projection:
        inputs += [
            weights(state, units, scale=0.01, per_gate=False),
            constant(sample(state, spread=900, dtype="int32")),
        ]
    return Case(params, *inputs, tolerance=0)


def _uint8_lstm(units: int = 5, scale: float = 0.005, offset: int = 100, is_constant: bool = True) -> Case:
    def spread(*shape: int, seed: int, scale: float = 1 / 128, offset: int = 128) -> TensorHandle:
        return quantized(sample(*shape, seed=seed, mean=128, spread=60, dtype="uint8"), scale, offset)

    weights = [spread(4, units, depth, seed=n, scale=scale, offset=offset) for n, depth in enumerate((_WIDTH, units))]
    weights.append(TensorHandle(sample(4, units, spread=5000, dtype="int32")))
    return Case(
        ann.QuantizedLstmDescriptor(),
        spread(_BATCH, _WIDTH, seed=2),
        *(map(constant, weights) if is_constant else weights),
        spread(_BATCH, units, seed=3),
        quantized(sample(_BATCH, units, spread=12000, dtype="int16"), 2**-11),
        tolerance=0,
    )


@sweeps(ann.QLstmDescriptor, ann.QuantizedLstmDescriptor)
def tails() -> Cases:
    """Numbers of units around each vector size."""
    return (lstm(units) for units in TAILS for lstm in (_int8_lstm, _uint8_lstm))


@sweeps(ann.QLstmDescriptor)
def parameters() -> Cases:
    """Optional inputs come in a fixed order, and with three gates the input gate is 1 minus the forget gate."""
    for gates, peephole, is_normalized, projection in itertools.product((3, 4), *[(False, True)] * 3):
        gate_scales = (0.001,) * gates * is_normalized
        yield _int8_lstm(19, gates, peephole=peephole, gate_scales=gate_scales, projection=projection)
    yield _int8_lstm(batch_major=True)
    yield _int8_lstm(projection=True, cell_clip=0.4, projection_clip=0.1)


@sweeps(ann.QuantizedLstmDescriptor)
def weights() -> Cases:
    """They have any offset and scale, which may saturate the gates, and need not be constant."""
    for scale, offset in ((1e-5, 0), (0.02, 128), (0.04, 255), (3000, 131)):
        yield _uint8_lstm(scale=scale, offset=offset)
    yield _uint8_lstm(is_constant=False)


def _refuses_input(case: Case, index: int, data_type: str, quantization: ann.Quantization, match: str) -> None:
    infos = list(case.info.inputs)
    infos[index] = ann.TensorInfo(infos[index].shape, data_type, quantization=quantization)
    refuses(case.params, *infos, match=match)


_refuses_input(_int8_lstm(), 0, "uint8", ann.Quantization(1), "accepted: quantised int8")
_refuses_input(_int8_lstm(), 1, "int8", ann.Quantization(1, 2), "input_weights has the offsets")
_refuses_input(_int8_lstm(), 5, "int16", ann.Quantization(0.001), "a power of two")
_refuses_input(_uint8_lstm(), 0, "uint8", ann.Quantization(0.01, 128), "data has")
_refuses_input(_uint8_lstm(), 2, "uint8", ann.Quantization(0.005, 101), "recurrent_weights has")
_refuses_input(_uint8_lstm(), 3, "int32", ann.Quantization(1), "bias has data type quantised int32")
_refuses_input(_uint8_lstm(), 5, "int16", ann.Quantization(2**-12), "cell has")
