"""A complex64 is held as the uint64 of the same bits, so that the nodes which only move elements take it as it is.

No other node may see those integers, nor may the model's user.
"""

from collections.abc import Sequence

from armnn_py.errors import UnsupportedError
from armnn_py.importers.tflite.file import StoredNode, StoredTensor

_MOVES = [
    "BROADCAST_TO",
    "CONCATENATION",
    "EXPAND_DIMS",
    "GATHER",
    "GATHER_ND",
    "PACK",
    "PAD",
    "RESHAPE",
    "REVERSE_V2",
    "SLICE",
    "SPLIT",
    "SPLIT_V",
    "SQUEEZE",
    "STRIDED_SLICE",
    "TILE",
    "TRANSPOSE",
    "UNPACK",
]
_MEASURES = ["RANK", "SHAPE"]
# Whether each must read complex numbers, and whether it must write them.
_FORMS = {"RFFT2D": (False, True), **dict.fromkeys(["COMPLEX_ABS", "REAL", "IMAG"], (True, False))}


def _is_complex(stored: StoredTensor) -> bool:
    return stored.type == "COMPLEX64"


def refuse_complex(stored: StoredTensor) -> None:
    if _is_complex(stored):
        raise UnsupportedError("the data type COMPLEX64 is not supported in a model's inputs and outputs")


def check_complex(node: StoredNode, tensors: Sequence[StoredTensor]) -> None:
    reads, writes = (
        any(_is_complex(tensors[i]) for i in side if i is not None) for side in (node.inputs, node.outputs)
    )
    if node.operator in _FORMS:
        if (reads, writes) != _FORMS[node.operator]:
            raise UnsupportedError("it takes no complex numbers but COMPLEX64")
    elif (reads, writes) not in [(False, False), (node.operator in _MOVES + _MEASURES, node.operator in _MOVES)]:
        raise UnsupportedError("it does not take complex numbers")
