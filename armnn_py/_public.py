"""All that `import armnn_py` offers."""

from armnn_py import ops as ops
from armnn_py.backends import *
from armnn_py.checking import *
from armnn_py.errors import ArmnnError as ArmnnError
from armnn_py.errors import BackendError as BackendError
from armnn_py.errors import InvalidArgumentError as InvalidArgumentError
from armnn_py.errors import ParseError as ParseError
from armnn_py.errors import UnsupportedError as UnsupportedError
from armnn_py.graph import *
from armnn_py.model import *
from armnn_py.model.decoding.decoder import Decoder as Decoder
from armnn_py.program.profiling import *
from armnn_py.system.target import available_isas as available_isas
from armnn_py.tensor import BlockedFormat as BlockedFormat
from armnn_py.tensor import DataLayout as DataLayout
from armnn_py.tensor import DataType as DataType
from armnn_py.tensor import ExtraFlags as ExtraFlags
from armnn_py.tensor import MemoryFormat as MemoryFormat
from armnn_py.tensor import Quantization as Quantization
from armnn_py.tensor import TensorHandle as TensorHandle
from armnn_py.tensor import TensorInfo as TensorInfo
from armnn_py.tensor import WinogradFormat as WinogradFormat
from armnn_py.workloads.catalog import *
from armnn_py.workloads.core import QueueDescriptor as QueueDescriptor
from armnn_py.workloads.core import Status as Status
from armnn_py.workloads.core import Workload as Workload
from armnn_py.workloads.core import WorkloadInfo as WorkloadInfo
from armnn_py.workloads.core.propagation import PropagationKind as PropagationKind
