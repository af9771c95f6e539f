"""Finds a model's inputs in the files of the command line."""

import argparse
import contextlib
import dataclasses
import functools
import os
import re
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from pathlib import Path
from typing import cast

import numpy as np

from armnn_py.cli import files, terminal
from armnn_py.cli.numbers import read_number
from armnn_py.cli.picture_files import Picture
from armnn_py.cli.pictures import PictureCoding, add_picture_arguments
from armnn_py.cli.sounds import Sound, to_tensor
from armnn_py.errors import ArmnnError, InvalidArgumentError, with_context
from armnn_py.planning.names import check_names
from armnn_py.system import numpy_files, storage
from armnn_py.system.limits import check_room
from armnn_py.tensor import Array, DataType, TensorInfo
from armnn_py.tensor.conform import conform
from armnn_py.tensor.dimensions import Shape, is_known

Infos = Mapping[str, TensorInfo]

_TRUTH = {"false": "0", "true": "1"}
_RATE_NAMES, _USUAL_RATE = ("sr", "sample_rate", "sampling_rate"), 16000


@dataclasses.dataclass(frozen=True)
class _Fill:
    """NAME=NUMBER, whose shape may follow from the other inputs."""

    value: Array


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        default=[],
        metavar="INPUT",
        help="a picture, WAV, .npy, .npz, ONNX's .pb or a test_data_set folder. For a model with several inputs:"
        " NAME=FILE, or NAME=NUMBER, which fills the input",
    )
    add_picture_arguments(parser)
    parser.add_argument("--sample-rate", type=int, metavar="HZ", help="what the model expects of a WAV file")


def split_name(argument: str, names: Collection[str]) -> tuple[str | None, str]:
    """Splits NAME=VALUE, where both may contain "=". The name is None unless it is one of `names`."""
    name = max((name for name in names if argument.startswith(f"{name}=")), key=len, default=None)
    return name, argument if name is None else argument[len(name) + 1 :]


def input_files(options: argparse.Namespace, infos: Infos) -> list[Path]:
    paths = [Path(source) for argument in options.inputs if os.path.exists(source := split_name(argument, infos)[1])]
    return [*paths, *(file for path in paths if path.is_dir() for file in path.glob("*.pb"))]


def is_data_set(path: Path) -> bool:
    """Whether it is a folder of ONNX's test data, with input_0.pb, output_0.pb and so on."""
    return path.is_dir() and any(path.glob("*put_[0-9]*.pb"))


def tensors_in(folder: Path, role: str, infos: Infos) -> dict[str, Array]:
    """The inputs or outputs in a folder of test data."""
    tensors: dict[str, Array] = {}
    for path in sorted(folder.glob(f"{role}_[0-9]*.pb")):
        if not isinstance(tensor := files.read(path), files.OnnxTensor):
            raise InvalidArgumentError(f"{path} is not one of ONNX's tensors")
        if (name := _name_for(tensor, path, infos)) is None or name in tensors:
            raise InvalidArgumentError(f"{path} fits none of the model's {role}s, which are {_listed(infos)}")
        tensors[name] = tensor.values
    return tensors


def read_inputs(
    options: argparse.Namespace,
    infos: Infos,
    writes_pictures: bool = False,
    shape_for: Callable[[str, Mapping[str, Array]], Shape] | None = None,
) -> tuple[dict[str, Array], PictureCoding]:
    """The inputs that the command line gives, which need not be all, and how the pictures among them were coded.

    `shape_for` gives the shape that a number fills, from the inputs that are files.
    """
    given: dict[str, Array | Picture | Sound | _Fill] = {}
    for argument in options.inputs:
        for name, value in _named_values(argument, infos).items():
            if name in given:
                raise InvalidArgumentError(f"input {name!r} is given twice")
            given[name] = value
    given |= _sample_rates(given, infos, options.sample_rate)
    pictures = [value for value in given.values() if isinstance(value, Picture)]
    coding = PictureCoding.from_options(options, pictures, writes_pictures)
    inputs: dict[str, Array] = {}
    for name, value in given.items():
        try:
            if isinstance(value, Picture | Sound):
                info = infos[name]
                inputs[name] = coding.to_tensor(value, info) if isinstance(value, Picture) else to_tensor(value, info)
            elif not isinstance(value, _Fill):
                inputs[name] = value
        except ArmnnError as error:
            raise with_context(f"input {name!r}", error) from None
    shape_for = shape_for or functools.partial(shape_beside, infos)
    for name, value in given.items():
        if isinstance(value, _Fill):
            check_room(f"input {name!r}", infos[name].with_shape(shape := shape_for(name, inputs)).nbytes)
            given[name] = np.full(shape, value.value)
    return {name: inputs.get(name, cast(Array, value)) for name, value in given.items()}, coding


def shape_beside(infos: Infos, name: str, others: Mapping[str, Array], sizes: Mapping[int, int] = {}) -> Shape:
    """An input's shape. Each open size is as in `sizes` or in the other inputs, or else 1."""
    found = {size: n for other, array in others.items() for size, n in zip(infos[other].shape, array.shape)}
    return tuple(size if is_known(size) else {**found, **sizes}.get(size, 1) for size in infos[name].shape)


def _sample_rates(given: Mapping[str, object], infos: Infos, stated: int | None) -> dict[str, _Fill]:
    """Checks the rate of each sound, and gives it to the model's input for that, if it is left out."""
    sounds = [value for value in given.values() if isinstance(value, Sound)]
    if not sounds:
        if stated is not None:
            raise InvalidArgumentError("--sample-rate is for WAV files, and no input is one")
        return {}
    takers = [name for name in infos if name.lower() in _RATE_NAMES]
    rates = {} if stated is None else {"--sample-rate": stated}
    for name in given.keys() & takers:
        if isinstance(value := getattr(given[name], "value", given[name]), np.ndarray) and value.size == 1:
            rates[f"input {name!r}"] = value.item()
    for sound in sounds:
        for what, rate in {**rates, f"that of {sounds[0].source}": sounds[0].rate}.items():
            if sound.rate != rate:
                raise InvalidArgumentError(
                    f"{sound.source} has a sample rate of {sound.rate} Hz, but {what} is {rate}; resample the file"
                )
    if not rates and sounds[0].rate != _USUAL_RATE:
        terminal.warn(
            f"{sounds[0].source} has a sample rate of {sounds[0].rate} Hz, where most models expect {_USUAL_RATE}."
            " Resample it, or give the model's with --sample-rate"
        )
    own = Decimal(sounds[0].rate)
    return {name: _Fill(_held_by(infos[name].data_type, own, name)) for name in takers if name not in given}


def _named_values(argument: str, infos: Infos) -> Mapping[str, Array | Picture | Sound | _Fill]:
    name, source = split_name(argument, infos)
    if not os.path.exists(source):
        if name is None and "=" in argument:
            check_names("input", {argument.partition("=")[0]: None}, infos, required=())
        if name is not None and (number := read_number(_TRUTH.get(source.lower(), source))) is not None:
            return {name: _Fill(_held_by(infos[name].data_type, number, name))}
    if name is None and is_data_set(Path(source)):
        return tensors_in(Path(source), "input", infos)
    content = files.read(Path(source))
    if isinstance(content, files.OnnxTensor):
        name, content = _name_for(content, Path(source), infos) if name is None else name, content.values
    candidates = list(infos) if name is None else [name]
    if isinstance(content, numpy_files.Archive):
        return _from_archive(content, candidates, source)
    if len(candidates) != 1:
        raise InvalidArgumentError(
            f"say which input {source} is, as NAME={source}; the model's inputs are {_listed(infos)}"
        )
    return {candidates[0]: content}


def _name_for(tensor: files.OnnxTensor, path: Path, infos: Infos) -> str | None:
    """Its own, or the one whose position ends the file's name."""
    position = re.fullmatch(r"(?:in|out)put_([0-9]+)", path.stem)
    by_position = dict(enumerate(infos)).get(int(position[1])) if position else None
    return tensor.name if tensor.name in infos else by_position


def _listed(names: Collection[str]) -> str:
    return ", ".join(map(repr, names)) or "none"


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
    keys = {name: key for name in names for key in (name, numpy_files.archive_key(name)) if key in arrays}
    if not keys and not len(arrays) == len(names) == 1:
        held, wanted = (", ".join(map(repr, side)) or "nothing" for side in (arrays, names))
        raise InvalidArgumentError(f"{source} holds {held}; expected {wanted}")
    with storage.reporting("read", Path(source)):
        return {name: arrays[key] for name, key in (keys or dict(zip(names, arrays))).items()}
