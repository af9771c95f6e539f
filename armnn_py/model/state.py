"""Carries a model's state from run to run, through the inputs and outputs that its graph has for that."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.definition import Signature, port
from armnn_py.model.compiled import Compiled
from armnn_py.planning.names import check_names
from armnn_py.planning.plan import Plan
from armnn_py.tensor import Array


def new_state(signature: Signature) -> dict[str, Array]:
    return {
        name: np.full(info.shape, info.quantization.offsets[0] if info.quantization else 0, info.data_type.dtype)
        for name, info in signature.states.items()
    }


def run_from(
    compiled: Compiled, state: dict[str, Array], inputs: Mapping[str, ArrayLike], out: Mapping[str, Array] | None
) -> dict[str, Array]:
    signature = compiled.signature
    if not isinstance(state, dict):
        raise InvalidArgumentError(f"the state is a {type(state).__name__}; expected the dict from new_state")
    check_names("state", state, signature.states, required=signature.states)
    check_names("output", {} if out is None else out, signature.outputs, required=())
    outputs = compiled.runner.run(_with_state(signature, inputs, state), out)
    state.update({name: outputs.pop(port(name)) for name in signature.states})
    return outputs


def plans_for(compiled: Compiled, inputs: Mapping[str, ArrayLike]) -> list[Plan]:
    """Those that a run from a new state goes through."""
    return compiled.runner.prepare(_with_state(compiled.signature, inputs, new_state(compiled.signature)))[0]


def _with_state(signature: Signature, inputs: Mapping[str, ArrayLike], state: dict[str, Array]) -> dict[str, ArrayLike]:
    check_names("input", inputs, [*signature.inputs, *signature.ignored_inputs], required=signature.inputs)
    return {**inputs, **{port(name): array for name, array in state.items()}}
