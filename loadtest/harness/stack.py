"""What the soak, routing, fuzz and clients runs share: a cheap real stack, and screens to send it."""

import base64
import io
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from PIL import Image, ImageDraw, ImageFont

from loadtest.harness.servers import free_port, process, vllm
from loadtest.harness.tiny_qwen import VLLM_FLAGS, tiny_qwen3_vl
from screens.geometry import Box, Size
from vga_common.types import Json


@contextmanager
def gateway(*options: str) -> Iterator[tuple[str, int]]:
    """`vga serve` in a process of its own. Yields its URL and process id."""
    port = free_port()
    url, command = f"http://127.0.0.1:{port}", [sys.executable, "-m", "app.cli", "serve", f"--port={port}"]
    with process([*command, *options], f"{url}/readyz") as pid:
        yield url, pid


@contextmanager
def tiny_model() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        yield str(tiny_qwen3_vl(Path(folder) / "tiny"))


@contextmanager
def gateway_at(url: str | None, model: str | None = None) -> Iterator[str]:
    """The gateway at `url`, or else a new one in front of real vLLM, with `model` or the tiny one."""
    with ExitStack() as servers:
        if not url:
            flags = () if model else VLLM_FLAGS
            model = model or servers.enter_context(tiny_model())
            engine = servers.enter_context(vllm(model, *flags))
            url, _ = servers.enter_context(gateway("--model", model, "--vllm-url", engine))
        yield url


def child_serving(url: str) -> psutil.Process:
    port = url.rpartition(":")[2]
    return next(child for child in psutil.Process().children() if port in child.cmdline())


def screen(number: int, size: Size) -> tuple[bytes, Box]:
    """A PNG that no other number gives, and where on it the word Continue stands."""
    chance, (width, height) = random.Random(number), size
    image = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(image)
    for left in range(0, width, width // 4):
        draw.rectangle((left, 0, width, height // 4), tuple(chance.randbytes(3)))
    at = chance.randrange(8, width - 110), chance.randrange(height // 3, height - 50)
    font = ImageFont.load_default(24)
    draw.text(at, "Continue", "black", font)
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue(), Box(*map(int, draw.textbbox(at, "Continue", font)))


def chat_body(image: bytes, question: str) -> Json:
    source = {"url": "data:image/png;base64," + base64.b64encode(image).decode(), "detail": "high"}
    content = [{"type": "image_url", "image_url": source}, {"type": "text", "text": question}]
    return {"messages": [{"role": "user", "content": content}], "max_tokens": 2}
