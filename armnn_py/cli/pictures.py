"""Turns a picture into a model's input, and an output back into a picture."""

import argparse
import dataclasses
import math
import re
from collections.abc import Sequence

import numpy as np
from PIL import Image

from armnn_py.cli import text
from armnn_py.cli.numbers import read_number
from armnn_py.cli.picture_files import Picture
from armnn_py.errors import InvalidArgumentError
from armnn_py.tensor import Array, DataLayout, TensorInfo
from armnn_py.tensor.dimensions import Shape, is_known

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}  # by the number of channels
_OPTIONS = ("scale", "mean", "std", "size", "layout")


def add_picture_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "pictures", "A pixel p of 0 to 255 enters as (p * scale - mean) / std. Output pictures undo this."
    )
    group.add_argument("--scale", type=_number, help="such as 1 or 1/127.5; default: 1/255, or 1 for whole steps")
    group.add_argument("--mean", type=_numbers, metavar="R,G,B", help="one number, or one per channel")
    group.add_argument("--std", type=_numbers, metavar="R,G,B", help="one number, or one per channel")
    group.add_argument("--size", type=_size, metavar="WxH", help="default: the model's, or else the picture's own")
    group.add_argument("--layout", type=str.upper, choices=["NCHW", "NHWC"], help="default: told from the shape")


@dataclasses.dataclass(frozen=True)
class PictureCoding:
    """How pixels and a tensor's values correspond: the options of `add_picture_arguments`."""

    scale: float | None = None
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    size: tuple[int, int] | None = None
    layout: str | None = None
    white: int | None = 255  # of the deepest input picture, which output pictures follow

    def __post_init__(self) -> None:
        if self.scale == 0 or 0 in self.std:
            raise InvalidArgumentError("--scale and --std cannot be 0")

    @classmethod
    def from_options(
        cls, options: argparse.Namespace, pictures: Sequence[Picture], writes_pictures: bool
    ) -> "PictureCoding":
        """`pictures` are the inputs. An option that no picture would take is refused."""
        given = {name: value for name in _OPTIONS if (value := getattr(options, name)) is not None}
        for name in given:
            if not pictures and (name == "size" or not writes_pictures):
                where = "input" if name == "size" else "input or output"
                raise InvalidArgumentError(f"--{name} is for pictures, and no {where} is one; arrays enter as they are")
        whites = (picture.white for picture in pictures)
        return cls(**given, white=max(whites, key=lambda white: white or math.inf, default=255))

    def to_tensor(self, picture: Picture, info: TensorInfo) -> Array:
        is_flat = _is_flat(info.shape, math.prod(self.size or picture.size))
        layout, (_, channels, (height, width)) = self._flat_axes(picture, info) if is_flat else self._axes(info)
        channels = channels if is_known(channels) else 3
        wanted = (size if is_known(size) else own for size, own in zip((width, height), picture.size))
        pixels = _pixels(picture, channels, self.size or tuple(wanted))
        if picture.white is None and not self.scale and (picture.levels.dtype.kind == "f" or not _takes_pixels(info)):
            raise InvalidArgumentError(
                "the picture has signed or 32-bit pixels, whose range is unknown; give --scale, or 1 to keep them"
            )
        is_as_stored = picture.white is None or _takes_levels(info)
        if not is_as_stored and picture.white:
            pixels = pixels / (picture.white / 255)
        levels_per_unit, mean, std = self._constants(info, channels)
        values = (pixels / levels_per_unit - mean) / std
        if info.quantization:
            values = values / info.quantization.scale + info.quantization.offset
        if info.data_type.dtype.kind in "iu":
            # Quantising saturates, but that would cut off most of a deeper picture's own levels.
            saturates = bool(info.quantization) and (picture.white == 255 or not is_as_stored or bool(self.scale))
            values = _integers(values, info, saturates)
        values = values[None].transpose(DataLayout.NHWC.order_to(layout, 4))
        if is_flat:
            return values.reshape([-1 if axis == _features_axis(info.shape) else 1 for axis in range(info.rank)])
        return values.reshape(values.shape[-info.rank :])

    def to_picture(self, array: Array, declared: TensorInfo) -> Picture:
        """Values beyond black and white are clipped, and NaN is black. Wide integers keep their values."""
        info = declared.with_shape(array.shape)
        layout, (batch, channels, (height, width)) = self._axes(info)
        if batch != 1 or not array.size or (info.rank == 3 and _is_batch(declared.shape[0]) and len(array) != 1):
            raise InvalidArgumentError(f"{text.tensor(info)} is not one picture; write it to .npz")
        precision = np.float64 if _takes_levels(info) or self.white != 255 else np.float32
        values: Array = array.astype(precision).reshape(layout.join(1, channels, (height, width)))
        values = values.transpose(layout.order_to(DataLayout.NHWC, 4))[0]
        if info.quantization:
            values = (values - info.quantization.offset) * info.quantization.scale
        levels_per_unit, mean, std = self._constants(info, channels)
        with np.errstate(over="ignore", invalid="ignore"):
            levels = (values * std + mean) * levels_per_unit
            if _takes_levels(info) and (array.itemsize > 1 or self.white != 255):
                return _narrowest(np.rint(levels))
            if self.white is None and array.dtype != bool:
                return Picture(levels.astype(np.float32), None)
        levels = np.nan_to_num(levels).clip(0, 255)
        if self.white == 255 or array.itemsize == 1:
            return Picture(np.rint(levels).astype(np.uint8))
        return Picture(np.rint(levels * 257).astype(np.uint16), 65535)

    def _axes(self, info: TensorInfo) -> tuple[DataLayout, tuple[int, int, Shape]]:
        """The layout, and the batch, channels, height and width. Lower ranks lack the batch, then the channels."""
        shape = (1,) * (4 - info.rank) + info.shape
        if info.rank == 3 and _counts_samples(info.shape):
            return DataLayout.NCHW, (1, 1, info.shape[1:])
        layouts = [DataLayout[self.layout]] if self.layout and info.rank > 2 else list(DataLayout)
        if 2 <= info.rank <= 4:
            for fits in (_MODES.__contains__, lambda channels: not is_known(channels)):
                for layout in layouts:
                    if fits(layout.split(shape)[1]):
                        return layout, layout.split(shape)
        raise InvalidArgumentError(
            f"{text.tensor(info)} is not the shape of a picture, which has 1, 3 or 4 channels"
            f" in {' or '.join(layout.name for layout in layouts)} order; use .npy or .npz"
        )

    def _flat_axes(self, picture: Picture, info: TensorInfo) -> tuple[DataLayout, tuple[int, int, Shape]]:
        """A row of features says nothing of a width or an order of channels, so neither is guessed."""
        (width, height), features = self.size or picture.size, info.shape[_features_axis(info.shape)]
        channels, rest = divmod(features, width * height) if is_known(features) else (1, 0)
        if rest or channels not in _MODES:
            raise InvalidArgumentError(
                f"{text.tensor(info)} is flat, and a picture of {width}x{height} does not fill it; give --size"
            )
        if channels > 1 and not self.layout:
            raise InvalidArgumentError(f"{text.tensor(info)} is flat; give --layout for the order of its colours")
        return DataLayout[self.layout or "NCHW"], (1, channels, (height, width))

    def _constants(self, info: TensorInfo, channels: int) -> tuple[float, Array, Array]:
        for name, values in (("--mean", self.mean), ("--std", self.std)):
            if len(values) not in (1, channels):
                raise InvalidArgumentError(f"{name} has {len(values)} numbers, but there are {channels} channel(s)")
        # Dividing by 255 gives the very bits that most scripts do; multiplying by its inverse does not.
        levels_per_unit = 1 / self.scale if self.scale else 1 if _takes_pixels(info) else 255
        return levels_per_unit, np.array(self.mean, np.float32), np.array(self.std, np.float32)


def _takes_pixels(info: TensorInfo) -> bool:
    """Steps this coarse would leave nothing of a picture from 0 to 1."""
    return info.quantization.scale >= 0.5 if info.quantization else info.data_type.dtype.kind in "iu"


def _takes_levels(info: TensorInfo) -> bool:
    """Whether a deeper picture's levels enter as the file has them, and not brought to the range of 0 to 255."""
    return _takes_pixels(info) and not (info.quantization and info.data_type.itemsize == 1)


def _is_batch(size: int) -> bool:
    return not is_known(size) and bool(re.search("batch|^(n|b|bs)$", str(size).lower()))


def _counts_samples(shape: Shape) -> bool:
    """Whether the first of three axes is a batch of grey pictures, as in [?, 28, 28], and no channels or height."""
    first, height, width = shape
    if is_known(first) or str(first).lower().startswith("c"):
        return False
    return _is_batch(first) or (is_known(height, width) and width not in _MODES)


def _is_flat(shape: Shape, pixels: int) -> bool:
    """Whether each sample is one row of features, as in [784], [batch, 784] or [1, 784, 1]."""
    if not 1 < len(shape) < 4 or sum(not is_known(size) or size > 1 for size in shape[1:]) > 1:
        return len(shape) == 1
    first, features = shape[0], shape[_features_axis(shape)]
    if is_known(first):
        return first == 1 or (len(shape) == 2 and features == pixels)
    return _is_batch(first) or (is_known(features) and not str(first).lower().startswith("h"))


def _features_axis(shape: Shape) -> int:
    return 1 if len(shape) == 3 and shape[2] == 1 else len(shape) - 1


def _pixels(picture: Picture, channels: int, size: tuple[int, ...]) -> Array:
    """Height × width × channels. Without an alpha channel, what is transparent becomes white."""
    if 0 in size:
        raise InvalidArgumentError("a picture cannot be resized to nothing")
    if picture.white != 255:
        return _wide_pixels(picture, channels, size)
    image = Image.fromarray(picture.levels).convert("RGBA")
    if channels < 4:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert(_MODES[channels])
    return np.atleast_3d(_resized(image, size))


def _wide_pixels(picture: Picture, channels: int, size: tuple[int, ...]) -> Array:
    """The same, which Pillow does only for bytes."""
    if channels == 4 and picture.white is None:
        raise InvalidArgumentError("the picture has signed or 32-bit pixels, so no level of alpha means opaque")
    levels: Array = picture.levels.astype(np.float64)
    white = picture.white
    if white and channels < levels.shape[2] == 4:
        levels = white + (levels[..., :3] - white) * (levels[..., 3:] / white)
    if channels < levels.shape[2]:
        red, green, blue = np.dsplit(levels, 3)
        levels = (299 * red + 587 * green + 114 * blue) / 1000
    if size != picture.size:
        planes = (Image.fromarray(plane.astype(np.float32)) for plane in levels.transpose(2, 0, 1))
        resized = np.dstack([_resized(plane, size) for plane in planes]).astype(np.float64)
        levels = resized.clip(0, white) if white else resized.clip(np.nanmin(levels), np.nanmax(levels))
    if channels > levels.shape[2] == 1:
        levels = levels.repeat(3, 2)
    return np.dstack([levels, np.full(levels.shape[:2], white)]) if channels > levels.shape[2] else levels


def _resized(image: Image.Image, size: tuple[int, ...]) -> Array:
    return np.asarray(image.resize((size[0], size[1]), Image.Resampling.BICUBIC), np.float32)


def _integers(values: Array, info: TensorInfo, saturates: bool) -> Array:
    limits = np.iinfo(info.data_type.dtype)
    values = np.rint(values.clip(limits.min, limits.max) if saturates else values)
    if not limits.min <= float(values.min()) <= float(values.max()) <= limits.max:
        raise InvalidArgumentError(
            f"the values run from {values.min():g} to {values.max():g}, beyond {info.data_type}; see --scale and --mean"
        )
    return np.asarray(values, info.data_type.dtype)


def _narrowest(levels: Array) -> Picture:
    """Of the first type that holds these integers."""
    for dtype in (np.uint8, np.uint16, np.int32):
        if np.iinfo(dtype).min <= levels.min() <= levels.max() <= np.iinfo(dtype).max:
            return Picture(levels.astype(dtype), None)
    raise InvalidArgumentError(f"no picture holds values from {levels.min():g} to {levels.max():g}; use .npy")


def _number(argument: str) -> float:
    if (value := read_number(argument)) is None or not value.is_finite():
        raise argparse.ArgumentTypeError(f"{argument!r} is not a number or a fraction")
    if value and not 1e-12 <= abs(float(value)) <= 1e12:
        raise argparse.ArgumentTypeError(f"{argument} is out of range; expected a magnitude of 1e-12 to 1e12")
    return float(value)


def _numbers(argument: str) -> tuple[float, ...]:
    return tuple(map(_number, argument.split(",")))


def _size(argument: str) -> tuple[int, int]:
    sides = argument.lower().replace("×", "x").split("x")
    if len(sides) > 2 or not all(side.isdecimal() and 0 < int(side) < 2**16 for side in sides):
        raise argparse.ArgumentTypeError(f"{argument!r} is no size; expected WIDTHxHEIGHT or one side, of 1 to 65535")
    return int(sides[0]), int(sides[-1])
