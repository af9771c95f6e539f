from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench import peers
from bench.harness import Case, Runner, group, random


def _minilm() -> bytes:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")).read_bytes()


def _prepare(read: Callable[[], bytes], inputs: peers.Inputs, threads: int) -> tuple[Runner, dict[str, Runner]]:
    model = read()
    return peers.ours(model, inputs, threads), peers.onnx_peers(model, inputs, threads)


def models() -> dict[str, tuple[Callable[[], bytes], peers.Inputs]]:
    """Each model's reader and inputs."""
    integers = np.random.default_rng(0).integers
    ids = integers(1000, 30000, (1, 128))
    tokens = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    small = partial(random, scale=0.1)
    stored: dict[str, peers.Inputs] = {
        "magika": {"bytes": integers(0, 256, (1, 2048), np.int32)},
        "silero_vad": {"input": small(1, 576), "state": small(2, 1, 128), "sr": np.array(16000)},
        "silero_vad_sequence": {"input": small(100, 576), "h": small(1, 1, 128), "c": small(1, 1, 128)},
        "dtln": {"input_2": abs(small(1, 1, 257)), "input_3": small(1, 2, 128, 2)},
        "gtcrn": {
            "mix": small(1, 257, 1, 2),
            "conv_cache": small(2, 1, 16, 16, 33),
            "tra_cache": small(2, 3, 1, 1, 16),
            "inter_cache": small(2, 1, 33, 16),
        },
    }
    readers = {name: ((peers.ASSETS / "models" / f"{name}.onnx").read_bytes, inputs) for name, inputs in stored.items()}
    return {"MiniLM 128 tokens": (_minilm, tokens), **readers}


@group("sequence")
def cases(threads: int) -> Iterator[Case]:
    for name, (read, inputs) in models().items():
        yield Case(name, partial(_prepare, read, inputs, threads))
