"""What all workloads share."""

from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.operator import Operator, Order, Relayout, WorkloadInfo
from armnn_py.workloads.core.program_builder import ProgramBuilder, Slot
from armnn_py.workloads.core.queue import QueueDescriptor
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.core.workload import NeonWorkload, RefWorkload, Status, Workload

__all__ = [
    "Descriptor",
    "NeonWorkload",
    "Operator",
    "Order",
    "ProgramBuilder",
    "QueueDescriptor",
    "RefWorkload",
    "Relayout",
    "Rounding",
    "Slot",
    "Status",
    "Workload",
    "WorkloadInfo",
]
