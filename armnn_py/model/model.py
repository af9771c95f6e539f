"""A network, optimised for its back ends and ready to run."""

import os
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from numpy.typing import ArrayLike

import armnn_py
from armnn_py.backends import WorkloadFactory
from armnn_py.errors import InvalidArgumentError, UnsupportedError
from armnn_py.graph import Network
from armnn_py.model.compiled import Compiled, Settings, definition_of
from armnn_py.model.exported.opening import ExportedFile
from armnn_py.model.origin import BuiltInCode, Origin
from armnn_py.model.ports import Ports, new_state
from armnn_py.system.tracing import untraced
from armnn_py.tensor import Array, TensorInfo


class Model:
    """Runs a network. Several threads may call `run` at once.

    Each layer goes to the first of `backends` that supports it; a fallback is logged as a warning.
    `max_memory` bounds the bytes of the constants and of one run; by default it is the machine's or cgroup's.
    Without `winograd`, convolutions run directly: see docs/convolution.md.
    `inputs` and `outputs` map names to infos, in the model's order.
    """

    @untraced
    def __init__(
        self,
        network: Network,
        threads: int | None = None,
        isa: str | None = None,
        backends: Sequence[str | WorkloadFactory] = ("CpuAcc",),
        *,
        max_memory: int | None = None,
        winograd: bool = True,
    ) -> None:
        if not isinstance(network, Network):
            raise InvalidArgumentError(f"the network is a {type(network).__name__}; expected a Network, or use load")
        definition, settings = network.definition(), Settings(threads, isa, backends, max_memory, winograd)
        self._stand_for(Compiled.of(BuiltInCode(definition), definition, settings))

    @classmethod
    def of(cls, compiled: Compiled) -> "Model":
        model = cls.__new__(cls)
        cls._stand_for(model, compiled)
        return model

    def _stand_for(self, compiled: Compiled) -> None:
        self.compiled = compiled
        self.isa, self.threads = compiled.planner.target.isa.name, compiled.planner.target.threads
        self.inputs: Mapping[str, TensorInfo] = MappingProxyType(compiled.signature.inputs)
        self.outputs: Mapping[str, TensorInfo] = MappingProxyType(compiled.signature.outputs)
        self._ports = Ports(compiled.signature, compiled.runner)
        self._run = compiled.runner.run if self._ports.are_plain else self._ports.run

    @untraced
    def new_state(self) -> dict[str, Array]:
        """The model's state tensors by name, as they start, for `run` to carry on. Empty for a model that has none."""
        return new_state(self.compiled.signature)

    @untraced
    def run(
        self,
        inputs: Mapping[str, ArrayLike],
        out: Mapping[str, Array] | None = None,
        state: dict[str, Array] | None = None,
    ) -> dict[str, Array]:
        """The outputs by name: new arrays, except for those that `out` has a contiguous array for.

        A run that succeeds replaces the arrays in `state` with new ones. Without it an LSTM's state starts from zero,
        and a model with variables is refused.
        """
        return self._run(inputs, out) if state is None else self._ports.run(inputs, out, state)

    def export(self, path: str | os.PathLike[str], *, record: Mapping[str, ArrayLike] | None = None) -> None:
        """Writes one file that `load`, armnn-run and the C library open on any CPU: see docs/exporting.md.

        With inputs to `record`, it holds those too, and a digest of each layer for `armnn-run verify`.
        """
        from armnn_py.model.exported.writing import export

        export(self.compiled, path, record)

    def __getstate__(self) -> tuple[str, Origin, Settings]:
        """A pickle holds what the model was made from. The receiver optimises it and packs it for its own CPU."""
        return armnn_py.__version__, self.compiled.origin, self.compiled.settings

    def __setstate__(self, pickled: tuple[str, Origin, Settings]) -> None:
        sender, origin, settings = pickled
        if sender != armnn_py.__version__:
            raise UnsupportedError(
                f"the model was pickled by armnn_py {sender}, and this is {armnn_py.__version__}, whose bits may"
                " differ; install one version everywhere, or load the model's file"
            )
        if isinstance(origin, ExportedFile):
            self._stand_for(origin.compiled(settings))
        else:
            self._stand_for(Compiled.of(origin, definition_of(origin, settings), settings))


def first_run(
    model: Model, inputs: Mapping[str, ArrayLike], out: Mapping[str, Array] | None = None
) -> dict[str, Array]:
    """`run` from a new state, which any model takes."""
    return model.run(inputs, out, model.new_state() if model.compiled.signature.variables else None)
