import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py.testing.buffers import sample
from armnn_py.testing.cases.common import HALVES, TAILS, constant, make
from armnn_py.testing.sweep import NAN_SPREADERS, ROUNDERS, SLOW_REFERENCE, Case, Cases, refuses, sweeps

_STEPS, _BATCH = 4, 3
SLOW_REFERENCE.add(ann.RnnDescriptor)
# A product with a state of zeros, or beyond a row's length, may be computed or left out.
NAN_SPREADERS.append(lambda params: isinstance(params, ann.RnnDescriptor))
ROUNDERS.append(lambda p: isinstance(p, ann.RnnDescriptor) and bool(p.quantize_state or p.row_grid or p.data_scale))


def _rnn(
    cell: Any,
    optional: Sequence[str] = ("bias",),
    hidden: int = 5,
    layers: int = 1,
    dtype: Any = "float32",
    **fields: Any,
) -> Case:
    params = make(ann.RnnDescriptor, cell=cell, optional_inputs=optional, **fields)
    stack, gates = (layers, len(params.direction.reversals)), params.cell.gates
    state, width = 3 if "projection" in optional else hidden, hidden if layers > 1 else 7
    shapes = {
        "bias": (*stack, params.cell.bias_gates, hidden),
        "initial_hidden": (*stack, _BATCH, state),
        "initial_cell": (*stack, _BATCH, hidden),
        "peephole": (*stack, 3, hidden),
        "projection": (*stack, hidden, state),
    }
    given = {name: sample(*shape, seed=n, dtype=dtype, spread=0.5) for n, (name, shape) in enumerate(shapes.items())}
    given["lengths"] = np.array([_STEPS, 1, 2], np.int32)
    data = sample(*((_BATCH, _STEPS) if params.batch_major else (_STEPS, _BATCH)), width, dtype=dtype)
    weights = (
        sample(*stack, rows, gates, hidden, seed=n, dtype=dtype, spread=0.2) for n, rows in enumerate((width, state))
    )
    return Case(params, data, *map(constant, weights), *(given[name] for name in optional))


@sweeps(ann.RnnDescriptor)
def cells_and_directions() -> Cases:
    """Each cell has its own order of gates. A reverse pass writes each step's result at that step."""
    return (_rnn(cell, direction=direction) for cell, direction in itertools.product(ann.RnnCell, ann.RnnDirection))


@sweeps(ann.RnnDescriptor)
def tails() -> Cases:
    """Hidden sizes around each vector size: the last elements of each gate need a shorter step."""
    return (_rnn(cell, hidden=hidden) for cell, hidden in zip(itertools.cycle(["lstm", "gru", "lbr_gru"]), TAILS))


@sweeps(ann.RnnDescriptor)
def optional_inputs() -> Cases:
    """Inputs come in the order of `optional_inputs`. Beyond a row's length its state stays, and its output is 0."""
    for optional in ((), ("initial_cell", "initial_hidden"), ("lengths", "bias"), ("peephole",), ("projection",)):
        yield _rnn("lstm", optional, direction="bidirectional")
    yield _rnn("gru", ("initial_hidden", "lengths"))


@sweeps(ann.RnnDescriptor)
def parameters() -> Cases:
    """The descriptor's other fields, and several layers in one workload."""
    yield _rnn("gru", batch_major=True)
    yield _rnn("lstm", layers=2)
    yield _rnn("vanilla", activations=["relu"])
    yield _rnn("lstm", gate_clip=0.3, cell_clip=0.1)
    yield _rnn("lstm", couple_gates=True)
    yield _rnn("lstm", ("lengths", "initial_hidden"), quantize_state=True)
    for grid in ann.RowGrid:
        yield _rnn("lstm", ("lengths", "initial_hidden"), row_grid=grid)


@sweeps(ann.RnnDescriptor)
def halves() -> Cases:
    """The 16-bit floats are computed in float32, the state between steps included."""
    return (_rnn("lstm", dtype=dtype) for dtype in HALVES)


@sweeps(ann.RnnDescriptor)
def bytes_and_scales() -> Cases:
    """uint8 data is `v·data_scale + data_shift`, and int8 weights are `w·weight_scales`."""
    data = sample(_STEPS, _BATCH, 7, mean=128, spread=60, dtype="uint8")
    weights = [constant(sample(1, 1, rows, 4, 5, spread=60, dtype="int8")) for rows in (7, 5)]
    for result in ("uint8", "float32"):
        fields = {"data_scale": 64, "data_shift": 128, "output_type": result, "state_type": result}
        params = make(ann.RnnDescriptor, cell="lstm", optional_inputs=["weight_scales"], **fields)
        yield Case(params, data, *weights, constant(np.array([256], np.float32)))


for _field, _type in itertools.product(("output_type", "state_type"), ann.DataType):
    if _type.name not in ("FLOAT32", "FLOAT16", "BFLOAT16", "UINT8"):
        _params = make(ann.RnnDescriptor, cell="vanilla", **{_field: _type})
        refuses(_params, (4, 3, 7), (1, 1, 7, 1, 5), (1, 1, 5, 1, 5), match=f"{_field} is {_type}")
