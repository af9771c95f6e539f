import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import armnn_py as ann
from armnn_py.cli.pictures import PictureCoding

pytestmark = pytest.mark.host_only

RGB = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
GREY = RGB[..., 0]


@pytest.fixture
def seen(command, identity):
    """What a model with such an input is given for the picture."""

    def run(picture, *options, tensor="float[1, H, W, 3]", name="in.png", **saving):
        picture.save(name, **saving)
        command("run", identity(tensor), name, "-o", "seen.npy", *options)
        return np.load("seen.npy")

    return run


@pytest.mark.parametrize(
    ("tensor", "expected"),
    [
        ("float[1, 3, H, W]", RGB.transpose(2, 0, 1)[None] / np.float32(255)),
        ("float[N, C, H, W]", RGB.transpose(2, 0, 1)[None] / np.float32(255)),
        ("float[N, 5, 7, 3]", RGB[None] / np.float32(255)),
        ("float16[3, H, W]", (RGB.transpose(2, 0, 1) / np.float32(255)).astype(np.float16)),
        ("uint8[H, W, 3]", RGB),
    ],
)
def test_layouts_and_types_both_ways(command, seen, tensor, expected):
    np.testing.assert_array_equal(seen(Image.fromarray(RGB), "-o", "out.png", tensor=tensor), expected, strict=True)
    np.testing.assert_array_equal(Image.open("out.png"), RGB)


@pytest.mark.parametrize("tensor", ["float[H, W]", "float[1, H, W]", "float[1, 1, H, W]", "float[1, 5, 7, 1]"])
def test_one_channel(seen, tensor):
    seen(Image.fromarray(RGB), "-o", "out.png", tensor=tensor)
    np.testing.assert_array_equal(Image.open("out.png"), Image.fromarray(RGB).convert("L"))


def test_scale_mean_and_std_are_applied_and_undone(seen):
    got = seen(Image.fromarray(RGB), "--scale", "1/127.5", "--mean", "1,0.5,0", "--std", "2", "-o", "out.png")
    np.testing.assert_allclose(got[0], (RGB / 127.5 - [1, 0.5, 0]) / 2, atol=1e-6)
    np.testing.assert_array_equal(Image.open("out.png"), RGB)


def test_sizes(seen):
    picture = Image.fromarray(RGB)
    assert seen(picture, "--size", "9x6").shape == (1, 6, 9, 3)
    assert seen(picture, "--size", "8").shape == (1, 8, 8, 3)
    assert seen(picture, tensor="float[1, 3, 10, 12]").shape == (1, 3, 10, 12)
    assert seen(picture, "--layout", "nhwc", tensor="float[N, H, W, C]").shape == (1, 5, 7, 3)


def test_quantised_tensors():
    info = ann.TensorInfo((1, 5, 7, 3), "int8", quantization=ann.Quantization(1 / 255, -128))
    stored = PictureCoding().to_tensor(Image.fromarray(RGB).convert("RGBA"), info)
    np.testing.assert_array_equal(stored[0], RGB.astype(int) - 128)
    np.testing.assert_array_equal(PictureCoding().to_picture(stored.astype(np.int8), info), RGB)


@pytest.mark.parametrize(("mode", "name"), [("1", "a.png"), ("L", "a.png"), ("P", "a.gif"), ("CMYK", "a.tiff")])
def test_modes(seen, mode, name):
    picture = Image.fromarray(RGB).convert(mode)
    np.testing.assert_array_equal(seen(picture, "--scale", "1", name=name)[0], picture.convert("RGB"))


def test_transparency_is_white_unless_the_model_takes_it(seen):
    rgba = np.dstack([RGB, np.where(GREY > 128, 255, 0).astype(np.uint8)])
    np.testing.assert_array_equal(seen(Image.fromarray(rgba), "--scale", "1")[0], np.where(rgba[..., 3:], RGB, 255))
    np.testing.assert_array_equal(seen(Image.fromarray(rgba), tensor="uint8[H, W, 4]"), rgba)
    assert (seen(Image.new("P", (2, 2)), transparency=0) == 1).all()


@pytest.mark.parametrize(("name", "dtype"), [("a.png", np.uint16), ("a.tiff", np.uint16), ("a.pgm", np.int32)])
def test_16_bit_grey_keeps_its_range_and_precision(seen, name, dtype):
    levels = np.random.default_rng(1).integers(0, 2**16, (5, 7), dtype)
    np.testing.assert_allclose(seen(Image.fromarray(levels), name=name)[0], np.dstack([levels / 65535] * 3), atol=1e-6)


def test_exif_rotation(seen):
    exif = Image.Exif()
    exif[0x0112] = 6
    np.testing.assert_array_equal(seen(Image.fromarray(RGB), "--scale", "1", exif=exif)[0], np.rot90(RGB, -1))


def test_values_beyond_the_pixels(command, identity):
    np.save("x.npy", [[-1, 0.5, 2, np.nan, np.inf, 3e38]])
    command("run", identity("float[H, W]"), "x.npy", "-o", "out.png")
    assert np.asarray(Image.open("out.png")).tolist() == [[0, 128, 255, 0, 255, 255]]


@pytest.mark.parametrize(
    ("tensor", "options", "message"),
    [
        ("float[1, 80]", ["--size", "0x3"], "'0x3' is no size"),
        ("float[1, 3, 4, 4]", ["--size", "9"], "has shape (1, 3, 9, 9); expected (1, 3, 4, 4)"),
        ("float[1, 8, 5, 7]", [], "input 'x': float32 [1, 8, 5, 7] is not the shape of a picture"),
        ("float[1, 3, H, W]", ["--mean", "1,2"], "--mean has 2 numbers"),
        ("float[1, 3, H, W]", ["--std", "0"], "cannot be 0"),
        ("float[1, 3, H, W]", ["--scale", "1/0"], "not a number"),
        ("int8[1, 3, H, W]", [], "beyond int8"),
        ("float[1, 4, H, W]", ["-o", "out.jpg"], "cannot write out.jpg"),
    ],
)
def test_pictures_that_do_not_fit(command, identity, tensor, options, message):
    Image.fromarray(RGB).save("in.png")
    assert message in command.fails("run", identity(tensor), "in.png", *options)


def test_unusable_pictures(command, identity):
    Image.fromarray(GREY.astype(np.float32)).save("float.tiff")
    assert "32-bit pixels" in command.fails("run", identity(), "float.tiff")
    Image.fromarray(RGB).save(file := io.BytesIO(), "PNG")
    Path("cut.png").write_bytes(file.getvalue()[:80])
    assert "cut.png: the picture cannot be decoded" in command.fails("run", identity(), "cut.png")
