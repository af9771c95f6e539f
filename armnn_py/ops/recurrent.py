from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from armnn_py.errors import InvalidArgumentError
from armnn_py.ops._call import call_all, floats, tensor
from armnn_py.tensor import Array, DataType, TensorHandle
from armnn_py.workloads.recurrent.rnn import RnnDescriptor, RnnInput

__all__ = ["rnn", "rnn_weights_from_pytorch"]


def rnn(
    x: ArrayLike,
    input_weights: ArrayLike | TensorHandle,
    recurrent_weights: ArrayLike | TensorHandle,
    bias: ArrayLike | None = None,
    *,
    cell: Any,
    initial_hidden: ArrayLike | None = None,
    initial_cell: ArrayLike | None = None,
    lengths: ArrayLike | None = None,
    peephole: ArrayLike | None = None,
    projection: ArrayLike | TensorHandle | None = None,
    weight_scales: ArrayLike | None = None,
    out: Sequence[Array] | None = None,
    threads: int | None = None,
    isa: str | None = None,
    **fields: Any,
) -> tuple[Array, ...]:
    """The sequence, the final hidden state, and for an LSTM the final cell state. `out` is one array for each.

    Further keywords are fields of `RnnDescriptor`, such as `direction` and `batch_major`. Weights are packed in every
    call, unless they come as handles that are packed already.
    """
    data = floats("x", x)

    def weights(name: str, value: object) -> Array | TensorHandle:
        return value if isinstance(value, TensorHandle) else floats(name, value, data)

    optional: dict[RnnInput, Any] = {
        RnnInput.BIAS: bias,
        RnnInput.INITIAL_HIDDEN: initial_hidden,
        RnnInput.INITIAL_CELL: initial_cell,
        RnnInput.LENGTHS: None if lengths is None else tensor("lengths", lengths, DataType.INT32),
        RnnInput.PEEPHOLE: peephole,
        RnnInput.PROJECTION: projection,
        RnnInput.WEIGHT_SCALES: weight_scales,
    }
    given = {
        role: value if role is RnnInput.LENGTHS else weights(role.name.lower(), value)
        for role, value in optional.items()
        if value is not None
    }
    params = RnnDescriptor(cell=cell, optional_inputs=tuple(given), **fields)
    inputs = [data, weights("input_weights", input_weights), weights("recurrent_weights", recurrent_weights)]
    return tuple(call_all(params, [*inputs, *given.values()], out, threads=threads, isa=isa))


# By the number of gates: the cell, and for each of our gates its place in PyTorch's order.
_PYTORCH_CELLS = {1: ("vanilla", [0]), 3: ("lbr_gru", [1, 0, 2]), 4: ("lstm", [0, 1, 2, 3])}


def rnn_weights_from_pytorch(state_dict: Mapping[str, ArrayLike], layer: int = 0) -> dict[str, Any]:
    """One layer of a `torch.nn.RNN`, `LSTM` or `GRU`, as keywords for `rnn`: cell, direction, weights and bias."""
    suffixes = ["", "_reverse"] if f"weight_ih_l{layer}_reverse" in state_dict else [""]

    def stacked(name: str) -> Array:
        """With axes for the layer and the direction."""
        keys = [f"{name}_l{layer}{suffix}" for suffix in suffixes]
        if missing := [key for key in keys if key not in state_dict]:
            raise InvalidArgumentError(f"state_dict has no {missing[0]!r}; expected that of an RNN, LSTM or GRU")
        return np.stack([tensor(key, state_dict[key], DataType.FLOAT32) for key in keys])[None]

    w, u = stacked("weight_ih"), stacked("weight_hh")
    result: dict[str, Any] = {"direction": "bidirectional_concat" if len(suffixes) == 2 else "left2right"}
    if f"weight_hr_l{layer}" in state_dict:
        result["projection"] = stacked("weight_hr").swapaxes(2, 3).copy()
    hidden = result["projection"].shape[2] if "projection" in result else u.shape[-1]
    if u.ndim != 4 or w.shape[:-1] != u.shape[:-1] or u.shape[2] not in [gates * hidden for gates in _PYTORCH_CELLS]:
        raise InvalidArgumentError(
            f"weight_ih and weight_hh have shapes {w.shape[2:]} and {u.shape[2:]}; expected 1, 3 or 4 gates in both"
        )
    result["cell"], order = _PYTORCH_CELLS[u.shape[2] // hidden]

    def by_gate(x: Array) -> Array:
        return x.reshape(*x.shape[:2], len(order), hidden, *x.shape[3:])[:, :, order]

    result["input_weights"], result["recurrent_weights"] = (np.moveaxis(by_gate(x), 4, 2).copy() for x in (w, u))
    if f"bias_ih_l{layer}" in state_dict:
        first, second = by_gate(stacked("bias_ih")), by_gate(stacked("bias_hh"))
        parts = [first + second]
        if result["cell"] == "lbr_gru":
            parts = [parts[0][:, :, :2], first[:, :, 2:], second[:, :, 2:]]
        result["bias"] = np.ascontiguousarray(np.concatenate(parts, axis=2))
    return result
