"""The right-hand side of a product, packed as cpp/kernels/gemm.hpp draws it."""

from collections.abc import Sequence

from armnn_py import _native
from armnn_py.program import ProgramBuilder, Slot, specs
from armnn_py.tensor import DataType, TensorInfo


def panels(program: ProgramBuilder, source: Slot, batch: int, columns: int, depth: int, by_columns: bool) -> Slot:
    """Packs float matrices that are stored (batch, columns, depth) if `by_columns`, else (batch, depth, columns)."""

    def pack(program: ProgramBuilder, sources: Sequence[Slot], target: Slot) -> None:
        pack_panels(program, sources[0], batch, columns, depth, by_columns, target)

    info = panels_info(batch, columns, depth, source.info.data_type)
    return program.derive(("panels", columns, by_columns), [source], info, pack)


def panels_info(batch: int, columns: int, depth: int, data_type: DataType) -> TensorInfo:
    return TensorInfo((batch, -(-columns // _native.PANEL_WIDTH), depth, _native.PANEL_WIDTH), data_type)


def pack_panels(
    program: ProgramBuilder, source: Slot, batch: int, columns: int, depth: int, by_columns: bool, target: Slot
) -> None:
    has_halves = source.info.data_type.itemsize == 2
    spec = specs.PackPanelsSpec(batch=batch, columns=columns, depth=depth, by_columns=by_columns, has_halves=has_halves)
    program.add(spec, [source], [target])
