"""A back end's answers to "can you run this?" and "then do"."""

from collections.abc import Iterable, Mapping, Sequence

from armnn_py.errors import ArmnnError, InvalidArgumentError, UnsupportedError, with_context
from armnn_py.system.tracing import untraced
from armnn_py.tensor import TensorInfo
from armnn_py.workloads.core import Descriptor, QueueDescriptor, Status, Workload, WorkloadInfo
from armnn_py.workloads.core.operator import operator_of


class WorkloadFactory:
    """A back end: its name, and the classes of the workloads that it has, one for each operator."""

    def __init__(
        self, name: str, workloads: Iterable[type[Workload]] | Mapping[type[Descriptor], type[Workload]]
    ) -> None:
        self.name = name
        self.workloads = workloads if isinstance(workloads, Mapping) else _by_descriptor(name, workloads)

    def is_supported(self, inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo], params: Descriptor) -> Status:
        """`validate` of the workload that the descriptor's type selects."""
        workload = self.workloads.get(type(params))
        return workload.validate(inputs, outputs, params) if workload else Status(self._lacks(params))

    @untraced
    def infer_outputs(self, inputs: Sequence[TensorInfo], params: Descriptor) -> list[TensorInfo]:
        """The outputs that these inputs give, for a runner that has yet to allocate them. Raises if they give none."""
        operator = operator_of(params)
        if not all(isinstance(x, TensorInfo) for x in inputs):
            raise InvalidArgumentError(f"{operator.name}: the inputs are {inputs!r}; expected a list of TensorInfo")
        try:
            return list(operator.outputs_for(params, inputs))
        except ArmnnError as error:
            raise with_context(operator.name, error) from None

    def create_workload(
        self,
        queue: QueueDescriptor,
        info: WorkloadInfo | None = None,
        *,
        name: str = "",
        threads: int | None = None,
        isa: str | None = None,
    ) -> Workload:
        if not isinstance(queue, QueueDescriptor):
            raise InvalidArgumentError(
                f"{self.name}: the queue is a {type(queue).__name__}; expected a queue descriptor"
            )
        workload = self.workloads.get(queue.operator.descriptor)
        if workload is None:
            raise UnsupportedError(self._lacks(queue.parameters))
        return workload(queue, info, name=name, threads=threads, isa=isa)

    def _lacks(self, params: object) -> str:
        return f"{self.name} has no workload for {type(params).__name__}"

    def __repr__(self) -> str:
        return self.name


def _by_descriptor(name: str, workloads: Iterable[type[Workload]]) -> Mapping[type[Descriptor], type[Workload]]:
    table: dict[type[Descriptor], type[Workload]] = {}
    for workload in workloads:
        if not (isinstance(workload, type) and issubclass(workload, Workload)) or workload.is_base:
            raise InvalidArgumentError(f"{name}: {workload!r} is not a workload's class with a descriptor")
        if table.setdefault(workload.operator.descriptor, workload) is not workload:
            raise InvalidArgumentError(f"{name} has two workloads for {workload.operator.name}; expected one")
    return table
