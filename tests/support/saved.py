"""Hierarchies and screenshots as devices, drivers and shells really leave them."""

import json
import struct
import zlib

DECLARATION = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
ADB_LINE = "UI hierchary dumped to: /dev/tty\n"
WARNINGS = (
    "WARNING: linker: libdvm.so has text relocations.\n\tat java.io.FileReader.<init>(Unknown Source)\n"
)
HEIC = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(200)
"""Only the start of one, which is all that is looked at."""


def by_powershell(text):
    return (text.replace("\n", "\r\n") + "\r\n").encode("utf-16")


def by_webdriver(xml):
    return json.dumps({"value": xml, "sessionId": "1"})


def untidy(xml):
    """Every fault at once, in an attribute that says nothing about the screen."""
    faulty = xml.replace("<node ", '<node tooltip="&#55357;&#56832; &#0; 1 < 2 & 3" ', 1)
    return WARNINGS + DECLARATION + faulty + ADB_LINE


def by_adb_shell(png, ending=b"\r\n"):
    return png.replace(b"\n", ending)


def as_text(png, code_page="cp437", encoding="utf-16"):
    """PowerShell's `>` before 7.4 reads a program's output as lines of text."""
    lines = png.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\n", b"\r\n")
    return lines.decode(code_page, "replace").encode(encoding, "replace")


def with_last_chunk(png, kind, body):
    chunk = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
    return png[:-12] + chunk + png[-12:]


def exif(orientation, order=">"):
    mark = b"MM" if order == ">" else b"II"
    return mark + struct.pack(f"{order}HIHHHIH2xI", 42, 8, 1, 0x0112, 3, 1, orientation, 0)
