"""Writes a model's outputs to the files of the command line."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from armnn_py.cli.inputs import Infos, split_name
from armnn_py.cli.picture_files import encode_picture, picture_format, picture_suffixes
from armnn_py.cli.pictures import PictureCoding
from armnn_py.errors import ArmnnError, InvalidArgumentError, with_context
from armnn_py.planning.names import check_names
from armnn_py.system import numpy_files, storage
from armnn_py.tensor import Array, DataLayout
from armnn_py.tensor.dimensions import Shape, is_known

# Each file, and the outputs that go into it.
Destinations = Mapping[Path, Sequence[str]]


def plan_outputs(arguments: Sequence[str], infos: Infos) -> Destinations:
    """Reads the `-o` options, and refuses what could not be written."""
    destinations: dict[Path, list[str]] = {}
    for argument in arguments:
        name, filename = split_name(argument, infos)
        # With one output there is nothing to name, so "=" is part of the file's name.
        if name is None and len(infos) > 1 and "=" in os.path.basename(argument) and not os.path.exists(argument):
            check_names("output", {argument.partition("=")[0]: None}, infos, required=())
        destinations.setdefault(Path(filename), []).extend(infos if name is None else [name])
    for path, names in destinations.items():
        storage.check_writable(path)
        if is_picture(path):
            picture_format(path)
        if path.suffix.lower() != ".npz" and len(set(names)) > 1:
            listing = ", ".join(map(repr, names))
            raise InvalidArgumentError(f"{path} cannot hold all of {listing}; pick one with -o NAME=FILE, or use .npz")
    return destinations


def for_source(argument: str, source: Path | None, infos: Infos) -> str:
    """One `-o` of a series: `{}` stands for the input's name, and a folder takes a file of that name."""
    if source is None:
        return argument
    name, filename = split_name(argument, infos)
    if "{}" in filename:
        return argument.removesuffix(filename) + filename.replace("{}", source.stem)
    if not is_folder(filename):
        raise InvalidArgumentError(
            f"several inputs cannot all go to {filename}; give a folder such as results/, or a name such as '{{}}.png'"
        )
    [first, *others] = infos.values() if name is None else [infos[name]]
    is_drawn = not others and source.suffix.lower() in picture_suffixes() and _has_picture_shape(first.shape)
    return argument.removesuffix(filename) + os.path.join(filename, source.stem + (".png" if is_drawn else ".npz"))


def is_folder(filename: str) -> bool:
    return filename.endswith(os.sep) or os.path.isdir(filename)


def _has_picture_shape(shape: Shape) -> bool:
    splits = [layout.split(shape) for layout in DataLayout] if len(shape) == 4 else []
    return any(
        is_known(channels) and channels in (1, 3, 4) and all(not is_known(side) or side > 1 for side in sides)
        for _, channels, sides in splits
    )


def is_picture(path: Path) -> bool:
    return path.suffix.lower() not in (".npz", ".npy")


def write_outputs(
    destinations: Destinations, outputs: Mapping[str, Array], infos: Infos, coding: PictureCoding
) -> None:
    def encode(path: Path, names: Sequence[str]) -> bytes:
        if path.suffix.lower() == ".npz":
            return numpy_files.encode_npz({name: outputs[name] for name in names})
        if path.suffix.lower() == ".npy":
            return numpy_files.encode_npy(outputs[names[0]])
        try:
            return encode_picture(coding.to_picture(outputs[names[0]], infos[names[0]]), path)
        except ArmnnError as error:
            raise with_context(f"output {names[0]!r}", error) from None

    storage.write_all({path: encode(path, names) for path, names in destinations.items()})
