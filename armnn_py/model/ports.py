"""Serves the ports that a graph has beyond a model's own: for its state, for ranks, and for sequences and optionals."""

import functools
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from armnn_py.errors import InvalidArgumentError
from armnn_py.graph.definition import HIGHEST_OPEN_RANK, Signature, port, rank_port
from armnn_py.graph.refusals import first_few
from armnn_py.model.containers import packed, unpacked
from armnn_py.planning.names import check_names
from armnn_py.planning.runner import Runner, conform_input
from armnn_py.program.program import Described, Driver
from armnn_py.tensor import Array


def new_state(signature: Signature) -> dict[str, Array]:
    return {
        name: signature.variables[name].copy()
        if name in signature.variables
        else np.full(info.shape, info.quantization.offsets[0] if info.quantization else 0, info.data_type.dtype)
        for name, info in signature.states.items()
    }


class Ports:
    """A small LSTM takes microseconds, so all that can be is prepared once."""

    def __init__(self, signature: Signature, runner: Runner) -> None:
        self._signature, self._runner = signature, runner
        self._ports = {name: port(name) for name in signature.states}
        self.are_plain = not (
            signature.states or signature.any_rank or signature.ignored_inputs or signature.has_containers
        )

    @functools.cached_property
    def _zeros(self) -> dict[str, Array]:
        """A run only reads its inputs, so all share these."""
        return {port(name): array for name, array in new_state(self._signature).items()}

    def run(
        self, inputs: Mapping[str, ArrayLike], out: Mapping[str, Array] | None, state: dict[str, Array] | None = None
    ) -> dict[str, Array]:
        if out is not None and (type(out) is not dict or out.keys() != self._signature.outputs.keys()):
            check_names("output", out, self._signature.outputs, required=())
        if out and (names := out.keys() & self._signature.output_containers.keys()):
            raise InvalidArgumentError(
                f"output {min(names)!r} is a sequence or an optional, so out can have no array for it"
            )
        outputs = self._runner.run(self._all_inputs(inputs, state), out)
        for name, container in self._signature.output_containers.items():
            outputs[name] = unpacked(name, container, outputs)
        for name, state_port in self._ports.items():
            array = outputs.pop(state_port)
            if state is not None:
                state[name] = array
        return outputs

    def describe(self, inputs: Mapping[str, ArrayLike]) -> list[Described]:
        """The workloads that a run from a new state goes through."""
        found: list[Described] = []
        self.drive(inputs, self._runner.program.describer(found))
        return found

    def drive(self, inputs: Mapping[str, ArrayLike], driver: Driver) -> dict[str, Array]:
        """A run from a new state. It returns all the ports."""
        return self._runner.run(self._all_inputs(inputs, new_state(self._signature)), driver=driver)

    def _all_inputs(self, inputs: Mapping[str, ArrayLike], state: dict[str, Array] | None) -> dict[str, ArrayLike]:
        declared = self._signature.inputs
        if type(inputs) is not dict or inputs.keys() != declared.keys():
            check_names("input", inputs, [*declared, *self._signature.ignored_inputs], required=declared)
            inputs = {name: inputs[name] for name in declared}
        for name, container in self._signature.input_containers.items():
            inputs = {**inputs, **packed(name, container, declared[name], inputs[name])}
        for name in self._signature.any_rank:
            inputs = {**inputs, **_with_rank(name, conform_input(declared, name, inputs[name]))}
        if state is None and self._signature.variables:
            raise InvalidArgumentError(
                f"the model keeps variables from run to run ({first_few(list(self._signature.variables))}), so it needs"
                " a state: make one with state = model.new_state(), and call model.run(inputs, state=state)"
            )
        if state is None:
            return {**inputs, **self._zeros}
        if not isinstance(state, dict):
            raise InvalidArgumentError(f"the state is a {type(state).__name__}; expected the dict from new_state")
        if state.keys() != self._ports.keys():
            check_names("state", state, self._ports, required=self._ports)
        return {**inputs, **{self._ports[name]: array for name, array in state.items()}}


def _with_rank(name: str, array: Array) -> dict[str, Array]:
    if array.ndim > HIGHEST_OPEN_RANK:
        raise InvalidArgumentError(
            f"input {name!r} has shape {array.shape}; a rank that varies may be at most {HIGHEST_OPEN_RANK}"
        )
    padded = array.reshape((1,) * (HIGHEST_OPEN_RANK - array.ndim) + array.shape)
    return {name: padded, rank_port(name): np.empty((array.ndim, 0), bool)}
