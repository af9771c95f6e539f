"""All that is known of a loaded model. `Model` is a front for this record; checking and the command read it too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from armnn_py.backends import WorkloadFactory, workload_factory
from armnn_py.errors import InvalidArgumentError
from armnn_py.graph import passes
from armnn_py.graph.definition import Definition, Signature
from armnn_py.graph.optimizer import Optimizer
from armnn_py.graph.passes.forbid_winograd import forbid_winograd
from armnn_py.model.origin import Origin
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


@dataclass(frozen=True)
class Compiled:
    origin: Origin
    settings: Settings
    signature: Signature
    planner: Planner  # with the target, the optimiser and the budget
    runner: Runner  # with the optimised graph

    @classmethod
    def of(cls, origin: Origin, definition: Definition, settings: Settings) -> "Compiled":
        if not isinstance(backends := settings.backends, (list, tuple)) or not backends:
            raise InvalidArgumentError(f"backends is {backends!r}; expected a list such as ['CpuAcc', 'CpuRef']")
        target, budget = make_target(settings.isa, settings.threads), MemoryBudget(settings.max_memory)
        rewrites = passes.OPTIMIZATIONS if settings.winograd else [forbid_winograd, *passes.OPTIMIZATIONS]
        optimizer = Optimizer([workload_factory(backend) for backend in backends], rewrites)
        with budget.applied():
            graph = optimizer(definition.graph)
            graph.check_memory()
        planner = Planner(target, optimizer, budget)
        runner = Runner(graph, planner, definition.signature.ignored_inputs)
        # The back ends themselves, since another process may not find one by its name.
        return cls(origin, replace(settings, backends=optimizer.backends), definition.signature, planner, runner)


def definition_of(origin: Origin, settings: Settings) -> Definition:
    """Reads the model again."""
    with MemoryBudget(settings.max_memory).applied():
        return origin.definition()
