"""Each operator in one call, on CpuAcc. Configured workloads are cached.

Inputs may have any strides or byte order, or be lists; float64 is taken as float32. They are never changed.
Every function also takes `threads=`, `isa=`, and `out=`: an array to write the result to.
"""

from armnn_py.ops._call import publish as _publish
from armnn_py.ops.convolutions import *
from armnn_py.ops.detection import *
from armnn_py.ops.elementwise import *
from armnn_py.ops.instance_normalization import *
from armnn_py.ops.movement import *
from armnn_py.ops.normalization import *
from armnn_py.ops.products import *
from armnn_py.ops.quantization import *
from armnn_py.ops.recurrent import *
from armnn_py.ops.reductions import *
from armnn_py.ops.reorders import *
from armnn_py.ops.resize import *

_publish(globals())
