"""Finds a model's inputs in the files of the command line."""

import argparse
import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from armnn_py import storage
from armnn_py.cli import files
from armnn_py.cli.pictures import PictureCoding, add_picture_arguments
from armnn_py.errors import ArmnnError, InvalidArgumentError, with_context
from armnn_py.graph.model import check_names
from armnn_py.tensor import Array, TensorInfo

Infos = Mapping[str, TensorInfo]


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        default=[],
        metavar="INPUT",
        help="a picture, .npy or .npz. For a model with several inputs: NAME=FILE, NAME=NUMBER, or one .npz of them",
    )
    add_picture_arguments(parser)


def split_name(argument: str, names: Collection[str]) -> tuple[str | None, str]:
    """Splits NAME=VALUE, where both may contain "=". The name is None unless it is one of `names`."""
    name = max((name for name in names if argument.startswith(f"{name}=")), key=len, default=None)
    return name, argument if name is None else argument[len(name) + 1 :]


def read_inputs(options: argparse.Namespace, infos: Infos) -> dict[str, ArrayLike]:
    """The inputs that the command line gives, which need not be all."""
    coding = PictureCoding.from_options(options)
    inputs: dict[str, ArrayLike] = {}
    for argument in options.inputs:
        for name, value in _named_values(argument, infos).items():
            if name in inputs:
                raise InvalidArgumentError(f"input {name!r} is given twice")
            try:
                inputs[name] = coding.to_tensor(value, infos[name]) if isinstance(value, Image.Image) else value
            except ArmnnError as error:
                raise with_context(f"input {name!r}", error) from None
    return inputs


def _named_values(argument: str, infos: Infos) -> Mapping[str, ArrayLike | Image.Image]:
    name, source = split_name(argument, infos)
    if not os.path.exists(source):
        if name is None and "=" in argument:
            check_names("input", {argument.partition("=")[0]: None}, infos, required=())
        if name is not None and (number := _number(source)) is not None:
            # As Python's numbers, which `Model.run` takes for any type that holds them.
            return {name: np.full((1,) * infos[name].rank, number).tolist()}
    content = files.read(Path(source))
    candidates = list(infos) if name is None else [name]
    if isinstance(content, dict):
        return _from_archive(content, candidates, source)
    if len(candidates) != 1:
        listing = ", ".join(map(repr, infos)) or "none"
        raise InvalidArgumentError(f"say which input {source} is, as NAME={source}; the model's inputs are {listing}")
    return {candidates[0]: content}


def _number(argument: str) -> float | None:
    try:
        value = json.loads(argument)
    except ValueError:
        return None
    return value if isinstance(value, (int, float)) else None


def _from_archive(arrays: Mapping[str, Array], names: list[str], source: str) -> dict[str, Array]:
    """The arrays that have the names of inputs. One array for one input needs no name."""
    found = {name: arrays[key] for name in names for key in (name, storage.archive_key(name)) if key in arrays}
    if not found and not len(arrays) == len(names) == 1:
        held, wanted = (", ".join(map(repr, keys)) or "nothing" for keys in (arrays, names))
        raise InvalidArgumentError(f"{source} holds {held}; expected {wanted}")
    return found or dict(zip(names, arrays.values()))
