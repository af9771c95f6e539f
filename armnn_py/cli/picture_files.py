"""Reads and writes pictures at their full depth, where Pillow on its own would clip them or drop bits."""

import io
import re
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from armnn_py.errors import InvalidArgumentError, ParseError
from armnn_py.tensor import Array

_FORMATS_BEYOND_BYTES = {"uint16": ("PNG", "TIFF", "PPM"), "int32": ("TIFF",), "float32": ("TIFF",)}
_TAG = ExifTags.Base


class Picture(NamedTuple):
    """Upright, as a viewer shows it."""

    levels: Array  # height × width × 1, 3 or 4 channels
    white: int | None = 255  # None for signed, 32-bit and float pixels, which have no agreed range

    @property
    def size(self) -> tuple[int, int]:
        return self.levels.shape[1], self.levels.shape[0]


def decode_picture(content: bytes) -> Picture | None:
    """None if it is no picture."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about metadata that does not matter here
            return _decode(content)
    except UnidentifiedImageError:
        return None
    except Exception as error:  # Pillow's readers let errors of any kind through from a damaged file.
        raise ParseError(f"the picture cannot be decoded: {error}") from None


def _decode(content: bytes) -> Picture:
    image = Image.open(io.BytesIO(content))
    if image.mode == "F" or image.mode.startswith("I"):
        levels, white = _wide_grey(image)
    elif _has_wide_colour(image):
        levels, white = _wide_colour(content), 65535
    else:
        return Picture(np.asarray(ImageOps.exif_transpose(image).convert("RGBA")))
    if white and (key := image.info.get("transparency")) is not None:
        alpha = np.where((levels == key).all(-1), 0, white)
        levels = np.dstack([np.broadcast_to(levels, (*alpha.shape, 3)), alpha])
    return Picture(levels, white)


def _wide_grey(image: Image.Image) -> tuple[Array, int | None]:
    tags, maximum = _tiff_tags(image), _netpbm_maximum(image)
    for codec, box, offset, (packing, *others) in _tiles(image)[:1]:
        # libtiff has put the bytes in the machine's order, and Pillow would swap these kinds again.
        if codec == "libtiff" and packing in ("I;16BS", "I;32BS", "F;32BF"):
            _set_tiles(image, [(codec, box, offset, (packing.replace("B", "N"), *others))])
    levels = _upright(image)
    if maximum:  # Pillow has stretched it to 65535.
        return np.rint(levels * (maximum / 65535)).astype(np.uint16), maximum
    if image.mode.startswith("I;16") or (image.mode == "I" and image.format in ("PNG", "PPM")):
        white = 2 ** tags.get(_TAG.BitsPerSample, (16,))[0] - 1
        return (white - levels if tags.get(_TAG.PhotometricInterpretation) == 0 else levels), white
    is_unsigned = image.mode == "I" and tags and tags.get(_TAG.SampleFormat, (1,))[0] == 1
    return (levels.view(np.uint32) if is_unsigned else levels), None


def _has_wide_colour(image: Image.Image) -> bool:
    return (
        max(_tiff_tags(image).get(_TAG.BitsPerSample, (8,))) > 8
        or (_netpbm_maximum(image) or 0) > 255
        or any(codec == "SGI16" or str(arguments[0]).endswith(";16B") for codec, _, _, arguments in _tiles(image))
    )


def _wide_colour(content: bytes) -> Array:
    """Pillow keeps the high byte of each level. Told that the bytes are in the other order, it keeps the low one."""
    high, low = (Image.open(io.BytesIO(content)) for _ in range(2))
    tiles = _tiles(low)
    for number, (codec, box, offset, (packing, *others)) in enumerate(tiles):
        if low.format not in ("PNG", "TIFF") or not re.fullmatch("RGB[AX]?;16[BLN]", packing):
            raise ValueError("its 16 bits would be cut to 8; save it as a grey, RGB or RGBA PNG, or its values as .npy")
        is_big_endian = packing[-1] == "B" or (packing[-1] == "N" and sys.byteorder == "big")
        tiles[number] = codec, box, offset, (packing[:-1] + ("L" if is_big_endian else "B"), *others)
    if _tiff_tags(low).get(_TAG.PlanarConfiguration, 1) != 1:
        raise ValueError("its 16-bit colours are in separate planes; save it as PNG, or its values as .npy")
    _set_tiles(low, tiles)
    levels: Array = _upright(high).astype(np.uint16) << 8 | _upright(low)
    return levels


def _tiles(image: Any) -> list[tuple[Any, ...]]:
    """How Pillow will decode each part of an image: the codec, box and offset, and the codec's arguments."""
    return [(*tile[:3], tile[3] if isinstance(tile[3], tuple) and tile[3] else (tile[3],)) for tile in image.tile or ()]


def _set_tiles(image: Any, tiles: list[tuple[Any, ...]]) -> None:
    # Plain tuples in older releases of Pillow, and named ones in later.
    kind = type(image.tile[0])
    image.tile = [tile if kind is tuple else kind(*tile) for tile in tiles]


def _tiff_tags(image: Image.Image) -> dict[int, Any]:
    return dict(image.tag_v2) if isinstance(image, TiffImagePlugin.TiffImageFile) else {}


def _netpbm_maximum(image: Image.Image) -> int | None:
    """The level of white, in a file that Pillow rescales."""
    rescaled = image.mode != "1" and image.format == "PPM"
    return next((arguments[-1] for codec, _, _, arguments in _tiles(image) if rescaled and codec != "raw"), None)


def _upright(image: Image.Image) -> Array:
    return np.atleast_3d(np.asarray(ImageOps.exif_transpose(image)))


def picture_suffixes() -> set[str]:
    """Pillow also knows those of films and data files, of which it reads no pixels."""
    formats = Image.registered_extensions().items()
    return {suffix for suffix, name in formats if name in Image.OPEN and name not in ("BUFR", "GRIB", "HDF5", "MPEG")}


def picture_format(path: Path) -> str:
    """Pillow's name for the format that the extension asks for."""
    name = Image.registered_extensions().get(path.suffix.lower(), "")
    if name not in Image.SAVE:
        raise InvalidArgumentError(f"{path}: the extension names no format that can be written; try .png, .jpg or .npz")
    return name


def encode_picture(picture: Picture, path: Path) -> bytes:
    """Where the format is too shallow, a picture is reduced to 8 bits if it has a white, and else refused."""
    (levels, white), name = picture, picture_format(path)
    is_grey = levels.shape[2] == 1
    if levels.dtype != np.uint8 and not (is_grey and name in _FORMATS_BEYOND_BYTES[levels.dtype.name]):
        if white is None:
            raise InvalidArgumentError(
                f"cannot write {path}: the pixels need {levels.dtype}, which only a grey picture in"
                f" {' or '.join(_FORMATS_BEYOND_BYTES[levels.dtype.name])} format holds; or use .npy"
            )
        levels = np.rint(levels * (255 / white)).astype(np.uint8)
    if name == "PPM" and levels.dtype == np.uint16:
        levels = levels.astype(np.int32)  # The only form that every release of Pillow writes with 16 bits.
    file = io.BytesIO()
    options: dict[str, Any] = {"quality": 95} if name in ("JPEG", "WEBP") else {}
    try:
        Image.fromarray(levels[..., 0] if is_grey else levels).save(file, name, **options)
    except (OSError, ValueError) as error:
        raise InvalidArgumentError(f"cannot write {path}: {error}") from None
    return file.getvalue()
