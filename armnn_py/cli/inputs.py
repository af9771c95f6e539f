"""Finds a model's inputs in the files of the command line."""

import argparse
import contextlib
import os
from collections.abc import Collection, Mapping
from decimal import Decimal
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from armnn_py.cli import files
from armnn_py.cli.numbers import read_number
from armnn_py.cli.picture_files import Picture
from armnn_py.cli.pictures import PictureCoding, add_picture_arguments
from armnn_py.errors import ArmnnError, InvalidArgumentError, with_context
from armnn_py.planning.names import check_names
from armnn_py.system import storage
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conform import conform

Infos = Mapping[str, TensorInfo]

_TRUTH = {"false": "0", "true": "1"}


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


def input_files(options: argparse.Namespace, infos: Infos) -> list[Path]:
    return [Path(source) for argument in options.inputs if os.path.exists(source := split_name(argument, infos)[1])]


def read_inputs(
    options: argparse.Namespace, infos: Infos, writes_pictures: bool = False
) -> tuple[dict[str, ArrayLike], PictureCoding]:
    """The inputs that the command line gives, which need not be all, and how the pictures among them were coded."""
    given: dict[str, ArrayLike | Picture] = {}
    for argument in options.inputs:
        for name, value in _named_values(argument, infos).items():
            if name in given:
                raise InvalidArgumentError(f"input {name!r} is given twice")
            given[name] = value
    pictures = [value for value in given.values() if isinstance(value, Picture)]
    coding = PictureCoding.from_options(options, pictures, writes_pictures)
    inputs: dict[str, ArrayLike] = {}
    for name, value in given.items():
        try:
            inputs[name] = coding.to_tensor(value, infos[name]) if isinstance(value, Picture) else value
        except ArmnnError as error:
            raise with_context(f"input {name!r}", error) from None
    return inputs, coding


def _named_values(argument: str, infos: Infos) -> Mapping[str, ArrayLike | Picture]:
    name, source = split_name(argument, infos)
    if not os.path.exists(source):
        if name is None and "=" in argument:
            check_names("input", {argument.partition("=")[0]: None}, infos, required=())
        if name is not None and (number := read_number(_TRUTH.get(source.lower(), source))) is not None:
            return {name: np.full((1,) * infos[name].rank, _held_by(infos[name].data_type, number, name))}
    content = files.read(Path(source))
    candidates = list(infos) if name is None else [name]
    if isinstance(content, storage.Archive):
        return _from_archive(content, candidates, source)
    if len(candidates) != 1:
        listing = ", ".join(map(repr, infos)) or "none"
        raise InvalidArgumentError(f"say which input {source} is, as NAME={source}; the model's inputs are {listing}")
    return {candidates[0]: content}


def _held_by(data_type: DataType, number: Decimal, name: str) -> Array:
    """A float is rounded. Any other change to the number is refused."""
    with contextlib.suppress(InvalidArgumentError, OverflowError), np.errstate(over="ignore"):
        if data_type.is_float:
            value = conform(float(number), data_type)
            if np.isfinite(value) or not number.is_finite():
                return value
        elif abs(float(number)) <= 2**64 and (value := np.array(int(number), data_type.dtype)).item() == number:
            return value
    raise InvalidArgumentError(f"input {name!r} is {number}, which {data_type} cannot hold")


def _from_archive(arrays: Mapping[str, Array], names: list[str], source: str) -> dict[str, Array]:
    """The arrays that have the names of inputs. One array for one input needs no name."""
    keys = {name: key for name in names for key in (name, storage.archive_key(name)) if key in arrays}
    if not keys and not len(arrays) == len(names) == 1:
        held, wanted = (", ".join(map(repr, side)) or "nothing" for side in (arrays, names))
        raise InvalidArgumentError(f"{source} holds {held}; expected {wanted}")
    with storage.reporting("read", Path(source)):
        return {name: arrays[key] for name, key in (keys or dict(zip(names, arrays))).items()}
