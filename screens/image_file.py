"""An image file before it is decoded: damage that can be undone, damage that cannot, and its rotation."""

import io
import re
import struct
import warnings
from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image, ImageFile, PngImagePlugin

# A terminal, or adb on Windows, puts a CR before each LF. Both together put two.
_PNG = re.compile(rb"\x89PNG\r(\r{0,2}\n)\x1a\1")
_PRINTED = re.compile(rb"[\t\n\r -~]{0,4096}")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_METADATA = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")
_MAX_CHUNKS = 200_000  # libpng would write the largest image that we accept in 50,000 chunks.
_CAPTURE = "capture it with `adb shell screencap -p /sdcard/shot.png`, then `adb pull /sdcard/shot.png`"

# Pillow warns of each broken EXIF tag, so one upload could write thousands of lines to the log.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


def restored(data: bytes) -> bytes:
    """A PNG as the device wrote it: without the warnings that screencap printed first, or adb's added CRs."""
    printed = _PRINTED.match(data)
    png = _PNG.match(data, printed.end() if printed else 0)
    if not png:
        return data
    data = data[png.start() :]
    return data if png[1] == b"\n" else data.replace(png[1], b"\n")


def known_fault(data: bytes) -> str | None:
    """The cause and the cure, for a screenshot that no reader of ours can open."""
    if data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS:
        # The one maintained decoder with wheels, pillow-heif, bundles GPL code.
        return (
            "The image is HEIC, which is not read. Convert it to PNG, with "
            "`sips -s format png shot.heic --out shot.png` on macOS or `heif-convert shot.heic shot.png`."
        )
    if re.match(rb"(?s).{0,12}NG[\r\n].{0,24}IHDR", data[:128].replace(b"\0", b"")):
        return (
            "The image is a PNG that was saved as text, as `>` does in PowerShell before 7.4, and that "
            f"cannot be undone. Instead, {_CAPTURE}."
        )
    if len(data) > 16:
        width, height = struct.unpack_from("<II", data)
        if len(data) - 4 * width * height in (12, 16):
            return f"The image is screencap's raw output, which it writes without -p. Instead, {_CAPTURE}."
    return None


def orientation(header: ImageFile.ImageFile, data: bytes) -> int | None:
    """EXIF's number for the rotation, from wherever the file states it. `header` is the opened `data`."""
    if header.format == "PNG":
        header.info = _after_pixels(data) | header.info
    with suppress(Exception):  # Viewers ignore broken EXIF too.
        # This also reads XMP. The PNG class's own `getexif` would first decode all the pixels.
        stated = Image.Image.getexif(header).get(ExifTags.Base.Orientation)
        return int(stated) if stated and stated in range(1, 9) else None
    return None


def _after_pixels(png: bytes) -> dict[Any, Any]:
    """The metadata that follows a PNG's pixels, which Pillow and libvips reach only by decoding them."""
    at, pixels_at, late = 8, 0, bytearray()
    for _ in range(_MAX_CHUNKS):
        kind = png[at + 4 : at + 8]
        if kind in (b"IEND", b""):
            break
        end = at + 12 + int.from_bytes(png[at : at + 4])
        if kind == b"IDAT":
            pixels_at = pixels_at or at
        elif pixels_at and kind in _METADATA:
            late += png[at:end]
        at = end
    else:
        raise ValueError(f"it has more than {_MAX_CHUNKS:,} chunks")
    if late:
        with suppress(Exception):  # Broken metadata is no reason to refuse whole pixels.
            reordered = png[:pixels_at] + late + png[pixels_at : pixels_at + 8]
            return PngImagePlugin.PngImageFile(io.BytesIO(reordered)).info
    return {}
