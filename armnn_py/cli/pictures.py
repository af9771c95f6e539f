"""Turns a picture into a model's input, and an output back into a picture."""

import argparse
import dataclasses
import warnings
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from armnn_py.cli import text
from armnn_py.errors import InvalidArgumentError, ParseError
from armnn_py.tensor import Array, DataLayout, TensorInfo
from armnn_py.tensor.dimensions import Shape, is_known

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}  # by the number of channels


def add_picture_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "pictures", "A pixel p of 0 to 255 enters as (p * scale - mean) / std. Output pictures undo this."
    )
    group.add_argument("--scale", type=_number, help="such as 1 or 1/127.5; default: 1/255, or 1 for whole steps")
    group.add_argument("--mean", type=_numbers, default=(0.0,), metavar="R,G,B", help="one number, or one per channel")
    group.add_argument("--std", type=_numbers, default=(1.0,), metavar="R,G,B", help="one number, or one per channel")
    group.add_argument("--size", type=_size, metavar="WxH", help="default: the model's, or else the picture's own")
    group.add_argument("--layout", type=str.upper, choices=["NCHW", "NHWC"], help="default: told from the shape")


def decode_picture(file: BinaryIO) -> Image.Image:
    """Upright, as a viewer shows it. The mode is RGBA, or F with values of 0 to 255 for 16-bit grey."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about metadata that does not matter here
            picture = ImageOps.exif_transpose(Image.open(file))
    except UnidentifiedImageError:
        raise ParseError("the format is not one that can be read, or the file is damaged") from None
    except (Image.DecompressionBombError, OSError, SyntaxError, ValueError) as error:
        raise ParseError(f"the picture cannot be decoded: {error}") from None
    if picture.mode != "F" and not picture.mode.startswith("I"):
        return picture.convert("RGBA")
    # Pillow's own conversion would clip these at 255.
    levels = np.asarray(picture)
    if picture.mode == "F" or not 0 <= levels.min() <= levels.max() <= 65535:
        raise InvalidArgumentError("the picture has 32-bit pixels, whose range is unknown; save its values as .npy")
    return Image.fromarray(levels.astype(np.float32) / np.float32(257))


def picture_format(path: Path) -> str:
    """Pillow's name for the format that the extension asks for."""
    name = Image.registered_extensions().get(path.suffix.lower(), "")
    if name not in Image.SAVE:
        raise InvalidArgumentError(f"{path}: the extension names no format that can be written; try .png, .jpg or .npz")
    return name


@dataclasses.dataclass(frozen=True)
class PictureCoding:
    """How pixels and a tensor's values correspond: the options of `add_picture_arguments`."""

    scale: float | None = None
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    size: tuple[int, int] | None = None
    layout: str | None = None

    def __post_init__(self) -> None:
        if self.scale == 0 or 0 in self.std:
            raise InvalidArgumentError("--scale and --std cannot be 0")

    @classmethod
    def from_options(cls, options: argparse.Namespace) -> "PictureCoding":
        return cls(**{field.name: getattr(options, field.name) for field in dataclasses.fields(cls)})

    def to_tensor(self, picture: Image.Image, info: TensorInfo) -> Array:
        layout, (_, channels, (height, width)) = self._axes(info)
        channels = channels if is_known(channels) else 3
        wanted = (size if is_known(size) else own for size, own in zip((width, height), picture.size))
        pixels = _pixels(picture, channels, self.size or tuple(wanted))
        levels_per_unit, mean, std = self._constants(info, channels)
        values = (pixels / levels_per_unit - mean) / std
        if info.quantization:
            limits = np.iinfo(info.data_type.dtype)
            values = (values / info.quantization.scale + info.quantization.offset).clip(limits.min, limits.max)
        if not info.data_type.is_float:
            values = np.rint(values).astype(np.int64)
        values = values[None].transpose(DataLayout.NHWC.order_to(layout, 4))
        return values.reshape(values.shape[-info.rank :])

    def to_picture(self, array: Array, declared: TensorInfo) -> Image.Image:
        """Values beyond the pixels' range are clipped, and NaN is black."""
        info = declared.with_shape(array.shape)
        layout, (batch, channels, (height, width)) = self._axes(info)
        if batch != 1 or not array.size:
            raise InvalidArgumentError(f"{text.tensor(info)} is not one picture; write it to .npz")
        values = array.astype(np.float32).reshape(layout.join(1, channels, (height, width)))
        values = values.transpose(layout.order_to(DataLayout.NHWC, 4))[0]
        if info.quantization:
            values = (values - info.quantization.offset) * info.quantization.scale
        levels_per_unit, mean, std = self._constants(info, channels)
        with np.errstate(over="ignore", invalid="ignore"):
            levels = (values * std + mean) * (255 if array.dtype == bool else levels_per_unit)
        pixels = np.rint(np.nan_to_num(levels).clip(0, 255)).astype(np.uint8)
        return Image.fromarray(pixels[..., 0] if channels == 1 else pixels)

    def _axes(self, info: TensorInfo) -> tuple[DataLayout, tuple[int, int, Shape]]:
        """The layout, and the batch, channels, height and width. Lower ranks lack the batch, then the channels."""
        shape = (1,) * (4 - info.rank) + info.shape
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

    def _constants(self, info: TensorInfo, channels: int) -> tuple[np.float32, Array, Array]:
        for name, values in (("--mean", self.mean), ("--std", self.std)):
            if len(values) not in (1, channels):
                raise InvalidArgumentError(f"{name} has {len(values)} numbers, but there are {channels} channel(s)")
        # Steps this coarse would leave nothing of a picture from 0 to 1.
        takes_pixels = info.quantization.scale >= 0.5 if info.quantization else not info.data_type.is_float
        default = 1 if takes_pixels else 255
        # Dividing by 255 gives the very bits that most scripts do; multiplying by its inverse does not.
        levels_per_unit = np.float32(1 / self.scale if self.scale else default)
        return levels_per_unit, np.array(self.mean, np.float32), np.array(self.std, np.float32)


def _pixels(picture: Image.Image, channels: int, size: tuple[int, ...]) -> Array:
    """Height × width × channels, from 0 to 255. Without an alpha channel, what is transparent becomes white."""
    if 0 in size:
        raise InvalidArgumentError("a picture cannot be resized to nothing")
    if picture.mode != "F" and channels < 4:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert(_MODES[channels])
    pixels = np.asarray(picture.resize((size[0], size[1]), Image.Resampling.BICUBIC), np.float32).clip(0, 255)
    if pixels.ndim == 3:
        return pixels
    return np.dstack([pixels, pixels, pixels, np.full_like(pixels, 255)][:channels])


def _number(argument: str) -> float:
    numerator, slash, denominator = argument.partition("/")
    try:
        value = Fraction(numerator) / Fraction(denominator if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise argparse.ArgumentTypeError(f"{argument!r} is not a number or a fraction") from None
    if value and not 1e-12 <= abs(value) <= 1e12:
        raise argparse.ArgumentTypeError(f"{argument} is out of range; expected a magnitude of 1e-12 to 1e12")
    return float(value)


def _numbers(argument: str) -> tuple[float, ...]:
    return tuple(map(_number, argument.split(",")))


def _size(argument: str) -> tuple[int, int]:
    sides = argument.lower().replace("×", "x").split("x")
    if len(sides) > 2 or not all(side.isdecimal() and 0 < int(side) < 2**16 for side in sides):
        raise argparse.ArgumentTypeError(f"{argument!r} is no size; expected WIDTHxHEIGHT or one side, of 1 to 65535")
    return int(sides[0]), int(sides[-1])
