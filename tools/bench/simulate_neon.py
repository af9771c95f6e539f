"""Simulates the inner loop of the NEON GEMM kernel with llvm-mca. Needs Debian's g++-aarch64-linux-gnu and llvm-19.

The model has no caches: it shows whether the instructions can keep the multiply-add pipes busy, and no more.
"""

import re
import subprocess
import sys
from pathlib import Path

CPP = Path(__file__).parents[2] / "cpp"
# Vector multiply-adds that a core can start in a cycle.
PIPES = {"neoverse-n1": 2, "cortex-a55": 1}
ITERATIONS = 200


def output_of(*command: str, given: str = "") -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def inner_loop() -> list[str]:
    """The loop without branches that has the most by-lane multiply-adds, as the build's flags compile it."""
    flags = ["-std=c++20", "-O3", "-fPIC", "-ffp-contract=off", "-fno-schedule-insns", "-fira-region=one"]
    flags += ["-DARMNN_ISA=neon", '-DARMNN_ISA_HEADER="simd/neon.hpp"']
    assembly = output_of("aarch64-linux-gnu-g++", *flags, f"-I{CPP}", "-S", "-o-", str(CPP / "kernels" / "gemm.cpp"))
    loops = re.findall(r"^(\.L\d+):\n((?:\t[^b\n].*\n)+)\tb\w+\t\1$", assembly, re.MULTILINE)
    body: str = max((body for _, body in loops), key=lambda body: len(re.findall(r"fmla.*\]$", body, re.MULTILINE)))
    return [*body.splitlines(), "\tb.ne\t0"]


def main() -> int:
    loop = inner_loop()
    multiply_adds = sum("fmla" in line for line in loop)
    spills = sum(bool(re.search(r"\bsp\b", line)) for line in loop)
    print(f"{len(loop)} instructions, {multiply_adds} by-lane multiply-adds, {spills} accesses to the stack")
    for cpu, pipes in PIPES.items():
        options = ["-mtriple=aarch64", f"-mcpu={cpu}", f"-iterations={ITERATIONS}"]
        report = output_of("llvm-mca-19", *options, given="\n".join(loop))
        cycles = int(re.findall(r"Total Cycles:\s+(\d+)", report)[0]) / ITERATIONS
        print(f"{cpu}: {cycles:.1f} cycles, {multiply_adds / pipes / cycles:.0%} of the multiply-add rate (simulated)")
    return 1 if spills else 0


if __name__ == "__main__":
    sys.exit(main())
