import base64
import io
import struct
import zlib

import numpy as np
import pytest
import pyvips
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from screens.image import decode, from_base64
from tests.support.images import encode
from tests.support.saved import HEIC, as_text, by_adb_shell, exif, with_last_chunk
from vga_common.errors import InputError

RED = Image.new("RGB", (30, 20), (200, 30, 30))
NOISE = Image.fromarray(np.random.default_rng(0).choice(np.uint8([10, 13, 200]), (20, 30, 3)))
CAPTURE = encode(NOISE, compress_level=0)  # Uncompressed, so that it is full of CR and LF.
XMP = b'<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'
XMP_CHUNK = b"XML:com.adobe.xmp\0\0\0\0\0" + XMP


@pytest.mark.parametrize(
    "data",
    [
        encode(RED),
        encode(RED.convert("RGBA")),
        encode(RED.quantize(2)),
        encode(RED, "JPEG", progressive=True),
        encode(RED.convert("CMYK"), "JPEG"),
        encode(RED, "WEBP"),
        encode(RED, "WEBP", lossless=True, save_all=True, append_images=[Image.new("RGB", RED.size)]),
        encode(RED, icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()),
        encode(RED, icc_profile=b"not a profile"),
        encode(RED) + b"bytes after the end",
    ],
    ids=lambda data: str(len(data)),
)
def test_every_encoding_gives_the_same_pixels(data):
    shot = decode(data)
    assert shot.size == (30, 20)
    assert np.abs(shot.pixels.astype(int) - (200, 30, 30)).max() <= 4


def test_a_wide_gamut_capture_is_converted_to_srgb():
    p3 = pyvips.Image.profile_load("p3")
    pure_red = decode(encode(Image.new("RGBA", (4, 4), (234, 51, 35)), icc_profile=p3))
    assert np.abs(pure_red.pixels.astype(int) - (255, 0, 0)).max() <= 4


def test_a_header_that_unpacks_to_hundreds_of_megabytes_is_refused():
    text = b"zTXtkey\0\0" + zlib.compress(b"a" * 7_000_000)
    chunk = struct.pack(">I", len(text) - 4) + text + struct.pack(">I", zlib.crc32(text))
    data = encode(RED)
    with pytest.raises(InputError, match="too large"):
        decode(data[:33] + chunk * 40 + data[33:])


def test_junk_under_transparency_is_white():
    assert decode(encode(Image.new("RGBA", (4, 4), (9, 200, 9, 0)))).pixels.min() == 255


def test_sixteen_bit_grey_is_scaled_not_clipped():
    grey = Image.fromarray(np.array([[0, 0x4000, 0xFFFF]], np.uint16))
    assert decode(encode(grey)).pixels[0, :, 0].tolist() == [0, 0x40, 0xFF]


def test_exif_rotation_is_applied():
    image = Image.new("RGB", (40, 20), "white")
    image.paste("black", (0, 0, 10, 10))
    exif = Image.Exif()
    exif[0x0112] = 6
    shot = decode(encode(image, "JPEG", exif=exif))
    assert shot.size == (20, 40)
    assert shot.pixels[4, 15, 0] < 40 < shot.pixels[4, 4, 0]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_after_a_pngs_pixels(orientation, order):
    data = with_last_chunk(CAPTURE, b"eXIf", exif(orientation, order))
    assert np.array_equal(decode(data).pixels, ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


@pytest.mark.parametrize(
    "data",
    [
        with_last_chunk(CAPTURE, b"iTXt", XMP_CHUNK),
        with_last_chunk(CAPTURE, b"tEXt", b"Raw profile type exif\0\nexif\n26\n" + exif(6).hex().encode()),
        with_last_chunk(CAPTURE, b"eXIf", b"Exif\0\0" + exif(6)),
        by_adb_shell(with_last_chunk(CAPTURE, b"eXIf", exif(6))),
        encode(NOISE, "JPEG", xmp=XMP),
        encode(NOISE, "WEBP", xmp=XMP.replace(b' tiff:Orientation="6"/>', b"><tiff:Orientation>6<")),
    ],
    ids=len,
)
def test_rotation_wherever_it_is_stated(data):
    assert decode(data).size == (20, 30)


@pytest.mark.parametrize(
    "data",
    [
        with_last_chunk(with_last_chunk(CAPTURE, b"eXIf", exif(1)), b"iTXt", XMP_CHUNK),
        with_last_chunk(CAPTURE, b"eXIf", exif(6)[:11]),
        with_last_chunk(CAPTURE, b"eXIf", exif(9)),
    ],
    ids=["exif outranks xmp", "cut off", "no such rotation"],
)
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_what_does_not_rotate(data):
    assert np.array_equal(decode(data).pixels, NOISE)


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r\r\n"])
@pytest.mark.parametrize("warning", [b"", b"[Warning] Multiple displays were found\n"])
def test_a_screencap_through_adb_shell_is_restored(warning, ending):
    assert np.array_equal(decode(by_adb_shell(warning + CAPTURE, ending)).pixels, NOISE)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (HEIC, "is HEIC.*Convert it to PNG"),
        *(
            (as_text(CAPTURE, code_page, encoding), "saved as text.*PowerShell.*adb pull")
            for code_page in ("cp437", "cp936", "cp932", "utf-8")
            for encoding in ("utf-16", "utf-8", "ascii")
        ),
        (CAPTURE.replace(b"\r\n", b"\n"), "saved as text"),
        (struct.pack("<4I", 30, 20, 1, 1) + NOISE.convert("RGBA").tobytes(), "without -p"),
    ],
    ids=lambda value: str(len(value)),
)
def test_what_cannot_be_read_gets_its_cause_and_cure(data, message):
    with pytest.raises(InputError, match=message):
        decode(data)


def test_one_changed_pixel_changes_the_id():
    other = RED.copy()
    other.putpixel((3, 3), (200, 30, 31))
    assert decode(encode(other)).id != decode(encode(RED)).id


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"<html>", "not a PNG, JPEG or WebP"), (encode(RED, "GIF"), "not a PNG, JPEG or WebP")],
    ids=["empty", "html", "gif"],
)
def test_what_is_not_a_screenshot_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        decode(data)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP"])
def test_a_truncated_file_is_refused(format, example):
    data = encode(Image.open(io.BytesIO(example)).convert("RGB").reduce(4), format)
    with pytest.raises(InputError, match="truncated or damaged"):
        decode(data[: len(data) * 3 // 4])


def test_a_pixel_bomb_is_refused_by_its_header():
    data = encode(RED)
    header = b"IHDR" + struct.pack(">II", 30_000, 30_000) + data[24:29]
    with pytest.raises(InputError, match="30000x30000"):
        decode(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


@given(st.sampled_from(["PNG", "JPEG", "WEBP"]), st.integers(0, 10_000), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_decodes_or_is_an_input_error(format, at, junk):
    data = encode(RED, format)
    at %= len(data)
    try:
        pixels = decode(data[:at] + junk + data[at + len(junk) :]).pixels
    except InputError:
        return
    assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)


@given(
    st.binary(max_size=200),
    st.sampled_from([base64.b64encode, base64.encodebytes, base64.urlsafe_b64encode]),
    st.sampled_from(["", "data:image/jpeg;base64,"]),
    st.booleans(),
)
def test_base64_as_clients_write_it(data, encoder, prefix, padded):
    text = encoder(data).decode()
    assert from_base64(prefix + (text if padded else text.replace("=", ""))) == data


@pytest.mark.parametrize(
    ("text", "cause"), [("shot.png", "not valid base64"), ("http://localhost/a", "not fetched")]
)
def test_what_is_not_base64_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        from_base64(text)
