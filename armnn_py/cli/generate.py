"""Continues a text with a language model, and prints it as it comes.

Ends with the tokens a second, and a digest of the tokens that is the same on every CPU.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from armnn_py.cli import terminal, text
from armnn_py.cli.options import add_model_arguments, load_model
from armnn_py.cli.text_model import TextFiles
from armnn_py.errors import InvalidArgumentError
from armnn_py.model import Model
from armnn_py.model.decoding.conventions import ENCODED
from armnn_py.model.decoding.decoder import Decoder
from armnn_py.model.loading import local_path
from armnn_py.tensor.digest import digest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, seeds="the sampling")
    parser.add_argument("prompt", metavar="PROMPT", help="the text to go on from, or for T5 the text to answer")
    parser.add_argument("--max-tokens", type=int, default=64, metavar="N", help="default: 64")
    parser.add_argument("--temperature", type=float, default=0.0, metavar="T", help="default: 0, the best token")
    parser.add_argument("--top-p", type=float, default=1.0, metavar="P", help="default: 1, which samples all tokens")
    parser.add_argument("--tokenizer", type=Path, metavar="FILE", help="default: the tokenizer.json beside the model")


def run(options: argparse.Namespace) -> None:
    files = TextFiles(options.model, options.tokenizer)
    prompt = files.encode(options.prompt)
    model = load_model(options, local_path(options.model))
    if ENCODED in model.inputs:
        decoder, ids = Decoder(model, **_encoded(options, prompt)), [files.setting("decoder_start_token_id") or 0]
    else:
        decoder, ids = Decoder(model), prompt
    # A model that computes the angles of its positions does not know how many it was trained on.
    if (limit := files.setting("max_position_embeddings")) and len(ids) + options.max_tokens - 1 > limit:
        raise InvalidArgumentError(
            f"the model has {limit} positions, for {len(ids)} token(s) and --max-tokens {options.max_tokens}"
        )
    sampling = options.max_tokens, options.temperature, options.top_p, options.seed
    tokens, times = _stream(decoder.generate([ids], *sampling, files.stop_tokens()), files, ids)

    rates = [f"{len(ids)} prompt token(s)", f"{len(tokens)} new token(s)"]
    for number, (count, first, last) in enumerate([(len(ids), 0, 1), (len(tokens) - 1, 1, len(tokens))]):
        if len(tokens) > number:
            rates[number] += f" at {count / (times[last] - times[first]):.0f} tokens a second"
    terminal.say(f"{'; '.join(rates)}. Digest {digest(np.array(tokens, np.int64))[:16]}")


def _encoded(options: argparse.Namespace, prompt: list[int]) -> dict[str, Any]:
    """By the encoder that optimum writes beside a merged decoder."""
    folder, slash, name = options.model.rpartition("/")
    if (own := name.replace("decoder_model_merged", "encoder_model")) == name:
        raise InvalidArgumentError(
            f"{name} reads an encoder; expected decoder_model_merged.onnx, with encoder_model.onnx"
        )
    encoder: Model = load_model(options, local_path(folder + slash + own))
    if "input_ids" not in encoder.inputs:
        raise InvalidArgumentError(f"{own} takes no text; run it from Python, and give its result to a Decoder")
    given = {"input_ids": [prompt], "attention_mask": [[1] * len(prompt)]}
    return {ENCODED: next(iter(encoder.run({name: x for name, x in given.items() if name in encoder.inputs}).values()))}


def _stream(drawn: Iterator[int], files: TextFiles, context: list[int]) -> tuple[list[int], list[float]]:
    """The tokens, and the times of the start and of each."""
    tokens, times, text_of = [], [time.perf_counter()], files.stream_after(context)
    try:
        for token in drawn:
            times.append(time.perf_counter())
            tokens.append(token)
            print(text.without_controls(text_of(token)), end="", flush=True)
    finally:
        print("\n\n" if tokens else "", end="")
    return tokens, times
