"""The RNN-packed format. People store these buffers: a change of bytes needs a new version, not a new test."""

import dataclasses
import json

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import RnnPackedFormat
from armnn_py.testing import assert_refused, sample
from tests.support.bits import check
from tests.support.recurrent import CELLS, GRID, layer, quantized, workload

WEIGHTS = ("input_weights", "recurrent_weights")


def packed_info(weights, layout="ldigo_p", **fields):
    format = RnnPackedFormat.for_weights(weights.shape, weights.dtype, layout, **fields)
    return ann.TensorInfo(weights.shape, weights.dtype, format=format)


def packed_bytes(weights, layout):
    [buffer] = check(ann.ReorderDescriptor(), weights, outputs=[packed_info(weights, layout)], tolerance=0)
    return buffer.tobytes()


def chosen(params, inputs):
    infos = [ann.TensorInfo(x.shape, x.dtype, format="any") for x in inputs]
    outputs = ann.NeonRnnWorkload.operator.outputs_for(params, infos)
    return ann.NeonRnnWorkload.choose_formats(infos, outputs, params)


def as_documented(weights, layout):
    """The text of docs/recurrent.md, as loops."""
    group, result = 4 if weights.dtype == np.int8 else 1, []
    by_gate = weights[:, :, :, None] if layout == "ldio_p" else weights
    for stack in np.ndindex(weights.shape[:2]):
        for matrix in by_gate[stack].swapaxes(0, 1):
            matrix = matrix.T if layout == "ldgoi_p" else matrix
            matrix = np.pad(matrix, [(0, -len(matrix) % group), (0, -matrix.shape[1] % 16)])
            for panel in range(0, matrix.shape[1], 16):
                for row in range(0, len(matrix), group):
                    result += [matrix[row : row + group, column] for column in range(panel, panel + 16)]
    return b"".join(part.tobytes() for part in result) + (weights.sum(2).astype("<f4").tobytes() if group > 1 else b"")


def test_the_bytes_of_version_1():
    weights = np.int8([[1, -2, 3, 4], [5, 6, 7, -128]]).reshape(1, 1, 2, 2, 2)
    int8 = "01050000 fe060000" + "00" * 56 + "03070000 04800000" + "00" * 56 + "0000c040 00008040 00002041 0000f8c2"
    assert packed_bytes(weights, "ldigo_p") == bytes.fromhex(int8)
    rows = ["0000803f 000000c0", "0000a040 0000c040", "00004040 00008040", "0000e040 000000c3"]
    assert packed_bytes(weights.astype(np.float32), "ldigo_p") == bytes.fromhex(
        "".join(row + "00" * 56 for row in rows)
    )
    assert packed_info(weights).format.version == 1


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
@pytest.mark.parametrize(
    ("layout", "shape"), [("ldigo_p", (2, 2, 7, 3, 18)), ("ldgoi_p", (1, 2, 17, 4, 6)), ("ldio_p", (2, 1, 5, 33))]
)
def test_a_reorder_leads_in_and_back_out(dtype, layout, shape):
    weights = sample(*shape, spread=73, dtype=dtype)
    assert packed_bytes(weights, layout) == as_documented(weights, layout)
    packed = ann.ops.reorder(weights, packed_info(weights, layout))
    np.testing.assert_array_equal(
        *check(ann.ReorderDescriptor(), packed, outputs=[ann.TensorInfo(shape, dtype)]), weights
    )


def test_ldgoi_packs_like_ldigo():
    weights = sample(1, 2, 7, 4, 18)
    packed = ann.ops.reorder(ann.ops.reorder(weights, "ldgoi"), packed_info(weights))
    assert packed.buffer.tobytes() == as_documented(weights, "ldigo_p")


@pytest.mark.parametrize("cell", CELLS)
def test_the_chosen_format(cell):
    _, w, u, *_ = (info.format for info in chosen(*workload(cell, layer(cell, 7, 3, 4, 18))).inputs)
    gates = ann.RnnCell[cell.upper()].gates
    assert (w.layout, w.parts, w.n, w.size) == ("ldigo_p", (gates,), 21, gates * 4 * 32 * 4)
    assert (u.parts, u.n) == ((2, 1) if cell == "gru" else (gates,), 3)
    assert u.size == u.offset_compensation == sum(u.part_pack_size) == gates * 18 * 32 * 4


@pytest.mark.parametrize("cell", CELLS[1:])
@pytest.mark.parametrize("is_int8", [False, True])
@pytest.mark.parametrize("layout", ["ldigo_p", "ldgoi_p"])
@pytest.mark.host_only
def test_stored_weights_serve_any_steps_and_batch(cell, is_int8, layout):
    prepare, fields = (quantized, GRID) if is_int8 else (dict, {})
    first, stored = prepare(layer(cell, 2, 1, 6, 6, layers=2)), {}
    for name, info in zip(WEIGHTS, chosen(*workload(cell, first, **fields)).inputs[1:]):
        info = info.with_format(dataclasses.replace(info.format, layout=layout))
        text, data = json.dumps(dataclasses.asdict(info.format)), ann.ops.reorder(first[name], info).buffer.tobytes()
        restored = ann.TensorInfo(info.shape, info.data_type, format=RnnPackedFormat(**json.loads(text)))
        stored[name] = ann.TensorHandle(np.frombuffer(data, info.data_type.dtype), restored)
    tensors = prepare(layer(cell, 3, 4, 6, 6, layers=2))
    params, inputs = workload(cell, tensors | stored, **fields)
    np.testing.assert_equal(check(params, *inputs), list(ann.ops.rnn(**tensors, cell=cell, **fields)))


@pytest.mark.parametrize("constant", [False, True])
def test_workloads_read_the_buffer_itself(constant):
    tensors = dict(list(layer("lstm", 1, 1, 100, 100).items())[:3])
    buffers = {name: ann.ops.reorder(tensors[name], packed_info(tensors[name])) for name in WEIGHTS}
    handles = {name: ann.TensorHandle(x.buffer, x.info, constant=constant) for name, x in buffers.items()}
    params, inputs = workload("lstm", {"x": ann.TensorHandle(tensors["x"])} | handles)
    outputs = [ann.TensorHandle.allocate(info) for info in chosen(params, list(tensors.values())).outputs]
    workloads = [ann.NeonRnnWorkload(ann.RnnQueueDescriptor(params, inputs, outputs)) for _ in range(2)]
    assert workloads[0].scratch_size < tensors["input_weights"].nbytes / 4
    workloads[0].execute()
    assert outputs[0].to_numpy().all()
    buffers["input_weights"].buffer[:] = 0
    workloads[1].execute()
    assert not outputs[0].to_numpy().any()


def test_weights_packed_for_another_cell_or_shape_are_refused():
    params, (x, w, u) = workload("gru", dict(list(layer("gru").items())[:3]))
    outputs = [(3, 2, 5), (1, 1, 2, 5)]
    assert_refused(params, [x.shape, w.shape, packed_info(u)], outputs, r"another cell or role; GRU needs \(2, 1\)")
    assert_refused(params, [x.shape, packed_info(sample(1, 1, 4, 4, 5)), u.shape], outputs, "for GRU")
    with pytest.raises(ann.InvalidArgumentError, match="packed for another shape"):
        ann.TensorInfo(u.shape, format=packed_info(w).format)


@pytest.mark.parametrize(
    ("changes", "match"),
    [
        ({"parts": (1,) * 5}, "1 to 4 parts"),
        ({"parts": (2, 2)}, "one for each part"),
        ({"layout": "ldigo"}, "accepted: ldigo_p"),
        ({"version": 2}, "reads version 1"),
    ],
)
def test_bad_formats(changes, match):
    with pytest.raises(ann.ArmnnError, match=match):
        dataclasses.replace(RnnPackedFormat.for_weights((1, 1, 3, 4, 5)), **changes)
