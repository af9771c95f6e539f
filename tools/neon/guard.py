"""Fails if the native instructions of two small models on NEON have grown by 5%, as a spilled register would make them.

The counts are those of Debian 12's GCC. After a change that lowers them, or is worth more, write the new ones here.
"""

import sys
import tempfile
from pathlib import Path

from neon.cases import written
from neon.tracing import traces

PINNED = {
    "cortex-a72": {"resnet8_int8": 3_868_000},
    "neoverse-n1": {"resnet8_int8": 1_572_000, "vww_f32": 3_271_000},
    "neoverse-v2": {"resnet8_int8": 1_166_000},
}
MOST_GROWTH = 0.05


def main() -> int:
    growths = []
    with tempfile.TemporaryDirectory() as folder:
        for core, pinned in PINNED.items():
            for path, (_, *layers) in traces(core, "layers", [written(name, Path(folder)) for name in pinned]).items():
                count = sum(layer.instructions for layer in layers)
                growths.append(count / pinned[path.stem] - 1)
                print(f"{path.stem} on {core}: {count:,} instructions, {growths[-1]:+.1%}")
    return int(max(growths) >= MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
