import numpy as np
import pytest
from ml_dtypes import bfloat16

import armnn_py as ann
from armnn_py.testing import assert_close, assert_refused, sample
from tests.support.bits import check
from tests.support.models import peer
from tests.support.recurrent import CELLS, DIRECTIONS, GRID, layer, quantized, workload

every_cell = pytest.mark.parametrize("cell", CELLS)


def checked(cell, tensors, tolerance=None, **fields):
    params, inputs = workload(cell, tensors, **fields)
    return check(params, *inputs, tolerance=tolerance)


@every_cell
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_stacked_layers_with_lengths(cell, direction):
    tensors = layer(cell, steps=3, batch=4, width=5, hidden=5, layers=2, direction=direction)
    sequence, hidden, *_ = checked(cell, tensors | {"lengths": np.int32([3, 0, 1, 2])}, direction=direction)
    assert (sequence != 0).all(2).sum(0).tolist() == (sequence != 0).any(2).sum(0).tolist() == [3, 0, 1, 2]
    assert (hidden[:, :, 1] == tensors["initial_hidden"][:, :, 1]).all()


@every_cell
@pytest.mark.parametrize(("batch", "width", "hidden"), [(1, 1, 1), (1, 7, 16), (2, 3, 17), (9, 18, 15), (1, 2, 47)])
def test_sizes_around_a_panel(cell, batch, width, hidden):
    checked(cell, layer(cell, 2, batch, width, hidden))


@pytest.mark.host_only
@every_cell
@pytest.mark.parametrize(
    ("steps", "batch", "hidden"), [(200, 1, 3), (9, 37, 20), (4, 1, 270), (3, 5, 200), (3, 8, 70), (3, 2, 99)]
)
def test_long_or_wide_enough_for_windows_and_threads(cell, steps, batch, hidden):
    for direction in ("left2right", "bidirectional_concat"):
        tensors = layer(cell, steps, batch, 9, hidden, direction=direction)
        lengths = steps - np.arange(batch, dtype=np.int32) % steps
        checked(cell, tensors | {"lengths": lengths}, direction=direction)


@every_cell
@pytest.mark.host_only
def test_what_is_left_out_is_zero(cell):
    data, w, u, *optional = layer(cell).items()
    zeros = {name: np.zeros_like(value) for name, value in optional}
    for got, want in zip(checked(cell, dict([data, w, u])), checked(cell, dict([data, w, u]) | zeros), strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("direction", DIRECTIONS[1:])
@pytest.mark.host_only
def test_batch_major_changes_no_bit(direction):
    tensors = layer("lstm", width=5, hidden=5, layers=2, direction=direction) | {"lengths": np.int32([1, 3])}
    want = checked("lstm", tensors, direction=direction)
    got = checked("lstm", tensors | {"x": tensors["x"].swapaxes(0, 1).copy()}, direction=direction, batch_major=True)
    for result, expected in zip([got[0].swapaxes(0, 1), *got[1:]], want):
        np.testing.assert_array_equal(result, expected)


@every_cell
def test_a_sample_alone_and_step_by_step_gives_the_same_bits(cell):
    tensors = layer(cell, steps=3, batch=9, hidden=33)
    whole, *_ = ann.ops.rnn(**tensors, cell=cell)
    states = {name: value[:, :, 4:5] for name, value in tensors.items() if name.startswith("initial")}
    for step in range(3):
        y, *after = ann.ops.rnn(**tensors | states | {"x": tensors["x"][step : step + 1, 4:5]}, cell=cell)
        states = dict(zip(states, after))
        np.testing.assert_array_equal(y[0, 0], whole[step, 4])


@pytest.mark.parametrize(
    ("cell", "steps", "width", "hidden"),
    [
        ("lstm", 33, 9, 78),
        *(
            pytest.param(*case, marks=pytest.mark.host_only)
            for case in [("lstm", 32, 300, 80), ("gru", 70, 71, 90), ("lbr_gru", 49, 1, 99), ("vanilla", 50, 130, 163)]
        ),
    ],
)
def test_a_long_sequence_alone_looks_ahead_and_keeps_its_bits(cell, steps, width, hidden):
    tensors = layer(cell, steps, 2, width, hidden, direction="bidirectional")
    alone = {name: value[..., 1:, :].copy() for name, value in tensors.items() if name.startswith(("x", "initial"))}
    together = ann.ops.rnn(**tensors, cell=cell, direction="bidirectional")
    for got, want in zip(checked(cell, tensors | alone, direction="bidirectional"), together, strict=True):
        np.testing.assert_array_equal(got, want[..., 1:, :])


def test_no_state_is_hidden_between_runs():
    tensors = dict(list(layer("lstm").items())[:3])
    np.testing.assert_equal(ann.ops.rnn(**tensors, cell="lstm"), ann.ops.rnn(**tensors, cell="lstm"))


@pytest.mark.parametrize("function", ["relu", "sigmoid", ann.ActivationDescriptor(function="leaky_relu", a=0.2)])
def test_vanilla_functions(function):
    checked("vanilla", layer("vanilla"), activations=[function])


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"gate_clip": 0.4},
        {"cell_clip": 0.2, "projection_clip": 0.05},
        {"couple_gates": True},
        {"activations": ["sigmoid", "relu", "tanh", "tanh", "sigmoid", "relu"]},
    ],
)
@pytest.mark.parametrize(("hidden", "state"), [(19, 4), (3, 70)])
def test_lstm_with_peepholes_and_a_projection(fields, hidden, state):
    tensors = layer("lstm", hidden=hidden, state=state, direction="bidirectional")
    checked("lstm", tensors | {"peephole": sample(1, 2, 3, hidden)}, direction="bidirectional", **fields)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_halves(dtype):
    checked("lstm", {name: value.astype(dtype) for name, value in layer("lstm").items()})


@pytest.mark.parametrize(("steps", "batch"), [(0, 2), (3, 0)])
def test_empty(steps, batch):
    tensors = layer("lstm", steps, batch, direction="bidirectional_sum")
    _, hidden, _ = checked("lstm", tensors, direction="bidirectional_sum")
    np.testing.assert_array_equal(hidden, tensors["initial_hidden"])


@every_cell
@pytest.mark.parametrize("size", [100, 1e30, np.inf])
def test_huge_gate_inputs_saturate(cell, size):
    tensors = layer(cell, width=1, hidden=40)
    results = checked(cell, tensors | {"x": np.sign(tensors["x"]) * np.float32(size)})
    assert all(np.isfinite(result).all() for result in results)


def test_nan_stays_in_its_sample():
    tensors = layer("lstm")
    tensors["x"][1, 0, 0] = np.nan
    assert np.isnan(checked("lstm", tensors)[0]).all(2).tolist() == [[False, False], [True, False], [True, False]]


@pytest.mark.parametrize("cell", CELLS[1:])
@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("per_channel", [False, True])
def test_int8(cell, direction, per_channel):
    tensors = quantized(layer(cell, width=6, hidden=6, layers=2, direction=direction), per_channel)
    types = {"output_type": "float32", "state_type": "float32"} if per_channel else {}
    checked(cell, tensors | {"lengths": np.int32([3, 2])}, direction=direction, **GRID, **types)


def test_int8_sum_of_directions_with_a_shift_in_the_middle():
    tensors, grid = quantized(layer("lstm", direction="bidirectional_sum")), GRID | {"data_shift": 128}
    total, both = (
        checked("lstm", tensors, direction=direction, output_type="float32", **grid)[0]
        for direction in ("bidirectional_sum", "bidirectional_concat")
    )
    assert total.max() > 0.1
    np.testing.assert_allclose(total, sum(np.split(both, 2, axis=2)), atol=1e-6)
    with pytest.raises(ann.InvalidArgumentError, match="shift twice"):
        checked("lstm", tensors, direction="bidirectional_sum", **grid)


@pytest.mark.parametrize("weight", [127, -128])
def test_int8_is_exact_at_the_ends_of_the_range(weight):
    """Sums of pairs in 16 bits would saturate here."""
    w, u = (np.full((1, 1, rows, 4, 17), weight, np.int8) for rows in (301, 17))
    tensors = {"x": np.full((2, 3, 301), 255, np.uint8), "input_weights": w, "recurrent_weights": u}
    *_, cell = checked("lstm", tensors | {"weight_scales": np.float32([1e5])}, **GRID)
    assert ((abs(cell) > 0.1) & (abs(cell) < 1.5)).all(), "saturated gates would hide an error"


def test_int8_quantises_float_weights_as_a_reorder_does():
    floats = layer("gru")
    tensors = quantized(floats, per_channel=True)
    unquantised = tensors | {name: floats[name] for name in ("input_weights", "recurrent_weights")}
    np.testing.assert_equal(checked("gru", unquantised, **GRID), checked("gru", tensors, **GRID))


@pytest.mark.parametrize("backend", [ann.CpuAcc, ann.CpuRef])
@pytest.mark.parametrize(("length", "match"), [(4, "beyond the sequence"), (-1, "negative")])
@pytest.mark.host_only
def test_a_bad_length_writes_nothing(backend, length, match):
    params, inputs = workload("gru", layer("gru") | {"lengths": np.int32([3, length])})
    outputs = [np.zeros((3, 2, 5), np.float32), np.zeros((1, 1, 2, 5), np.float32)]
    queue = ann.RnnQueueDescriptor(params, *([*map(ann.TensorHandle, side)] for side in (inputs, outputs)))
    with pytest.raises(ann.InvalidArgumentError, match=match):
        backend.workloads[ann.RnnDescriptor](queue).execute()
    assert not any(output.any() for output in outputs)


@pytest.mark.parametrize(
    ("cell", "changes", "fields", "match"),
    [
        ("lstm", {"initial_hidden": sample(1, 2, 5)}, {}, r"initial_hidden .* expected \(1, 1, 2, 5\)"),
        ("lstm", {"initial_cell": sample(1, 1, 3, 5)}, {}, r"initial_cell .* expected \(1, 1, 2, 5\)"),
        ("lstm", {"input_weights": sample(1, 1, 4, 3, 5)}, {}, r"input_weights .* for LSTM .* \(1, 1, 4, 4, 5\)"),
        ("lbr_gru", {"bias": sample(1, 1, 3, 5)}, {}, r"bias .* expected \(1, 1, 4, 5\)"),
        ("gru", {"lengths": np.int32([1])}, {}, r"lengths .* expected \(2,\)"),
        ("gru", {"lengths": np.int64([1, 1])}, {}, "lengths has data type int64"),
        ("gru", {"peephole": sample(1, 1, 3, 5)}, {}, "peephole is given, but the cell is GRU"),
        ("gru", {}, {"direction": "bidirectional"}, r"expected \(1, 2, 4, 3, 5\)"),
        ("gru", {}, {"activations": ["tanh"]}, "expected 0 or 2"),
        ("lstm", {}, {"gate_clip": 0}, "gate_clip is 0"),
        ("lstm", {}, {"projection_clip": 1}, "no projection"),
        ("lstm", {}, {"data_scale": 2}, "need uint8 data"),
        ("lstm", {"x": np.zeros((3, 2, 4), np.uint8)}, {}, "data_scale is None"),
        ("lstm", {"x": np.zeros((3, 2, 4), np.uint8)}, GRID, "weight_scales is missing"),
        ("lstm", layer("lstm", layers=2), {}, "2 layers in one workload need them equal"),
    ],
)
@pytest.mark.host_only
def test_refusals(cell, changes, fields, match):
    params, inputs = workload(cell, layer(cell) | changes, **fields)
    assert_refused(params, [ann.TensorInfo(x.shape, x.dtype) for x in inputs], [(3, 2, 5), (1, 1, 2, 5)], match)


@pytest.mark.host_only
@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("LSTM", {}),
        ("LSTM", {"proj_size": 7, "bias": False}),
        ("GRU", {}),
        ("GRU", {"bias": False}),
        ("RNN", {}),
        ("RNN", {"nonlinearity": "relu"}),
    ],
)
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_pytorchs_layers(name, options, bidirectional):
    torch = peer("torch")
    torch.manual_seed(0)
    module = getattr(torch.nn, name)(11, 20, 3, bidirectional=bidirectional, **options).requires_grad_(False)
    x, lengths, directions = sample(6, 4, 11), [6, 2, 5, 1], 1 + bidirectional
    initial = [sample(3, directions, 4, options.get("proj_size", 20)), sample(3, directions, 4, 20, seed=1)]

    given = tuple(torch.from_numpy(state).flatten(0, 1) for state in initial)
    packed = torch.nn.utils.rnn.pack_padded_sequence(torch.from_numpy(x), lengths, enforce_sorted=False)
    sequence, finals = module(packed, given if name == "LSTM" else given[0])
    finals = finals if name == "LSTM" else [finals]

    for index in range(3):
        keywords = ann.ops.rnn_weights_from_pytorch(module.state_dict(), index)
        keywords |= {
            role: state[index, None] for role, state, _ in zip(["initial_hidden", "initial_cell"], initial, finals)
        }
        x, *states = ann.ops.rnn(x, **keywords, lengths=lengths, activations=["relu"] * ("nonlinearity" in options))
        for got, want in zip(states, finals, strict=True):
            assert_close(got[0], want[index * directions :][:directions].numpy())
    assert_close(x, torch.nn.utils.rnn.pad_packed_sequence(sequence)[0].numpy())


def test_a_state_dict_of_something_else_is_refused():
    with pytest.raises(ann.InvalidArgumentError, match="no 'weight_ih_l1'"):
        ann.ops.rnn_weights_from_pytorch({"weight_ih_l0": sample(8, 3), "weight_hh_l0": sample(8, 2)}, 1)
    with pytest.raises(ann.InvalidArgumentError, match="1, 3 or 4 gates"):
        ann.ops.rnn_weights_from_pytorch({"weight_ih_l0": sample(4, 3), "weight_hh_l0": sample(4, 2)})
