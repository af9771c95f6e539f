"""Recurrent layers: vanilla, LSTM and GRU, on packed weights, in floats and int8. See docs/recurrent.md."""

from armnn_py.workloads import core
from armnn_py.workloads.quantization.round_to_grid import RowGrid
from armnn_py.workloads.recurrent.configure import configure, formats
from armnn_py.workloads.recurrent.descriptor import RnnCell, RnnDescriptor, RnnDirection, RnnInput, by_name
from armnn_py.workloads.recurrent.infer import infer
from armnn_py.workloads.recurrent.packed import RnnPackedFormat
from armnn_py.workloads.recurrent.reference import reference

__all__ = [
    "NeonRnnWorkload",
    "RefRnnWorkload",
    "RnnCell",
    "RnnDescriptor",
    "RnnDirection",
    "RnnInput",
    "RnnPackedFormat",
    "RnnQueueDescriptor",
    "RowGrid",
]


def operations(params: RnnDescriptor, info: core.WorkloadInfo) -> int:
    """Each step of each sample multiplies by every weight once."""
    given = by_name(params, info.inputs)
    weights = sum(w.size for w in (given.input_weights, given.recurrent_weights, given.projection) if w)
    return 2 * given.data.shape[0] * given.data.shape[1] * weights


OPERATOR = core.Operator(
    name="Rnn",
    descriptor=RnnDescriptor,
    manual=core.Manual(
        types="floats, int8",
        covers="[Vanilla, LSTM and GRU](recurrent.md); all directions; stacked layers; lengths; packed weights",
        ops="rnn rnn_weights_from_pytorch",
    ),
    input_counts=range(3, 4 + len(RnnInput)),
    infer=infer,
    configure=configure,
    reference=reference,
    operations=operations,
    formats=formats,
)


class RnnQueueDescriptor(core.QueueDescriptor, operator=OPERATOR):
    """Inputs: the data, the input weights, the recurrent weights, then those that `optional_inputs` names.

    Outputs: the sequence, the final hidden state, and for an LSTM the final cell state.
    """


class NeonRnnWorkload(core.NeonWorkload, operator=OPERATOR):
    """Recurrent layers on CpuAcc."""


class RefRnnWorkload(core.RefWorkload, operator=OPERATOR):
    """Recurrent layers on CpuRef."""
