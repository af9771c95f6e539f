"""A compiled function may call the package, whose code the compiler must not trace."""

import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.testing import sample
from tests.support.language_models import language_model

pytestmark = [pytest.mark.host_only, pytest.mark.filterwarnings("error::UserWarning")]

PARAMS = ann.ConvolutionDescriptor(padding="same", data_layout="NHWC", activation="relu")
WEIGHTS = sample(4, 3, 3, 4, seed=1)


def network():
    result = ann.Network()
    result.add_output("y", result.add_layer(PARAMS, result.add_input("x", ["n", None, 5, 4]), WEIGHTS))
    return result


def workload():
    info = ann.TensorInfo((None, None, 5, 4))
    reads = [ann.TensorHandle(info=info), ann.TensorHandle(WEIGHTS, constant=True)]
    writes = [ann.TensorHandle(info=y) for y in ann.CpuAcc.infer_outputs([x.info for x in reads], PARAMS)]
    return ann.CpuAcc.create_workload(ann.QueueDescriptor(PARAMS, reads, writes))


def ways(torch):
    model, configured = ann.Model(network()), workload()

    def into_out(x):
        model.run({"x": x}, out={"y": (y := torch.empty_like(x))})
        return y

    def execute(x):
        [info] = configured.infer_outputs([x, None])
        configured.execute([x, None], [y := torch.empty(info.shape)])
        return y

    def on_arrays(x):
        configured.execute([x.numpy(), None], [y := np.empty(x.shape, np.float32)])
        return torch.from_numpy(y)

    def configure(x):
        params = ann.ConvolutionDescriptor(padding="same", data_layout="NHWC", activation="relu")
        y = ann.TensorHandle.allocate(ann.TensorInfo(x.shape))
        queue = ann.QueueDescriptor(params, [ann.TensorHandle(x), ann.TensorHandle(WEIGHTS)], [y])
        ann.NeonConvolutionWorkload(queue).execute()
        return torch.from_dlpack(y)

    return {
        "run": lambda x: torch.from_numpy(model.run({"x": x.numpy()})["y"]),
        "run into out": into_out,
        "execute": execute,
        "execute on arrays": on_arrays,
        "configure": configure,
        "ops": lambda x: torch.from_numpy(
            ann.ops.convolution(x.numpy(), WEIGHTS, padding="same", data_layout="NHWC", activation="relu")
        ),
    }


@pytest.mark.parametrize("name", ["run", "run into out", "execute", "execute on arrays", "configure", "ops"])
def test_the_first_call_and_later_ones(torch, graphs, name):
    function = ways(torch)[name]
    compiled = torch.compile(lambda x: function(x * 2) + 1, backend=graphs)
    for height in (3, 4, 6):
        x = sample(2, height, 5, 4)
        got = compiled(torch.from_numpy(x)).numpy()
        want = ann.ops.convolution(x * 2, WEIGHTS, padding="same", data_layout="NHWC", activation="relu") + 1
        np.testing.assert_array_equal(got, want)
    traces = [node.stack_trace or "" for graph in graphs for node in graph.graph.nodes]
    assert any(__file__ in trace for trace in traces)
    assert not any(str(Path(ann.__file__).parent) in trace for trace in traces)


def test_a_decoder(torch, graphs):
    def tokens(ids):
        decoder = ann.Decoder(ann.load(content))
        return list(decoder.generate((ids + 1).numpy(), max_tokens=4, temperature=1.0))

    content, ids = language_model("genai"), torch.tensor([[1, 2, 3]])
    assert torch.compile(tokens, backend=graphs)(ids) == tokens(ids)


def test_the_first_call_of_a_process(torch):
    program = """if True:
        import numpy as np, torch, armnn_py as ann
        step = lambda x: torch.from_numpy(ann.ops.fully_connected((x * 2).numpy(), np.eye(4))) + 1
        assert torch.compile(step, backend="eager")(torch.ones(1, 4)).tolist() == [[3] * 4]
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_torch_is_not_imported():
    program = "import sys, armnn_py as ann; ann.ops.softmax([1.0]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_functions_keep_their_signatures_and_pickle():
    assert "axis" in inspect.signature(ann.ops.softmax).parameters
    for function in (ann.ops.softmax, ann.Model.run, ann.load):
        assert pickle.loads(pickle.dumps(function)) is function
