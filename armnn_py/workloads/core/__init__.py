"""What all workloads share."""

from armnn_py.program import ProgramBuilder, Slot
from armnn_py.tensor.dimensions import Order
from armnn_py.workloads.core.descriptor import Descriptor
from armnn_py.workloads.core.operator import Manual, Operator, Relayout, WorkloadInfo
from armnn_py.workloads.core.queue import QueueDescriptor
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.core.workload import NeonWorkload, RefWorkload, Status, Workload

__all__ = [
    "Descriptor",
    "Manual",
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
