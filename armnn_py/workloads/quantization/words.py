"""Words are quantised int16. These are the steps between them and bytes."""

import contextlib
from collections.abc import Iterator

from armnn_py.lowering.expression import Value, cast, evaluate
from armnn_py.program import specs
from armnn_py.tensor import DataType, Quantization, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.quantization.checks import BYTES, quantization_of


def has_words(*infos: TensorInfo) -> bool:
    return any(info.data_type is DataType.INT16 for info in infos)


def _retyped(info: TensorInfo, data_type: DataType) -> TensorInfo:
    return TensorInfo(info.shape, data_type, quantization=info.quantization)


def as_words(program: core.ProgramBuilder, source: core.Slot) -> core.Slot:
    """Bytes keep their values and their quantisation."""
    if has_words(source.info):
        return source
    evaluate(
        program,
        cast(Value.of(source), DataType.INT16),
        wide := program.temporary(_retyped(source.info, DataType.INT16)),
    )
    return wide


@contextlib.contextmanager
def writing_words(program: core.ProgramBuilder, target: core.Slot) -> Iterator[core.Slot]:
    """Gives the slot to write, with values that `target` can hold."""
    words = target if has_words(target.info) else program.temporary(_retyped(target.info, DataType.INT16))
    yield words
    if words is not target:
        evaluate(program, cast(Value.of(words), target.info.data_type), target)


def plane_infos(info: TensorInfo) -> list[TensorInfo]:
    """The high and the low bytes of words, each with that byte of the offset. Bytes are their own only plane."""
    if not has_words(info):
        return [info]
    unit = quantization_of(info)
    return [
        TensorInfo(info.shape, data_type, quantization=Quantization(unit.scale, offset))
        for data_type, offset in zip(BYTES, divmod(unit.offset, 256))
    ]


def byte_planes(program: core.ProgramBuilder, source: core.Slot) -> list[core.Slot]:
    if not has_words(source.info):
        return [source]
    planes = list(map(program.temporary, plane_infos(source.info)))
    program.add(specs.SplitWordsSpec(count=source.info.size), [source], planes)
    return planes
