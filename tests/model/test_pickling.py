import os
import pickle
import time

import numpy as np
import onnx
import pytest

import armnn_py as ann
from armnn_py.model import loading
from armnn_py.testing import sample
from tests.support.command import python_output
from tests.support.models import onnx_model, peer, workloads_run

# With a branch and a computed shape, whose layers hold functions.
MODEL = onnx_model(
    """g (float[1, 2, H, W] x, bool flag, int64[2] shape) => (float[A, B] y) {
        a = Conv(x, w)
        b = If (flag) <
            then_branch = t () => (float[1, 3, P, Q] u) { u = Relu(a) },
            else_branch = e () => (float[1, 3, P, Q] v) { v = Tanh(a) }
        >
        y = Reshape(b, shape)
    }""",
    w=sample(3, 2, 3, 3),
)
INPUTS = {"x": sample(1, 2, 6, 7), "flag": False, "shape": [3, -1]}


def assert_survives(model, inputs=INPUTS):
    expected, copy = model.run(inputs), pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.run(inputs)["y"], expected["y"])
    assert workloads_run(copy, inputs) == workloads_run(model, inputs)
    return copy


def test_a_model_needs_no_file_and_keeps_its_options(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(MODEL)
    model = ann.load(path, threads=3, isa="scalar", backends=["CpuRef", "CpuAcc"])
    path.unlink()
    copy = assert_survives(assert_survives(model))
    assert (copy.threads, copy.isa) == (3, "scalar")


def test_what_was_left_open_is_the_receivers_choice(monkeypatch):
    content = pickle.dumps(ann.load(MODEL))
    monkeypatch.setenv("ARMNN_PY_ISA", "scalar")
    monkeypatch.setenv("ARMNN_PY_THREADS", "5")
    assert (pickle.loads(content).isa, pickle.loads(content).threads) == ("scalar", 5)
    monkeypatch.setattr(ann, "__version__", "9.0")
    with pytest.raises(ann.UnsupportedError, match=r"pickled by armnn_py .*, and this is 9\.0"):
        pickle.loads(content)


def test_a_network_as_it_was_when_the_model_was_made():
    network = ann.Network()
    y = network.add_layer(ann.ConvolutionDescriptor(), network.add_input("x", (1, 2, None, "w")), sample(3, 2, 3, 3))
    network.add_output("y", network.add_layer(ann.ActivationDescriptor(function="relu"), y))
    model = ann.Model(network)
    network.add_output("later", y)
    assert list(assert_survives(model, {"x": INPUTS["x"]}).outputs) == ["y"]


def test_weights_in_another_file_travel_along_and_count_in_the_hash(tmp_path):
    path, weights, golden = tmp_path / "model.onnx", tmp_path / "w.bin", tmp_path / "golden.npz"
    onnx.save(onnx.load_from_string(MODEL), path, save_as_external_data=True, location="w.bin", size_threshold=0)
    model = ann.load(path)
    ann.record(model, INPUTS, golden)
    content = pickle.dumps(model)
    weights.write_bytes(weights.read_bytes()[::-1])
    assert ann.verify(pickle.loads(content), golden).bit_identical
    with pytest.raises(ann.InvalidArgumentError, match="another model"):
        ann.verify(ann.load(path), golden)
    with pytest.raises(ann.InvalidArgumentError, match="bin has changed or gone"):
        pickle.dumps(model)


@pytest.mark.parametrize("switched", ["current", "v1/w.bin"])
def test_a_link_that_is_switched_to_older_weights(tmp_path, switched):
    for version in ("v1", "v2"):
        (folder := tmp_path / version).mkdir()
        model = onnx.load_from_string(MODEL)
        onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
    (tmp_path / "v1/other.bin").write_bytes((tmp_path / "v1/w.bin").read_bytes()[::-1])
    (tmp_path / "current").symlink_to("v1")
    model = ann.load(tmp_path / "current/model.onnx")
    time.sleep(0.02)  # A file's times are as coarse as the kernel's tick.
    (tmp_path / switched).unlink()
    (tmp_path / switched).symlink_to("v2" if switched == "current" else "other.bin")
    with pytest.raises(ann.InvalidArgumentError, match="has changed or gone"):
        pickle.dumps(model)


def test_a_large_file_is_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_MOST_KEPT_BYTES", 10)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.onnx").write_bytes(MODEL)
    model = ann.load("model.onnx")
    os.chdir("/")
    assert_survives(model)
    (tmp_path / "model.onnx").unlink()
    with pytest.raises(ann.InvalidArgumentError, match="has changed or gone"):
        pickle.dumps(model)


SPREADING = """
import multiprocessing, sys
import armnn_py as ann
from armnn_py.tensor.digest import digest
from armnn_py.testing import sample

def work(seed, given=None):
    return digest((given or model).run({"x": sample(1, 2, 200, 200, seed=seed), "flag": True, "shape": [-1, 3]})["y"])

if __name__ == "__main__":
    model = ann.load(sys.argv[1], threads=2)
    expected = list(map(work, range(4)))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(work, range(4)) == expected
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.starmap(work, [(seed, model) for seed in range(4)]) == expected
    print(len(set(expected)))
"""


@pytest.mark.host_only
def test_forked_and_spawned_workers_give_the_same_bits(tmp_path):
    (tmp_path / "model.onnx").write_bytes(MODEL)
    (tmp_path / "spread.py").write_text(SPREADING)
    assert python_output(tmp_path / "spread.py", tmp_path / "model.onnx") == "4\n"


@pytest.mark.host_only
def test_dask_workers_of_different_instruction_sets_give_the_same_bits():
    distributed = peer("distributed")
    model, batches = ann.load(MODEL, threads=1), [INPUTS | {"x": sample(1, 2, 9, 9, seed=seed)} for seed in range(3)]
    isas = ann.available_isas()[0], "scalar"
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, **local) as cluster, distributed.Client(cluster) as client:
        workers = dict(zip(client.nthreads(), isas, strict=True))
        for worker, isa in workers.items():
            client.run(lambda isa: os.environ.update(ARMNN_PY_ISA=isa), isa, workers=[worker])
        for worker, isa in workers.items():
            shared = client.scatter(model, workers=[worker], hash=False)
            assert client.submit(getattr, shared, "isa", workers=[worker]).result() == isa
            futures = [client.submit(ann.Model.run, shared, batch, workers=[worker]) for batch in batches]
            for outputs, batch in zip(client.gather(futures), batches):
                np.testing.assert_array_equal(outputs["y"], model.run(batch)["y"])
