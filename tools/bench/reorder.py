import math
from collections.abc import Iterator
from functools import partial

import armnn_py as ann
from armnn_py.tensor import Array
from bench import peers
from bench.harness import Case, Runner, group, random

SHAPES = [
    (1, 32, 224, 224),
    (1, 64, 56, 56),
    (1, 256, 56, 56),
    (4, 256, 14, 14),
    (8, 512, 7, 7),
    (2, 24, 75, 75),
    (8, 64, 128, 128),
    (8, 256, 56, 56),
    (1, 3, 224, 224),
    (1, 4, 720, 1280),
]


def _prepare(shape: tuple[int, ...], source: str, target: str, threads: int) -> tuple[Runner, dict[str, Runner]]:
    x = ann.ops.reorder(random(*shape), source)
    y = ann.TensorHandle.allocate(ann.TensorInfo(shape, format=target))
    queue = ann.ReorderQueueDescriptor(ann.ReorderDescriptor(), [x], [y])
    execute, result = ann.NeonReorderWorkload(queue, threads=threads).execute, y.buffer

    torch = peers.pytorch(threads)
    positions = math.prod(shape[2:])
    memory = torch.from_numpy(x.buffer)
    if "nhwc" in (source, target):
        tensor = torch.from_numpy(x.to_numpy())
        memory_format = torch.channels_last if target == "nhwc" else torch.contiguous_format
        order = (0, 2, 3, 1) if target == "nhwc" else (0, 1, 2, 3)
        pytorch = lambda: tensor.contiguous(memory_format=memory_format).permute(order)  # noqa: E731
    else:
        # PyTorch has no such memory format, so it transposes each block of channels.
        blocks = memory.view((-1, 8, positions) if target == "nChw8c" else (-1, positions, 8))
        pytorch = blocks.transpose(1, 2).contiguous

    def ours() -> Array:
        execute()
        return result

    return ours, {"PyTorch": pytorch}


@group("reorder")
def cases(threads: int) -> Iterator[Case]:
    for shape in SHAPES:
        for other in ["nhwc", "nChw8c"][: 1 + (shape[1] % 8 == 0)]:
            for source, target in (("nchw", other), (other, "nchw")):
                name = f"{'×'.join(map(str, shape))} {source} → {target}"
                yield Case(name, partial(_prepare, shape, source, target, threads), moved_bytes=8 * math.prod(shape))
