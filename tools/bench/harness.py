"""The method: check results, then time everyone in one process, in turns, warm, with equal threads."""

import copy
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import armnn_py as ann
from armnn_py import _native
from armnn_py.system.target import make_target
from armnn_py.tensor import Array

# Runs once, and returns the result. A model's results come as a list or a mapping, in its own order.
Runner = Callable[[], Any]

TURN_SECONDS = 0.04
# Lets the threads of the runtime before stop spinning.
PAUSE_SECONDS = {False: 0.002, True: 0.25}


@dataclass(frozen=True)
class Case:
    name: str
    # Gives ours and the peers. It is called only when the case is run, so that they are freed after it.
    prepare: Callable[[], tuple[Runner, Mapping[str, Runner]]]
    # Cases of one series share a geometric mean. The target is on the series without a name.
    series: str = ""
    # The limit is a copy that moves as many bytes (read plus written), or the peak rate for so many multiply-adds.
    moved_bytes: int = 0
    multiply_adds: int = 0
    # As a share of the result's range.
    tolerance: float = 1e-3


Group = Callable[[int], Iterator[Case]]
GROUPS: dict[str, Group] = {}


def group(name: str) -> Callable[[Group], Group]:
    """Registers a function that yields the cases for a number of threads."""
    return lambda cases: GROUPS.setdefault(name, cases)


def random(*shape: int, scale: float = 1.0) -> Array:
    """Seeded, and aligned to a cache line as the peers' own tensors are."""
    array = ann.TensorHandle.allocate(ann.TensorInfo(shape)).to_numpy()
    array[...] = np.random.default_rng(shape).standard_normal(shape, np.float32) * np.float32(scale)
    return array


def workload_runner(params: Any, *inputs: Array | ann.TensorHandle, threads: int) -> Runner:
    """Configures a CpuAcc workload once; the runner executes it."""
    workload_type = ann.CpuAcc.workloads[type(params)]
    reads = [x if isinstance(x, ann.TensorHandle) else ann.TensorHandle(x) for x in inputs]
    writes = [ann.TensorHandle.allocate(y) for y in workload_type.operator.outputs_for(params, [x.info for x in reads])]
    execute, result = (
        workload_type(ann.QueueDescriptor(params, reads, writes), threads=threads).execute,
        writes[0].to_numpy(),
    )

    def run() -> Array:
        execute()
        return result

    return run


def best_seconds(runners: Mapping[str, Runner], threads: int, turns: int) -> dict[str, float]:
    """For each runner, the lowest over the turns of a turn's median."""
    medians = defaultdict(list)
    for _ in range(turns):
        for name, run in runners.items():
            time.sleep(PAUSE_SECONDS[threads > 1])
            run()
            marks = [time.perf_counter()]
            while len(marks) < 3 or marks[-1] - marks[0] < TURN_SECONDS:
                run()
                marks.append(time.perf_counter())
            medians[name].append(float(np.median(np.diff(marks))))
    return {name: min(values) for name, values in medians.items()}


def _limit(case: Case, threads: int) -> tuple[str, Runner, float]:
    """What the limit is, how to time it, and the factor from that time to the case's."""
    if case.moved_bytes:
        source, target = random(case.moved_bytes // 8), random(case.moved_bytes // 8)
        return "a 1-thread copy", lambda: np.copyto(target, source), 1.0
    target_cpu, rounds = make_target(None, 1), 100_000
    share = case.multiply_adds / _native.saturate_fma(target_cpu, rounds) / threads
    return "peak FMA", lambda: _native.saturate_fma(target_cpu, rounds), share


def difference(ours: Any, theirs: Any) -> float:
    """The largest in any of two runners' results, as a share of that result's range."""

    def arrays(results: Any) -> list[Array]:
        listed = (
            results.values() if isinstance(results, Mapping) else results if isinstance(results, list) else [results]
        )
        return [np.asarray(x, np.float64).ravel() for x in listed]

    pairs = zip(arrays(ours), arrays(theirs), strict=True)
    return float(np.max([0, *(np.abs(got - want).max() / (np.ptp(want) or 1) for got, want in pairs if want.size)]))


def _check(case: Case, ours: Runner, peers: Mapping[str, Runner]) -> None:
    got = copy.deepcopy(ours())
    for name, run in peers.items():
        if not (error := difference(got, run())) <= case.tolerance:
            raise SystemExit(f"{case.name}: differs from {name} by {error:.2g} of a result's range")


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.1f} µs"


def run_group(name: str, cases: Group, threads: int, only: str, main_only: bool, turns: int) -> None:
    print(f"{name}: {make_target(None, threads).isa.name}, {threads} thread(s); ratio = fastest peer's time / ours")
    ratios = defaultdict(list)
    for case in cases(threads):
        title = f"{case.name} {case.series}"
        if only not in title or (main_only and case.series):
            continue
        ours, peers = case.prepare()
        _check(case, ours, peers)
        has_limit = case.moved_bytes or case.multiply_adds
        limit, limit_runner, limit_factor = _limit(case, threads)
        seconds = best_seconds({"ours": ours, **peers, **({limit: limit_runner} if has_limit else {})}, threads, turns)
        line = f"  {title:<44}{duration(seconds['ours']):>11}"
        if peers:
            ratios[case.series].append(min(seconds[peer] for peer in peers) / seconds["ours"])
            line += f"  {ratios[case.series][-1]:5.2f}×  " + ", ".join(f"{p} {duration(seconds[p])}" for p in peers)
        if has_limit:
            line += f"  [{seconds[limit] * limit_factor / seconds['ours']:.0%} of {limit}]"
        print(line, flush=True)
    for series, values in ratios.items():
        print(f"  geometric mean {statistics.geometric_mean(values):.2f}×, lowest {min(values):.2f}× {series}")
