"""PyArmNN's names for parsing and running a model, over `Model`: `import armnn_py.pyarmnn as ann`."""

import armnn_py
from armnn_py.pyarmnn.backends import *
from armnn_py.pyarmnn.data_types import *
from armnn_py.pyarmnn.optimizer import *
from armnn_py.pyarmnn.options import *
from armnn_py.pyarmnn.parsers import *
from armnn_py.pyarmnn.profiler import *
from armnn_py.pyarmnn.quantization import *
from armnn_py.pyarmnn.runtime import *
from armnn_py.pyarmnn.tensor_info import *
from armnn_py.pyarmnn.tensors import *

ARMNN_VERSION = __version__ = armnn_py.__version__


def GetVersion() -> str:
    return ARMNN_VERSION


def GetMajorVersion() -> str:
    return ARMNN_VERSION.split(".")[0]


def GetMinorVersion() -> str:
    return ARMNN_VERSION.split(".")[1]
