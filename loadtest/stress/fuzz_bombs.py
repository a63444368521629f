"""Inputs that are cheap to send and ruinous to read, against a gateway under a memory cap. Linux only.

    python -m loadtest.stress.fuzz_bombs

It starts its own gateway on loopback, and exits with 1 unless each is refused within a second.
"""

import io
import select
import socket
import struct
import sys
import time
import zlib
from collections.abc import Callable

import httpx
import psutil
from PIL import Image
from PIL.PngImagePlugin import putchunk

from loadtest.harness.stack import gateway, screen, tiny_model

HEADROOM_MB = 300
SCREEN = screen(0, (192, 352))[0]


def png_bomb(side: int) -> bytes:
    (file := io.BytesIO()).write(b"\x89PNG\r\n\x1a\n")
    putchunk(file, b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    putchunk(file, b"IDAT", zlib.compress(bytes(side * (side // 8 + 1))))
    putchunk(file, b"IEND")
    return file.getvalue()


def webp_bomb() -> bytes:
    """A real file whose header claims the most that the format can."""
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "WEBP", lossless=True)
    data = file.getvalue()
    return data[:21] + struct.pack("<I", 16382 | 16382 << 14) + data[25:]


def endless_body(url: httpx.URL) -> int:
    with socket.create_connection((url.host, url.port), timeout=30) as connection:
        connection.sendall(b"POST /v1/ask HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n")
        deadline = time.monotonic() + 20
        while not select.select([connection], [], [], 0)[0] and time.monotonic() < deadline:
            connection.sendall(b"100000\r\n" + b" " * 2**20 + b"\r\n")
        return int(connection.recv(12)[9:])


def bombs(http: httpx.Client) -> dict[str, Callable[[], int]]:
    def form(image: bytes = SCREEN, hierarchy: str = "") -> Callable[[], int]:
        fields = {"question": "Tap Continue", "hierarchy": hierarchy}
        return lambda: http.post("/v1/ask", data=fields, files={"image": image}).status_code

    def body(content: bytes) -> Callable[[], int]:
        return lambda: http.post("/v1/chat/completions", content=content).status_code

    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    node, child = '<node bounds="[0,0][9,9]">', '{"bounds": [0, 0, 9, 9], "children": ['
    return {
        "A 40,000 x 40,000 PNG": form(png_bomb(40_000)),
        "A 16,383 x 16,383 WebP": form(webp_bomb()),
        "XML entities": form(
            hierarchy=f'<!DOCTYPE a [<!ENTITY e0 "a">{entities}]><hierarchy>&e10;</hierarchy>'
        ),
        "XML of 4 million faults to repair": form(hierarchy='<hierarchy a="' + "&#0;" * 4_000_000 + '"/>'),
        "XML 10,000 deep": form(hierarchy=node * 10_000 + "</node>" * 10_000),
        "Rico JSON 10,000 deep": form(hierarchy=child * 10_000 + "]}" * 10_000),
        "Rico JSON of 6 million objects": form(hierarchy='{"a": [' + "{}," * 6_000_000 + "{}]}"),
        "A body 100,000 deep": body(b"[" * 100_000),
        "A body of 10 million lists": body(b"[" + b"[]," * 10_000_000 + b"[]]"),
        "An endless body": lambda: endless_body(http.base_url),
    }


def main() -> None:
    with (
        tiny_model() as model,
        gateway("--model", model) as (url, pid),
        httpx.Client(base_url=url, timeout=60) as http,
    ):

        def answers() -> bool:
            fields = {"question": "Tap Continue", "max_tokens": 1}
            return http.post("/v1/ask", data=fields, files={"image": SCREEN}).is_success

        passed, process = answers(), psutil.Process(pid)
        cap = process.memory_info().data + HEADROOM_MB * 2**20
        process.rlimit(psutil.RLIMIT_DATA, (cap, cap))
        for name, send in bombs(http).items():
            started, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
            status = send()
            seconds, cpu = time.perf_counter() - started, sum(process.cpu_times()[:2]) - cpu
            print(f"{name}: HTTP {status} in {seconds:.2f} s, with {cpu:.2f} s of the gateway's CPU")
            passed &= status in (400, 413) and seconds < 1
        passed &= answers()
    sys.exit(not passed)


if __name__ == "__main__":
    main()
