"""The cores that are simulated, by llvm-mca's names.

Its models of the in-order Cortex-A53 and A55 are left out: they take kernels that were tuned on those cores to be
several times slower than plain ones.
"""

from typing import NamedTuple

_PLAIN = "fp asimd evtstrm aes pmull sha1 sha2 crc32 cpuid"
_DOT = f"{_PLAIN} atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp"


class Core(NamedTuple):
    qemu_cpu: str  # with the same NEON extensions
    part: int  # this and the features as Linux lists them
    features: str
    # The most multiply-adds in a cycle, in llvm-mca's model.
    float_rate: int
    byte_rate: int


CORES = {
    "cortex-a72": Core("cortex-a72", 0xD08, _PLAIN, 4, 8),
    "neoverse-n1": Core("neoverse-n1", 0xD0C, _DOT, 8, 32),
    "neoverse-v2": Core("max,sve=off,sme=off", 0xD4F, f"{_DOT} i8mm bf16", 16, 128),
}
