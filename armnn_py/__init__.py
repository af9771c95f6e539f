"""Arm NN's workload model for Python: validate, configure, execute, with the same bits on NEON and x86."""

import pkgutil

# In a checkout the sources are found first, and the compiled module lies with the installed or cross-built copy.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.2.0"

from armnn_py import ops as ops
from armnn_py.backends import *
from armnn_py.checking import *
from armnn_py.errors import ArmnnError as ArmnnError
from armnn_py.errors import InvalidArgumentError as InvalidArgumentError
from armnn_py.errors import ParseError as ParseError
from armnn_py.errors import UnsupportedError as UnsupportedError
from armnn_py.graph import *
from armnn_py.loading import load as load
from armnn_py.profiling import *
from armnn_py.target import available_isas as available_isas
from armnn_py.tensor import BlockedFormat as BlockedFormat
from armnn_py.tensor import DataLayout as DataLayout
from armnn_py.tensor import DataType as DataType
from armnn_py.tensor import ExtraFlags as ExtraFlags
from armnn_py.tensor import MemoryFormat as MemoryFormat
from armnn_py.tensor import Quantization as Quantization
from armnn_py.tensor import TensorHandle as TensorHandle
from armnn_py.tensor import TensorInfo as TensorInfo
from armnn_py.tensor import WinogradFormat as WinogradFormat
from armnn_py.workloads.activation import *
from armnn_py.workloads.arg_min_max import *
from armnn_py.workloads.batch_mat_mul import *
from armnn_py.workloads.batch_normalization import *
from armnn_py.workloads.cast import *
from armnn_py.workloads.comparison import *
from armnn_py.workloads.concat import *
from armnn_py.workloads.convolution import *
from armnn_py.workloads.core import QueueDescriptor as QueueDescriptor
from armnn_py.workloads.core import Status as Status
from armnn_py.workloads.core import Workload as Workload
from armnn_py.workloads.core import WorkloadInfo as WorkloadInfo
from armnn_py.workloads.core.propagation import PropagationKind as PropagationKind
from armnn_py.workloads.cumulative_sum import *
from armnn_py.workloads.depth_to_space import *
from armnn_py.workloads.elementwise_binary import *
from armnn_py.workloads.fully_connected import *
from armnn_py.workloads.gather import *
from armnn_py.workloads.group_normalization import *
from armnn_py.workloads.instance_normalization import *
from armnn_py.workloads.layer_normalization import *
from armnn_py.workloads.local_response_normalization import *
from armnn_py.workloads.lp_normalization import *
from armnn_py.workloads.pad import *
from armnn_py.workloads.pooling import *
from armnn_py.workloads.prelu import *
from armnn_py.workloads.quantize import *
from armnn_py.workloads.quantized import forms as _forms  # noqa: F401
from armnn_py.workloads.reduce import *
from armnn_py.workloads.reorder import *
from armnn_py.workloads.resampling import *
from armnn_py.workloads.reshape import *
from armnn_py.workloads.rnn import *
from armnn_py.workloads.slice import *
from armnn_py.workloads.softmax import *
from armnn_py.workloads.top_k import *
from armnn_py.workloads.transpose import *
from armnn_py.workloads.transpose_convolution import *
from armnn_py.workloads.where import *
