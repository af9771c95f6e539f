"""The base of formats that belong to one operator, such as packed recurrent weights."""

from typing import ClassVar

from armnn_py.program import ProgramBuilder, Slot
from armnn_py.tensor import MemoryFormat


class PackedFormat(MemoryFormat):
    """Reorder gets into and out of it with `pack` and `unpack` on CpuAcc, and with `write` and `read` on CpuRef.

    The other side is always row-major and of the same data type: Reorder itself scales, rounds and moves the rest.
    """

    # Whether a reorder leads out of the format.
    can_unpack: ClassVar[bool] = False

    def pack(self, program: ProgramBuilder, source: Slot, target: Slot) -> None:
        """Adds the steps that write every byte of `target`."""
        raise NotImplementedError

    def unpack(self, program: ProgramBuilder, source: Slot, target: Slot) -> None:
        raise NotImplementedError
