"""Life inside someone else's process: their threads, forks and floating-point modes."""

import contextlib
import ctypes
import mmap
import platform
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import armnn_py as ann
from armnn_py.tensor.digest import digest
from armnn_py.testing import sample
from tests.support.bits import EMULATED
from tests.support.command import python_output
from tests.support.models import peer

ROUNDS = 2 if EMULATED else 20


def small_network(scale=1.0):
    network = ann.Network()
    x = network.add_input("x", (1, 4, "height", "width"))
    y = network.add_layer(ann.ConvolutionDescriptor(padding=1), x, sample(4, 4, 3, 3))
    y = network.add_layer(ann.InstanceNormalizationDescriptor(gamma=scale), y)
    network.add_output("y", network.add_layer(ann.ElementwiseBinaryDescriptor(operation="add"), x, y))
    return network


def assert_threads_agree(run, inputs):
    """`run(x)` gives what it gives alone while eight threads call it."""
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda x: digest(run(x)), inputs * ROUNDS))
    assert together == [digest(run(x)) for x in inputs] * ROUNDS


def test_threads_share_a_workload():
    inputs = [sample(1, 8, 96, 96, seed=seed) for seed in range(4)]
    handles = [ann.TensorHandle(inputs[0])]
    workload = ann.NeonInstanceNormalizationWorkload(
        ann.QueueDescriptor(ann.InstanceNormalizationDescriptor(), handles, handles), threads=2
    )

    def run(x):
        workload.execute([x], [y := np.empty_like(x)])
        return y

    assert_threads_agree(run, inputs)


def test_threads_share_a_model_and_ops_with_mixed_shapes():
    model, inputs = ann.Model(small_network(), threads=2), [sample(1, 4, side, 40) for side in (3, 40, 9, 25)]
    assert_threads_agree(lambda x: model.run({"x": x})["y"], inputs)
    assert_threads_agree(lambda x: ann.ops.convolution(x, sample(4, 4, 3, 3), threads=2), inputs)


FORKING = """
import os, signal, threading
import numpy as np
import armnn_py as ann

x = np.random.default_rng(0).random((1, 16, 128, 128), np.float32)
run = lambda: ann.ops.instance_norm(x, threads=3)
expected, done = run(), threading.Event()

def keep_the_pool_busy():
    while not done.is_set():
        run()

threading.Thread(target=keep_the_pool_busy).start()
for _ in range(8):
    if os.fork() == 0:
        signal.alarm(60)
        os._exit(0 if (run() == expected).all() and len(os.listdir("/proc/self/task")) == 3 else 1)
    print(os.wait()[1])
done.set()
"""


@pytest.mark.host_only
def test_a_child_forked_while_the_pool_is_busy_has_its_own_and_exit_does_not_hang():
    assert python_output("-c", FORKING).split() == ["0"] * 8


def test_no_lock_is_held_that_a_fork_could_leave_behind(monkeypatch):
    def nbytes(format, shape, data_type):
        return other_thread.submit(lambda: ann.TensorInfo([3]).nbytes).result(timeout=10) if shape == (2,) else 12

    other_thread = ThreadPoolExecutor(1)
    monkeypatch.setattr(type(ann.TensorInfo([2]).format), "nbytes", nbytes)
    assert ann.TensorInfo([2]).nbytes == 12


@contextlib.contextmanager
def flushing_by_torch():
    torch = peer("torch")
    assert torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@contextlib.contextmanager
def flushing_and_rounding_up():
    # Which word of glibc's fenv_t is MXCSR or FPCR, and the bits to set in it.
    word, bits = {"x86_64": (7, 0xC040), "aarch64": (0, 0x1400000)}[platform.machine()]
    libm, saved = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(saved)
    changed = type(saved)(*saved)
    changed[word] |= bits
    libm.fesetenv(changed)
    try:
        yield
    finally:
        libm.fesetenv(saved)


@pytest.mark.parametrize(
    "mode", [flushing_and_rounding_up, pytest.param(flushing_by_torch, marks=pytest.mark.host_only)]
)
def test_another_librarys_float_mode_changes_no_bit_and_is_kept(mode):
    tiny, network = sample(1, 4, 12, 12, spread=1e-39, dtype=np.float64), small_network(scale=1e-39)
    wide = sample(300_000, spread=1e-39)

    def results():
        return [
            # More threads than other tests ask for, so that some are started in this mode.
            ann.ops.elementwise_binary(wide, wide, "add", threads=9),
            ann.ops.elementwise_binary(tiny, 3e-39, "sub"),
            *(ann.Model(network, backends=[name]).run({"x": tiny})["y"] for name in ("CpuAcc", "CpuRef")),
        ]

    with mode():
        flushed = results()
        assert not (wide + wide).any()
    assert all(y.any() for y in flushed)
    assert list(map(digest, flushed)) == list(map(digest, results()))


EXITING = """
import sys, threading, time
import numpy as np
import armnn_py as ann

x = np.ones((1, 16, 64, 64), np.float32)
handles = [ann.TensorHandle(x)]
queue = ann.QueueDescriptor(ann.InstanceNormalizationDescriptor(), handles, handles)
workload, started = ann.NeonInstanceNormalizationWorkload(queue, threads=2), threading.Barrier(4)

def run_for_ever():
    started.wait()
    while True:
        workload.execute([x], [np.empty_like(x)])

class SlowToGo:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)

for _ in range(3):
    threading.Thread(target=run_for_ever, daemon=True).start()
started.wait()
time.sleep(0.05)
sys.modules["lingering"] = SlowToGo()
print("done")
"""


@pytest.mark.host_only
def test_exit_while_daemon_threads_are_running():
    assert python_output("-c", EXITING) == "done\n"


@pytest.mark.host_only
def test_a_signal_ends_a_long_run_between_workloads():
    network, weights = ann.Network(), np.eye(512, dtype=np.float32)
    y = network.add_input("x", ("rows", 512))
    weights = network.add_constant(weights)
    for _ in range(200):
        y = network.add_layer(ann.FullyConnectedDescriptor(), y, weights)
    network.add_output("y", y)
    model, x = ann.Model(network, threads=1), sample(2048, 512)
    out = {"y": np.zeros_like(x)}
    # Ctrl-C's own handler, on a timer that counts the CPU's time and so does not depend on the machine's load.
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_PROF, 0.05)
        with pytest.raises(KeyboardInterrupt):
            model.run({"x": x}, out)
    finally:
        signal.signal(signal.SIGPROF, previous)
    assert not out["y"].any(), "the last layer has run"
    np.testing.assert_array_equal(model.run({"x": x[:1]})["y"], x[:1])


IDLE = """
import pathlib, time
import numpy as np
import armnn_py as ann

def workers():
    tasks = sorted(set(pathlib.Path("/proc/self/task").iterdir()) - before)
    fields = ("State", "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")
    return [line for task in tasks for line in (task / "status").read_text().splitlines() if line.startswith(fields)]

before = set(pathlib.Path("/proc/self/task").iterdir())
ann.ops.instance_norm(np.ones((1, 16, 128, 128), np.float32), threads=3)
for _ in range(50):
    earlier = workers()
    time.sleep(0.2)
    if workers() == earlier:
        print(*earlier[::3])
        break
"""


@pytest.mark.host_only
def test_an_idle_pool_sleeps_and_is_never_woken():
    assert python_output("-c", IDLE).count("sleeping") == 2


def growth_over_many_runs():
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

    def run(count):
        for index in range(count):
            # Mostly the same shape again, and now and then another.
            model.run(inputs[index // 4 % 2])

    model, inputs = ann.Model(small_network(), threads=1), [{"x": sample(1, 4, side, 2)} for side in (2, 3)]
    run(1000)
    before = resident_bytes()
    run(100_000)
    return resident_bytes() - before


@pytest.mark.host_only
def test_memory_is_flat_over_many_runs():
    # In a new process, since Linux may at any time fill up huge pages of what other tests have left in this one.
    script = f"from {__name__} import growth_over_many_runs as growth; print(growth())"
    assert int(python_output("-c", script)) < 300_000
