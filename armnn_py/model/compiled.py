"""All that is known of a loaded model. `Model` is a front for this record; checking and the command read it too."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from armnn_py.backends import WorkloadFactory, workload_factory
from armnn_py.errors import InvalidArgumentError
from armnn_py.graph import passes
from armnn_py.graph.definition import Definition, Signature
from armnn_py.graph.graph import Graph
from armnn_py.graph.optimizer import Optimizer
from armnn_py.graph.passes.forbid_winograd import forbid_winograd
from armnn_py.model.decoding.preparation import Prepared, prepared
from armnn_py.model.origin import Origin
from armnn_py.planning.input_shapes import GivenShapes
from armnn_py.planning.plan import Planner
from armnn_py.planning.runner import Runner
from armnn_py.system.limits import MemoryBudget
from armnn_py.system.target import make_target


@dataclass(frozen=True)
class Settings:
    """The arguments of `load`. What they leave open, each machine chooses for itself."""

    threads: int | None = None
    isa: str | None = None
    backends: Sequence[str | WorkloadFactory] = ("CpuAcc",)
    max_memory: int | None = None
    winograd: bool = True
    # For recordings; the origin applies these.
    shapes: GivenShapes = field(default_factory=dict)
    seed: int = 0
    signature: str | None = None


@dataclass(frozen=True)
class Compiled:
    origin: Origin
    settings: Settings
    signature: Signature
    planner: Planner
    runner: Runner
    decoding: Prepared

    @classmethod
    def of(cls, origin: Origin, definition: Definition, settings: Settings) -> "Compiled":
        return cls.planned(origin, definition.signature, settings, *optimized(definition, settings))

    @classmethod
    def planned(
        cls, origin: Origin, signature: Signature, settings: Settings, planner: Planner, graph: Graph
    ) -> "Compiled":
        # The back ends themselves, since another process may not find one by its name.
        settings = replace(settings, backends=planner.optimizer.backends)
        ready, decoding = prepared(graph, signature)
        if ready is not graph:
            graph.layers.clear()  # or it would keep the weights that planning lets go
        return cls(origin, settings, signature, planner, planner.runner(ready), decoding)


def planner_for(settings: Settings) -> Planner:
    if not isinstance(backends := settings.backends, (list, tuple)) or not backends:
        raise InvalidArgumentError(f"backends is {backends!r}; expected a list such as ['CpuAcc', 'CpuRef']")
    target, budget = make_target(settings.isa, settings.threads), MemoryBudget(settings.max_memory)
    rewrites = passes.OPTIMIZATIONS if settings.winograd else [forbid_winograd, *passes.OPTIMIZATIONS]
    return Planner(target, Optimizer([workload_factory(backend) for backend in backends], rewrites), budget)


def optimized(definition: Definition, settings: Settings) -> tuple[Planner, Graph]:
    with (planner := planner_for(settings)).budget.applied():
        return planner, planner.optimizer(definition.graph)


def definition_of(origin: Origin, settings: Settings) -> Definition:
    """Reads the model again."""
    with MemoryBudget(settings.max_memory).applied():
        return origin.definition()
