"""Has llvm-mca time evenly spaced windows of traces."""

import re
import subprocess
from collections.abc import Collection, Sequence

from neon.tracing import Trace

WINDOWS = 128  # from this many to twice as many are simulated of a whole run
# A trace is straight-line code already. llvm-mca charges a call 100 cycles, can't place an address, and lacks some
# atomics.
_REWRITES = [
    (re.compile(r"^(blr?|br|ret\w*|b|b\.\w+|[ct]bn?z)\b.*"), "b 0"),
    (re.compile(r"^adrp? (\w+),.*"), r"mov \1, #0"),
    (re.compile(r"^(ldr|ldrsw|prfm) (\w+), #.*"), r"\1 \2, [sp]"),
    (re.compile(r"^(svc|mrs|msr|dc|dmb|isb|hint|bti|(paci|auti|xpac|ldadd|ldset|ldclr|ldapr|cas|swp)\w*)\b.*"), "nop"),
]


def _output_of(*command: str, given: str) -> str:
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr[-2000:])
    return done.stdout


def words_of(window: str) -> list[str]:
    return re.findall("." * 8, window)


def assembly(words: Collection[str]) -> dict[str, str]:
    listing = "\n".join(" ".join(f"0x{byte:02x}" for byte in bytes.fromhex(word)[::-1]) for word in words)
    text = _output_of("llvm-mc-19", "--disassemble", "-triple=aarch64", "-mattr=+all", given=listing)
    lines = [" ".join(line.split("//")[0].split()) for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith(".")]
    for pattern, replacement in _REWRITES:
        lines = [pattern.sub(replacement, line) for line in lines]
    return dict(zip(words, lines, strict=True))


def cycles(core: str, traces: Sequence[Trace]) -> list[int]:
    """Of each of the parts of one run. They share the windows by their lengths."""
    total = sum(trace.instructions for trace in traces)
    chosen = [
        list(map(words_of, x.windows[:: max(1, len(x.windows) // max(WINDOWS * x.instructions // total, 3))]))
        for x in traces
    ]
    windows = [window for part in chosen for window in part]
    text = assembly({word for window in windows for word in window})
    regions = ["\n".join(["# LLVM-MCA-BEGIN", *(text[word] for word in x), "# LLVM-MCA-END"]) for x in windows]
    options = ["-mtriple=aarch64", f"-mcpu={core}", "-iterations=1", "-all-views=0", "-summary-view"]
    report = _output_of("llvm-mca-19", *options, given="\n".join(regions))
    times = map(int, re.findall(r"Total Cycles:\s+(\d+)", report))
    return [
        round(trace.instructions * sum(next(times) for _ in part) / sum(map(len, part)))
        for trace, part in zip(traces, chosen)
    ]
