"""Pinned digests. If one changes, results have changed for users: do it on purpose, and raise the package's version.

CI also runs this file on an x86 CPU without AVX, so it touches every family of kernels. test_golden_models.py has
whole models.
"""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.tensor.digest import digest
from armnn_py.testing import sample
from tests.importers.tflite.test_detection import head, suppression
from tests.importers.tflite.test_lstm import data, lstm
from tests.support.language_models import language_model
from tests.support.models import onnx_model, workloads_run
from tests.support.quantized import ROUNDINGS, output_for, random_tensor, stored_as
from tests.support.tflite_files import Input, one_node
from tests.support.tflite_int16 import convolution_net

X, WEIGHTS = sample(1, 5, 9, 11, mean=0.5), sample(6, 5, 3, 3)

FLOAT = {
    "instance_norm": lambda: ops.instance_norm(X, 1.5, 0.25),
    "instance_norm_nhwc_float16": lambda: ops.instance_norm(X.astype(np.float16), data_layout="NHWC"),
    "exp": lambda: ops.activation(X * np.float32(30), "exp"),
    "sigmoid": lambda: ops.activation(X, "sigmoid"),
    "tanh": lambda: ops.activation(X, "tanh"),
    "power": lambda: ops.elementwise_binary(abs(X), X, "power"),
    "direct": lambda: ops.convolution(X, WEIGHTS, padding=1, algorithm="direct"),
    "winograd": lambda: ops.convolution(X, WEIGHTS, padding=1, algorithm="winograd_4x4"),
    "winograd_2x2": lambda: ops.convolution(X, WEIGHTS, padding=1, algorithm="winograd_2x2"),
    "depthwise": lambda: ops.convolution(X, WEIGHTS[:5, :1], groups=5),
    "transpose_convolution": lambda: ops.transpose_convolution(X, WEIGHTS, strides=2),
    "product": lambda: ops.batch_mat_mul(X, X, transpose_y=True),
    "layer_norm": lambda: ops.layer_norm(X, sample(11), sample(11, seed=1)),
    "layer_norm_backward": lambda: ops.layer_norm_backward(X, X * X, *ops.layer_norm_training(X)[1:])[0],
    "group_norm": lambda: ops.group_norm(X[:, :4], groups=2),
    "lp_norm": lambda: ops.lp_norm(X),
    "local_response_norm": lambda: ops.local_response_norm(X, 3),
    "lstm": lambda: ops.rnn(X[0], sample(1, 1, 11, 4, 3), sample(1, 1, 3, 4, 3), cell="lstm")[0],
    "gru": lambda: ops.rnn(X[0, :, :1], sample(1, 1, 11, 3, 3), sample(1, 1, 3, 3, 3), cell="lbr_gru")[0],
    "softmax": lambda: ops.softmax(X),
    "mean": lambda: ops.reduce(X, "mean", (1, 2)),
    "cumulative_sum": lambda: ops.cumulative_sum(X, 2),
    "pool": lambda: ops.pool(X, "average", 3, strides=2),
    "resize": lambda: ops.resample(X, sizes=(13, 20), method="linear"),
    "resize_cubic": lambda: ops.resample(X, sizes=(4, 20), method="cubic", antialias=True),
}


def quantized(params, *shapes, scale):
    random = np.random.default_rng(0)
    scales_and_offsets = [(0.05, 3), (0.011, 0)]
    inputs = [random_tensor(random, shape, np.int8, *stored) for shape, stored in zip(shapes, scales_and_offsets)]
    [output] = map(ann.TensorHandle.allocate, output_for(params, inputs, stored_as(np.int8, scale, -5)))
    ann.CpuAcc.create_workload(ann.QueueDescriptor(params, inputs, [output])).execute()
    assert len(np.unique(output.to_numpy())) > 10
    return output.to_numpy()


def in_each_rounding(descriptor, *shapes, scale=0.1, **fields):
    return lambda: np.stack([quantized(descriptor(rounding=x, **fields), *shapes, scale=scale) for x in ROUNDINGS])


def int8_lstm():
    content, shape = lstm("peephole", "norm", quantized=True)
    return ann.load(content).run(data(shape, quantized=True))["y"]


def hybrid_lstm():
    content, shape = lstm("projection", hybrid=True, asymmetric_quantize_inputs=True)
    return only_result(content, data(shape))


def only_result(content, inputs):
    [result] = ann.load(content).run(inputs).values()
    return result


def fractions_to_bytes():
    words = np.random.default_rng(0).integers(-(2**15), 2**15, (2, 9999)).astype(np.int16)
    return only_result(*one_node("MUL", [Input(x, (2**-15, 0)) for x in words], out=("int8", (2**-7, 0))))


INT8 = {
    "int8_convolution": in_each_rounding(ann.ConvolutionDescriptor, X.shape, WEIGHTS.shape, scale=0.4, padding=1),
    "int8_depthwise": in_each_rounding(ann.ConvolutionDescriptor, X.shape, (5, 1, 3, 3), scale=0.2, groups=5),
    "int8_dense": in_each_rounding(ann.FullyConnectedDescriptor, (20, 70), (70, 70), scale=0.5),
    "int8_product": in_each_rounding(ann.BatchMatMulDescriptor, (3, 20, 11), (3, 11, 20), scale=0.2),
    "int8_add": in_each_rounding(ann.ElementwiseBinaryDescriptor, X.shape, X.shape, operation="add"),
    "int8_mul": in_each_rounding(ann.ElementwiseBinaryDescriptor, X.shape, X.shape, operation="mul"),
    "int8_tanh": in_each_rounding(ann.ActivationDescriptor, X.shape, scale=1 / 128, function="tanh"),
    "int8_softmax": in_each_rounding(ann.SoftmaxDescriptor, X.shape, scale=1 / 256),
    "int8_pool": in_each_rounding(ann.PoolingDescriptor, X.shape, scale=0.05, algorithm="average", kernel=3),
    "int8_mean": in_each_rounding(ann.ReduceDescriptor, X.shape, scale=0.03, operation="mean", axes=(3,)),
    "int8_resize": in_each_rounding(ann.ResamplingDescriptor, X.shape, scale=0.05, sizes=(13, 20), method="linear"),
    "int8_quantize": lambda: ops.dequantize(ops.quantize(X, 0.03, 4), 0.03, 4),
    "int8_lstm": int8_lstm,
    "hybrid_lstm": hybrid_lstm,
    "int16_net": lambda: only_result(*convolution_net("resnet")),
    "int16_gelu": lambda: only_result(*one_node("GELU", [Input(np.arange(2**16).astype(np.int16), (2e-4, 0))])),
    "int16_mul_to_bytes": fractions_to_bytes,
}

CONSTANTS = {
    "k": sample(5, 5, 3, 3, spread=0.2),
    "point": sample(5, 5, 1, 1),
    "five": sample(5),
    "positive": sample(5, mean=3),
    "slopes": sample(5, 1, 1),
    "row": sample(11),
    "mask": sample(9, 9),
    "half": np.float32(0.5),
    "one": np.float32(1),
    "root": np.float32(2**0.5),
    "eps": np.float32(1e-5),
    "last": np.array([-1]),
    "step": np.float32(0.03),
    "zero": np.int8(0),
    "bytes": sample(5, 5, 3, 3, spread=5).astype(np.int8),
}
MOVES = ("Reinterpret", "Reshape", "Transpose")


def fused(body, into):
    def result():
        model = ann.load(onnx_model(f"g (float[1, 5, 9, 11] x) => (y) {{ {body} }}", **CONSTANTS))
        assert [name for name in workloads_run(model, {"x": X}) if name not in MOVES] == into.split()
        return model.run({"x": X})["y"]

    return result


FUSED = {
    "attention": fused(
        "t = Transpose <perm = [0, 1, 3, 2]> (x) p = MatMul(x, t) s = Mul(p, half) m = Add(s, mask)"
        " w = Softmax(m) y = MatMul(w, x)",
        into="Attention",
    ),
    "fused_convolution": fused(
        "c = Conv <pads = [1, 1, 1, 1]> (x, k) n = BatchNormalization(c, five, positive, five, positive)"
        " s = Add(n, x) y = Relu(s)",
        into="Convolution",
    ),
    "fused_prelu": fused("c = Conv(x, point, five) y = PRelu(c, slopes)", into="PointwiseWithPrelu"),
    "fused_gelu": fused(
        "d = Div(x, root) e = Erf(d) s = Add(e, one) p = Mul(x, s) y = Mul(p, half)", into="Activation"
    ),
    "fused_layer_norm": fused(
        "m = ReduceMean(x, last) d = Sub(x, m) q = Mul(d, d) v = ReduceMean(q, last) e = Add(v, eps) r = Sqrt(e)"
        " n = Div(d, r) y = Mul(n, row)",
        into="LayerNormalization",
    ),
    "fused_softmax": fused(
        "m = ReduceMax(x, last) d = Sub(x, m) e = Exp(d) s = ReduceSum(e, last) y = Div(e, s)", into="Softmax"
    ),
    "fused_chain": fused("a = Mul(x, row) b = Sub(a, x) c = Tanh(b) y = Div(c, root)", into="ElementwiseChain"),
    "fused_qdq": fused(
        "q = QuantizeLinear(x, step, zero) d = DequantizeLinear(q, step, zero) w = DequantizeLinear(bytes, step, zero)"
        " c = Conv(d, w, five) y = QuantizeLinear(c, step, zero)",
        into="Quantize Convolution",
    ),
}


def imported(body, **constants):
    text = f"g (float[1, 5, 9, 11] x) => (y) {{ {body} }}"
    return lambda: ann.load(onnx_model(text, **constants)).run({"x": X})["y"]


def joined(content, inputs):
    return np.concatenate([y.astype(np.float32).ravel() for y in ann.load(content).run(inputs).values()])


PLACES = {
    "non_zero": imported("r = Relu(x) y = NonZero(r)"),
    "suppression": imported(
        "s = Reshape(x, shape) y = NonMaxSuppression(boxes, s, most, overlap)",
        shape=[1, 5, 99],
        boxes=sample(1, 99, 4),
        most=50,
        overlap=np.float32(0.2),
    ),
    "soft_suppression": lambda: joined(*suppression(40, 0.6, 0, 0.3)),
    "detection": lambda: joined(*head()),
    "roi_align": imported("y = RoiAlign <output_width = 3> (x, r, i)", r=np.float32([[1.2, 0.3, 9.7, 6]]), i=[0]),
}

SIGNALS = {
    "random_normal": imported("y = RandomNormalLike(x)"),
    "random_uniform": imported("y = RandomUniformLike <seed = 2.0> (x)"),
    "multinomial": imported("f = Flatten <axis = 2> (x) y = Multinomial <sample_size = 9> (f)"),
    "fft": imported("s = Reshape(x, shape) y = DFT(s, length)", shape=[5, 99, 1], length=420),
    "bluestein": imported("s = Reshape(x, shape) y = DFT <inverse = 1> (s, length)", shape=[5, 99, 1], length=97),
}


def decoded(form):
    def result():
        decoder = ann.Decoder(ann.load(language_model(form)))
        return decoder.feed([list(decoder.generate([range(40)], 5, temperature=0.8, top_p=0.9))])

    return result


LANGUAGE = {f"decoder_{form}": decoded(form) for form in ("genai", "optimum")}

TYPES = {
    "float8": imported("y = Cast <to = 17> (x)"),
    "float64_functions": imported("d = Cast <to = 11> (x) e = Erf(d) t = Tanh(e) y = LogSoftmax(t)"),
    "float64_convolution": imported("d = Cast <to = 11> (x) y = Conv(d, k)", k=sample(3, 5, 2, 2, dtype=float)),
    "determinant": imported("s = Reshape(x, shape) y = Det(s)", shape=[55, 3, 3]),
}

RESULTS = FLOAT | INT8 | FUSED | PLACES | SIGNALS | TYPES | LANGUAGE
DIGESTS = {
    "instance_norm": "857bdb8438b33b84",
    "instance_norm_nhwc_float16": "c0989701f489aaa2",
    "exp": "3f0ac0984b15c10f",
    "sigmoid": "92fe41f21d161621",
    "tanh": "cde1052b5ce33424",
    "power": "75e43a97c6ede045",
    "direct": "a0c7886a0c14a700",
    "winograd": "7b0b03705a2d898a",
    "winograd_2x2": "ebeff9e7a45cd7e1",
    "depthwise": "5fbb8e2efee6e176",
    "transpose_convolution": "032256b812d35ba8",
    "product": "9add0d9dfdacb7dd",
    "layer_norm": "5ed954a8f22eaf06",
    "layer_norm_backward": "bd8ca9447edba5f0",
    "group_norm": "cbee718f5eb11192",
    "lp_norm": "ed952f04cea3400a",
    "local_response_norm": "5d2ac26170d1f2f6",
    "lstm": "723870e6636cd68f",
    "gru": "970774207e87313f",
    "softmax": "d5786e94740f8eab",
    "mean": "4ca1765c6f5c076f",
    "cumulative_sum": "6db200df0cf2175f",
    "pool": "d2458bd5549590ba",
    "resize": "3d27dd743ef511bc",
    "resize_cubic": "edac7d2a20da77e4",
    "int8_convolution": "536e72a12c33bc3b",
    "int8_depthwise": "429192e5979ab82c",
    "int8_dense": "0e6931bce8b2c21b",
    "int8_product": "a2df6c4c86534920",
    "int8_add": "ea4f406c05d4f1c4",
    "int8_mul": "ab16fd095edcdfba",
    "int8_tanh": "62b140988847f4a8",
    "int8_softmax": "83297564b264cb3c",
    "int8_pool": "79213a67469e6eb5",
    "int8_mean": "0e7abf06fe3c4880",
    "int8_resize": "d6b9a8c3dd75f2a1",
    "int8_quantize": "be297062340480ee",
    "int8_lstm": "b82c913a1cf052d4",
    "hybrid_lstm": "6dc3969ae837a69e",
    "int16_net": "4fb8e6ffaa731de7",
    "int16_gelu": "aa7dc010f077e1a9",
    "int16_mul_to_bytes": "bf2b274a53a01422",
    "attention": "ba3115f2deffd6c9",
    "fused_convolution": "07169dd69ff193df",
    "fused_prelu": "a1bbe9cbcbaea6b3",
    "fused_gelu": "3af704b704cc3e40",
    "fused_layer_norm": "25de00096e88597f",
    "fused_softmax": "d5786e94740f8eab",
    "fused_chain": "d59c5ad0ab7de913",
    "fused_qdq": "1b4a0f4ea7648b27",
    "non_zero": "20a39e6c8cb58a4d",
    "suppression": "17c9dabe0b7fa1e4",
    "soft_suppression": "ab98126fa0fd6086",
    "detection": "2e0bdce9404a3693",
    "roi_align": "aa1d92364227d4b4",
    "random_normal": "29369be24354fae2",
    "random_uniform": "43cb7738e55c2647",
    "multinomial": "3bba15349f37b21d",
    "fft": "37342d3492423b9e",
    "bluestein": "f043ad52013d0105",
    "float8": "315b6e7346844692",
    "float64_functions": "a58911c3975da3e6",
    "float64_convolution": "86ae6e08e6c0ca2b",
    "determinant": "045fad876b2b1c16",
    "decoder_genai": "7c7fa94073958ae8",
    "decoder_optimum": "5711a3c04f36e229",
}


@pytest.mark.parametrize("name", RESULTS)
def test_golden_digest(name, monkeypatch):
    for isa in ann.available_isas():
        monkeypatch.setenv("ARMNN_PY_ISA", isa)
        assert digest(RESULTS[name]())[:16] == DIGESTS[name], isa
