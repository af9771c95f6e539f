from typing import Any

import numpy as np

import armnn_py as ann
from stress.vectors.case import Case, replays

_INPUTS = {
    "src_layer": "x",
    "weights_layer": "input_weights",
    "weights_iter": "recurrent_weights",
    "bias": "bias",
    "src_iter": "initial_hidden",
    "src_iter_c": "initial_cell",
    "weights_peephole": "peephole",
    "weights_projection": "projection",
    "weights_scales": "weight_scales",
}
_OUTPUTS = ("dst_layer", "dst_iter", "dst_iter_c")
_TYPES = {"f32": "float32", "u8": "uint8", "s8": "int8"}


def _run(case: Case, **fields: Any) -> dict[str, Any]:
    inputs: dict[str, Any] = {_INPUTS[role]: array for role, array in case.inputs.items()}
    results = ann.ops.rnn(**inputs, cell=case.params["cell"], direction=case.params["direction"], **fields)
    return dict(zip(_OUTPUTS, results))


@replays("rnn")
def rnn(case: Case) -> None:
    functions: dict[str | None, list[Any]] = {None: [], "tanh": ["tanh"], "logistic": ["sigmoid"]}
    functions["relu"] = [
        ann.ActivationDescriptor(function=ann.ActivationFunction.LEAKY_RELU, a=case.params.get("alpha"))
    ]
    results = _run(case, activations=functions[case.params.get("activation")])
    for role in case.outputs:
        case.expect(role, results[role], 1e-5)


@replays("rnn_int8")
def rnn_int8(case: Case) -> None:
    p = case.params
    types = {"output_type": _TYPES[p["dst_layer_dtype"]], "state_type": _TYPES[p["iter_dtype"]]}
    results = _run(case, data_scale=p["data_scale"], data_shift=p["data_shift"], **types)
    case.expect("dst_iter_c", results["dst_iter_c"], 3e-2)
    for role in _OUTPUTS[:2]:
        got, want = results[role], case.outputs[role]
        np.testing.assert_equal((got.shape, got.dtype), (want.shape, want.dtype), role)
        step = 1 if want.dtype == np.uint8 else 1 / p["data_scale"]
        np.testing.assert_allclose(got.astype(float), want.astype(float), 0, 2 * step, err_msg=role)


def _chosen_weights(p: dict[str, Any]) -> ann.TensorInfo:
    layers, directions, width, gates, hidden = p["desc"]["dims"]
    x = ann.TensorInfo((p["T"], p["N"], width), "uint8" if p["dtype"] == "s8" else "float32")
    inputs = [x] + [
        ann.TensorInfo((layers, directions, rows, gates, hidden), _TYPES[p["dtype"]], format="any")
        for rows in (width, hidden)
    ]
    fields: dict[str, Any] = {"cell": p["cell"], "direction": "bidirectional" if directions == 2 else "forward"}
    if p["dtype"] == "s8":
        inputs.append(ann.TensorInfo((gates, hidden)))
        fields |= {"optional_inputs": ["weight_scales"], "data_scale": 1}
    params = ann.RnnDescriptor(**fields)
    outputs = ann.NeonRnnWorkload.operator.outputs_for(params, inputs)
    return ann.NeonRnnWorkload.choose_formats(inputs, outputs, params).inputs[1 if p["which"] == "weights_layer" else 2]


@replays("rnn_packed")
def rnn_packed(case: Case) -> None:
    """The bytes of a part, its size, `ldb` and `pack_part` are each library's own."""
    info, want = _chosen_weights(case.params), case.params["desc"]
    got = info.format
    assert isinstance(got, ann.RnnPackedFormat)
    np.testing.assert_equal(
        (got.layout, got.n_parts, list(got.parts), got.n, got.size - got.offset_compensation),
        (want["format"], want["n_parts"], want["parts"], want["n"], want["size"] - want["offset_compensation"]),
    )
    np.testing.assert_equal(got.offset_compensation, info.shape[0] * info.shape[1] * sum(got.part_pack_size))
    if "compensation" in case.outputs:
        weights, scales = case.inputs["weights"], case.inputs["weights_scales"]
        packed = ann.ops.reorder(weights, info, scales=scales, mask=case.params["weights_mask"])
        sums = packed.buffer[got.offset_compensation :].view(np.float32)
        case.expect("compensation", sums.reshape(case.outputs["compensation"].shape))
