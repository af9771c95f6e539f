import os

import pytest

import armnn_py as ann
from armnn_py.system import target


@pytest.fixture
def chosen(monkeypatch):
    """The instruction set and threads of a model, given these variables and arguments."""
    network = ann.Network()
    network.add_output("y", network.add_input("x", [1]))

    def choose(isa_variable="", threads_variable="", **arguments):
        monkeypatch.setenv("ARMNN_PY_ISA", isa_variable)
        monkeypatch.setenv("ARMNN_PY_THREADS", threads_variable)
        model = ann.Model(network, **arguments)
        return model.isa, model.threads

    return choose


def test_arguments_come_before_variables_before_the_machine(chosen):
    best, *_, last = ann.available_isas() * 2
    assert last == "scalar"
    assert chosen() == (best, target.usable_cores())
    assert chosen("Scalar", "3") == ("scalar", 3)
    assert chosen("nonsense", "0", isa=best, threads=5) == (best, 5)


def test_ops_follow_a_change_of_the_variable(monkeypatch):
    with ann.Profiler() as profiler:
        for isa in ann.available_isas():
            monkeypatch.setenv("ARMNN_PY_ISA", isa)
            ann.ops.activation([1.0], "relu")
    assert [event.kernel.partition(":")[0] for event in profiler.events] == ann.available_isas()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"isa_variable": "sse"}, "ARMNN_PY_ISA is 'sse'; this CPU runs .*scalar"),
        ({"isa": 2}, "isa is 2"),
        ({"threads_variable": "all"}, "ARMNN_PY_THREADS is 'all'; expected a whole number"),
        *(({"threads": count}, f"threads is {count}") for count in (0, -1, 1.5, 10**6)),
    ],
)
def test_bad_choices(chosen, arguments, message):
    with pytest.raises(ann.InvalidArgumentError, match=message):
        chosen(**arguments)


def test_an_instruction_set_that_the_cpu_lacks(chosen):
    with pytest.raises(ann.UnsupportedError, match="which this CPU lacks"):
        chosen("avx2" if "neon" in ann.available_isas() else "neon")


def test_affinity_limits_the_threads(chosen):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert chosen()[1] == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000\n"}, 2),
        ("0::/", {"cpu.max": "5000 100000\n"}, 1),
        ("0::/", {"cpu.max": "max 100000\n"}, None),
        ("0::/", {"cpu.max": ""}, None),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000", "c/cpu.max": "1 1"}, 3),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "200000 100000"}, 2),
        ("3:cpu,cpuacct:/of/the/host", {"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        ("3:cpu,cpuacct:/a", {"cpu/a/cpu.cfs_quota_us": "200000", "cpu/a/cpu.cfs_period_us": "100000"}, 2),
        ("3:cpuacct,cpu:/", {"cpu,cpuacct/cpu.cfs_quota_us": "300000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 3),
        ("3:cpu,cpuacct:/", {"cpuacct,cpu/cpu.cfs_quota_us": "300000", "cpuacct,cpu/cpu.cfs_period_us": "100000"}, 3),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ("", {}, None),
    ],
)
def test_cgroup_quota(tmp_path, membership, files, cores):
    assert target.cgroup_cores(system_root(tmp_path, membership, files)) == cores


@pytest.mark.parametrize(
    ("capacities", "allowed", "cores"),
    [
        ([414] * 4 + [1024] * 4, range(8), 4),
        ([592] * 2 + [1024] * 4, range(6), 4),
        ([260] * 4 + [870] * 3 + [1024], range(8), 4),
        ([414] * 4 + [1024] * 4, range(3), 3),
        ([414] * 4 + [1024] * 4, range(2, 5), 1),
        ([1024, ""], range(2), 2),
        ([], range(3), 3),
    ],
)
def test_only_the_big_cores_count(tmp_path, capacities, allowed, cores):
    for number, capacity in enumerate(capacities):
        (folder := tmp_path / f"sys/devices/system/cpu/cpu{number}").mkdir(parents=True)
        (folder / "cpu_capacity").write_text(f"{capacity}\n")
    assert target.big_cores(tmp_path, frozenset(allowed)) == cores


def system_root(folder, membership, files):
    contents = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/a/b\n", {"a/b/memory.max": "max\n", "a/memory.max": "4096\n", "memory.max": "8192\n"}, 4096),
        ("4:memory:/a\n1:cpu:/\n", {"memory/a/memory.limit_in_bytes": "1000\n"}, 1000),
        ("0::/\n", {"memory.max": "max\n"}, None),
    ],
)
def test_cgroup_memory(tmp_path, membership, files, limit):
    assert target.cgroup_memory(system_root(tmp_path, membership, files)) == limit
