"""The right-hand side of a product, packed as cpp/kernels/gemm.hpp draws it."""

from collections.abc import Sequence

from armnn_py import _native
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import TensorInfo


def panels(program: ProgramBuilder, source: Slot, batch: int, columns: int, depth: int, by_columns: bool) -> Slot:
    """Packs float32 matrices that are stored (batch, columns, depth) if `by_columns`, else (batch, depth, columns)."""

    def pack(program: ProgramBuilder, sources: Sequence[Slot], target: Slot) -> None:
        program.add(
            specs.PackPanelsSpec(batch=batch, columns=columns, depth=depth, by_columns=by_columns), sources, [target]
        )

    info = TensorInfo((batch, -(-columns // _native.PANEL_WIDTH), depth, _native.PANEL_WIDTH))
    return program.derive(("panels", columns, by_columns), [source], info, pack)
