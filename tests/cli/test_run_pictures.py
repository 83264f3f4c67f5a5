"""Pictures into and out of images, samplers and buffers."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.commands import command, outputs, refusal, shader

from glcompute._model import pictures
from glcompute._model.errors import ArgumentError
from glcompute._model.formats import FORMATS

pytestmark = pytest.mark.usefixtures("folder")

RGB = np.random.default_rng(0).integers(0, 256, (2, 3, 3), np.uint8)


def opened(name):
    with Image.open(name) as picture:
        return np.array(picture)


@pytest.mark.parametrize("format", ["rgba8", "rgba16", "rgba16f", "rgba32f", "rgb10_a2"])
def test_a_picture_is_zero_to_one_in_a_float_image(format):
    Image.fromarray(RGB).save("in.png")
    file = shader(
        f"layout({format}) readonly uniform image2D a;"
        f"layout({format}) writeonly uniform image2D b;",
        "imageStore(b, at, vec4(1 - imageLoad(a, at).rgb, imageLoad(a, at).a));",
    )
    assert command("run", file, "--size", "3,2", "a=in.png", "--out", "b=out.png").status == 0
    assert np.array_equal(opened("out.png"), np.dstack([255 - RGB, np.full((2, 3), 255)]))


def test_a_picture_in_buffers():
    Image.fromarray(RGB).save("in.bmp")
    Image.fromarray(RGB[..., 0]).save("grey.png")
    file = shader("buffer A { vec3 a[]; }; buffer B { uint b[]; }; buffer C { float c[]; };")
    words = ["--size", 1, "a=in.bmp", "b=grey.png", "--out", "a=a.png", "--out", "b=b.png"]
    found = outputs(file, *words)
    np.testing.assert_allclose(found["a"], RGB / 255, rtol=1e-6)
    assert found["b"] == RGB[..., 0].tolist() == opened("b.png").tolist()
    assert np.array_equal(opened("a.png"), RGB)
    assert "in.bmp is in colour" in refusal("run", file, "--size", 1, "c=in.bmp")


def test_sampler_options():
    Image.fromarray(np.uint8([[0, 255]])).save("in.png")
    file = shader(
        "uniform sampler2D t; buffer Y { float y[2]; };",
        "y[0] = textureLod(t, vec2(0.375, 0.5), 0).g; y[1] = textureLod(t, vec2(1.25, 0.5), 0).g;",
    )
    run = (file, "--size", 1, "t=in.png", "y=zeros")
    assert outputs(*run)["y"] == pytest.approx([0.25, 1], abs=0.01)
    assert outputs(*run, "t.filter=nearest", "t.wrap=repeat")["y"] == [0, 0]
    assert "Choose from 'clamp'" in refusal("run", *run, "t.wrap=around")


@pytest.mark.parametrize("format", [name for name in FORMATS if "depth" not in name])
def test_generated_images_survive_a_csv_file(format):
    prefix = {"float": "", "int": "i", "uint": "u"}[FORMATS[format].reads]
    run = (shader(f"layout({format}) uniform {prefix}image2D a;"), "--size", "3,2")
    first = outputs(*run, "a=random", "--out", "a=a.csv")["a"]
    assert np.shape(first)[:2] == (2, 3)
    assert np.any(first)
    assert outputs(*run, "a=a.csv")["a"] == first


def test_other_kinds_of_image():
    file = shader(
        "layout(r32i) uniform iimage3D v; layout(rgba8) uniform imageCube c;"
        "layout(r32f) uniform image1D line;",
        "imageAtomicAdd(v, ivec3(gl_GlobalInvocationID), at.x);",
    )
    found = outputs(file, "--size", "2,1,2", "v=ones", "c=ones:4x4x6", "line=1,2")
    assert (found["v"], found["line"]) == ([[[1, 2]], [[1, 2]]], [1, 2])
    assert np.array_equal(found["c"], np.full((6, 4, 4, 4), 255))
    assert "zeros:WIDTHxHEIGHTxDEPTH" in refusal("run", file, "--size", 1, "v=zeros:8")
    assert "past the limit" in refusal("run", file, "--size", 1, "v=zeros:9999x9999x9999")


def test_clipping_is_mentioned_and_large_integers_are_refused():
    file = shader("buffer A { float a[]; }; buffer B { int b[]; };")
    result = command("run", file, "--size", 1, "a=[[-1,0.5,2]]", "--out", "a=a.png")
    assert "2 value(s) are not within 0 to 1" in result.err
    assert opened("a.png").tolist() == [[0, 128, 255]]
    assert "0 to 255" in refusal("run", file, "--size", 1, "b=[[1,256]]", "--out", "b=b.png")
    assert "a=zeros:640x480" in refusal("run", file, "--size", 4, "--out", "a=a.png")


@pytest.mark.parametrize(
    ("mode", "channels"), [("1", ()), ("L", ()), ("LA", (4,)), ("P", (3,)), ("CMYK", (3,))]
)
def test_modes_are_read_as_a_viewer_shows_them(mode, channels):
    board = np.uint8([[0, 255], [255, 0]])
    Image.fromarray(board).convert(mode).save("in.tiff")
    pixels = pictures.read_picture("in.tiff")
    assert pixels.shape == (2, 2, *channels)
    assert np.array_equal(np.atleast_3d(pixels)[..., 0], board)


def test_a_photo_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(RGB).save("in.png", exif=exif)
    assert np.array_equal(pictures.read_picture("in.png"), np.rot90(RGB, -1))


def png(width, height, colour_type, rows):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = struct.pack(">IIBBBBB", width, height, 16, colour_type, 0, 0, 0)
    parts = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


@pytest.mark.parametrize(("colour_type", "channels"), [(0, ()), (2, (3,)), (6, (4,))])
def test_sixteen_bits_are_kept(colour_type, channels):
    pixels = np.random.default_rng(0).integers(0, 2**16, (2, 3, *channels)).astype(">u2")
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    Path("in.png").write_bytes(png(3, 2, colour_type, rows))
    assert np.array_equal(pictures.read_picture("in.png"), pixels)


def test_bad_pictures_are_named():
    whole = pictures.encode_picture(np.random.default_rng(0).random((32, 32)), "a.png")
    for data, message in [
        (b"hello", "not a picture"),
        (whole[:200], "damaged"),
        (png(9000, 9000, 0, b""), "more than 67,108,864 pixels"),
        (png(90000, 90000, 0, b""), "more than 67,108,864 pixels"),
    ]:
        Path("in.png").write_bytes(data)
        with pytest.raises(ArgumentError, match=message):
            pictures.read_picture("in.png")
