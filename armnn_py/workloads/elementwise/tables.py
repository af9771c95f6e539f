"""A quantised function of one byte, of two, or of one int16, as a table of all its results."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from armnn_py.program import specs
from armnn_py.tensor import Array, TensorInfo
from armnn_py.workloads import core
from armnn_py.workloads.core.rounding import Rounding
from armnn_py.workloads.elementwise import tflite_formulas
from armnn_py.workloads.movement.concat import ConcatDescriptor
from armnn_py.workloads.quantization import form, real_values
from armnn_py.workloads.quantization.quantize import QuantizeDescriptor
from armnn_py.workloads.quantization.words import has_words

# These change only how a value is stored.
MOVES = (QuantizeDescriptor, ConcatDescriptor)
_EVERY_PATTERN: dict[int, Array] = {1: np.arange(2**8, dtype=np.uint8), 2: np.arange(2**16, dtype=np.uint16)}


def every_value(info: TensorInfo) -> Array:
    """In the order of a table's entries."""
    return _EVERY_PATTERN[info.data_type.itemsize].view(info.data_type.dtype)


def table_of(program: core.ProgramBuilder, params: Any, inputs: Sequence[TensorInfo], output: TensorInfo) -> core.Slot:
    """The results, with an axis for each input."""
    patterns = _EVERY_PATTERN[inputs[0].data_type.itemsize]
    shapes = [(patterns.size, 1), patterns.shape][-len(inputs) :]
    ramps = [program.constant(patterns, info.with_shape(shape)) for info, shape in zip(inputs, shapes)]

    def fill(program: core.ProgramBuilder, sources: Sequence[core.Slot], table: core.Slot) -> None:
        if formula := tflite_formulas.formula_of(params, inputs, output):
            values = [every_value(info).reshape(shape) for info, shape in zip(inputs, shapes)]
            results = tflite_formulas.apply(formula, params, values, core.WorkloadInfo(inputs, [output]))
            program.forward(program.constant(results), table)
        elif isinstance(params, MOVES):
            real_values.quantize(program, sources[0], table, params.rounding)
        else:
            is_of_bytes = len(inputs) == 1 and not has_words(*inputs, output)
            form.configure_in_floats(
                params, sources, [table], program, params.rounding is Rounding.TFLITE and is_of_bytes
            )

    return program.derive(params, ramps, output.with_shape([patterns.size] * len(inputs)), fill)


def look_up(
    params: Any, inputs: Sequence[core.Slot], outputs: Sequence[core.Slot], program: core.ProgramBuilder
) -> None:
    [data], [output] = inputs, outputs
    before, after, count = data.info.data_type.itemsize, output.info.data_type.itemsize, output.info.size
    kernel: specs.Spec = specs.LookUpWordsSpec(count=count, input_bytes=before, entry_bytes=after)
    if before == after == 1:
        kernel = specs.LookUpSpec(count=count)
    table = table_of(program, params, [data.info], output.info)
    program.add(kernel, [data, table], outputs, in_place=int(before == after))
