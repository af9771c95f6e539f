"""Makes up the inputs that the command line leaves out, for `inspect` and `bench`."""

import argparse
import re
from collections.abc import Mapping, Sequence

import numpy as np

from armnn_py.cli import text
from armnn_py.cli.decoder_inputs import DecoderStep
from armnn_py.cli.inputs import Infos, add_input_arguments, read_inputs, shape_beside, split_name
from armnn_py.errors import ArmnnError, InvalidArgumentError, with_context
from armnn_py.model import Model
from armnn_py.tensor import Array, TensorInfo
from armnn_py.tensor.dimensions import Shape, is_known, shapes_differ

_ASSUMED_SIZE = 64
_RANGE, _VARIANTS = re.compile(r"(\d{1,9})\.\.(\d{1,9})(?::([1-9]\d*))?"), 32


def add_seeded_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--shape",
        action="append",
        default=[],
        metavar="[NAME=]1x3x224x224",
        help="an input's shape, or as DIMENSION=N one named size; may be repeated."
        f" Any other open size is 1 for a batch, or else {_ASSUMED_SIZE}",
    )


def complete_inputs(options: argparse.Namespace, model: Model) -> tuple[dict[str, Array], dict[str, Shape]]:
    """All the inputs, and the shapes of those for which a size had to be assumed."""
    infos = model.inputs
    shapes, asked = _read_shapes(options.shape, infos)

    def shape_for(name: str, others: Mapping[str, Array]) -> Shape:
        stated = {size: n for other, shape in shapes.items() for size, n in zip(infos[other].shape, shape)}
        return shapes.get(name) or shape_beside(infos, name, others, stated | asked)

    inputs, _ = read_inputs(options, infos, shape_for=shape_for)
    sizes = dict(asked)
    for name, value in inputs.items():
        if shapes.setdefault(name, np.shape(value)) != np.shape(value):
            raise InvalidArgumentError(f"input {name!r} has shape {np.shape(value)}, but --shape says {shapes[name]}")
    for name, shape in shapes.items():
        if shapes_differ(shape, infos[name].shape):
            raise InvalidArgumentError(f"input {name!r} has shape {shape}; expected {infos[name].shape}")
        for dimension, size in zip(infos[name].shape, shape):
            if asked.get(dimension, size) != size:
                raise InvalidArgumentError(
                    f"input {name!r} has shape {shape}, but --shape says {dimension}={asked[dimension]}"
                )
        sizes = dict(zip(infos[name].shape, shape)) | sizes

    guesses: dict[int, int] = {}
    assumed, step = {}, DecoderStep(model, shapes, sizes)
    for seed, (name, info) in enumerate(infos.items()):
        if name not in shapes:
            open_axes = {size: axis for axis, size in enumerate(info.shape) if not is_known(size) and size not in sizes}
            guesses = {size: _guess(size, axis, info.rank) for size, axis in open_axes.items()} | guesses
            shapes[name] = tuple(
                size if is_known(size) else sizes.get(size, step.lengths.get((name, axis), guesses.get(size, size)))
                for axis, size in enumerate(info.shape)
            )
            if open_axes:
                assumed[name] = shapes[name]
        if name not in inputs:
            info, settled = info.with_shape(shapes[name]), step.value(name, shapes[name])
            inputs[name] = _random(info, seed) if settled is None else settled.astype(info.data_type.dtype)
    return {name: inputs[name] for name in infos}, assumed


def with_each_size(options: argparse.Namespace) -> list[argparse.Namespace]:
    """The options again for sizes from each range in --shape, such as 8..128 or 64..256:4, in a seeded order."""
    ranges = [found for argument in options.shape for found in _RANGE.finditer(argument)]
    if not ranges:
        return [options]
    generator, choices = np.random.default_rng(0), {}
    for found in ranges:
        if not (sizes := range(int(found[1]), int(found[2]) + 1, int(found[3] or 1))):
            raise InvalidArgumentError(f"--shape has the range {found[0]}, which is empty; put the lower end first")
        spread = np.linspace(0, len(sizes) - 1, _VARIANTS).round().astype(int)
        choices[found[0]] = [str(sizes[position]) for position in generator.permutation(spread)]

    def variant(number: int) -> argparse.Namespace:
        shapes = [_RANGE.sub(lambda found: choices[found[0]][number], argument) for argument in options.shape]
        return argparse.Namespace(**vars(options) | {"shape": shapes})

    return list(map(variant, range(_VARIANTS)))


def describe_assumed(assumed: Mapping[str, Shape]) -> str:
    return f"Assuming that {text.shapes(assumed, '{!r} is {}')}; --shape sets other sizes"


def blame_assumed(error: ArmnnError, assumed: Mapping[str, Shape]) -> ArmnnError:
    return with_context(f"{describe_assumed(assumed)}. With these", error) if assumed else error


def _guess(size: int, axis: int, rank: int) -> int:
    name = str(size).lower()
    is_batch = "batch" in name or (axis == 0 and rank > 1 and not re.search("seq|len|time|frame", name))
    return 1 if is_batch else _ASSUMED_SIZE


def _read_shapes(arguments: Sequence[str], infos: Infos) -> tuple[dict[str, Shape], dict[int, int]]:
    """The shapes by input, and the sizes by dimension."""
    dimensions = {str(size): size for info in infos.values() for size in info.shape if isinstance(text.size(size), str)}
    shapes, sizes = {}, {}
    for argument in arguments:
        name, numbers = split_name(argument, [*infos, *dimensions])
        if name is None and ("=" in argument or len(infos) != 1):
            listing = ", ".join(map(repr, [*infos, *dimensions]))
            raise InvalidArgumentError(f"--shape is {argument!r}; expected NAME=SIZES, with one of {listing}")
        parts = re.split("[x×,]", numbers.strip("[]()").lower())
        if not all(part.strip().isdecimal() for part in parts):
            raise InvalidArgumentError(f"--shape is {argument!r}; expected sizes such as 1x3x224x224")
        if name is None or name in infos:
            shapes[next(iter(infos)) if name is None else name] = tuple(map(int, parts))
        elif len(parts) == 1:
            sizes[dimensions[name]] = int(parts[0])
        else:
            raise InvalidArgumentError(f"--shape is {argument!r}; the dimension {name!r} takes one size")
    return shapes, sizes


def _random(info: TensorInfo, seed: int) -> Array:
    """Floats from 0 to 1, and bytes of any value. Wider integers are 0 or 1, which suits both indices and masks."""
    generator, dtype = np.random.default_rng(seed), info.data_type.dtype
    if info.data_type.is_float:
        return np.asarray(generator.random(info.shape, np.float32)).astype(dtype, copy=False)
    return np.asarray(generator.integers(256 if dtype in (np.int8, np.uint8) else 2, size=info.shape)).astype(dtype)
