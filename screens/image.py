"""Decoding: from the bytes that phones and tools produce to upright 8-bit RGB."""

import hashlib
import io
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
import pybase64
import pyvips
from numpy.typing import NDArray
from PIL import ImageCms, ImageFile, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

from screens.geometry import Size
from screens.image_file import known_fault, orientation, restored
from vga_common.errors import InputError

MAX_PIXELS = 50_000_000
MAX_SIDE = 40_000

Pixels = NDArray[np.uint8]
"""Height x width x RGB."""

# Opened by class: `Image.open` would try every other parser on the bytes, and warn before our own limit.
_READERS: dict[bytes, type[ImageFile.ImageFile]] = {
    b"\x89PNG\r\n\x1a\n": PngImagePlugin.PngImageFile,
    b"\xff\xd8\xff": JpegImagePlugin.JpegImageFile,
    b"RIFF": WebPImagePlugin.WebPImageFile,
}

pyvips.cache_set_max(0)  # libvips' cache would keep callers' files in memory.
pyvips.concurrency_set(1)  # Decoding is serial, and requests have their own threads.


@dataclass(frozen=True, eq=False)
class Screenshot:
    id: str
    """The `content_id` of the file."""
    pixels: Pixels

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]


def content_id(data: bytes) -> str:
    """A hash of every byte, so that two screens one toggle apart never share a cache entry."""
    return hashlib.sha256(data).hexdigest()[:32]


def from_base64(text: str) -> bytes:
    """The file in a data URL or in bare base64, wrapped or not, in either alphabet."""
    if text[:8].lower().startswith(("http://", "https://", "file:")):
        raise InputError(
            "This image URL is not fetched; send the image itself, as base64 or a data URL.",
            code="image_url_not_allowed",
            param="image",
        )
    if text[:64].lstrip()[:5].lower() == "data:":
        text = text.partition(",")[2]
    try:
        encoded = text.encode("ascii").translate(bytes.maketrans(b"-_", b"+/"), b" \t\r\n=")
        return pybase64.b64decode(encoded + b"=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise _unreadable("The image is not valid base64 or a base64 data URL.") from None


def looks_like_image(start: bytes) -> bool:
    """Whether a file with these first bytes is an image, even one that cannot be read."""
    is_other_riff = start.startswith(b"RIFF") and start[8:12] != b"WEBP"
    return bool(_reader(restored(start)) or known_fault(start)) and not is_other_riff


def decode(data: bytes) -> Screenshot:
    if not data:
        raise _unreadable("The image is empty.")
    file_id, data = content_id(data), restored(data)
    reader = _reader(data)
    if reader is None:
        raise _unreadable(known_fault(data) or "The image is not a PNG, JPEG or WebP file; save it as one.")
    damaged = f"The {reader.format} image is truncated or damaged"
    try:
        # Pillow bounds what a header may unpack to. libvips does not, but reads pixels twice as fast.
        turn = orientation(reader(io.BytesIO(data)), data)
    except Exception as error:  # Pillow's parsers raise a dozen types for a damaged file.
        raise _unreadable(f"{damaged}: {error}") from None
    load = getattr(pyvips.Image, f"{reader.format}load_buffer".lower())
    try:
        image = load(data, access="sequential", fail_on="error")
        _check_size(image.width, image.height)
        pixels = _on_white(_to_srgb(_upright(image, turn)))
    except pyvips.Error:  # Its text is shared by all threads, and so may be another request's.
        raise _unreadable(f"{damaged}.") from None
    pixels.flags.writeable = False
    return Screenshot(file_id, pixels)


def _reader(data: bytes) -> type[ImageFile.ImageFile] | None:
    return next((cls for magic, cls in _READERS.items() if data.startswith(magic)), None)


def _unreadable(message: str) -> InputError:
    return InputError(message, code="invalid_image", param="image")


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise InputError(
            f"The image is {width}x{height}; the limit is {MAX_PIXELS:,} pixels and {MAX_SIDE:,} a side.",
            code="image_too_large",
            param="image",
        )


def _upright(image: pyvips.Image, turn: int | None) -> pyvips.Image:
    turn = turn or (image.get("orientation") if image.get_typeof("orientation") else 1)
    if turn == 1:
        return image
    image = image.copy_memory().copy()
    image.set_type(pyvips.GValue.gint_type, "orientation", turn)
    return image.autorot()


def _to_srgb(image: pyvips.Image) -> pyvips.Image:
    """iPhones capture in Display P3, whose raw values would be named as the wrong colours."""
    if image.bands >= 3 and image.get_typeof("icc-profile-data"):
        with suppress(OSError, ImageCms.PyCMSError):  # Viewers ignore a broken profile too.
            profile = io.BytesIO(image.get("icc-profile-data"))
            if "srgb" not in ImageCms.getProfileDescription(profile).lower():
                return image.icc_transform("srgb", embedded=True, depth=8)
    if image.interpretation == "cmyk":  # libvips would assume a printer's profile, which is wrong here.
        return (image[:3].invert() * image[3].invert() / 255).cast("uchar")
    return image.colourspace("srgb")


def _on_white(image: pyvips.Image) -> Pixels:
    pixels: Pixels = np.frombuffer(image.write_to_memory(), np.uint8).reshape(image.height, image.width, -1)
    if image.bands == 3:
        return pixels
    if cv2.extractChannel(pixels, 3).min() < 255:
        return _on_white(pyvips.Image.new_from_array(pixels, interpretation="srgb").flatten(background=255))
    opaque: Pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)  # It is opaque, as screencap's files are.
    return opaque
