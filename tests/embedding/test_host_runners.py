import runpy
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.program import ProgramBuilder
from armnn_py.testing import assert_close, sample
from tests.support.models import ROOT, asset, peer, photo

pytestmark = pytest.mark.host_only


def test_onnxs_reference_evaluator_runs_the_style_model_on_our_workloads(monkeypatch):
    path = asset("models/style_instancenorm.onnx")
    runner = runpy.run_path(str(ROOT / "examples/reference_evaluator.py"))["evaluator"](path)
    crops = [np.ascontiguousarray(photo("coffee")[..., :height, 200:248]) for height in (32, 16, 40)]

    def run(crop):
        return runner.run(None, {"image": crop})[0]

    with ann.Profiler() as profiler:
        assert_close(run(crops[0]), ann.load(path).run({"image": crops[0]})["stylized"], 1e-4)
    assert sum(event.run < profiler.events[-1].run for event in profiler.events) == len(runner.rt_nodes_) == 74

    # Nothing is configured or packed again, at any size.
    monkeypatch.setattr(ProgramBuilder, "__init__", None)
    alone = list(map(run, crops))
    with ThreadPoolExecutor(4) as pool:
        assert all(map(np.array_equal, pool.map(run, crops * 3), alone * 3))
    assert [y.shape for y in alone] == [x.shape for x in crops]


def test_pytorchs_buffers_and_scratch_are_bound_without_a_copy():
    torch = peer("torch")
    info, params = ann.TensorInfo((1, 8, 128, 128)), ann.InstanceNormalizationDescriptor()
    handles = ([ann.TensorHandle(info=x) for x in side] for side in ([info], ann.CpuAcc.infer_outputs([info], params)))
    workload = ann.CpuAcc.create_workload(ann.QueueDescriptor(params, *handles))
    scratch = torch.empty(workload.scratch_size, dtype=torch.uint8)
    for seed in range(2):
        x, y = torch.from_numpy(sample(*info.shape, seed=seed)), torch.empty(info.shape)
        tracemalloc.start()
        workload.execute([x], [y], scratch)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < info.nbytes / 10
        assert_close(y.numpy(), torch.nn.functional.instance_norm(x, eps=1e-12).numpy())
    with pytest.raises(ann.InvalidArgumentError, match="InstanceNormalization: the input has rank 1"):
        ann.CpuAcc.infer_outputs([ann.TensorInfo([3])], params)
