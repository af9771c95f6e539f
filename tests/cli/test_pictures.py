import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import armnn_py as ann
from armnn_py.cli.picture_files import Picture
from armnn_py.cli.pictures import PictureCoding

pytestmark = pytest.mark.host_only

RGB = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
GREY = RGB[..., 0]
DEEP = np.random.default_rng(2).integers(0, 2**16, (5, 7, 4), np.uint16)
DEPTH = DEEP[..., 0]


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
    stored = PictureCoding().to_tensor(Picture(RGB), info)
    np.testing.assert_array_equal(stored[0], RGB.astype(int) - 128)
    np.testing.assert_array_equal(PictureCoding().to_picture(stored, info).levels, RGB)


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


@pytest.mark.parametrize("name", ["a.png", "a.tiff", "a.pgm"])
@pytest.mark.parametrize("kind", ["uint16", "int32", "int64", "float"])
def test_16_bit_grey_both_ways(seen, kind, name):
    picture = Image.fromarray(DEPTH.astype(np.int32) if name == "a.pgm" else DEPTH)
    got = seen(picture, "-o", f"out_{name}", tensor=f"{kind}[H, W]", name=name)
    np.testing.assert_array_equal(got, (DEPTH / 65535).astype(np.float32) if kind == "float" else DEPTH)
    np.testing.assert_array_equal(Image.open(f"out_{name}"), DEPTH)


def test_16_bits_into_bytes_or_a_shallow_format(command, identity, seen):
    seen(Image.fromarray(DEPTH), "-o", "out.bmp", tensor="float[H, W]")
    np.testing.assert_array_equal(Image.open("out.bmp"), np.rint(DEPTH / 257))
    assert "need uint16" in command.fails("run", identity("uint16[H, W]"), "in.png", "-o", "out.jpg")
    assert "beyond uint8; see --scale" in command.fails("run", identity("uint8[H, W]"), "in.png")
    got = seen(Image.fromarray(DEPTH), "--scale", "1/257", tensor="uint8[H, W]")
    np.testing.assert_array_equal(got, np.rint(DEPTH / 257))


@pytest.mark.parametrize(
    ("kind", "scale", "offset", "expected"),
    [
        ("uint8", 1 / 255, 0, np.rint(DEPTH / 257)),
        ("int8", 1, -128, np.rint(DEPTH / 257) - 128),
        ("int16", 1 / 65535, -32768, DEPTH.astype(int) - 32768),
        ("int16", 1, -32768, DEPTH.astype(int) - 32768),
    ],
)
def test_16_bits_into_quantised_tensors(kind, scale, offset, expected):
    info, coding = (
        ann.TensorInfo((5, 7), kind, quantization=ann.Quantization(scale, offset)),
        PictureCoding(white=65535),
    )
    np.testing.assert_array_equal(stored := coding.to_tensor(Picture(DEPTH[..., None], 65535), info), expected)
    levels = coding.to_picture(stored, info).levels[..., 0]
    np.testing.assert_array_equal(levels, DEPTH if kind == "int16" else np.rint(DEPTH / 257))


@pytest.mark.parametrize("levels", [DEPTH.astype(np.int32), DEPTH.astype(np.int32) * 30_001 - 10**9])
def test_32_bit_integers(command, identity, seen, levels):
    got = seen(Image.fromarray(levels), "-o", "out.tiff", tensor="int32[H, W]", name="in.tiff")
    for found in (got, Image.open("out.tiff")):
        np.testing.assert_array_equal(found, levels)
    assert "range is unknown; give --scale" in command.fails("run", identity("float[H, W]"), "in.tiff")


def test_float_pixels(command, seen):
    levels = DEPTH / np.float32(8) - 1000
    got = seen(Image.fromarray(levels), "--scale", "1/4", "-o", "out.tiff", tensor="float[H, W]", name="in.tiff")
    np.testing.assert_array_equal(got, levels / 4)
    np.testing.assert_array_equal(Image.open("out.tiff"), levels)
    assert "need float32" in command.fails("run", "identity.onnx", "in.tiff", "--scale", "1", "-o", "out.png")


def test_a_pgm_with_its_own_white(command, identity):
    Path("in.pgm").write_bytes(b"P5 7 5 1023 " + (DEPTH >> 6).astype(">u2").tobytes())
    for kind, expected in (("int32", DEPTH >> 6), ("float", (DEPTH >> 6) / 1023)):
        command("run", identity(f"{kind}[H, W]"), "in.pgm", "-o", "y.npy")
        np.testing.assert_allclose(np.load("y.npy"), expected, 1e-7)


def deep_png(levels):
    """Pillow writes none. Each row is stored as its difference from the one above."""
    height, width, channels = levels.shape
    rows = np.diff(levels.astype(">u2").reshape(height, -1).view(np.uint8), axis=0, prepend=np.uint8(0))
    header = struct.pack(">IIBBxxx", width, height, 16, {2: 4, 3: 2, 4: 6}[channels])
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(np.insert(rows, 0, 2, 1).tobytes()), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def deep_tiff(levels, order, is_compressed=False, planar=1):
    height, width, channels = levels.shape
    data = (zlib.compress if is_compressed else bytes)(levels.astype(levels.dtype.newbyteorder(order)).tobytes())
    tags = {256: width, 257: height, 258: 8 * levels.itemsize, 259: 8 if is_compressed else 1}
    tags |= {262: 1 if channels == 1 else 2, 273: 8, 277: channels, 279: len(data), 284: planar}
    tags[339] = "uif".index(levels.dtype.kind) + 1
    entries = b"".join(struct.pack(f"{order}HHIHxx", tag, 3, 1, value) for tag, value in tags.items())
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(data))
    return start + data + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize(
    "encode", [deep_png, lambda x: deep_tiff(x, "<"), lambda x: deep_tiff(x, ">"), lambda x: deep_tiff(x, ">", True)]
)
def test_16_bit_colour(command, identity, encode):
    Path("in").write_bytes(encode(DEEP[..., :3]))
    command("run", identity("uint16[H, W, 3]"), "in", "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), DEEP[..., :3])


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("stored", ["<u4", "<i2", ">i2", "<i4", ">i4", "<f4", ">f4"])
def test_tiffs_of_each_type_and_byte_order(command, identity, stored, is_compressed):
    levels = (DEEP[..., :1] * np.uint32(65_001)).astype(stored[1:])
    Path("in").write_bytes(deep_tiff(levels, stored[0], is_compressed))
    command("run", identity("double[H, W]"), "in", "--scale", "1", "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), levels[..., 0])


def test_16_bit_colour_is_converted_as_bytes_are(command, identity, seen):
    rgba = (DEEP >> 8).astype(np.uint8)
    Path("deep.png").write_bytes(deep_png(rgba * np.uint16(257)))
    for channels in (1, 3, 4):
        expected = seen(Image.fromarray(rgba), tensor=f"float[1, H, W, {channels}]")
        command("run", "identity.onnx", "deep.png", "-o", "y.npy", "-o", "out.png")
        np.testing.assert_allclose(np.load("y.npy"), expected, atol=1 / 255)
    np.testing.assert_array_equal(Image.open("out.png"), rgba)
    command("run", "identity.onnx", "deep.png", "--size", "9x6", "-o", "y.npy")
    assert np.load("y.npy").shape == (1, 6, 9, 4)


@pytest.mark.parametrize(
    "content",
    [deep_png(DEEP[..., :2]), b"P6 7 5 65535 " + DEEP[..., :3].tobytes(), deep_tiff(DEEP[..., :3], "<", planar=2)],
)
def test_bits_that_would_be_lost(command, identity, content):
    Path("in").write_bytes(content)
    assert "or its values as .npy" in command.fails("run", identity(), "in")


@pytest.mark.parametrize(
    ("sizes", "shape"),
    [
        ("batch, 35", (1, 35)),
        ("?, 35", (1, 35)),
        ("1, 35", (1, 35)),
        ("35", (35,)),
        ("N, F", (1, 35)),
        ("N, 35, 1", (1, 35, 1)),
        ("1, 1, 35", (1, 1, 35)),
        ("?, 5, 7", (1, 5, 7)),
        ("height, 7", (5, 7)),
        ("batch, H, W", (1, 5, 7)),
    ],
)
def test_a_picture_is_one_sample(seen, sizes, shape):
    np.testing.assert_array_equal(
        seen(Image.fromarray(GREY), tensor=f"uint8[{sizes}]"), GREY.reshape(shape), strict=True
    )


def test_a_flat_input_guesses_nothing(command, identity, seen):
    picture = Image.fromarray(RGB)
    for layout, expected in (("NHWC", RGB), ("NCHW", RGB.transpose(2, 0, 1))):
        np.testing.assert_array_equal(
            seen(picture, "--layout", layout, tensor="uint8[N, 105]"), expected.reshape(1, -1)
        )
    assert "give --layout" in command.fails("run", "identity.onnx", "in.png")
    assert seen(picture, "--size", "28", tensor="float[N, 784]").shape == (1, 784)
    assert "7x5 does not fill it; give --size" in command.fails("run", "identity.onnx", "in.png")
    assert "expected (8, 35)" in command.fails("run", identity("float[8, 35]"), "in.png")


@pytest.mark.parametrize("option", ["--scale=1", "--mean=0", "--std=2", "--size=4", "--layout=NHWC"])
def test_options_that_no_picture_takes(command, identity, option):
    np.save("x.npy", np.zeros((1, 3, 4, 4)))
    for line in (["run", "x.npy", "-o", "y.npy"], ["inspect"], ["record", "x.npy", "-o", "y.npz"]):
        assert f"{option.partition('=')[0]} is for pictures" in command.fails(line[0], identity(), *line[1:], option)


def test_options_for_an_output_picture_alone(command, identity):
    np.save("x.npy", [[-1.0, 1.0]])
    command("run", identity("float[H, W]"), "x.npy", "-o", "out.png", "--mean", ".5", "--std", ".5")
    assert np.asarray(Image.open("out.png")).tolist() == [[0, 255]]
    assert "no input is one" in command.fails("run", "identity.onnx", "x.npy", "-o", "out.png", "--size", "4")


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
